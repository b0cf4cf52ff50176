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

from stanforge_fusion import compiler
from stanforge_fusion.emit import kernels
from stanforge_fusion.front import mir
from stanforge_fusion.passes.dependence import has_derivative
from tests.system.native import stanc

_ON_THE_HOST = {
    "*": operator.mul,
    "Equals__": operator.eq,
    "max": max,
    "log": np.log,
    "are_cut_points": lambda cuts: np.isfinite(cuts).all() and (np.diff(cuts) > 0).all(),
}


def _axes(op):
    """Stan lays out an array of parameters with its last index first."""
    kind = op.attr.expr.type
    arrays = kind.arrays * op.is_host("parameter")
    return [*range(arrays, kind.rank), *reversed(range(arrays))]


def _value(op, variables):
    args = [_value(each, variables) for each in op.args]
    if op.kind == "constant":
        return op.attr
    if op.kind == "linear":
        return np.dot(op.attr, [1, *args])
    if op.kind == "extent":
        return np.shape(args[0])[op.attr]
    if op.is_host("variable"):
        return np.asarray(variables[op.attr.expr.name])
    if op.is_host("parameter"):
        return np.transpose(variables[op.attr.expr.name], _axes(op))
    if op.is_host("indexed"):
        return args[0][tuple(int(each) - 1 for each in args[1:])]
    return _ON_THE_HOST[op.attr.name if op.kind == "call" else op.attr.expr.name](*args)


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
    """How many derivatives each row wrote out, because no work-item added them up."""
    sources: dict
    """Of the two kernels, by name."""


class Kernel:
    """Of a program with one sum over rows, whose kernel reads the parameters as they are."""

    def __init__(self, device, text):
        program = compiler.compiled(mir.parse(text))
        sums = [op for _, _, op in program.sweeps if not op.attr]
        assert len(sums) == 1, [str(each.decline) for each in program.steps]
        self._device, self._extents, self._made = device, sums[0].args, kernels.write(sums[0])

    def __call__(self, variables, constants=True, layout="held"):
        """None if the survey refuses the data. run_sweeps.py has the layouts."""
        made = self._made
        survey, rows = (
            kernels.template("opencl/functions.cl") + each for each in (made.survey, made.rows)
        )
        values = [np.asarray(_value(each, variables), float) for each in made.inputs]
        inputs = [
            {
                "values": value.ravel("F").tolist(),
                "sizes": value.shape,
                "fixed": each.is_fixed,
                "integer": each.type == "int",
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
                "reads": made.reads,
                "arrays": made.arrays,
                "surveyed_arrays": made.surveyed_arrays,
                "constants": constants,
                "layout": layout,
            }
        )
        if not answer:
            return None
        gradient = {}
        for each, value, found in zip(made.inputs, values, answer["derivatives"], strict=True):
            if has_derivative(each):
                assert each.is_host("variable", "parameter"), each
                own, name = np.reshape(found, value.shape, order="F"), each.attr.expr.name
                gradient[name] = gradient.get(name, 0) + own.transpose(np.argsort(_axes(each)))
        sources = {"fused_survey": survey, "fused_rows": answer["macros"] + rows}
        return Answer(answer["sum"], gradient, answer["slopes"], sources)
