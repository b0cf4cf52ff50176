"""What is known of a value without its data: its shape, and of integers their mean.

These are estimates, for counting work. What cannot be told is taken to be UNKNOWN.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..front.tree import INT, Expr
from ..ir.ops import Op
from ..ir.polynomial import Polynomial, product, total
from ..library.containers import SIZE_QUERIES

Shape = tuple[Polynomial, ...]
ONE, HALF, UNKNOWN = map(Polynomial.of, (1, 0.5, 10))
_TESTS = {"Equals__": "==", "NEquals__": "!=", "Less__": "<", "Leq__": "<=", "Greater__": ">"}
_TESTS |= {"Geq__": ">=", "and": "&&", "or": "||"}
_TESTS |= {each: each for each in _TESTS.values()}
_LONGEST_TEST = 200
_GIVEN_ITS_SIZES = ("head", "tail", "segment", "block", "to_matrix")


@dataclass(frozen=True)
class Size:
    shape: Shape = ()
    mean: Polynomial = UNKNOWN
    var: bool = False
    exact: str = ""
    """Of an integer that follows from single integers of the data: its value, as C++."""

    @property
    def weights(self) -> tuple[Polynomial, Polynomial]:
        """How much each side counts, of a branch that it chooses."""
        if not self.exact:
            return HALF, HALF
        return Polynomial.of(f"({self.exact} != 0)"), Polynomial.of(f"({self.exact} == 0)")

    @property
    def elements(self) -> Polynomial:
        return product(self.shape)


def of_rank(shape: Shape, rank: int) -> Shape:
    return shape if len(shape) == rank else (UNKNOWN,) * rank


def largest(amounts: Iterable[Polynomial], guesses: Mapping[str, float]) -> Polynomial:
    return max(amounts, key=lambda each: each.at(guesses), default=ONE)


def _indexed(shape: Shape, indices: Sequence[Size], heads: Sequence[Expr]) -> Shape:
    """A range has its ends for a shape."""
    found: list[Polynomial] = []
    for extent, index, head in zip(shape, indices, heads, strict=False):
        first, last = (*index.shape, *(ONE, extent)[len(index.shape) :])[:2]
        found += [last - first + 1] if head.kind == "range" else index.shape
    return (*found, *shape[len(indices) :])


def _shape(
    expr: Expr, args: Sequence[Size], heads: Sequence[Expr], guesses: Mapping[str, float]
) -> Shape:
    name, rank, boxes = expr.name, expr.type.rank, [each for each in args if each.shape]
    sizes = tuple(it.mean for it, head in zip(args, heads, strict=True) if head.type == INT)
    is_column = bool(heads) and heads[0].type.base == "vector"
    if expr.kind == "indexed":
        return _indexed(args[0].shape, args[1:], heads[1:])
    if name.startswith("FnMake"):
        return (Polynomial.of(len(args)), *(args[0].shape if args else ()))
    if expr.kind == "builtin" and name.startswith("gp_"):
        return args[0].shape[0], args[bool(heads[1].type.rank)].shape[0]
    if name.startswith(("csr_", "linspaced_")):
        return sizes[:1]
    if not boxes or name.startswith("FnRead") or (len(sizes) >= rank and name in _GIVEN_ITS_SIZES):
        return sizes[-rank:]
    own = max(boxes, key=lambda it: (len(it.shape) == rank, it.elements.at(guesses))).shape
    if name in ("Times__", "multiply") and len(boxes) == 2:
        left, right = (each.shape for each in boxes)
        return left + right if is_column else left[:-1] + right[1:]
    if name.startswith("rep_"):
        return own + sizes if name == "rep_matrix" and is_column else sizes + own
    if name.startswith(("append_", "to_")) and rank == 1:
        return (total(each.elements for each in args),)
    if name in ("append_row", "append_col"):
        sides = [
            [_size(it, *each) for it in ("rows", "cols")] for each in zip(args, heads, strict=True)
        ]
        (rows, columns), (more_rows, more_columns) = sides
        return (
            (rows + more_rows, columns) if name == "append_row" else (rows, columns + more_columns)
        )
    if name == "to_matrix" and heads[0].type.rank == 1:
        return tuple(_size(it, args[0], heads[0]) for it in ("rows", "cols"))
    if name in ("Transpose__", "transpose", "row", "crossprod") or name.startswith("columns"):
        own = own[::-1]
    return own if len(own) == rank and "crossprod" not in name else own[:1] * rank


def _size(query: str, whole: Size, head: Expr) -> Polynomial:
    if query in ("rows", "cols") and len(whole.shape) == 2:
        return whole.shape[query == "cols"]
    if (query, head.type.base) in (("rows", "row_vector"), ("cols", "vector")):
        return ONE
    return whole.shape[0] if head.type.arrays and query != "num_elements" else whole.elements


def _mean(expr: Expr, args: Sequence[Size], heads: Sequence[Expr]) -> Polynomial:
    if expr.type.base != "int" or not args:
        return UNKNOWN
    if expr.calls(*SIZE_QUERIES):
        return _size(expr.name, args[0], heads[0])
    means = [each.mean for each in args]
    match expr.name or expr.kind, means:
        case "indexed", [whole, *_]:
            return whole
        case "Plus__", [first, second]:
            return first + second
        case "Minus__", [first, second]:
            return first - second
        case "Times__", [first, second]:
            return first * second
        case (("Divide__" | "IntDivide__"), [first, second]) if second.is_constant:
            return first * (1 / (second.at({}) or 1))
        case "sum", [first]:
            return first * args[0].elements
    return min(means[expr.kind == "ternary" :], key=lambda each: each.is_constant)


def exactly(name: str, args: Sequence[Size]) -> str:
    """A comparison, or a logical operator, of Stan's or the array program's."""
    given = [each.exact for each in args]
    if not all(given) or sum(map(len, given)) > _LONGEST_TEST:
        return ""
    if name in ("PNot__", "not"):
        return f"({given[0]} == 0)"
    return f"({given[0]} {_TESTS[name]} {given[1]})" if name in _TESTS else ""


def of_call(
    expr: Expr, args: Sequence[Size], heads: Sequence[Expr], guesses: Mapping[str, float]
) -> Size:
    """Of one of Stan's own functions or operators. `heads` has the types of its arguments."""
    rank = expr.type.rank
    shape = of_rank(_shape(expr, args, heads, guesses), rank) if rank else ()
    var = expr.type.base != "int" and (any(it.var for it in args) or expr.name.startswith("FnRead"))
    return Size(shape, _mean(expr, args, heads), var, exactly(expr.name or expr.kind, args))


def integer_mean(op: Op, means: Sequence[Polynomial]) -> Polynomial:
    """Of a scalar operation, from the means of its args."""
    if op.kind == "constant":
        return Polynomial.of(op.attr) if op.type == "int" else UNKNOWN
    if op.kind == "linear":
        return total(it * factor for it, factor in zip([ONE, *means], op.attr, strict=True))
    if op.calls("*"):
        return product(means)
    if op.calls("max", "min"):
        return min(means, key=lambda each: each.is_constant)
    return means[0] * 0.5 if op.kind == "index" else means[0] if op.kind == "read" else UNKNOWN
