"""The conformance suite's programs, kept for tests to run. Their objects come from the cache."""

import json
from contextlib import closing

from provision.environments.opening import open_environment
from provision.verify.conformance.cases import load_suite
from provision.verify.conformance.probes import ConformanceProbes
from provision.verify.inquiry import Inquiry
from provision.verify.inside.evaluator import Evaluator
from provision.verify.inside.inputs import stan_data


class CompiledSuite:
    def __init__(self, record, folder):
        self.folder = folder
        with open_environment(record, folder) as environment:
            probes = ConformanceProbes(Inquiry(environment), load_suite(), False, "").probes()
            next(probe for probe in probes if probe.name == "suite-compile").run()
        self.plans = json.loads((folder / "plans.json").read_text())

    def cases(self):
        """Each case, after the name of its program."""
        return [(model, case) for model, plan in self.plans.items() for case in plan["cases"]]

    def evaluate(self, model, case, build, inputs):
        """`inputs` are mappings from the case's variables to arrays."""
        plan, path = self.plans[model], self.folder / f"{model}-{build}.json"
        with closing(Evaluator(self.folder / build / model, build)) as program:
            for values in inputs:
                path.write_text(json.dumps(stan_data(plan["cases"].index(case), values, plan)))
                program.submit(path)
                yield program.collect(path)
