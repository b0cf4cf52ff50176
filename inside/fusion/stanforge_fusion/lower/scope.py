"""The values of expressions, and the calls of the user's functions."""

from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from ..front import editing
from ..front.tree import Expr, Stmt, Type, normalised
from ..ir import ops
from ..ir.declines import DeclinedError, Reason
from ..ir.formulas import formula
from ..ir.ops import ONE, ZERO, Index, Op
from ..library import arithmetic, containers, densities, indexing, sums, values
from ..library.functions import FUNCTIONS
from ..library.indexing import Range
from ..library.values import Value
from . import host, sides
from .variables import Variable, Variables, accumulator

_PARALLEL_SUMS = ("reduce_sum", "reduce_sum_static")
_CHOSEN = "the value of a `? :`"


@dataclass
class Scope(Variables, ABC):
    @abstractmethod
    def run_function(self, body: Sequence[Stmt]) -> Value | None:
        """Runs in a scope that holds the arguments, and gives what is returned."""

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
                args = found.op, stan, *(it for it in found.shape if it.is_fixed)
                either = Op("either", args, stan.type, rank=stan.rank, body=body)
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
        found = [each.value.op for each in map(self.find, expr.names) if each]
        if not builder.in_kernel and any(each.has_parameters for each in found):
            return False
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

    def _named(self, expr: Expr) -> dict[str, Value]:
        return {_CHOSEN: self.kept(self.evaluate(expr))}

    def _branching(self, expr: Expr) -> Value:
        builder = self.builder
        if not builder.in_kernel:
            flag = self.for_host(expr.args[0])
            if expr.kind != "ternary" or not (flag and flag.is_fixed):
                raise Reason.WHOLE_CHOICE()
            yes, no = (partial(self._named, each) for each in expr.args[1:])
            return sides.chosen(builder, flag, yes, no, self.lowering.fallbacks)[_CHOSEN]
        test = self.test(expr.args[0])
        if expr.type.rank:
            meeting = sides.Meeting(builder, _CHOSEN)
            builder.branch(
                test,
                lambda: meeting.put(self.evaluate(expr.args[1])),
                lambda: meeting.put(self.evaluate(expr.args[2])),
            )
            assert meeting.value
            return meeting.value
        if expr.kind != "ternary":
            ways = (lambda: self.test(expr.args[1]), lambda: ONE if expr.kind == "or" else ZERO)
            return Value(builder.choose(test, "int", *ways[:: 1 if expr.kind == "and" else -1]))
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
        if name == "sum" and expr.args[0].calls("map_rect"):
            return self.total(expr.args[0])
        if not all(each.type.is_numeric for each in expr.args) or host.TOUCHES_TARGET.fullmatch(
            name
        ):
            raise Reason.NO_KERNEL(name)
        with self.lowering.nesting(densities.has_kernel(name)):
            args = list(map(self.evaluate, host.arguments(expr)))
        is_scalar = not any(each.shape for each in args)
        if densities.has_kernel(name) and (builder.in_kernel or not is_scalar):
            return densities.density(builder, name, args, expr.propto and self.propto)
        if name in FUNCTIONS:
            return FUNCTIONS[name](builder, expr, *args)
        if is_scalar and (expr.type.rank or not host.is_callable(self.lowering.model, expr)):
            raise Reason.NO_KERNEL(name)
        if is_scalar and not builder.in_kernel:
            operands = [values.operand(builder, each) for each in args]
            return values.on_host(builder, host.composed(builder, expr, operands, self.propto))
        return arithmetic.each_element(builder, name, args, expr.type.base == "int")

    def total(self, expr: Expr) -> Value:
        """Of its elements. Each job of a `map_rect` is a row."""
        if not expr.calls("map_rect"):
            return sums.of_elements(self.builder, self.evaluate(expr))
        function, *arguments = expr.args
        with self.lowering.nesting():
            given = {f"argument {at}": self.evaluate(it) for at, it in enumerate(arguments)}
        shared, *jobs = (
            Expr("variable", name, type=it.type, autodiff=it.autodiff)
            for name, it in zip(given, arguments, strict=True)
        )
        shapes, number = [given[each.name].shape[:1] for each in jobs], editing.variable("the job")
        own = [Expr("indexed", "", (it, number), _element_of(it.type), it.autodiff) for it in jobs]

        def job(index: Index) -> Value:
            named = given | {number.name: Value(index[0])}
            variables = {name: Variable(it, it.var) for name, it in named.items()}
            inner = replace(self, variables=self.variables.new_child(variables))
            return sums.of_elements(
                self.builder, inner.inline(function.name, (shared, *own), False)
            )

        return sums.total(self.builder, arithmetic.common_shape(self.builder, shapes), job)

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
        shared = {it: self.variables[it] for it in [accumulator("")] if it in self.variables}
        has_cell = any(each.value.op.kind == "cell" for each in shared.values())
        adds = name.endswith("_lp") and (has_cell or not self.builder.in_kernel)
        if host.TOUCHES_TARGET.fullmatch(name) and not adds:
            raise Reason.CHANGES_TARGET(name)
        if self.calls.count(name) > 2:
            raise Reason.RECURSIVE(name)
        with self.lowering.nesting():
            given = [self.kept(self.evaluate(each)) for each in arguments]
        names = [parameter for parameter, _ in function.parameters]
        inner = replace(
            self,
            variables=ChainMap(
                {n: Variable(it, it.var) for n, it in zip(names, given, strict=True)},
                shared if adds else {},
            ),
            var=any(each.var for each in given),
            propto=self.propto and (propto or adds),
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


def _element_of(array: Type) -> Type:
    return replace(array, arrays=array.arrays - 1)


def _steps(op: Op) -> list[Op]:
    """What the host must compute for a floating value. Any of it may throw."""
    return [each for each in ops.inputs([Op("evaluate", (op,))]) if not each.is_host("variable")]


def _only_adds(op: Op) -> bool:
    """A plain total of sums stays unevaluated, so that the host need not wait for them."""
    return op.kind != "host" or op.is_host("total", "variable") or op.attr.expr.calls("Plus__")
