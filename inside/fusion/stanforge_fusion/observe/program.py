"""The derived program. Its parameters have no constraints, so a fit's draws are its points."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ..front import editing, names, tree
from ..front.tree import Expr, Model, Stmt, Type
from . import flattening, likelihood, printing, selections
from .printing import UnclearError, name_of

_USUAL = "log_lik"
_TOKEN = re.compile(r'(?s)//[^\n]*|/\*.*?\*/|"[^"]*"|[{}]|\w+')
# The dimension along which each adds up to 1, counted from the last.
_SHARES = {"FnReadSimplex": 1, "FnReadStochasticRow": 1, "FnReadStochasticColumn": 2}


@dataclass(frozen=True)
class Derived:
    code: str
    parameters: list[str]
    observed: str
    is_from_terms: bool
    """Whether it has an element for each of the outcome's, even one that no term reaches."""
    left_out: list[str]


def _before_parameters(source: str) -> str:
    depth = end = 0
    for token in _TOKEN.finditer(source):
        if not depth and token[0] in ("parameters", "model", "generated"):
            break
        depth += (token[0] == "{") - (token[0] == "}")
        end = token.end() if token[0] == "}" else end
    return source[:end]


def _needed(block: Sequence[Stmt], result: str) -> tuple[Stmt, ...]:
    """Only the statements that lead to a variable."""
    wanted = {result}

    def kept(own: Sequence[Stmt]) -> Iterator[Stmt]:
        for each in own:
            inner = replace(each, body=(*kept(each.body),), otherwise=(*kept(each.otherwise),))
            is_loop = each.kind in ("for", "while")
            if is_loop and not tree.assigned_in([inner]):
                continue
            if inner.body or inner.otherwise or each.kind in ("break", "continue"):
                yield inner
            elif each.name in wanted and not is_loop:
                yield each

    while not (read := tree.read_in(found := tuple(kept(block)))) <= wanted:
        wanted |= read
    return found


def _normalised(parameter: Stmt) -> tuple[Stmt, list[Stmt]]:
    """A file's eight digits can leave a simplex further from one than Stan's functions allow."""
    bare = replace(parameter, value=None)
    if parameter.given.name not in _SHARES:
        return bare, []
    given, along = replace(bare, name=f"{bare.name}_given__"), _SHARES[parameter.given.name]
    indices = [editing.variable(f"{bare.name}_{at}__") for at in range(bare.type.rank)]
    indices[-along] = editing.EVERY
    part = Expr("indexed", args=(editing.variable(given.name), *indices))
    share = Expr("builtin", "EltDivide__", (part, Expr("builtin", "sum", (part,))))
    statement = Stmt("assign", bare.name, share, tuple(indices))
    for index, size in zip(indices, bare.exprs, strict=True):
        statement = editing.counting(index.name, size, [statement]) if index.name else statement
    return given, [bare, statement]


def _text(model: Model, body: Sequence[Stmt], result: Stmt) -> tuple[str, list[str]]:
    """stanc has made data of the sizes that are not plain."""
    sizes = {
        each.name: each.value
        for each in model.preparation
        if each.name.endswith("dim__") and each.value
    }
    *body, result = flattening.substituted((*_needed(body, result.name), result), sizes)
    read = [each for each in body if each.kind == "declare" and each.reads_parameters]
    parameters = list(map(_normalised, read))
    rest = [*(it for _, own in parameters for it in own), *(it for it in body if it not in read)]
    out = replace(result, name="log_lik__", value=None)
    copy = Stmt("assign", out.name, editing.variable(result.name))
    lines = [
        "parameters {",
        *printing.lines([declared for declared, _ in parameters]),
        "}\ngenerated quantities {",
        *printing.lines([out, Stmt("block", body=(*rest, copy))]),
        "}\n",
    ]
    return "\n".join(lines), [name_of(each.name) for each in read]


def _from_terms(model: Model, outcome: str, is_named: bool) -> tuple[str, list[str], list[str]]:
    found = likelihood.Likelihood(model, outcome, is_named)
    whole = editing.variable(outcome, model.data[outcome].type)
    sizes = tuple(selections.extent(model, whole, at) for at in range(found.depth))
    zeros = Expr("literal", "0.0")
    for size in reversed(sizes):
        zeros = Expr("builtin", "rep_array", (zeros, size))
    totals = Stmt("declare", likelihood.TOTALS, zeros, sizes, type=Type("real", found.depth))
    return *_text(model, (totals, *found.body), totals), [*found.left_out]


def derive(model: Model, source: str, observed: str) -> Derived:
    """`observed` names an outcome, or a variable that the program computes. It may be empty."""
    start = _before_parameters(source) + "\n"
    draw = names.resolved(replace(model, body=model.draw)).body
    computed = {name_of(it.name): it for it in draw if it.kind == "declare" and not it.value}
    if own := computed.get(observed or _USUAL):
        if not own.type.rank or own.type.base == "int":
            raise UnclearError(f"{name_of(own.name)} is no container of real numbers")
        text, parameters = _text(model, draw, own)
        return Derived(start + text, parameters, name_of(own.name), False, [])

    model = names.resolved(model)
    model = replace(model, body=editing.without_autodiff(model.body))
    model = replace(
        model,
        functions=tuple(
            replace(it, body=it.body and editing.without_autodiff(it.body))
            for it in model.functions
        ),
    )
    data = {name_of(each): each for each in model.data}
    if observed and observed not in data:
        raise UnclearError(f"the program has no data or generated quantity named {observed}")
    found = [data[observed]] if observed else likelihood.outcomes(model)
    if len(found) != 1:
        listed = " and ".join(map(name_of, found))
        raise UnclearError(f"it has the outcomes {listed}" if found else "no density is of data")
    if not model.data[found[0]].type.rank:
        raise UnclearError(f"{name_of(found[0])} is a single number")
    text, parameters, left_out = _from_terms(model, found[0], bool(observed))
    return Derived(start + text, parameters, name_of(found[0]), True, left_out)
