from dataclasses import replace

import numpy as np
import pytest

from provision.verify.algorithms import judge_algorithm
from stanforge_inside.answers import Inference
from stanforge_inside.probes.algorithms import Posterior
from stanforge_inside.probes.simulation import COEFFICIENTS, write_verify_data

CPU = Inference("pathfinder", "num_paths=1", False, 0, "", 0.3)
OPENCL = replace(CPU, opencl=True, launches=40)


@pytest.mark.parametrize(
    ("calls", "detail"),
    [
        ([CPU], "not run in both builds"),
        ([replace(CPU, problem="no path__"), OPENCL], "(num_paths=1) on the CPU: no path__"),
        ([CPU, replace(OPENCL, error=2)], "with OpenCL: the result is 2 times"),
        ([CPU, replace(OPENCL, error=float("nan"))], "nan times"),
        ([CPU, replace(OPENCL, launches=3)], "only 3 kernel launches"),
        ([replace(CPU, launches=3), OPENCL], "runs the OpenCL program"),
    ],
)
def test_an_algorithm_passes_only_on_evidence(calls, detail):
    assert judge_algorithm("brms", [CPU, OPENCL], "").status == "pass"
    outcome = judge_algorithm("brms", calls, "")
    assert outcome.status == "fail"
    assert detail in outcome.detail


def test_a_wrong_result_is_told_from_a_right_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_verify_data()
    posterior = Posterior(4, 1)
    assert np.all(np.abs(posterior.mode - COEFFICIENTS) < 4 * posterior.sd)
    draws = np.random.default_rng(1).normal(posterior.mode, posterior.sd, (100, 5))
    gradient = posterior.gradient(posterior.start)
    right = {
        **dict.fromkeys(["sample", "laplace", "variational", "pathfinder"], draws),
        "optimize": posterior.mode,
        "fixed_param": [posterior.start] * 3,
        "generate_quantities": [[0, 1], [1, np.e]],
        "diagnose": gradient,
        "log_prob": [posterior.log_density(posterior.start), *gradient],
    }
    for algorithm, result in right.items():
        assert posterior.error(algorithm, result) <= 1
        for wrong in ([], np.add(result, 0.4), np.multiply(result, np.nan)):
            assert posterior.error(algorithm, wrong) > 1
    assert posterior.error("sample", [posterior.mode] * 100) > 1
