"""Formulas: a short way to write primitives, as Python expressions.

Integers become reals where they meet one, and both sides of an `if` are computed. A call names a
function of OpenCL, of the kernels' library or of functions.cl.
"""

import ast
import math
from collections.abc import Callable
from functools import cache, reduce

from .builder import Builder, primitive
from .ops import Op, Scalar, integer, real

_OPERATORS = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.BitOr: "|",
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=",
    ast.And: "and", ast.Or: "or", ast.Not: "not", ast.USub: "negate",
}  # fmt: skip
_NUMBERS = {"pi": math.pi, "e": math.e, "inf": math.inf, "nan": math.nan, "ln2": math.log(2)}
_NUMBERS |= {"log2e": 1 / math.log(2), "log10e": math.log10(math.e), "root_two": math.sqrt(2)}
_NUMBERS |= {"erf_slope": 2 / math.sqrt(math.pi)}
# These take integers as they are. The others take reals.
_OF_INTEGERS = ("and", "or", "not", "|", "within", "quotient", "modulus")
_OF_EITHER = ("+", "-", "*", "negate", "max", "min", "<", "<=", ">", ">=", "==", "!=")
_TESTS = (*_OF_EITHER[6:], "isnan", "isinf", "isfinite", "is_negative", "truncated")


def apply(builder: Builder, name: str, *args: Op) -> Op:
    """A primitive."""
    is_whole = name in _OF_INTEGERS or (name in _OF_EITHER and all(it.type == "int" for it in args))
    if is_whole and name in ("+", "-", "negate"):
        signs = {"+": (1, 1), "-": (1, -1), "negate": (-1,)}[name]
        return builder.linear(zip(signs, args, strict=True))
    args = args if is_whole else tuple(map(builder.real, args))
    if name == "negate" and args[0].number is not None:
        return real(-args[0].attr)
    of_type: Scalar = "int" if is_whole or name in _TESTS else "real"
    return builder.call(primitive(name, of_type), *args)


@cache
def _parsed(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def evaluate(builder: Builder, text: str, variable: Callable[[str], Op]) -> Op:
    """`variable` is asked only for the names that the formula has."""

    def total(node: ast.expr) -> Op:
        """Integers are added in one step."""
        terms = []
        while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
            terms.append((_OPERATORS[type(node.op)], node.right))
            node = node.left
        found = [(sign, value(each)) for sign, each in [("+", node), *terms[::-1]]]
        if all(each.type == "int" for _, each in found):
            return builder.linear((int(f"{sign}1"), each) for sign, each in found)
        return reduce(lambda a, b: apply(builder, b[0], a, b[1]), found[1:], found[0][1])

    def value(node: ast.expr) -> Op:
        match node:
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                return total(node)
            case ast.Constant(int(number)):
                return integer(number)
            case ast.Constant(float(number)):
                return real(number)
            case ast.Name(name):
                return real(_NUMBERS[name]) if name in _NUMBERS else variable(name)
            case ast.UnaryOp(op, operand):
                return apply(builder, _OPERATORS[type(op)], value(operand))
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                return apply(builder, _OPERATORS[type(op)], value(left), value(right))
            case ast.BoolOp(op, parts):
                name = _OPERATORS[type(op)]
                return reduce(lambda a, b: apply(builder, name, a, b), map(value, parts))
            case ast.Call(ast.Name(name), args):
                return apply(builder, name, *map(value, args))
            case ast.IfExp(test, yes, no):
                holds, sides = value(test), [value(yes), value(no)]
                if any(each.type == "real" for each in sides):
                    sides = list(map(builder.real, sides))
                return builder.call(primitive("select", sides[0].type), holds, *sides)
        raise SyntaxError(f"{ast.unparse(node)} in the formula {text}")

    return value(_parsed(text))


def formula(builder: Builder, text: str, *args: Op) -> Op:
    """Its variables are x, y, z and w."""
    return evaluate(builder, text, lambda name: args["xyzw".index(name)])
