"""Counts the work of Stan's own code, in nanoseconds, as a polynomial in the data's integers.

It runs the statements on sizes: each integer is known by its mean, and each container by its
shape. A loop's body is run once. A branch in a loop or a function counts by half.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ..front import tree
from ..front.tree import Expr, Function, Model, Stmt
from ..ir.ops import Op
from ..ir.polynomial import Polynomial, product
from ..library import costs, values
from ..library.containers import SIZE_QUERIES
from .guesses import guessed_sizes

_of = Polynomial.of
UNKNOWN = _of(10)
# What autodiff adds: for a node on the tape, a call of a density, and a copy of a number.
_NODE, _CALL, _COPY = 8, 30, 2
_FACTORISES = re.compile(
    r"cholesky_decompose|.*inverse.*|.*determinant.*|mdivide.*|LDivide__|eigen.*|svd.*|qr.*"
    r"|matrix_(exp|power).*|multi_(normal|student_t|gp)_lpdf|.*wishart_lpdf|quad_form(_sym)?"
)
_PRODUCTS = ("Times__", "multiply", "crossprod", "tcrossprod", "multiply_lower_tri_self_transpose")
_ONLY_COPIES = re.compile(
    r"(rep|to|append|zeros|ones|sub)_.*|[tT]ranspose_*|head|tail|segment|row|col|block|reverse"
    r"|FnMake.*|FnValidate.*|FnCheck.*|"
)
# How often a solver calls its function.
_SOLVER_CALLS = 300


@dataclass(frozen=True)
class Size:
    shape: tuple[Polynomial, ...] = ()
    mean: Polynomial = UNKNOWN
    var: bool = False

    @property
    def elements(self) -> Polynomial:
        return product(self.shape)


class StanWork:
    def __init__(self, model: Model) -> None:
        self._model, self.guesses = model, guessed_sizes(model)
        self._variables: dict[str, Size] = {}
        self._work = Polynomial()
        self._calls: dict[tuple[str, tuple[Size, ...]], tuple[Size, Polynomial]] = {}
        self._depth = 0
        self._hosts: dict[Op, tuple[Size, Polynomial]] = {}
        for name, declared in model.data.items():
            mean = _of(name) if declared.type.base == "int" else UNKNOWN
            self._variables[name] = Size(self._shape(declared), mean)

    def _shape(self, declared: Stmt) -> tuple[Polynomial, ...]:
        return (
            tuple(self._expr(each).mean for each in declared.exprs)
            or (UNKNOWN,) * declared.type.rank
        )

    def _largest(self, amounts: Iterable[Polynomial]) -> Polynomial:
        return max(amounts, key=lambda each: each.at(self.guesses), default=_of(1))

    def of(self, block: Sequence[Stmt]) -> Polynomial:
        """The statements must be given in the order in which they run."""
        before, self._work = self._work, Polynomial()
        for each in block:
            self._statement(each)
        found, self._work = self._work, before
        return found

    def _statement(self, statement: Stmt) -> None:
        name, found = statement.name, self._expr(statement.value) if statement.value else None
        match statement.kind:
            case "declare":
                self._variables[name] = Size(self._shape(statement), var=statement.autodiff)
                self._assign(statement, found)
            case "assign" | "return":
                self._assign(statement, found)
            case "if":
                self._spend(self.of(statement.body) * 0.5 + self.of(statement.otherwise) * 0.5)
            case "for":
                first, last = (self._expr(each).mean for each in statement.exprs)
                self._variables[name] = Size(mean=(first + last) * 0.5)
                self._loop(statement, last - first + 1)
            case "while":
                ends = statement.given.args if statement.given.calls("Less__", "Leq__") else ()
                first, last = [self._expr(it).mean for it in ends] or (Polynomial(), UNKNOWN)
                self._loop(statement, last - first + 1)
            case _:
                self._spend(self.of(statement.body))

    def _spend(self, work: Polynomial) -> None:
        self._work += work

    def _assign(self, statement: Stmt, found: Size | None) -> None:
        name = statement.name or "return"
        old = self._variables.get(name, Size())
        self._spend((found or old).elements * 0.5)
        if found and not statement.exprs:
            is_sized = statement.kind != "return" and all(each.terms for each in old.shape)
            self._variables[name] = Size(
                old.shape if is_sized else found.shape, found.mean, old.var or found.var
            )

    def _loop(self, loop: Stmt, passes: Polynomial) -> None:
        """A counter, such as of the rows that are censored, ends near the number of passes."""
        passes = passes if passes.at(self.guesses) or not passes.is_constant else Polynomial()
        counters = {
            each.name: self._variables[each.name]
            for each in tree.statements(loop.body)
            if each.kind == "assign"
            and each.given.type == tree.INT
            and each.name in each.given.names
            if each.name in self._variables
        }
        self._spend(self.of(loop.body) * passes)
        for name, before in counters.items():
            step = self._variables[name].mean - before.mean
            self._variables[name] = replace(before, mean=before.mean + step * passes * 0.5)

    def _expr(self, expr: Expr) -> Size:
        return self._node(expr, [self._expr(each) for each in expr.args], expr.args)

    def host(self, op: Op) -> tuple[Size, Polynomial]:
        """A floating value, and the work of its last step. Its statement has been counted."""
        if op not in self._hosts:
            args = [self.host(each)[0] for each in op.args if each.floats]
            before, self._work = self._work, Polynomial()
            if op.kind == "host" and not op.is_host("total", "loop"):
                size = self._node(op.attr.expr, args, [values.head_of(each) for each in op.args])
            elif op.is_host("loop"):
                size = args[op.attr.names.index(op.attr.expr.name)]
                size = (
                    size
                    if size.shape
                    else Size(mean=self._largest(it.elements for it in args) * 0.5)
                )
            elif op.kind == "extent":
                size = Size(mean=args[0].shape[op.attr])
            else:
                size = Size(mean=integer_mean(op, [each.mean for each in args]))
            self._hosts[op], self._work = (size, self._work), before
        return self._hosts[op]

    def _node(self, expr: Expr, args: Sequence[Size], heads: Sequence[Expr]) -> Size:
        name, rank = expr.name, expr.type.rank
        if expr.kind == "literal":
            return Size(mean=_of(int(name)) if expr.type == tree.INT else UNKNOWN)
        if expr.kind == "variable":
            return self._variables.get(name, Size((UNKNOWN,) * rank, var=expr.autodiff))
        if expr.kind == "range":
            return Size(tuple(each.mean for each in args))
        if expr.kind == "user" and (
            function := self._model.overload(name, (it.type for it in heads))
        ):
            return self._call(function, args, expr)
        if heads and heads[0].type.base == "function":
            return self._solver(expr, heads[0].name, args[1:])
        var = expr.type.base != "int" and (any(it.var for it in args) or name.startswith("FnRead"))
        if expr.kind == "indexed":
            shape = _indexed(args[0].shape, args[1:], heads[1:])
            self._spend(product(shape) * _COPY)
            return Size(shape if len(shape) == rank else (UNKNOWN,) * rank, args[0].mean, var)
        if expr.calls(*SIZE_QUERIES):
            return Size(mean=_size(name, args[0], heads[0]))
        shape = self._result_shape(expr, args, heads)
        found = Size(shape if len(shape) == rank else (UNKNOWN,) * rank, _mean(expr, args), var)
        self._spend(self._cost(expr, args, found))
        return found

    def _result_shape(
        self, expr: Expr, args: Sequence[Size], heads: Sequence[Expr]
    ) -> tuple[Polynomial, ...]:
        name, rank = expr.name, expr.type.rank
        boxes = [each for each in args if each.shape]
        sizes = tuple(
            it.mean for it, head in zip(args, heads, strict=True) if head.type == tree.INT
        )
        if not rank:
            return ()
        if name in ("Times__", "multiply") and len(boxes) == 2:
            left, right = boxes[0].shape, boxes[1].shape
            return left + right if heads[0].type.base == "vector" else left[:-1] + right[1:]
        if name in ("Transpose__", "transpose"):
            return args[0].shape[::-1]
        if name.startswith("FnMake"):
            return (_of(len(args)), *(args[0].shape if args else ()))
        if name.startswith("rep_") and boxes:
            own = boxes[0].shape
            return (
                own + sizes
                if name == "rep_matrix" and heads[0].type.base == "vector"
                else sizes + own
            )
        if name.startswith("append_") and rank == 1:
            return (args[0].elements + args[1].elements,)
        if name.startswith(("csr_", "linspaced_")):
            return sizes[:1]
        if len(sizes) >= rank and (
            not boxes or name in ("head", "tail", "segment", "block", "to_matrix", "FnReadParam")
        ):
            return sizes[-rank:]
        largest = max(
            boxes,
            key=lambda it: (len(it.shape) == rank, it.elements.at(self.guesses)),
            default=Size((UNKNOWN,)),
        )
        if name.startswith("to_") and rank == 1:
            return (largest.elements,)
        own = (
            largest.shape[::-1]
            if name in ("row", "crossprod") or name.startswith("columns")
            else largest.shape
        )
        return own if len(own) == rank and "crossprod" not in name else own[:1] * rank

    def _cost(self, expr: Expr, args: Sequence[Size], found: Size) -> Polynomial:
        name, boxes = expr.name, [each for each in args if each.shape]
        elements = self._largest(each.elements for each in (*args, found))
        matrices = [each for each in boxes if len(each.shape) == 2]
        if expr.type == tree.INT:
            return elements * 0.5
        if _ONLY_COPIES.fullmatch(name):
            return (elements if name.startswith("FnCheck") else found.elements) * (1 if name else 0)
        if matrices and _FACTORISES.fullmatch(name):
            return (
                self._largest(each.elements * each.shape[0] for each in matrices) * 0.2
                + elements * _NODE
            )
        node = _NODE * found.var
        if name in _PRODUCTS and matrices and (len(boxes) == 2 or name not in _PRODUCTS[:2]):
            terms = found.elements * matrices[0].shape[-1 if matrices[0] is boxes[0] else 0]
            return terms * (0.6 if len(found.shape) == 2 else 1) + found.elements * node
        if "_glm_" in name and matrices:
            classes = matrices[1].shape[1] if matrices[1:] else _of(1)
            return (
                matrices[0].elements + matrices[0].shape[0] * (costs.of(name) + _NODE)
            ) * classes
        if found.shape or not re.search(r"_l?(p[dm]f|c?cdf)$|^(sum|mean|dot_.*)$", name):
            return elements * (costs.of(name) + node)
        return elements * (costs.of(name) + _COPY * sum(it.var for it in boxes)) + _CALL * found.var

    def _call(self, function: Function, args: Sequence[Size], call: Expr) -> Size:
        key, unknown = (
            (function.name, tuple(args)),
            Size((UNKNOWN,) * call.type.rank, var=call.autodiff),
        )
        if key not in self._calls and function.body and self._depth < 8:
            self._variables |= zip((name for name, _ in function.parameters), args, strict=True)
            self._depth += 1
            self._variables.pop("return", None)
            work = self.of(function.body)
            found = self._variables.pop("return", unknown)
            self._calls[key] = found if len(found.shape) == call.type.rank else unknown, work
            self._depth -= 1
        found, work = self._calls.get(
            key, (unknown, self._largest(it.elements for it in args) * _CALL)
        )
        self._spend(work)
        return found

    def _solver(self, call: Expr, name: str, args: Sequence[Size]) -> Size:
        """A function that takes a function. An ODE gives its state at each time."""
        given, calls = list(args), _of(_SOLVER_CALLS)
        shape = tuple(self._largest(it.shape[0] for it in args[at:] if it.shape) for at in (1, 0))
        if call.name.startswith("reduce_sum"):
            given[1:2], calls = [Size(mean=_of(1)), Size(mean=args[0].shape[0])], _of(1)
        elif call.name == "map_rect":
            given[1:], calls = (
                [replace(it, shape=it.shape[1:]) for it in args[1:]],
                args[1].shape[0],
            )
        for function in self._model.functions:
            if function.name == tree.normalised(name) and function.body:
                fitted = [
                    it if len(it.shape) == kind.rank else Size((_of(3),) * kind.rank, var=True)
                    for it, (_, kind) in zip(
                        ([Size()] * 99 + given)[-len(function.parameters) :],
                        function.parameters,
                        strict=False,
                    )
                ]
                before, self._work = self._work, Polynomial()
                self._call(function, fitted, Expr("user"))
                self._work = before + self._work * calls
                break
        return Size(
            (shape[0], args[0].elements)[: call.type.rank]
            if call.type.rank < 3
            else (UNKNOWN,) * call.type.rank,
            var=True,
        )


def _indexed(
    shape: Sequence[Polynomial], indices: Sequence[Size], heads: Sequence[Expr]
) -> tuple[Polynomial, ...]:
    found = []
    for extent, index, head in zip(shape, indices, heads, strict=False):
        if head.kind == "range":
            first, last = (*index.shape, *(_of(1), extent)[len(index.shape) :])
            found.append(last - first + 1)
        else:
            found += index.shape
    return (*found, *shape[len(indices) :])


def _size(query: str, whole: Size, head: Expr) -> Polynomial:
    if query == "num_elements" or not whole.shape:
        return whole.elements
    if query in ("rows", "cols") and len(whole.shape) == 2:
        return whole.shape[query == "cols"]
    is_across = (query, head.type.base) in (("rows", "row_vector"), ("cols", "vector"))
    return _of(1) if is_across else whole.shape[0] if head.type.arrays else whole.elements


def _mean(expr: Expr, args: Sequence[Size]) -> Polynomial:
    means = [each.mean for each in args]
    if expr.type.base != "int" or not args:
        return UNKNOWN
    match expr.name, means:
        case "Plus__", [first, second]:
            return first + second
        case "Minus__", [first, second]:
            return first - second
        case "Times__", [first, second]:
            return first * second
        case (("Divide__" | "IntDivide__"), [first, second]) if second.is_constant and second.at(
            {}
        ):
            return first * (1 / second.at({}))
        case "sum", [first]:
            return first * args[0].elements
    return min(means[expr.kind == "ternary" :], key=lambda each: each.is_constant)


def integer_mean(op: Op, means: Sequence[Polynomial]) -> Polynomial:
    """Of a scalar operation, from the means of its args."""
    if op.kind == "constant":
        return _of(op.attr) if op.type == "int" else UNKNOWN
    if op.kind == "linear":
        return sum(
            (it * factor for it, factor in zip(means, op.attr[1:], strict=True)), _of(op.attr[0])
        )
    if op.calls("*"):
        return product(means)
    if op.calls("max", "min"):
        return min(means, key=lambda each: each.is_constant)
    return means[0] * 0.5 if op.kind == "index" else means[0] if op.kind == "read" else UNKNOWN
