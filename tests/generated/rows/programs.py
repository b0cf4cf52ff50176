"""A valid Stan program from a seed, made of independent pieces that data switch on or off."""

import re
from dataclasses import dataclass
from pathlib import Path
from random import Random
from string import Template

from tests.generated.programs import Program
from tests.generated.rows.grammar import Grammar

_FRAME = Path(__file__).with_name("frame.stan.in")
_PIECES = 8
# What a function for reduce_sum may be passed, by type.
_SHARED = {
    "data int": "N K G H C flag",
    "data real": "scale shift",
    "data vector": "y_real y_positive y_probability x w log_w",
    "data array[] int": "y_binary y_count y_trials y_category g g2 h order h_of_g",
    "data array[,] int": "both",
    "data array[] real": "x_array",
    "data array[] vector": "X_rows",
    "data matrix": "X Xt Wide Y",
    "real": "a s p",
    "vector": "cuts b wide c r effects u",
    "array[] real": "q",
    "array[] vector": "slopes pair",
    "matrix": "B R",
}


@dataclass(frozen=True)
class Piece:
    """Its `mu` is its own. Only `model` is always under the piece's switch."""

    model: str
    declarations: str = ""
    transformed: str = ""
    function: str = ""


def _declared(start: str) -> str:
    return f"vector[N] {start}" if start.startswith("mu =") else f"vector[N] mu; {start}"


def _local(make: Grammar, random: Random, number: int) -> Piece:
    return Piece(_declared(make.expand("$start $changes $likelihood")))


def _near_miss(make: Grammar, random: Random, number: int) -> Piece:
    steps = random.choice(("$miss", "$change $miss", "$miss $change"))
    return Piece(_declared(make.expand(f"$start {steps} $likelihood")))


def _other_container(make: Grammar, random: Random, number: int) -> Piece:
    container = random.choice(("array[N] real", "row_vector[N]"))
    return Piece(make.expand(f"{container} mu; $row_start $loop {{ $step }} $row_likelihood"))


def _declared_at_the_top(make: Grammar, random: Random, number: int) -> Piece:
    return Piece(make.expand("$start $changes $likelihood"), declarations="vector[N] mu;")


def _transformed(make: Grammar, random: Random, number: int) -> Piece:
    bounds, link = random.choice(
        [("", "")] * 3
        + [("<lower=0>", "mu = log1p_exp(mu);"), ("<lower=0, upper=1>", "mu = inv_logit(mu);")]
        + [("<lower=-12, upper=12>", ""), ("<upper=10 + s>", "")]
    )
    built = make.expand(f"$start $changes {link}")
    if random.random() < 0.6:
        built = f"if (on[{number}]) {{ {built} }} else {{ mu = rep_vector(0.5, N); }}"
    uses = random.choice(("$column:increment", "$glm:increment", "$loop { $row_term }"))
    return Piece(make.expand(uses), transformed=f"vector{bounds}[N] mu; {built}")


def _threaded(make: Grammar, random: Random, number: int) -> Piece:
    body = make.expand(
        "real total = 0; int rows_here = end - start + 1; vector[rows_here] mu = "
        "rep_vector(0.0, rows_here); $slice_start for (i in 1:rows_here) { "
        "int n = i + start - 1; $slice_step } $slice_likelihood return total;"
    ).replace("mu[n]", "mu[i]")
    used = set(re.findall(r"\w+", body))
    shared = [(kind, n) for kind, names in _SHARED.items() for n in names.split() if n in used]
    declared = ", ".join(f"{kind} {name}" for kind, name in shared)
    reducer = random.choice(("reduce_sum", "reduce_sum_static"))
    called = f"part{number}_{random.choice(('lpmf', 'lupmf'))}"
    return Piece(
        f"target += {reducer}({called}, numbers, 100, {', '.join(name for _, name in shared)});",
        function=f"real part{number}_lpmf(array[] int slice, int start, int end, {declared}) "
        f"{{ {body} }}",
    )


_MAKERS = {
    _local: 8,
    _near_miss: 6,
    _other_container: 1,
    _declared_at_the_top: 1,
    _transformed: 2,
    _threaded: 1.5,
}


def laid_out(statements: list[str]) -> str:
    """One statement on a line, so that an error's line number names it."""
    text = " ".join(filter(None, statements))
    lines, depth = [], 1
    for line in re.split(r"(?<=[;{]) +|(?<= }) +(?!else)", text):
        depth -= line.startswith("}")
        lines.append("  " * depth + line)
        depth += line.endswith("{")
    return "\n".join(lines).rstrip()


def generate(seed: int) -> Program:
    random = Random(seed)
    make = Grammar(random)
    functions, transformed, declarations, model, descriptions = [], [], [], [], []
    for number, maker in enumerate(random.choices([*_MAKERS], [*_MAKERS.values()], k=_PIECES), 1):
        piece = maker(make, random, number)
        name = f"mu{number}" if piece.declarations or piece.transformed else "mu"

        def renamed(text: str, name: str = name) -> str:
            return re.sub(r"\bmu\b", name, text)

        # In one program of five, the last piece has no switch, as in most hand-written models.
        is_bare = number == _PIECES and seed % 5 == 0 and maker is not _near_miss
        functions.append(piece.function)
        transformed.append(renamed(piece.transformed))
        declarations.append(renamed(piece.declarations))
        model.append(renamed(piece.model if is_bare else f"if (on[{number}]) {{ {piece.model} }}"))
        label = maker.__name__.replace("_", " ").strip()
        parts = filter(None, (piece.function, piece.transformed, piece.model))
        descriptions.append(f"piece {number} ({label}): {' '.join(parts)}")
    text = Template(_FRAME.read_text()).substitute(
        count=_PIECES,
        functions=laid_out(functions),
        transformed=laid_out(transformed),
        model=laid_out(declarations + model),
    )
    return Program(text, tuple(descriptions), random.choice(("--O0", "--O1")))
