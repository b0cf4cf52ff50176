"""From a Stan program to its kernels' answers. The host's part is done here, with numpy."""

import json
import math
import operator
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE

import numpy as np

from stanforge_fusion import analysis, kernels, mir
from stanforge_fusion.writer import opencl
from tests.system.native import stanc

_ON_THE_HOST = {
    "Plus__": operator.add,
    "Minus__": operator.sub,
    "Times__": operator.mul,
    "Equals__": operator.eq,
    "max": max,
    "log": np.log,
    "are_cut_points": lambda cuts: np.isfinite(cuts).all() and (np.diff(cuts) > 0).all(),
}


def _value(expr, variables):
    args = [_value(each, variables) for each in expr.args]
    match expr.kind:
        case "variable":
            return np.asarray(variables[expr.name])
        case "literal":
            return float(expr.name)
        case "promotion":
            return args[0]
        case "size" | "extent":
            return np.shape(args[0])[int(expr.name)]
        case "indexed":
            return args[0][tuple(int(each) - 1 for each in args[1:])]
    return _ON_THE_HOST[expr.name](*args)


class Device:
    """A running run_sweeps.py."""

    def __init__(self, record):
        argv = [f"{record.location}/bin/python", "-B", Path(__file__).with_name("run_sweeps.py")]
        self._record = record
        self._process = subprocess.Popen(argv, stdin=PIPE, stdout=PIPE, text=True)

    def translated(self, program):
        """Its MIR."""
        with tempfile.TemporaryDirectory() as folder:
            (source := Path(folder, "model.stan")).write_text(program)
            return stanc(self._record, "--allow-undefined", "--debug-optimized-mir", source)

    def ask(self, job):
        print(json.dumps(job), file=self._process.stdin, flush=True)
        answer = json.loads(self._process.stdout.readline())
        assert not isinstance(answer, str), answer
        return answer

    def close(self):
        self._process.communicate()


@dataclass(frozen=True)
class Answer:
    sum: float
    """NaN where Stan would throw."""
    gradient: dict
    slopes: int
    """How many derivatives each row wrote out, because they were not held."""
    sources: dict
    """Of the two kernels, by name."""


class Kernel:
    """Of a program with one sum over rows, whose kernel reads the parameters as they are."""

    def __init__(self, device, text):
        plan = analysis.analyse(mir.parse(text))
        assert len(plan.sweeps) == 1, list(plan.declined.values())
        self._device, self._extents = device, plan.sweeps[0].extents
        self._made = kernels.write(plan.sweeps[0])

    def __call__(self, variables, constants=True, holds=True):
        """None if the survey refuses the data. Without `holds`, only scalars are held."""
        made = self._made
        survey, rows = (opencl("functions.cl") + each for each in (made.survey, made.rows))
        values = [np.asarray(_value(each.expr, variables), float) for each in made.inputs]
        inputs = [
            {
                "values": value.ravel("F").tolist(),
                "sizes": value.shape,
                "fixed": each.expr.fixed,
                "integer": each.expr.type.base == "int",
                "most_held": most,
            }
            for each, value, most in zip(made.inputs, values, made.most_held, strict=True)
        ]
        answer = self._device.ask(
            {
                "survey": survey,
                "source": rows,
                "rows": int(math.prod(_value(each, variables) for each in self._extents)),
                "inputs": inputs,
                "counts": made.counts,
                "reads": list(map(vars, made.reads)),
                "constants": constants,
                "holds": holds,
            }
        )
        if not answer:
            return None
        gradient = {}
        for each, value, found in zip(made.inputs, values, answer["derivatives"], strict=True):
            if each.has_derivative:
                assert each.expr.kind == "variable", each.expr
                own = np.reshape(found, value.shape, order="F")
                gradient[each.expr.name] = gradient.get(each.expr.name, 0) + own
        sources = {"fused_survey": survey, "fused_rows": answer["macros"] + rows}
        return Answer(answer["sum"], gradient, answer["slopes"], sources)
