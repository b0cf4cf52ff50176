"""A program's own container of parameters, and a prior for it."""

from dataclasses import dataclass
from random import Random

from tests.generated.language.grammar import Grammar, Variable

# Some are refused where s is negative, and some are infinite where the flag is off.
_BOUNDS = (
    *(
        "",
        "<lower=0>",
        "<upper=1>",
        "<lower=a>",
        "<lower=-1, upper=2>",
        "<lower=a, upper=a + 2 + s>",
    ),
    *("<offset=a, multiplier=exp(0.2 * s)>", "<multiplier=2 + s>", "<offset=b>"),
    "<lower=(flag ? -1 : negative_infinity()), upper=(flag ? positive_infinity() : 1)>",
)
_OF_EACH_ROW = ("<lower=x[1:{n}]>", "<lower=x[1:{n}] - 1, upper=4 + a>", "<offset=u[1:{n}]>")
# With how many fewer unconstrained values than elements.
_JOINED = {"ordered": 0, "positive_ordered": 0, "simplex": 1, "sum_to_zero_vector": 1}
_PRIORS = (
    *("", "{} ~ std_normal();", "{} ~ student_t(4, $number, $positive);"),
    *("target += -$positive * dot_self({}) / 9;", "sum({}) ~ normal(0, 9);"),
    "target += $number - sum(square({} - 1)) / $positive;",
)


@dataclass(frozen=True)
class Parameter:
    declaration: str = ""
    prior: str = ""
    columns: int = 0
    fewer: int = 0

    def count(self, rows: int) -> int:
        return self.columns * rows - self.fewer


def parameter(seed: int, random: Random, make: Grammar) -> Parameter:
    """It has no unconstrained value while another program is chosen."""
    name, bounds = f"free{seed}", random.choice(_BOUNDS)
    n, kind, whole, columns, fewer = f"(which == {seed} ? N : 0)", "vectorN", name, 1, 0
    match random.randrange(6):
        case 0:
            joined, fewer = random.choice([*_JOINED.items()])
            declared = f"{joined}[max({n}, {fewer})]"
        case 1:
            declared = f"vector{random.choice(_OF_EACH_ROW).format(n=n)}[{n}]"
        case 2:
            declared, kind, columns = f"array[{n}] vector{bounds}[K]", "rowsNK", 3
            whole = f"to_vector({name}[:, 2])"
        case 3:
            declared, kind, columns = f"matrix{bounds}[{n}, K]", "matrixNK", 3
            whole = f"to_vector({name})"
        case _:
            declared = f"vector{bounds}[{n}]"
    prior = random.choice(_PRIORS).format(whole)
    if declared.startswith("simplex"):
        prior = f"{name} ~ dirichlet(rep_vector($positive, N));"
    make.add_global(Variable(name, (kind,)))
    read = {"vectorN": name, "rowsNK": whole, "matrixNK": f"{name} * c"}[kind]
    uses = (f"y ~ normal({read}, 3);", f"y ~ normal(({read})[order], $positive);")
    return Parameter(f"{declared} {name};", f"{prior} {random.choice(uses)}", columns, fewer)
