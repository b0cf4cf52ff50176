"""A program from a seed, and the one source that holds many. Its `which` chooses among them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random
from string import Template

from tests.generated.language.grammar import Grammar, TooLongError, Variable
from tests.generated.language.parameters import Parameter, parameter
from tests.generated.rows.programs import laid_out

_FRAME = Template(Path(__file__).with_name("frame.stan.in").read_text())


@dataclass(frozen=True)
class Program:
    seed: int
    functions: str
    transformed: str
    model: str
    parameter: Parameter
    generated: str = ""

    @property
    def stanc_flag(self) -> str:
        return "--O0" if self.seed % 8 else "--O1"

    @property
    def text(self) -> str:
        """Without the frame."""
        parts = self.functions, self.parameter.declaration, self.transformed, self.model
        return " ".join(filter(None, (*parts, self.generated)))


def _attempt(seed: int, random: Random) -> Program:
    make, transformed = Grammar(random, f"f{seed}"), ""
    if random.random() < 0.06:
        # It has no elements while another program is chosen.
        name, bounds = f"made{seed}", random.choice(("", "<lower=-3>", "<lower=-9, upper=9 + s>"))
        transformed = make.expand(
            f"vector{bounds}[which == {seed} ? N : 0] {name}; "
            f"if (which == {seed}) {{ {name} = $transformed; }}"
        )
        make.add_global(Variable(name, ("vectorN",)))
    own = parameter(seed, random, make) if seed % 5 == 4 else Parameter()
    rule = "model" if seed % 3 else "dependent_model"
    model = make.expand(
        f"if (which == {seed}) {{ @+model @+adding @+unnormalised {own.prior} ${rule} }}"
    )
    parts = " ".join(make.functions), transformed, model
    return Program(seed, *(re.sub(r"(?<=[ (\[]) +", "", each) for each in parts), own)


def _attempt_at_a_draw(seed: int, random: Random) -> Program:
    make, declared = Grammar(random, f"f{seed}"), ""
    for kind in ("saved", "drawn"):
        size = f"which == {seed} ? N : 0"
        declared += f"vector[{size}] {kind}{seed} = zeros_vector({size}); "
        make.add_global(Variable(f"{kind}{seed}", (kind,)))
    generated = declared + make.expand(f"if (which == {seed}) {{ $draw }}")
    return Program(seed, " ".join(make.functions), "", "", Parameter(), generated)


def generate(seed: int, of_draws: bool = False) -> Program:
    random = Random(seed)
    while True:
        with suppress(TooLongError):
            return (_attempt_at_a_draw if of_draws else _attempt)(seed, random)


def source(programs: Sequence[Program]) -> str:
    blocks = ("functions", "transformed", "model", "generated")
    return _FRAME.substitute(
        {block: laid_out([getattr(each, block) for each in programs]) for block in blocks},
        parameters=laid_out([each.parameter.declaration for each in programs]),
    )
