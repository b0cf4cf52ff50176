"""Why a call is or is not offloaded, and what to write in its place."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from provision.diagnose.explain import rewrites
from provision.diagnose.explain.expressions import Expr, spell
from provision.diagnose.explain.mir import Step
from provision.diagnose.explain.stanc import increment

PARALLEL = ("reduce_sum", "reduce_sum_static", "map_rect")

_DENSITY = re.compile(r"_lu?p[dm]f$")
_CDF = re.compile(r"_(l|lc)?cdf$")


def is_density(call: Expr) -> bool:
    return call.kind in ("builtin", "user") and bool(_DENSITY.search(call.name))


def is_cdf(call: Expr) -> bool:
    return call.kind in ("builtin", "user") and bool(_CDF.search(call.name))


def offloaded(call: Expr) -> bool:
    return any(arg.on_device for arg in call.args)


def copied(call: Expr, data: bool) -> list[str]:
    return [spell(arg.as_written()) for arg in call.args if arg.is_copy and arg.data == data]


@dataclass(frozen=True)
class Adviser:
    offloads: Callable[[Expr], bool]
    """Asks stanc about a call that is not in the model."""
    steps: Sequence[Step]
    truncated: bool

    def advise(self, call: Expr | None, step: Step) -> tuple[str, str | None]:
        """The reason, and the rewrite if there is one."""
        if call is None:
            return "It calls no distribution, and stanc offloads only those.", None
        if offloaded(call):
            return self._on_device(call, step)
        if call.calls(*PARALLEL):
            return (
                f"{call.name} runs {spell(call.args[0])} from the functions block, on the CPU.",
                f"Take the likelihood out of {call.name}, and call it once on all the data in "
                "the model block. In brms, drop `threads`.",
            )
        if call.kind == "user":
            return f"{call.name} is in the functions block, where stanc offloads nothing.", None
        if is_cdf(call):
            return f"stanc has no device version of {call.name}.", None
        return self._on_cpu(call.as_written(), step)

    def _glm(self, call: Expr) -> str | None:
        found = None if self.truncated else rewrites.as_glm(call, self.steps)  # GLMs have no cdf
        if found and self.offloads(found[0]):
            return f"{found[1]}write `{increment(found[0])}`"
        return None

    def _on_device(self, call: Expr, step: Step) -> tuple[str, str | None]:
        data, varying = copied(call, data=True), copied(call, data=False)
        kept = [spell(a.as_written()) for a in call.args if a.on_device and not a.is_copy]
        reason, advice = [f"stanc sends {call.name} to the device."], []
        if kept:
            reason.append(f"Copied there once: {', '.join(kept)}.")
        if data:
            reason.append(f"Data copied on every evaluation: {', '.join(data)}.")
            advice.append(
                f"Give {' and '.join(f'`{each}`' for each in data)} a name in transformed data, "
                "and pass that: only a whole data variable stays on the device."
            )
        if varying:
            reason.append(f"Parameter values sent on every evaluation: {', '.join(varying)}.")
        if not kept and "_glm_" not in call.name:
            reason.append("In a stanforge environment, up to 2048 elements stay on the CPU.")
        if step.loop:
            reason.append("It is in a loop, and each pass is a trip to the device of its own.")
        if glm := self._glm(call.as_written()):
            reason.append("The matrix product is still done on the CPU.")
            advice.append(f"To move the product to the device too, {glm}")
        return " ".join(reason), " ".join(advice) or None

    def _on_cpu(self, call: Expr, step: Step) -> tuple[str, str | None]:
        one_by_one = call.args[0].scalar
        if one_by_one and not (step.loop or step.function) and all(a.scalar for a in call.args):
            return "Its arguments are single numbers, which the CPU handles faster.", None
        if not self.offloads(rewrites.with_parameters(call)):
            glm = None if step.function else self._glm(self._whole(call, step))
            return f"stanc has no device version of {call.name}.", glm and f"Instead, {glm}"
        if step.function:
            return (
                f"It is in the function {step.function}, and stanc offloads nothing in the "
                "functions block.",
                f"Call {call.name} in the model block, once, on whole vectors."
                if _is_summed(call, step)
                else None,
            )
        if step.loop and one_by_one:
            return self._in_loop(call, step)
        types = ", ".join(f"{'data' if arg.data else 'parameter'} {arg.type}" for arg in call.args)
        by_row = "_glm_" in call.name and call.args[1].type == "row_vector"
        return (
            f"stanc keeps {call.name} on the CPU for these types of argument: {types}.",
            f"Pass a matrix in place of the row `{spell(call.args[1])}`." if by_row else None,
        )

    def _whole(self, call: Expr, step: Step) -> Expr:
        if step.loop and not step.conditions and _is_summed(call, step):
            return rewrites.vectorised(call, step.loop) or call
        return call

    def _in_loop(self, call: Expr, step: Step) -> tuple[str, str | None]:
        reason = "The loop gives it one observation at a time, and stanc offloads only vectors."
        if not _is_summed(call, step):
            return (
                f"{reason} A vectorised call returns only the sum, and here each term is "
                "weighted, mixed or stored on its own.",
                None,
            )
        whole = self._whole(call, step)
        if whole is not call:
            written = _truncated(whole) if self.truncated else increment(whole)
            plain = f"write `{written}`" if self.offloads(whole) else None
            if rewrite := self._glm(whole) or plain:
                return reason, f"If the loop covers all the data, move this after it: {rewrite}"
        if not self.offloads(rewrites.with_vectors(call)):
            return f"{reason} It would keep a vectorised call of these types on the CPU too.", None
        if step.conditions:
            return reason, (
                "Split the observations by the condition (in transformed data, if it depends "
                f"only on data), and make one vectorised call of {call.name} for each part."
            )
        return reason, (
            f"Let the loop only fill vectors with the arguments, and call {call.name} once, "
            "vectorised, after it."
        )


def _truncated(call: Expr) -> str:
    outcome, *others = map(spell, call.args)
    return f"{outcome} ~ {_DENSITY.sub('', call.name)}({', '.join(others)}) T[...];"


def _is_summed(call: Expr, step: Step) -> bool:
    """Whether the call's value is simply added to a total."""
    terms = [term.as_written() for term in step.value.terms()]
    accumulates = step.whole and any(term.name == step.variable for term in terms)
    return call in terms and (step.kind != "assign" or accumulates or not step.loop)
