"""Every scalar function in one kernel of one row, whose data choose among them."""

from dataclasses import dataclass
from string import Template

from tests.fusion.kernels import rule_cases
from tests.fusion.kernels.sweeps import Kernel

# With the value left out of the sum, only a failed check makes that NaN. The branch on `reached`
# keeps the checks of integers, which the compiler would otherwise leave to Stan's first run.
PROGRAM = Template("""
functions { $functions }
data { int N, which, is_added; array[N] int i0, i1; }
parameters { vector[N] x0, x1, x2, reached; }
model {
  for (n in 1 : N) {
    real value = 0;
    if (reached[n] > 0) { $calls }
    if (is_added) target += value;
  }
}
""")


@dataclass(frozen=True)
class Call:
    name: str
    gives: str
    case: rule_cases.Case
    numbers: tuple = ()
    """Further arguments, which are written in the program."""

    @property
    def variables(self):
        kinds = ("i" if isinstance(each, int) else "x" for each in self.case.points[0])
        return [f"{kind}{at}" for at, kind in enumerate(kinds)]

    def __str__(self):
        return f"{self.gives} {self.name}({', '.join(map(str, [*self.variables, *self.numbers]))})"


CALLS = [
    *(Call(name, "real", case) for (name, _), case in rule_cases.REALS.items()),
    *(Call(name, "int", case) for (name, _), case in rule_cases.INTEGERS.items()),
    *(
        Call(name, "real", rule_cases.REALS[meant])
        if meant in rule_cases.REALS
        else Call(name, "int", rule_cases.INTEGERS[meant])
        for meant, names in rule_cases.SYNONYMS.items()
        for name in names
    ),
    *(Call(name, "real", case, (it,)) for (name, it), case in rule_cases.WITH_NUMBER.items()),
]


def runner(device):
    """Some rules have names that only stanc can write, so each name is put into the MIR."""
    functions, calls = [], []
    for at, call in enumerate(CALLS):
        kinds = [{"i": "int", "x": "real"}[it[0]] for it in call.variables]
        kinds += ["data real"] * len(call.numbers)
        declared = ", ".join(f"{kind} a{place}" for place, kind in enumerate(kinds))
        functions.append(f"{call.gives} rule{at}({declared});")
        given = ", ".join([*(f"{it}[n]" for it in call.variables), *map(str, call.numbers)])
        calls.append(f"if (which == {at}) value = rule{at}({given});")
    program = PROGRAM.substitute(functions="\n".join(functions), calls="\n".join(calls))
    text = " ".join(device.translated(program).split())
    for at, call in enumerate(CALLS):
        text = text.replace(f"(UserDefined rule{at} FnPlain)", f"(StanLib {call.name} FnPlain AoS)")
    kernel = Kernel(device, text)

    def at_point(call, point, is_added=1):
        given = dict.fromkeys(("i0", "i1", "x0", "x1", "x2", "reached"), (1,))
        given |= {name: [value] for name, value in zip(call.variables, point, strict=True)}
        return kernel(given | {"N": 1, "which": CALLS.index(call), "is_added": is_added})

    return at_point
