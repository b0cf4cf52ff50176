"""Variables, and the values of expressions in terms of them."""

from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from ..front.tree import Expr, Model, Stmt, normalised
from ..ir import ops
from ..ir.builder import Builder
from ..ir.declines import Decline, DeclinedError, Reason
from ..ir.formulas import formula
from ..ir.ops import ONE, ZERO, Host, Index, Op
from ..library import arithmetic, containers, densities, indexing, values
from ..library.indexing import Range
from ..library.values import Value
from . import host

_PARALLEL_SUMS = ("reduce_sum", "reduce_sum_static")


@dataclass(frozen=True)
class Variable:
    value: Value
    var: bool = False
    """Whether it is declared as an autodiff variable."""
    stored: Op | None = None
    """Of a container of the model's that kernels can compute: the host's variable."""


@dataclass
class Lowering:
    """What all the scopes of one model share."""

    model: Model
    builder: Builder
    is_nested: bool = False
    """Whether this is inside a container or a density, where a sum is rarely one over rows."""
    fallbacks: list[Decline] = field(default_factory=list)
    """Why the host has been left parts of the statement."""
    statements: list[Stmt] = field(default_factory=list)
    """Those that are being lowered, the outermost first."""

    @contextmanager
    def nesting(self, is_nested: bool = True) -> Iterator[None]:
        before, self.is_nested = self.is_nested, self.is_nested or is_nested
        try:
            yield
        finally:
            self.is_nested = before

    def placed(self, decline: Decline) -> Decline:
        return replace(decline, place=decline.place or tuple(self.statements[::-1]))

    @contextmanager
    def at(self, statement: Stmt) -> Iterator[None]:
        self.statements.append(statement)
        try:
            yield
        except DeclinedError as error:
            error.decline = self.placed(error.decline)
            raise
        finally:
            self.statements.pop()


@dataclass
class Scope(ABC):
    lowering: Lowering
    variables: ChainMap[str, Variable] = field(default_factory=ChainMap)
    var: bool = True
    """Whether a real that is declared here is an autodiff variable."""
    propto: bool = True
    calls: tuple[str, ...] = ()
    """The functions that are being inlined."""
    _hosts: dict[int, tuple[Expr, Op | None]] = field(default_factory=dict, init=False)

    @property
    def builder(self) -> Builder:
        return self.lowering.builder

    @abstractmethod
    def run_function(self, body: Sequence[Stmt]) -> Value | None:
        """Runs in a scope that holds the arguments, and gives what is returned."""

    def set(self, name: str, variable: Variable) -> None:
        self.variables[name] = variable
        self.forget()

    def forget(self) -> None:
        """What `for_host` has found holds only until a variable changes."""
        self._hosts.clear()

    def on_host(self, declaration: Stmt, shape: Index | None, version: int = 0) -> Variable:
        """A variable of Stan's C++. One with no version is data."""
        var = declaration.autodiff and version > 0
        head = Expr("variable", declaration.name, type=declaration.type, autodiff=var)
        op = self.builder.host(Host(head, is_fixed=not version, version=version))
        return Variable(values.on_host(self.builder, op, shape), var)

    def find(self, name: str) -> Variable | None:
        """None unless it is made of numbers."""
        declared = self.lowering.model.data.get(name)
        if not declared or not declared.type.is_numeric:
            return self.variables.get(name)
        return self.on_host(declared, self.declared_shape(declared))

    def lookup(self, name: str) -> Value:
        if not (found := self.find(name)):
            raise Reason.NOT_NUMBERS(name)
        value = found.value
        if found.stored:
            either = Op("either", (value.op, found.stored), value.op.type, rank=value.op.rank)
            return replace(value, op=self.builder.emit_outside(either), stan=found.stored)
        if value.op.kind == "cell" and not value.shape:
            return Value(self.builder.read(value.op), found.var)
        return value

    def is_container(self, name: str) -> bool:
        return bool((found := self.find(name)) and found.value.shape)

    def declared_shape(self, declaration: Stmt) -> Index | None:
        """None unless the data decide it. stanc's inliner declares sizes of 0, which then grow."""
        model, shape = self.lowering.model, []
        for size in declaration.exprs:
            found = self.for_host(size)
            if not (found and found.is_fixed and size.names & model.data.keys() <= model.settled):
                return None
            shape.append(found)
        is_sized = len(shape) == declaration.type.rank and ZERO not in shape
        return values.note_sizes(self.builder, tuple(shape)) if is_sized else None

    def for_host(self, expr: Expr) -> Op | None:
        """The expression as Stan's own code, if the host can have all that this needs."""
        if id(expr) not in self._hosts:
            self._hosts[id(expr)] = expr, self._for_host(expr)
        return self._hosts[id(expr)][1]

    def _for_host(self, expr: Expr) -> Op | None:
        if expr.kind == "literal":
            return host.literal(expr)
        if expr.kind == "variable":
            found = self.find(expr.name)
            return (found.stored or found.value.stan) if found else None
        is_sized = expr.calls(*containers.SIZE_QUERIES) and expr.args[0].kind == "variable"
        if is_sized and (found := self.find(expr.args[0].name)):
            shape = found.value.shape
            is_known = all(each.floats for each in shape)
            return containers.size_of(self.builder, expr, shape) if is_known else None
        if expr.kind != "promotion" and not host.is_callable(self.lowering.model, expr):
            return None
        args = []
        for each in host.arguments(expr):
            if not (own := self.for_host(each)):
                return None
            args.append(own)
        if expr.kind == "promotion":
            is_real = expr.type.is_numeric
            return (
                values.promoted(self.builder, args[0], expr.autodiff and self.var)
                if is_real
                else None
            )
        return host.composed(self.builder, expr, args, self.propto)

    def number(self, expr: Expr) -> Op:
        return self.evaluate(expr).op

    def test(self, expr: Expr) -> Op:
        return formula(self.builder, "x != 0", self.number(expr))

    def selector(self, index: Expr) -> indexing.Selector:
        if index.kind == "range":
            return Range(*map(self.number, index.args))
        return self.evaluate(index) if index.type.rank else self.number(index)

    def evaluate(self, expr: Expr) -> Value:
        if expr.kind == "variable":
            return self.lookup(expr.name)
        builder, stan = self.builder, self.for_host(expr)
        if stan and builder.is_conditional and not all(each.is_fixed for each in _steps(stan)):
            stan = None
        if stan and self._is_for_host(expr, stan):
            return self._from_host(stan)
        try:
            with builder.attempt(), self.lowering.nesting(bool(expr.type.rank)):
                if builder.in_kernel or not (stan and expr.type.rank):
                    found = self._by_parts(expr)
                    if self.lowering.is_nested and not builder.in_kernel:
                        self.kept(found)
                    return replace(found, stan=stan)
                with builder.block() as body:
                    found = self._by_parts(expr)
                either = Op("either", (found.op, stan), stan.type, rank=stan.rank, body=body)
                return replace(found, op=builder.emit(either), stan=stan)
        except DeclinedError as error:
            if not stan:
                raise
            self.lowering.fallbacks += [self.lowering.placed(error.decline)] * (not stan.is_fixed)
            return self._from_host(stan)

    def _from_host(self, stan: Op) -> Value:
        """Stan may throw over it, used or not."""
        found = values.on_host(self.builder, stan)
        for each in _steps(found.op):
            if not each.is_fixed:
                self.builder.emit_outside(Op("evaluate", (each,)))
        return found

    def _is_for_host(self, expr: Expr, stan: Op) -> bool:
        """Whether what the host can compute is best left to it whole."""
        builder = self.builder
        if stan.kind != "host":
            return not (builder.is_conditional and _steps(stan))
        if builder.is_conditional or expr.calls(*containers.SIZE_QUERIES):
            return False
        is_part = expr.kind == "indexed" or expr.calls(*containers.PARTS)
        if expr.type.rank and (stan.is_fixed or is_part or not builder.in_kernel):
            return False
        if not expr.type.rank and (builder.in_kernel or stan.is_fixed or expr.kind == "indexed"):
            return True
        found = (each.value.op for each in map(self.find, expr.names) if each)
        only_computed = self.lowering.is_nested and not builder.in_kernel
        return not any(each.has_data and not (each.floats and only_computed) for each in found)

    def _by_parts(self, expr: Expr) -> Value:
        match expr.kind:
            case "promotion":
                return self.converted(self.evaluate(expr.args[0]), expr.autodiff and self.var)
            case "indexed":
                whole = self.evaluate(expr.args[0])
                if not whole.shape or len(expr.args) == 1:
                    return whole
                return indexing.select(self.builder, whole, *map(self.selector, expr.args[1:]))
            case "ternary" | "and" | "or":
                return self._branching(expr)
            case "user":
                return self.inline(expr.name, expr.args, expr.propto)
            case "builtin" | "internal":
                return self._builtin(expr)
        raise Reason.UNKNOWN(expr.name or expr.kind)

    def converted(self, value: Value, var: bool) -> Value:
        """As it is once assigned to a variable of reals."""
        stan = value.stan and values.promoted(self.builder, value.stan, var)
        return replace(values.as_real(self.builder, value), var=var or value.var, stan=stan)

    def _branching(self, expr: Expr) -> Value:
        builder = self.builder
        if expr.type.rank or not builder.in_kernel:
            raise Reason.WHOLE_CHOICE()
        test = self.test(expr.args[0])
        if expr.kind != "ternary":
            sides = (lambda: self.test(expr.args[1]), lambda: ONE if expr.kind == "or" else ZERO)
            return Value(builder.choose(test, "int", *sides[:: 1 if expr.kind == "and" else -1]))
        found: list[Value] = []

        def side(which: int) -> Op:
            found.append(self.evaluate(expr.args[which]))
            return found[-1].op

        is_whole = expr.type.base == "int"
        op = builder.choose(test, "int" if is_whole else "real", lambda: side(1), lambda: side(2))
        return Value(op, any(each.var for each in found))

    def _builtin(self, expr: Expr) -> Value:
        builder, name = self.builder, expr.name
        if name in _PARALLEL_SUMS:
            return self._parallel_sum(expr)
        if not all(each.type.is_numeric for each in expr.args) or host.TOUCHES_TARGET.fullmatch(
            name
        ):
            raise Reason.NO_KERNEL(name)
        with self.lowering.nesting(densities.has_kernel(name)):
            args = list(map(self.evaluate, host.arguments(expr)))
        if densities.has_kernel(name):
            return densities.density(builder, name, args, expr.propto and self.propto)
        if name in containers.FUNCTIONS:
            return containers.FUNCTIONS[name](builder, expr, *args)
        is_scalar = not any(each.shape for each in args)
        if is_scalar and (expr.type.rank or not host.is_callable(self.lowering.model, expr)):
            raise Reason.NO_KERNEL(name)
        if is_scalar and not builder.in_kernel:
            operands = [values.operand(builder, each) for each in args]
            return values.on_host(builder, host.composed(builder, expr, operands, self.propto))
        return arithmetic.each_element(builder, name, args, expr.type.base == "int")

    def _parallel_sum(self, expr: Expr) -> Value:
        """Stan may cut the rows anywhere, and so may we: the slice is all of them."""
        function, rows, grain, *shared = expr.args
        self.evaluate(grain)
        name = normalised(function.name)
        arguments = (rows, Expr("literal", "1"), Expr("builtin", "size", (rows,)), *shared)
        return self.inline(name, arguments, name != function.name)

    def inline(self, name: str, arguments: Sequence[Expr], propto: bool) -> Value:
        found = self.call(name, arguments, propto)
        if found is None:
            raise Reason.NO_KERNEL(name)
        return found

    def call(self, name: str, arguments: Sequence[Expr], propto: bool) -> Value | None:
        function = self.lowering.model.overload(name, (each.type for each in arguments))
        if not function or function.body is None:
            raise Reason.EXTERNAL(name)
        if host.TOUCHES_TARGET.fullmatch(name):
            raise Reason.CHANGES_TARGET(name)
        if self.calls.count(name) > 2:
            raise Reason.RECURSIVE(name)
        with self.lowering.nesting():
            given = [self.kept(self.evaluate(each)) for each in arguments]
        names = [parameter for parameter, _ in function.parameters]
        inner = replace(
            self,
            variables=ChainMap(
                {n: Variable(it, it.var) for n, it in zip(names, given, strict=True)}
            ),
            var=any(each.var for each in given),
            propto=self.propto and propto,
            calls=(*self.calls, name),
        )
        found = inner.run_function(function.body)
        return found if not found or function.gives_integers else self.converted(found, inner.var)

    def kept(self, value: Value) -> Value:
        """A value that is about to be given a name. Stan may throw over it, used or not."""
        if value.shape or not value.op.floats:
            return value
        if value.op is not value.stan and not all(map(_only_adds, ops.operands(value.op))):
            self._from_host(value.op)
        return replace(value, stan=values.operand(self.builder, value))


def _steps(op: Op) -> list[Op]:
    """What the host must compute for a floating value. Any of it may throw."""
    return [each for each in ops.inputs([Op("evaluate", (op,))]) if not each.is_host("variable")]


def _only_adds(op: Op) -> bool:
    """A plain total of sums stays unevaluated, so that the host need not wait for them."""
    return op.kind != "host" or op.is_host("total", "variable") or op.attr.expr.calls("Plus__")
