"""Why stanc does or does not send a call to the device, where the call is not fused.

A reason never says how to restructure a model. Whether that keeps the log density depends on the
whole program: a factor, a `continue`, or another statement that reads the predictor.
"""

from collections.abc import Collection, Iterable

from provision.explain import calls
from provision.explain.expressions import as_written, spell, spell_type
from provision.explain.steps import Step
from provision.model.host_limit import host_limit
from stanforge_fusion.tree import Expr
from stanforge_inside.device_calls import ROUTED


def reason(call: Expr | None, step: Step, data: Collection[str]) -> str:
    """`data` holds the names of the variables of data and transformed data."""
    if step.function:
        return f"It is in the function {step.function}, which runs on the CPU."
    if call is None:
        return "It calls no distribution, and stanc offloads only those."
    if calls.offloaded(call):
        return " ".join(_on_device(call, step, data))
    if call.calls(*calls.PARALLEL):
        note = " brms writes it only when given `threads`." if call.calls("reduce_sum") else ""
        return f"{call.name} runs {spell(call.args[0])} from the functions block, on the CPU.{note}"
    if calls.is_constant(call):
        return "Its arguments are all data, so it adds nothing, and the CPU only checks them."
    if not (step.loops or any(arg.type.rank for arg in call.args)):
        return "Its arguments are single numbers, which the CPU handles faster."
    if call.kind == "user":
        return f"{call.name} is in the functions block, where stanc offloads nothing."
    if not (ROUTED.fullmatch(call.name) or "_glm_" in call.name):
        return f"stanc has no device version of {call.name}."
    if step.loops and not call.args[0].type.rank:
        return "The loop gives it one value at a time, and stanc offloads only vectors."
    types = ", ".join(map(spell_type, as_written(call).args))
    return f"stanc keeps {call.name} on the CPU for these types of argument: {types}."


def _listed(args: Iterable[Expr]) -> str:
    return ", ".join(map(spell, args))


def _on_device(call: Expr, step: Step, data: Collection[str]) -> Iterable[str]:
    is_prior = call.args[0].autodiff
    if kept := calls.resident(call):
        yield f"stanc sends {call.name} to the device. Copied there once: {_listed(kept)}."
    else:
        yield f"It goes to the device only if an argument has over {host_limit(is_prior)} elements."
    if not is_prior and (varying := calls.copied(call, data=False)):
        yield f"Parameter values sent on every evaluation: {_listed(varying)}."
    if copied := calls.copied(call, data=True):
        yield f"Data copied on every evaluation: {_listed(copied)}."
    always_evaluated = call is step.value and not (step.loops or step.conditional)
    if always_evaluated and (fixed := [arg for arg in copied if _is_fixed(arg, data)]):
        yield f"A variable of transformed data that holds {spell(fixed[0])} is copied only once."
    if step.loops:
        yield "It is in a loop, and each pass is a trip to the device of its own."


def _is_fixed(arg: Expr, data: Collection[str]) -> bool:
    """Whether it has the same value in transformed data. To stanc, a local integer is data too."""
    return "..." not in spell(arg) and all(
        part.kind != "user" and (part.kind != "variable" or part.name in data)
        for part in arg.walk()
    )
