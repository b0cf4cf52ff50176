"""Writes the host's expressions as C++. Any that throws is run again as Stan wrote it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .tree import Expr, Type

_OPERATORS = {"Plus__": "+", "Minus__": "-", "Times__": "*", "EltTimes__": "*"}
_OPERATORS |= {"Divide__": "/", "EltDivide__": "/"}
_NAMES = {
    "Plus__": "add",
    "Minus__": "subtract",
    "Times__": "multiply",
    "EltTimes__": "elt_multiply",
    "Divide__": "divide",
    "IntDivide__": "divide",
    "EltDivide__": "elt_divide",
    "LDivide__": "mdivide_left",
    "Modulo__": "modulus",
    "Pow__": "pow",
    "EltPow__": "pow",
    "PMinus__": "minus",
    "PPlus__": "plus",
    "PNot__": "logical_negation",
    "Transpose__": "transpose",
    "Equals__": "logical_eq",
    "NEquals__": "logical_neq",
    "Less__": "logical_lt",
    "Leq__": "logical_lte",
    "Greater__": "logical_gt",
    "Geq__": "logical_gte",
    "FnLength": "size",
    "FnNegInf": "negative_infinity",
    "lmultiply": "multiply_log",
    "lchoose": "binomial_coefficient_log",
    "std_normal_qf": "inv_Phi",
}
_RANGES = ("index_omni", "index_min", "index_min_max")
_EIGEN = {"vector": "-1, 1", "row_vector": "1, -1", "matrix": "-1, -1"}


def scalar_type(expr: Expr) -> str:
    return "int" if expr.type.base == "int" else "local_scalar_t__" if expr.autodiff else "double"


def _type(kind: Type, scalar: str) -> str:
    inner = f"Eigen::Matrix<{scalar}, {_EIGEN[kind.base]}>" if kind.base in _EIGEN else scalar
    return "std::vector<" * kind.arrays + inner + ">" * kind.arrays


def _literal(expr: Expr) -> str:
    if expr.name.lstrip("-") in ("nan", "inf"):
        return f"double({expr.name.replace('nan', 'NAN').replace('inf', 'INFINITY')})"
    if expr.type.base == "int":
        return f"int({expr.name})" if expr.name.startswith("-") else expr.name
    return f"({float(expr.name)!r})"


@dataclass(frozen=True)
class HostCode:
    input_number: Callable[[Expr], int]

    def index(self, expr: Expr) -> str:
        if expr.kind == "range":
            return (
                f"stan::model::{_RANGES[len(expr.args)]}({', '.join(map(self.whole, expr.args))})"
            )
        return f"stan::model::index_{'multi' if expr.type.rank else 'uni'}({self.whole(expr)})"

    def _argument(self, expr: Expr) -> str:
        """stanc may store a matrix in one autodiff node, which only some functions take."""
        may_be_one_node = (
            expr.autodiff and expr.type.base in _EIGEN and expr.kind in ("variable", "indexed")
        )
        return (
            f"stanforge::by_elements({self.whole(expr)})" if may_be_one_node else self.whole(expr)
        )

    def assignment(self, name: str, indices: Sequence[Expr], value: Expr) -> str:
        places = "".join(f", {self.index(each)}" for each in indices)
        return f'stan::model::assign({name}, {self.whole(value)}, ""{places});'

    def _step(self, step: Expr) -> str:
        if step.name == "assign":
            variable, *indices, value = step.args
            return self.assignment(variable.name, indices, value)
        args = list(map(self.whole, step.args))
        match step.name:
            case "result":
                return f"[&] {{ {' '.join(args[1:])} return {args[0]}; }}()"
            case "declare":
                return f"{_type(step.args[0].type, 'int')} {args[0]} = {args[1]};"
            case "for":
                return "for (int {0} = {1}; {0} <= {2}; ++{0}) {3}".format(*args)
            case "if":
                return "if ({} != 0) {} else {}".format(*args)
            case "block":
                return f"{{ {' '.join(args)} }}"
        return f"{step.name};"

    def whole(self, expr: Expr) -> str:
        match expr.kind:
            case "variable":
                return expr.name
            case "literal":
                return _literal(expr)
            case "sum":
                return f"fused__.sum<{scalar_type(expr)}>({expr.name})"
            case "size":
                return f"fused__.size({self.input_number(expr.args[0])}, {expr.name})"
            case "extent":
                return f"stanforge::extent({self.whole(expr.args[0])}, {expr.name})"
            case "step":
                return self._step(expr)
            case "indexed":
                indices = "".join(f", {self.index(each)}" for each in expr.args[1:])
                return f'stan::model::rvalue({self.whole(expr.args[0])}, ""{indices})'
        args, own = list(map(self._argument, expr.args)), _type(expr.type, scalar_type(expr))
        match expr.kind:
            case "promotion":
                return f"stan::math::promote_scalar<{scalar_type(expr)}>({args[0]})"
            case "ternary":
                return f"({args[0]} != 0 ? {own}({args[1]}) : {own}({args[2]}))"
            case "and" | "or":
                return f"int({args[0]} != 0 {'&&' if expr.kind == 'and' else '||'} {args[1]} != 0)"
            case "user":
                return f"{expr.name}{_propto(expr)}({', '.join([*args, 'pstream__'])})"
        return _builtin(expr, args)


def _propto(call: Expr) -> str:
    is_density = call.name.endswith(("_lpdf", "_lpmf"))
    return ("<propto__>" if call.propto else "<false>") if is_density else ""


def _builtin(call: Expr, args: list[str]) -> str:
    listed, name = ", ".join(args), call.name
    if call.calls("FnMakeArray"):
        return f"{_type(call.type, scalar_type(call))}{{{listed}}}"
    if call.calls("FnMakeRowVec"):
        part = Type("row_vector" if call.type.base == "matrix" else "real", 1)
        return f"stan::math::to_{call.type.base}({_type(part, scalar_type(call))}{{{listed}}})"
    if call.calls("are_cut_points", "last_to_name"):
        return f"stanforge::{name}({listed})"
    # Between ints, `/` would stop the process where `divide` throws.
    is_plain = not any(each.type.rank for each in call.args) and name in _OPERATORS
    if is_plain and not (_OPERATORS[name] == "/" and call.type.base == "int"):
        return f"({f' {_OPERATORS[name]} '.join(args)})"
    if name == "Transpose__" and not call.type.rank:
        return listed
    if name == "Divide__" and call.args[0].type.rank and call.args[1].type.base == "matrix":
        name = "mdivide_right"
    text = f"::stan::math::{_NAMES.get(name, name)}{_propto(call)}({listed})"
    return f"int({text})" if call.type == Type("int") else text
