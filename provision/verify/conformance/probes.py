"""The conformance suite as probes: compile a few programs, run them, and judge each case."""

import json
from dataclasses import asdict
from pathlib import Path

import jinja2

from provision.verify.checks import Outcome, Probe, passed
from provision.verify.conformance.cases import Case, Suite, distribution_cases, expression_cases
from provision.verify.conformance.judging import Trial, judge_case, judge_coverage
from provision.verify.conformance.offloaded import offloaded_functions
from provision.verify.inquiry import Inquiry

_SCRIPT = "ask_conformance.py"
_PROGRAMS = 5  # fewer would need more memory to compile; more would repeat the fixed costs


class ConformanceProbes:
    def __init__(self, inquiry: Inquiry, suite: Suite, stock: bool, rebuild: str) -> None:
        self._inquiry = inquiry
        self._suite = suite
        self._stock = stock
        self._rebuild = rebuild
        distributions = distribution_cases(suite)
        share = -(-len(distributions) // _PROGRAMS)
        groups = {"expressions": expression_cases(suite)} | {
            f"distributions_{index}": distributions[index * share :][:share]
            for index in range(_PROGRAMS)
        }
        self._groups = {name: cases for name, cases in groups.items() if cases}
        self._trials: dict[str, list[Trial]] = {}

    def probes(self) -> list[Probe]:
        rebuild = self._rebuild
        cases = [case for cases in self._groups.values() for case in cases]
        compiling = "Compiling the suite (some minutes, the first time)"
        running = f"Running {len(cases)} cases (some minutes)"
        return [
            Probe("suite-coverage", "Asking stanc", self._coverage, rebuild, ("environment",)),
            Probe("suite-compile", compiling, self._compile, rebuild, ("compile",)),
            Probe("suite-run", running, self._run, rebuild, ("suite-compile", "kernel")),
            *map(self._case_probe, cases),
        ]

    def _case_probe(self, case: Case) -> Probe:
        return Probe(case.name, "", lambda: judge_case(self._trials[case.name]), "", ("suite-run",))

    def _coverage(self) -> Outcome:
        offloaded = offloaded_functions(self._inquiry.environment)
        return judge_coverage(offloaded, self._suite.distributions)

    def _compile(self) -> Outcome:
        folder = self._inquiry.environment.folder
        source = Path(__file__).with_name("group.stan.j2").read_text()
        template = jinja2.Template(source, trim_blocks=True, undefined=jinja2.StrictUndefined)
        plans = {}
        for name, cases in self._groups.items():
            shared = {each.variable: each for case in cases for each in case.arguments}
            variables = [shared[key] for key in sorted(shared)]
            uses_header = name == "expressions"
            stan = template.render(cases=cases, variables=variables, uses_header=uses_header)
            (folder / f"{name}.stan").write_text(stan)
            plans[name] = {
                "uses_header": uses_header,
                "variables": [asdict(variable) for variable in variables],
                "cases": [asdict(case) for case in cases],
                "sizes": list(zip(self._suite.sizes, self._suite.orders, strict=True)),
            }
        (folder / "plans.json").write_text(json.dumps(plans))
        compiler = "gcc" if self._stock else "clang"
        found = self._inquiry.ask(_SCRIPT, "compile", compiler, seconds=7200)
        return passed(f"{found['count']} programs in {found['seconds']:.0f} s")

    def _run(self) -> Outcome:
        found = self._inquiry.ask(_SCRIPT, "run", seconds=7200)
        self._trials = {name: [Trial(**each) for each in found[name]] for name in found}
        count = sum(map(len, self._trials.values()))
        return passed(f"{count} inputs, each given to the CPU and to the device")
