"""Variables, and the values of expressions in terms of them."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from . import arithmetic, containers, densities, indexing, sums
from .context import Context
from .indexing import Range
from .ir import DeclinedError, Node
from .items import ONE, ZERO, Box, Index, Item, Number, on_host, promoted
from .tree import Expr, Stmt, normalised

_FOR_THE_HOST = ("builtin", "user", "indexed", "range", "ternary", "and", "or")
_INTERNAL_FOR_THE_HOST = ("FnMakeArray", "FnMakeRowVec", "FnLength", "FnNegInf")
_TOUCHES_TARGET = re.compile(r"target|get_lp|.*_(lp|jacobian|constrain|unconstrain)")
_PARALLEL_SUMS = ("reduce_sum", "reduce_sum_static")


class NeedsHostError(DeclinedError):
    """The host must hold these variables. With no text, that costs nothing worth a word."""

    def __init__(self, reason: str, variables: frozenset[str]) -> None:
        super().__init__(reason)
        self.variables = variables


@dataclass(frozen=True)
class Variable:
    """One that exists only in the compiler. A Stmt stands for one that the host holds."""

    item: Item
    var: bool = False
    cell: Node | None = None
    """Where it is kept in a kernel, if it is a container or may change in a branch or a loop."""


@dataclass
class Scope(ABC):
    context: Context
    variables: dict[str, Variable | Stmt] = field(default_factory=dict)
    var: bool = True
    """Whether a real that is declared here is an autodiff variable."""
    propto: bool = True
    calls: tuple[str, ...] = ()
    """The functions that are being inlined."""
    left_out: dict[Stmt, str] = field(default_factory=dict)
    """Why the host holds a variable that a kernel might have computed."""

    @abstractmethod
    def run_function(self, body: Sequence[Stmt]) -> Item | None:
        """Runs in a scope that holds the arguments, and gives what is returned."""

    def lookup(self, name: str) -> Item:
        program = self.context.program
        found = self.variables.get(name) or program.data.get(name)
        if isinstance(found, Variable):
            if found.cell and isinstance(found.item, Number):
                return Number(self.context.builder.load(found.cell), found.var)
            return found.item
        if not found or not found.type.is_numeric:
            raise DeclinedError(f"{name} is not made of real numbers or integers")
        is_data = name not in self.variables
        expr = Expr("variable", name, (), found.type, found.autodiff and not is_data, fixed=is_data)
        if not found.type.rank:
            return on_host(expr)
        return self.context.stored(expr, self.declared_shape(found), self.left_out.get(found, ""))

    def is_container(self, name: str) -> bool:
        found = self.variables.get(name) or self.context.program.data.get(name)
        if isinstance(found, Variable):
            return isinstance(found.item, Box)
        return bool(found and found.type.rank and found.type.is_numeric)

    def declared_shape(self, declaration: Stmt) -> Index | None:
        """None unless the data decide it. stanc's inliner declares sizes of 0, which then grow."""
        program = self.context.program
        for size in declaration.exprs:
            host = self.for_host(size)
            if not (host and host.fixed and host.names() <= program.settled):
                return None
        with self.context.having(sweep=None, is_conditional=False):
            shape = tuple(map(self.number, declaration.exprs))
        if len(shape) != declaration.type.rank or ZERO in shape:
            return None
        self.context.sizes.update(shape)
        return shape

    def _variable_for_host(self, name: str) -> Expr | None:
        found = self.variables.get(name)
        if isinstance(found, Variable):
            return None if found.cell else found.item.host
        declared = found or self.context.program.data.get(name)
        if not declared:
            return None
        autodiff = bool(found) and declared.autodiff
        return Expr("variable", name, (), declared.type, autodiff, fixed=not found)

    def _has_effects(self, call: Expr) -> bool:
        reached = self.context.program.reached([replace(call, args=())])
        return any(
            _TOUCHES_TARGET.fullmatch(it.name) or it.calls("FnPrint")
            for it in reached
            if it.kind != "variable"
        )

    def composed(self, expr: Expr, args: Sequence[Expr]) -> Expr | None:
        """For the host: this expression, of other arguments."""
        if expr.kind == "promotion":
            return promoted(args[0], expr.autodiff and self.var)
        if expr.kind not in _FOR_THE_HOST and not expr.calls(*_INTERNAL_FOR_THE_HOST):
            return None
        if expr.kind in ("builtin", "user") and self._has_effects(expr):
            return None
        propto = expr.propto and self.propto
        autodiff = expr.type.base != "int" and any(each.autodiff for each in args)
        fixed = not propto and all(each.fixed for each in args)
        return replace(expr, args=tuple(args), autodiff=autodiff, propto=propto, fixed=fixed)

    def for_host(self, expr: Expr) -> Expr | None:
        """The expression in terms of the host's variables, if it has all that this needs."""
        if not expr.type.is_numeric:
            return None
        if expr.kind == "literal":
            return replace(expr, autodiff=False)
        if expr.kind == "variable":
            return self._variable_for_host(expr.name)
        args = []
        for each in _arguments(expr):
            if not (own := self.for_host(each)):
                return None
            args.append(own)
        return self.composed(expr, args)

    def number(self, expr: Expr) -> Number:
        found = self.evaluate(expr)
        assert isinstance(found, Number)
        return found

    def test(self, expr: Expr) -> Node:
        return self.context.builder.let("int", "{0} != 0", self.context.node(self.number(expr)))

    def selector(self, index: Expr) -> indexing.Selector:
        return (
            Range(*map(self.number, index.args)) if index.kind == "range" else self.evaluate(index)
        )

    def evaluate(self, expr: Expr) -> Item:
        context = self.context
        if expr.kind == "variable":
            return self.lookup(expr.name)
        host = self.for_host(expr)
        if host and context.is_conditional and not (host.fixed or host.kind == "literal"):
            host = None
        if host and not expr.type.rank and self._is_for_host(expr, host):
            return on_host(host)
        marks = len(context.site.actions), len(context.definitions)
        try:
            with context.having(is_nested=context.is_nested or bool(expr.type.rank)):
                found = self._by_parts(expr)
        except DeclinedError as error:
            if not host:
                raise self._blamed(error, expr) from None
            del context.site.actions[marks[0] :], context.definitions[marks[1] :]
            if not expr.type.rank:
                context.fallback = context.fallback or str(error)
                return on_host(host)
            return context.stored(host, left_out="" if host.fixed else str(error))
        return replace(found, host=host) if isinstance(found, Box) else found

    def _is_for_host(self, expr: Expr, host: Expr) -> bool:
        """Whether a scalar that the host can compute is best left to it whole."""
        context = self.context
        if expr.kind == "literal":
            return True
        is_step = expr.type.base == "int" and expr.calls(*arithmetic.SAFE_INTEGER_STEPS)
        if expr.calls(*containers.SIZE_QUERIES) or (is_step and len(expr.args) == 2):
            return False
        if context.sweep:
            return not context.is_conditional
        return (
            host.fixed
            or context.is_nested
            or not any(
                each.fixed and each.type.rank and each.kind == "variable" for each in host.walk()
            )
        )

    def _blamed(self, error: DeclinedError, expr: Expr) -> DeclinedError:
        """Once the host holds the row variables of an expression, it may compute the whole."""
        held = (self.variables.get(name) for name in expr.names())
        boxes = [it.item for it in held if isinstance(it, Variable) and isinstance(it.item, Box)]
        unstored = frozenset().union(*(box.unstored for box in boxes))
        if isinstance(error, NeedsHostError) or not unstored:
            return error
        return NeedsHostError(str(error), unstored)

    def _by_parts(self, expr: Expr) -> Item:
        context = self.context
        match expr.kind:
            case "promotion":
                return self.converted(
                    self.evaluate(expr.args[0]), False, expr.autodiff and self.var
                )
            case "indexed":
                whole = self.evaluate(expr.args[0])
                if isinstance(whole, Number) or len(expr.args) == 1:
                    return whole
                return indexing.select(context, whole, *map(self.selector, expr.args[1:]))
            case "ternary" | "and" | "or":
                return self._branching(expr)
            case "user":
                return self.inline(expr.name, expr.args, expr.propto)
            case "builtin" | "internal":
                return self._builtin(expr)
        raise DeclinedError(f"the compiler does not know stanc's {expr.name or expr.kind}")

    def converted(self, item: Item, integer: bool, var: bool) -> Item:
        """As it is once assigned to a variable of that type."""
        if integer or (item.var >= var and not item.integer):
            return item
        host = item.host and promoted(item.host, var)
        if isinstance(item, Number):
            real = arithmetic.as_real(self.context, item)
            return on_host(host) if host else replace(real, var=var)

        def at(index: Index) -> Number:
            found = self.converted(item.at(index), False, var)
            assert isinstance(found, Number)
            return found

        return replace(item, at=at, integer=False, var=var, host=host)

    def _branching(self, expr: Expr) -> Item:
        context = self.context
        if expr.type.rank or not context.sweep:
            raise DeclinedError("a condition chooses between whole containers or sums")
        test = self.test(expr.args[0])
        if expr.kind == "ternary":
            return context.choose(test, *(lambda it=it: self.number(it) for it in expr.args[1:]))
        sides = (
            lambda: Number(self.test(expr.args[1])),
            lambda: ONE if expr.kind == "or" else ZERO,
        )
        return context.choose(test, *(sides if expr.kind == "and" else sides[::-1]))

    def _builtin(self, expr: Expr) -> Item:
        context, name = self.context, expr.name
        if name in _PARALLEL_SUMS:
            return self._parallel_sum(expr)
        if any(not each.type.is_numeric for each in expr.args) or _TOUCHES_TARGET.fullmatch(name):
            raise DeclinedError(f"{name} has no kernel")
        if densities.has_kernel(name):
            with context.having(is_nested=True):
                items = list(map(self.evaluate, expr.args))
            return densities.density(context, expr, items, expr.propto and self.propto)
        items = list(map(self.evaluate, _arguments(expr)))
        if name in containers.FUNCTIONS:
            return containers.FUNCTIONS[name](context, expr, *items)
        if expr.type.rank and all(isinstance(each, Number) for each in items):
            raise DeclinedError(f"{name} has no kernel")
        hosts = [each.host for each in items if isinstance(each, Number) and each.host]
        is_for_host = not context.sweep and len(hosts) == len(items) and not expr.type.rank
        if is_for_host and expr.type.base != "int" and (host := self.composed(expr, hosts)):
            return on_host(host)
        return arithmetic.each_element(context, name, items, expr.type.base == "int")

    def _parallel_sum(self, expr: Expr) -> Item:
        """Stan may cut the rows anywhere, and so may we: the slice is all of them."""
        function, rows, grain, *shared = expr.args
        self.evaluate(grain)
        last = Expr("builtin", "size", (rows,))
        name = normalised(function.name)
        arguments = (rows, Expr("literal", "1", fixed=True), last, *shared)
        return self.inline(name, arguments, name != function.name)

    def inline(self, name: str, arguments: Sequence[Expr], propto: bool) -> Item:
        found = self.call(name, arguments, propto)
        if found is None:
            raise DeclinedError(f"{name} returns nothing")
        return found

    def call(self, name: str, arguments: Sequence[Expr], propto: bool) -> Item | None:
        function = self.context.program.overload(name, (each.type for each in arguments))
        if not function or function.body is None:
            raise DeclinedError(f"{name} is defined in C++")
        if _TOUCHES_TARGET.fullmatch(name):
            raise DeclinedError(f"{name} changes the target")
        if self.calls.count(name) > 2:
            raise DeclinedError(f"{name} calls itself")
        with self.context.having(is_nested=True):
            items = [self.kept(self.evaluate(each)) for each in arguments]
        names = [parameter for parameter, _ in function.parameters]
        inner = replace(
            self,
            variables={n: Variable(it, it.var) for n, it in zip(names, items, strict=True)},
            var=any(each.var for each in items),
            propto=self.propto and propto,
            calls=(*self.calls, name),
        )
        found = inner.run_function(function.body)
        return found and self.converted(found, found.integer and function.gives_integers, inner.var)

    def kept(self, item: Item) -> Item:
        """An item that is about to be given a name. Stan may throw over it, used or not."""
        if isinstance(item, Box) and item.has_checks:
            return sums.computed(self.context, item)
        is_computed = isinstance(item, Number) or item.left_out
        if is_computed and item.host and not item.host.fixed:
            self.context.input(item.host)
        return item


def _arguments(expr: Expr) -> tuple[Expr, ...]:
    """stanc's back end does not promote the scalars of an operator to autodiff variables."""
    if (
        expr.kind != "builtin"
        or not expr.name.endswith("__")
        or any(it.type.rank for it in expr.args)
    ):
        return expr.args
    return tuple(replace(it, autodiff=False) if it.kind == "promotion" else it for it in expr.args)
