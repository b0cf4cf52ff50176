"""The conformance suite's programs, kept for tests to run. Their objects come from the cache."""

from contextlib import closing

from provision.environments.opening import open_environment
from provision.environments.probing import Prober
from provision.verify.conformance.cases import load_suite, make_plans
from provision.verify.conformance.checks import ConformanceChecks
from stanforge_inside.probes.conformance.evaluator import Evaluator
from stanforge_inside.probes.conformance.inputs import stan_data


class CompiledSuite:
    def __init__(self, record, folder):
        self.folder = folder
        with open_environment(record, folder) as environment:
            checks = ConformanceChecks(Prober(environment), load_suite(), False, "").checks()
            next(check for check in checks if check.name == "suite-compile").run()

    def cases(self):
        """Each case, after the plan of its program."""
        return [(plan, case) for plan in make_plans(load_suite()) for case in plan.cases]

    def evaluate(self, plan, case, build, inputs):
        """`inputs` are mappings from the case's variables to arrays."""
        path, which = self.folder / f"{plan.model}-{build}.input", plan.cases.index(case)
        with closing(Evaluator(self.folder / build / plan.model, build)) as program:
            for values in inputs:
                yield program.evaluate(path, stan_data(plan, which, values))
