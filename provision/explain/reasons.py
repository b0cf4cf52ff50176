"""Why a call is or is not offloaded.

A reason never says how to restructure a model. Whether that keeps the log density depends on the
whole program: a factor, a `continue`, or another statement that reads the predictor.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from provision.explain import calls
from provision.explain.expressions import Expr, spell
from provision.explain.host_limit import host_limit
from provision.explain.mir import Step

Offloads = Callable[[Expr], bool]
"""Asks stanc about a call that is not in the model."""


def reason(call: Expr | None, step: Step, data: Collection[str], offloads: Offloads) -> str:
    """`data` holds the names of the variables of data and transformed data."""
    if call is None:
        return "It calls no distribution, and stanc offloads only those."
    if calls.offloaded(call):
        return " ".join(_on_device(call, step, data))
    if call.calls(*calls.PARALLEL):
        note = " brms writes it only when given `threads`." if call.calls("reduce_sum") else ""
        return f"{call.name} runs {spell(call.args[0])} from the functions block, on the CPU.{note}"
    if call.kind == "user":
        return f"{call.name} is in the functions block, where stanc offloads nothing."
    if calls.is_cdf(call):
        return f"stanc has no device version of {call.name}."
    if calls.is_constant(call) and not step.function:
        return "Its arguments are all data, so it adds nothing, and the CPU only checks them."
    return _on_cpu(call.as_written(), step, offloads)


def _listed(args: Iterable[Expr]) -> str:
    return ", ".join(map(spell, args))


def _on_device(call: Expr, step: Step, data: Collection[str]) -> Iterable[str]:
    yield f"stanc sends {call.name} to the device."
    if kept := [arg.as_written() for arg in call.args if arg.on_device and not arg.is_copy]:
        yield f"Copied there once: {_listed(kept)}."
    if varying := calls.copied(call, data=False):
        yield f"Parameter values sent on every evaluation: {_listed(varying)}."
    if copied := calls.copied(call, data=True):
        yield f"Data copied on every evaluation: {_listed(copied)}."
    always_evaluated = call is step.value and not (step.loops or step.conditional)
    if always_evaluated and (fixed := [arg for arg in copied if _is_fixed(arg, data)]):
        yield f"A variable of transformed data that holds {spell(fixed[0])} is copied only once."
    if not kept:
        yield f"It stays on the CPU while no argument has over {host_limit()} elements."
    if step.loops:
        yield "It is in a loop, and each pass is a trip to the device of its own."


def _is_fixed(arg: Expr, data: Collection[str]) -> bool:
    """Whether it has the same value in transformed data. To stanc, a local integer is data too."""
    return "..." not in spell(arg) and all(
        part.kind != "user" and (part.kind != "variable" or part.name in data)
        for part in arg.walk()
    )


def _on_cpu(call: Expr, step: Step, offloads: Offloads) -> str:
    if not (step.loops or step.function) and all(arg.scalar for arg in call.args):
        return "Its arguments are single numbers, which the CPU handles faster."
    if not offloads(_at_its_best(call)):
        return f"stanc has no device version of {call.name}."
    if step.function:
        return (
            f"It is in the function {step.function}, and stanc offloads nothing in the "
            "functions block."
        )
    if step.loops and call.args[0].scalar:
        reason = "The loop gives it one observation at a time, and stanc offloads only vectors."
        if not _is_summed(call, step):
            reason += (
                " A vectorised call returns only the sum, and here each term is weighted, mixed "
                "or stored on its own."
            )
        return reason
    types = ", ".join(f"{'data' if arg.data else 'parameter'} {arg.type}" for arg in call.args)
    return f"stanc keeps {call.name} on the CPU for these types of argument: {types}."


def _at_its_best(call: Expr) -> Expr:
    """The same distribution with many outcomes, all data, and a parameter vector for each real."""
    outcome, *others = (
        Expr("variable", f"a{i}", (), arg.type, arg.data) for i, arg in enumerate(call.args)
    )
    if outcome.scalar:
        outcome = replace(outcome, type="array[] int" if call.name.endswith("_lpmf") else "vector")
    others = [replace(a, type="vector", data=False) if a.type == "real" else a for a in others]
    others = [replace(a, type="matrix") if a.type == "row_vector" else a for a in others]
    return replace(call, args=(replace(outcome, data=True), *others))


def _is_summed(call: Expr, step: Step) -> bool:
    """Whether the call's value is simply added to a total."""
    terms = [term.as_written() for term in step.value.terms()]
    accumulates = step.whole and any(term.name == step.variable for term in terms)
    return call in terms and (step.kind != "assign" or accumulates)
