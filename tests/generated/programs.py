"""A valid Stan program from a seed. Data switches each of its statements on or off."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from random import Random
from string import Template

from tests.generated.expressions import INTEGER_DOMAINS, Expressions

_SUITE = Path(__file__).parents[2] / "provision/verify/conformance/suite.toml"
FUNCTIONS = {
    name: [re.findall(r"\w+", argument) for argument in function["arguments"]]
    for name, function in tomllib.loads(_SUITE.read_text())["distributions"].items()
}
_SIZES = {"n": "N", "k": "K", "c": "C"}
# Names that only an OpenCL build could take for something else.
_VARIABLE_NAMES = ("CL_R", "CL_SUCCESS", "cl", "matrix_cl", "stanforge", "STAN_OPENCL", "cl_int")
_FUNCTION_NAMES = ("results", "expressions", "constant", "to_matrix_cl", "colwise_sum", "indexing")
STATEMENTS = 10


@dataclass(frozen=True)
class Call:
    name: str
    arguments: tuple[str, ...]

    def value(self, suffix: str = "") -> str:
        first, *rest = self.arguments
        name = self.name.replace("_lp", f"_l{suffix}p")
        return f"{name}({first}{' | ' * bool(rest)}{', '.join(rest)})"

    def tilde(self) -> str:
        return (
            f"{self.arguments[0]} ~ {self.name.rpartition('_')[0]}({', '.join(self.arguments[1:])})"
        )


@dataclass(frozen=True)
class Program:
    text: str
    statements: tuple[str, ...]
    stanc_flag: str


def _argument(make: Expressions, name: str, position: int, one_row: bool) -> str:
    domain, *dimensions = FUNCTIONS[name][position]
    is_glm = "_glm_" in name
    data = make.chance(0.7 if position == 0 or "n" in dimensions else 0.25)
    if domain in INTEGER_DOMAINS:
        # The binomial GLM's signatures lack some mixes of scalars and arrays.
        may_be_one = name != "binomial_logit_glm_lpmf"
        if one_row:
            alone = may_be_one and (not is_glm or make.chance(0.5))
            return f"y_{domain}[n]" if alone else f"{{y_{domain}[n]}}"
        one = "12" if domain == "trials" else "1"
        return one if may_be_one and make.chance(0.1) else make.integers(domain)
    if domain == "cuts":
        return make.pick("cuts", "(cuts + a)", "cuts[1:C - 1]", "linspaced_vector(C - 1, -1, 2)")
    if dimensions == ["n", "k"] and one_row:
        return "[X[n]]"
    if dimensions:
        sizes = [_SIZES[each] for each in dimensions]
        return make.matrix(*sizes, data) if sizes[1:] else make.vector(*sizes, data)
    if one_row or (name == "neg_binomial_2_log_glm_lpmf" and position == 4):
        return make.reals(domain, "scalar", data)
    kinds = ["vector", "vector"] + ([] if is_glm else ["row_vector", "array"])
    return make.reals(domain, make.pick(*kinds, *["scalar"] * (3 if position else 1)), data)


def _call(make: Expressions, one_row: bool = False) -> Call:
    is_glm = make.chance(0.4)
    name = make.pick(*(name for name in FUNCTIONS if ("_glm_" in name) == is_glm))
    positions = range(len(FUNCTIONS[name]))
    return Call(name, tuple(_argument(make, name, at, one_row) for at in positions))


def _statement(make: Expressions) -> str:
    def call(one_row=False):
        return _call(make, one_row)

    return make.pick(
        *[lambda: f"{call().tilde()};"] * 5,
        *[lambda: f"target += {call().value()};"] * 3,
        lambda: f"target += {make.scalar()} * {call().value('u')};",
        lambda: f"target += log_mix(0.3, {call().value()}, {call().value()});",
        lambda: f"target += normal_lpdf(y_real | atan({call().value()}), s);",
        lambda: f"for (n in 1:min(N, 40)) {call(True).tilde()};",
        lambda: f"for (turn in 1:2) {{ mu = sin(mu); {call().tilde()}; }}",
        lambda: f'profile("part{make.random.randrange(10**6)}") {{ {call().tilde()}; }}',
        lambda: f"y_real ~ normal({make.reals('real', 'scalar', False)}, s) T[-1e9, 9e9];",
        lambda: f"y_real ~ own({make.vector('N')}, s);",
        lambda: f"add_lp(y_count, {make.vector('N')});",
        lambda: f"target += reduce_sum(part_lupmf, y_binary, 100, {make.vector('N')});",
    )


def generate(seed: int) -> Program:
    random = Random(seed)
    make = Expressions(random)
    variable, function = random.choice(_VARIABLE_NAMES), random.choice(_FUNCTION_NAMES)
    make.scalars += [variable, f"{function}(a)"]
    statements = [_statement(make) for _ in range(STATEMENTS - 2)]
    in_parameters, generated = (_call(make).value() for _ in "12")
    text = Template(Path(__file__).with_name("frame.stan.in").read_text()).substitute(
        variable=variable,
        function=function,
        count=STATEMENTS,
        in_parameters=re.sub(r"\bmu\b", "start", in_parameters),
        statements="\n".join(
            f"  if (on[{at}]) {{ {each} }}" for at, each in enumerate(statements, 3)
        ),
        generated=re.sub(r"\bmu\b", "start", generated),
    )
    return Program(
        text,
        (in_parameters, generated, *statements),
        random.choice(("--O0", "--O0", "--O1", "--O1", "--Oexperimental")),
    )
