"""One node of a Stan expression as C++, given its arguments. And a block of statements."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ..front.tree import Expr, Stmt, Type
from ..library import lists
from ..lower import host
from . import scalars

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


@dataclass(frozen=True)
class Code:
    text: str
    head: Expr
    """Its kind and its type."""


def scalar_type(expr: Expr) -> str:
    return "int" if expr.type.base == "int" else "local_scalar_t__" if expr.autodiff else "double"


def cpp_type(kind: Type, scalar: str) -> str:
    inner = f"Eigen::Matrix<{scalar}, {_EIGEN[kind.base]}>" if kind.base in _EIGEN else scalar
    return "std::vector<" * kind.arrays + inner + ">" * kind.arrays


def _indices(indices: Sequence[Code]) -> str:
    return "".join(
        f", {each.text}"
        if each.head.kind == "range"
        else f", stan::model::index_{'multi' if each.head.type.rank else 'uni'}({each.text})"
        for each in indices
    )


def assignment(name: str, value: Code, *indices: Code) -> str:
    return f'stan::model::assign({name}, {value.text}, ""{_indices(indices)});'


def _argument(arg: Code) -> str:
    """stanc may store a matrix in one autodiff node, which only some functions take."""
    head = arg.head
    is_one_node = (
        head.autodiff and head.type.base in _EIGEN and head.kind in ("variable", "indexed")
    )
    return f"stanforge::by_elements({arg.text})" if is_one_node else arg.text


def written(head: Expr, given: Sequence[Code], namespace: str) -> str:
    args, own = list(map(_argument, given)), cpp_type(head.type, scalar_type(head))
    args += ["base_rng__"] * host.is_random(head)
    match head.kind:
        case "variable":
            return head.name
        case "range":
            return f"stan::model::{_RANGES[len(args)]}({', '.join(args)})"
        case "indexed":
            return f'stan::model::rvalue({given[0].text}, ""{_indices(given[1:])})'
        case "promotion":
            return f"stan::math::promote_scalar<{scalar_type(head)}>({args[0]})"
        case "ternary":
            return f"({args[0]} != 0 ? {own}({args[1]}) : {own}({args[2]}))"
        case "and" | "or":
            return f"int({args[0]} != 0 {'&&' if head.kind == 'and' else '||'} {args[1]} != 0)"
        case "user":
            return f"{namespace}::{head.name}{_propto(head)}({', '.join([*args, 'pstream__'])})"
    return _builtin(head, args, [each.head.type for each in given])


def _propto(call: Expr) -> str:
    is_density = call.name.endswith(("_lpdf", "_lpmf"))
    return ("<propto__>" if call.propto else "<false>") if is_density else ""


def _builtin(call: Expr, args: list[str], types: Sequence[Type]) -> str:
    listed, name = ", ".join(args), call.name
    if call.calls("FnMakeArray"):
        return f"{cpp_type(call.type, scalar_type(call))}{{{listed}}}"
    if call.calls("FnMakeRowVec"):
        part = Type("row_vector" if call.type.base == "matrix" else "real", 1)
        return f"stan::math::to_{call.type.base}({cpp_type(part, scalar_type(call))}{{{listed}}})"
    if call.calls("are_cut_points", *lists.FUNCTIONS):
        return f"stanforge::{name}({listed})"
    # Between ints, `/` would stop the process where `divide` throws.
    is_plain = not any(each.rank for each in types) and name in _OPERATORS
    if is_plain and not (_OPERATORS[name] == "/" and call.type.base == "int"):
        return f"({f' {_OPERATORS[name]} '.join(args)})"
    if name == "Transpose__" and not call.type.rank:
        return listed
    if name == "Divide__" and types[0].rank and types[1].base == "matrix":
        name = "mdivide_right"
    text = f"stan::math::{_NAMES.get(name, name)}{_propto(call)}({listed})"
    return f"int({text})" if call.type == Type("int") else text


def step_name(name: str) -> str:
    """In a loop over the data. It hides none of the model's variables."""
    return f"{name}_step__"


def _whole(expr: Expr, namespace: str, named: Callable[[str], str]) -> Code:
    head = Expr(expr.kind, expr.name, type=expr.type)
    if expr.kind == "literal":
        return Code(scalars.constant(host.literal(expr)), head)
    if expr.kind == "variable":
        return Code(named(expr.name), head)
    return Code(written(head, [_whole(it, namespace, named) for it in expr.args], namespace), head)


def plain_type(kind: Type) -> str:
    return cpp_type(kind, "int" if kind.base == "int" else "double")


def statements(block: Sequence[Stmt], namespace: str, named: Callable[[str], str]) -> Iterator[str]:
    """With no autodiff. The only calls are notes of a loop over the data, and checks of sizes."""
    for each in (it for it in block if not (it.value and it.value.calls("FnValidateSize"))):
        given = each.given.args if each.kind == "call" else each.own_exprs()
        name, own = named(each.name), [_whole(it, namespace, named) for it in given]
        body, otherwise = (
            " ".join(statements(it, namespace, named)) for it in (each.body, each.otherwise)
        )
        match each.kind:
            case "declare":
                sizes = ", ".join(it.text for it in own[: len(each.exprs)])
                yield f"auto {name} = stanforge::unset<{plain_type(each.type)}>({sizes});"
                yield from (assignment(name, it) for it in own[len(each.exprs) :])
            case "assign":
                yield assignment(name, own[-1], *own[:-1])
            case "call":
                yield f"stanforge::note({name}, {', '.join(it.text for it in own)});"
            case "for":
                first, last = (it.text for it in own)
                yield f"for (int {name} = {first}; {name} <= {last}; ++{name}) {{ {body} }}"
            case "while":
                yield f"while ({own[0].text} != 0) {{ {body} }}"
            case "if":
                yield f"if ({own[0].text} != 0) {{ {body} }} else {{ {otherwise} }}"
            case "block":
                yield f"{{ {body} }}"
            case _:
                yield f"{each.kind};"
