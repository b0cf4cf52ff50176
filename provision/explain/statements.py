"""Each statement of a model that adds to its log density, and whether it goes to the device."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from provision.environments.opening import open_in_scratch
from provision.environments.records import Record
from provision.explain import calls, cpu_work, fusing, offloading, summary, uses
from provision.explain.deep import with_deep_stack
from provision.explain.steps import Step, Steps, flatten
from provision.explain.uses import Found, Use
from provision.model import row_compiler, stanc
from provision.model.sources import Source
from stanforge_fusion import mir
from stanforge_fusion.cpp import Location
from stanforge_fusion.report import Verdict
from stanforge_fusion.tree import Expr


@dataclass(frozen=True)
class Statement:
    file: str
    line: int
    text: str
    offloaded: bool
    fused: bool
    reason: str
    copies_data: bool
    """Whether data goes to the device again on every evaluation."""
    prior: bool
    """Whether the outcome is a parameter."""
    function: str | None


@dataclass(frozen=True)
class Explanation:
    statements: list[Statement]
    summary: str


def _importance(use: Use) -> tuple[bool, ...]:
    call, step = use
    if call is None:
        return bool(step.fused), False
    density = calls.is_density(call)
    is_likelihood = density and not call.args[0].autodiff
    return bool(step.fused), True, calls.offloaded(call), is_likelihood, density


def _is_prior(call: Expr | None) -> bool:
    return bool(call and calls.is_density(call) and call.args[0].autodiff)


@dataclass
class _Judge:
    steps: Steps
    sources: Mapping[str, Source]

    @cached_property
    def work(self) -> cpu_work.CpuWork:
        return cpu_work.find(self.steps)

    @cached_property
    def _on_cpu(self) -> set[str]:
        return self.steps.called_on_cpu()

    def _is_fused(self, step: Step) -> bool:
        return step.function not in self._on_cpu if step.function else bool(step.fused)

    def _in_function(self, call: Expr | None, step: Step, here: Location) -> str:
        if self._is_fused(step):
            return f"It is in the function {step.function}, which is compiled into the kernel."
        text = offloading.reason(call, step, self.steps.data)
        for caller in self.steps.model:
            verdict = caller.verdict
            if not (verdict and verdict.place and verdict.reason) or verdict.fused:
                continue
            is_prior = any(map(_is_prior, caller.value.walk()))
            if not is_prior and step.function in self.steps.called_by([caller]):
                line = fusing.line_of(verdict.place, here, self.sources)
                why = fusing.because(verdict, here, self.sources)
                return f"{text} Its caller, on {line}, is not fused, {why}"
        return text

    def _fused(self, verdict: Verdict, here: Location) -> str:
        text = fusing.kernel(verdict, here, self.steps.model)
        if left := fusing.left_to_cpu(verdict, self.steps.model, self.work.predictors):
            what, why = left
            ending = f", {fusing.because(why, here, self.sources)}" if why else "."
            text += f" The CPU still computes {what} for each row{ending}"
        return text

    def _reason(self, call: Expr | None, step: Step, here: Location) -> str:
        if step.function:
            return self._in_function(call, step, here)
        if step.fused:
            return self._fused(step.fused, here)
        stancs, verdict = offloading.reason(call, step, self.steps.data), step.verdict
        is_minor = call and (_is_prior(call) or calls.is_constant(call))
        is_single = not step.loops and not any(it.type.rank for it in step.value.walk())
        if not (verdict and verdict.reason) or is_minor or is_single:
            return stancs
        declined = f"Not fused, {fusing.because(verdict, here, self.sources)}"
        return f"{declined} {stancs}" if call and calls.offloaded(call) else declined

    def statement(self, found: Found) -> Statement | None:
        call, step = max(found.uses, key=_importance)
        fused = self._is_fused(step)
        if call is None and not fused and step.value.kind in ("variable", "literal", "internal"):
            return None  # `target += lprior`, whose parts have statements of their own
        unfused = [each for each, its in found.uses if each and not self._is_fused(its)]
        offloaded = fused or any(map(calls.offloaded, unfused))
        prior = _is_prior(call) and not step.function
        reason = self._reason(call, step, found.start)
        rest = {each.name for each in unfused if not calls.offloaded(each)}
        rest.update(name for _, its in found.uses if its.fused for name in its.fused.host_sums)
        if offloaded and rest and not prior:
            reason += f" On the CPU: {', '.join(sorted(rest))}."
        if offloaded and self.work.per_row and not (prior or fused):
            reason += " Other work for each row stays on the CPU, and limits any gain."
        source = self.sources[found.start.file]
        return Statement(
            file=source.path,
            line=found.start.line,
            text=source.statement(found.start.line, found.start.column)[1],
            offloaded=offloaded,
            fused=fused,
            reason=reason,
            copies_data=any(calls.copied(each, data=True) for each in unfused),
            prior=prior,
            function=step.function,
        )


def _explanation(
    translation: stanc.Translation,
    plan: Sequence[Verdict] | None,
    sources: Mapping[str, Source],
    note: str,
) -> Explanation:
    """`plan` is None in an environment that has no row compiler."""
    steps = flatten(mir.parse(translation.mir), plan or [])
    if plan is not None:
        model = [replace(it, value=calls.beside_row_compiler(it.value)) for it in steps.model]
        steps = replace(steps, model=model)
    judge = _Judge(steps, sources)
    judged = map(judge.statement, uses.find(judge.steps, translation.cpp, sources))
    statements = [each for each in judged if each]
    own = [each for each in statements if not each.function]
    return Explanation(statements, f"{summary.summarise(own, judge.work)} {note}".strip())


def explain(sources: Mapping[str, Source], record: Record) -> Explanation:
    plan, note = None, ""
    with open_in_scratch(record) as environment:
        translation = stanc.translate(environment, sources)
        if row_compiler.is_in(environment):
            if (plan := row_compiler.plan(environment)) is None:
                note = "The row compiler fails on this model. Please report that, with the model."
                plan = []
        elif not record.stock:
            note = (
                "This environment has no row compiler, which sends far more to the device. "
                f"To get it, run `{record.build_command}`."
            )
    return with_deep_stack(partial(_explanation, translation, plan, sources, note))
