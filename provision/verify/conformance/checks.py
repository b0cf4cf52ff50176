"""The conformance suite as checks: compile a few programs, run them, and judge each case."""

from pathlib import Path

import jinja2

from provision.devices.checks import Check, Outcome, failed, passed
from provision.environments.probing import Prober
from provision.verify.conformance.cases import Suite, make_plans
from provision.verify.conformance.judging import judge_case, judge_coverage
from provision.verify.conformance.offloaded import offloaded_functions
from stanforge_inside.answers import Compiled, Trial
from stanforge_inside.probes.conformance.plans import Case, to_json


class ConformanceChecks:
    def __init__(self, prober: Prober, suite: Suite, stock: bool, rebuild: str) -> None:
        self._prober = prober
        self._suite = suite
        self._stock = stock
        self._rebuild = rebuild
        self._plans = make_plans(suite)
        self._trials: dict[str, list[Trial]] = {}

    def checks(self) -> list[Check]:
        rebuild = self._rebuild
        cases = [case for plan in self._plans for case in plan.cases]
        compiling = "Compiling the suite (some minutes, the first time)"
        running = f"Running {len(cases)} cases (some minutes)"
        return [
            Check("suite-coverage", "Asking stanc", self._coverage, rebuild, ("environment",)),
            Check("suite-compile", compiling, self._compile, rebuild, ("compile",)),
            Check("suite-run", running, self._run, rebuild, ("suite-compile", "kernel")),
            *map(self._case_check, cases),
        ]

    def _case_check(self, case: Case) -> Check:
        return Check(case.name, "", lambda: judge_case(self._trials[case.name]), "", ("suite-run",))

    def _coverage(self) -> Outcome:
        offloaded = offloaded_functions(self._prober.environment)
        return judge_coverage(offloaded, self._suite.distributions)

    def _compile(self) -> Outcome:
        environment = self._prober.environment
        library = environment.host().file(f"{environment.root}/bin/cmdstan/library")
        if not (self._stock or library.exists):
            return failed("an earlier release built this environment", self._rebuild)
        source = Path(__file__).with_name("group.stan.j2").read_text()
        template = jinja2.Template(source, trim_blocks=True, undefined=jinja2.StrictUndefined)
        for plan in self._plans:
            stan = template.render(vars(plan), variables=plan.variables)
            (self._prober.folder / f"{plan.model}.stan").write_text(stan)
        probe, compiler = "conformance.running.compile_plans", "gcc" if self._stock else "clang"
        found = self._prober.ask(Compiled, probe, to_json(self._plans), compiler, seconds=7200)
        return passed(f"{found.count} programs in {found.seconds:.0f} s")

    def _run(self) -> Outcome:
        probe, plans = "conformance.running.run_plans", to_json(self._plans)
        self._trials = self._prober.ask(dict[str, list[Trial]], probe, plans, seconds=7200)
        count = sum(map(len, self._trials.values()))
        return passed(f"{count} inputs, each given to the CPU and to the device")
