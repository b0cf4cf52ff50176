"""Other ways to write a call. These only propose: stanc says whether one would be offloaded."""

import re
from collections.abc import Sequence
from dataclasses import replace

from provision.diagnose.explain.expressions import Expr, spell, total
from provision.diagnose.explain.mir import Loop, Step

_ELEMENTWISE = (
    *("Plus__", "Minus__", "PMinus__", "exp", "log", "log1p", "sqrt", "square"),
    *("inv", "inv_logit", "logit", "Phi", "log1p_exp"),
)
_BY_ELEMENT = {"Times__": "EltTimes__", "Divide__": "EltDivide__", "Pow__": "EltPow__"}
_COLLECTED = {"int": "array[] int", "real": "vector"}
# The distributions that take their mean on the scale of these inverse links.
_LINKS = {"inv_logit": "logit", "exp": "log", "softmax": "logit"}


def with_vectors(call: Expr) -> Expr:
    """The same distribution with a stand-in for each argument, and many outcomes."""
    args = [Expr("variable", f"a{i}", (), arg.type, arg.data) for i, arg in enumerate(call.args)]
    if call.args[0].scalar:
        kind = "int" if call.name.endswith("_lpmf") else "real"
        args[0] = replace(args[0], type=_COLLECTED[kind])
    return replace(call, args=tuple(args))


def with_parameters(call: Expr) -> Expr:
    """As above, with data for the outcome and a vector of parameters for each real."""
    outcome, *others = with_vectors(call).args
    others = [replace(a, type="vector", data=False) if a.type == "real" else a for a in others]
    others = [replace(a, type="matrix") if a.type == "row_vector" else a for a in others]
    return replace(call, args=(replace(outcome, data=True), *others))


def _lift(expr: Expr, loop: Loop) -> Expr | None:
    """The values that an expression takes over the loop, as one expression."""
    names = expr.variables().keys()
    if names & loop.assigned:
        return None
    if loop.variable not in names:
        return expr
    if expr.calls("dot_product"):
        expr = replace(expr, name="Times__")
    if expr.kind == "indexed":
        return _lift_indexed(expr, loop)
    if not expr.calls(*_ELEMENTWISE, *_BY_ELEMENT) or expr.type != "real":
        return None
    args = [lifted for arg in expr.args if (lifted := _lift(arg, loop))]
    if len(args) != len(expr.args):
        return None
    if not all(arg.scalar for arg in expr.args):  # only a row of X times a fixed vector
        is_product = args[0].type == "matrix" and args[1] == expr.args[1]
        return replace(expr, args=tuple(args), type="vector") if is_product else None
    as_vectors = [
        Expr("builtin", "to_vector", (arg,), "vector", arg.data)
        if not arg.scalar and arg.type != "vector"
        else arg
        for arg in args
    ]
    plain = expr.name != "Pow__" and args[-1].scalar
    plain |= expr.name == "Times__" and args[0].scalar
    name = expr.name if plain else _BY_ELEMENT.get(expr.name, expr.name)
    return replace(expr, name=name, args=tuple(as_vectors), type="vector")


def _lift_indexed(expr: Expr, loop: Loop) -> Expr | None:
    whole, index, *rest = expr.args
    if spell(Expr("indexed", args=(whole, *rest))).endswith("[:]"):
        rest = []  # X[n, :] is X[n]
    fixed = Expr("other", args=(whole, *rest)).variables()
    kind = "matrix" if expr.type == "row_vector" else _COLLECTED.get(expr.type)
    if loop.variable in fixed or kind is None:
        return None
    if index.kind == "variable":
        if spell(loop.bounds[0]) == "1" and not rest:
            return whole
        indices: Expr | None = Expr("range", args=loop.bounds)
    else:
        indices = _lift_indexed(index, loop) if index.kind == "indexed" else None
    kind = "array[] real" if whole.type.startswith("array") and kind == "vector" else kind
    return indices and replace(expr, args=(whole, indices, *rest), type=kind)


def vectorised(call: Expr, loop: Loop) -> Expr | None:
    """One call that sums what the loop sums."""
    if not loop.variable or loop.variable not in call.args[0].variables():
        return None
    args = [lifted for arg in call.args if (lifted := _lift(arg, loop))]
    return replace(call, args=tuple(args)) if len(args) == len(call.args) else None


def _is_product(term: Expr) -> bool:
    if not term.calls("Times__"):
        return False
    left, right = term.args
    return left.type == "matrix" and left.data and right.type == "vector"


def _product_within(variable: Expr, steps: Sequence[Step]) -> tuple[Expr, Expr | None] | None:
    """For a variable that is only ever added to: its X * beta, and the rest if that is simple."""
    assignments = [step for step in steps if step.variable == variable.name]
    terms = [term for step in assignments for term in step.value.terms()]
    if len(assignments) == 1 and assignments[0].whole and not assignments[0].loop:
        product = next(filter(_is_product, terms), None)
        rest = total([term for term in terms if term is not product])
        return (product, rest) if product else None
    for step in assignments[1:]:
        own = [term for term in step.value.terms() if variable.name in term.variables()]
        if len(own) != 1 or own[0].kind not in ("variable", "indexed"):
            return None
    always = [step for step in assignments if step.conditions == assignments[0].conditions]
    added = [term for step in always if step.whole and not step.loop for term in step.value.terms()]
    product = next(filter(_is_product, added), None)
    return (product, None) if product else None


def as_glm(call: Expr, steps: Sequence[Step]) -> tuple[Expr, str] | None:
    """The GLM that takes the call's X and beta apart, and what to do before writing it."""
    family, suffix = call.name.rsplit("_", 1)
    position = 2 if family.startswith("binomial") else 1
    if len(call.args) <= position or "_glm" in family:
        return None
    predictor = call.args[position]
    if predictor.calls(*_LINKS):
        family, predictor = f"{family}_{_LINKS[predictor.name]}", predictor.args[0]
    terms, first = predictor.terms(), ""
    product = next(filter(_is_product, terms), None)
    if product:
        intercept = total([term for term in terms if term is not product])
    elif predictor.kind == "variable" and (found := _product_within(predictor, steps)):
        product, intercept = found[0], found[1] or predictor
        first = "" if found[1] else f"leave `{spell(product)}` out of {spell(predictor)}, and "
    else:
        return None
    matrix, coefficients = product.args
    if family == "ordered_logistic":  # its GLM has no intercept
        if spell(intercept) != "0":
            return None
        linear: tuple[Expr, ...] = (matrix, coefficients)
    else:
        linear = (matrix, intercept, coefficients)
    name = f"{re.sub('^normal$', 'normal_id', family)}_glm_{suffix}"
    args = (*call.args[:position], *linear, *call.args[position + 1 :])
    return replace(call, name=name, args=args), first
