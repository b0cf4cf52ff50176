"""The cases as one C++ program, and as one kernel."""

import re
import subprocess
from pathlib import Path

import numpy as np

from tests.fusion.kernels.edges.cases import FIRST_ORDER, HIGHER_ORDER
from tests.fusion.kernels.sweeps import Kernel

_VARIABLE = re.compile(r"\b([xdi])(\d)\b")
_PLACES = range(5)


def in_cpp(case, vectors="", holder="repeated"):
    def written(found):
        plain = {"x": "x[{}]", "d": "d[{}]", "i": "int(d[{}])"}[found[1]].format(found[2])
        return f"{holder}({plain})" if found[0] in vectors.split() else plain

    text = _VARIABLE.sub(written, case.text.replace(" |", ","))
    return f"sum({text}) / LENGTH" if vectors else text


def forms_of(case, holders=("repeated", "packed")):
    """With numbers, and with vectors in each of Stan's layouts."""
    return [in_cpp(case), *(in_cpp(case, it, holder) for it in case.vectors for holder in holders)]


EXPRESSIONS = list(
    dict.fromkeys(
        [f"gradient_of, {form}" for case in FIRST_ORDER for form in forms_of(case)]
        + [
            f"along_a_line, {form}"
            for case in HIGHER_ORDER
            for form in forms_of(case, ["repeated"])
        ]
    )
)


def write_cpp(folder):
    listed = "".join(f"EXPRESSION({each})\n" for each in EXPRESSIONS)
    main = Path(__file__).with_name("evaluate.cpp").read_text()
    (folder / "evaluate.cpp").write_text(main.replace('#include "expressions.inc"\n', listed))
    return folder / "evaluate.cpp"


def on_cpu(program, method, form, points):
    which = EXPRESSIONS.index(f"{method}, {form}")
    lines = "".join(f"{which} {' '.join(map(repr, point))}\n" for point in points)
    answers = subprocess.check_output([program], input=lines, text=True)
    assert "refused" not in answers, (form, answers)
    return [np.array(line.split(), float) for line in answers.splitlines()]


def _in_stan(case):
    text = _VARIABLE.sub(r"\g<0>[n]", case.text).replace("binomial_coefficient_log", "lchoose")
    text = text.replace("multiply_log", "lmultiply")
    for name, operator in (("elt_multiply", "multiply"), ("elt_divide", "divide")):
        text = text.replace(name, operator)
    for name, (left, right) in {"vector_of": ("[", "]'"), "array_of": "{}"}.items():
        while (start := text.find(f"{name}(")) >= 0:
            depths = np.cumsum([(it == "(") - (it == ")") for it in text[start + len(name) :]])
            end = start + len(name) + np.argmax(depths == 0)
            text = (
                f"{text[:start]}{left}{text[start + len(name) + 1 : end]}{right}{text[end + 1 :]}"
            )
    return text


def in_kernel(device, cases):
    """Gives a function from a case and a point to its value and gradient."""

    def names(kind):
        return ", ".join(f"{kind}{at}" for at in _PLACES)

    chosen = (f"if (which == {at}) target += {_in_stan(it)};\n" for at, it in enumerate(cases))
    program = f"""
    data {{ int N, which; array[N] int {names("i")}; vector[N] {names("d")}; }}
    parameters {{ vector[N] {names("x")}; }}
    model {{ for (n in 1 : N) {{ {"".join(chosen)} }} }}"""
    kernel = Kernel(device, device.translated(program))

    def numbers(case, point):
        given = {f"{kind}{at}": [1] for kind in "xdi" for at in _PLACES}
        given |= {name: [value] for name, value in zip(case.variables, point, strict=True)}
        answer = kernel(given | {"N": 1, "which": cases.index(case)})
        return np.array([answer.sum, *(answer.gradient[f"x{at}"][0] for at in case.parameters)])

    return numbers
