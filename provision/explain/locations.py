"""Where each call is in the source. stanc's MIR has no locations, but its C++ does, and holds
the same calls in the same order."""

import re
from collections import defaultdict, deque

from stanforge_fusion.cpp import Location, locations

TARGET = "lp_accum__.add"

_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*"')
_EVENT = re.compile(r"current_statement__ = (\d+);|(lp_accum__\.add|(?:stan::math::)?\w+)[<(]")


def _calls(code: str, table: dict[int, Location]) -> dict[str, deque[Location]]:
    calls: dict[str, deque[Location]] = defaultdict(deque)
    current = None
    for number, name in _EVENT.findall(code):
        if number:
            current = table.get(int(number))
        elif current:
            calls[name].append(current)
    return calls


def find(cpp: str) -> tuple[dict[str, deque[Location]], dict[str, deque[Location]]]:
    """For the model and for the functions block: each C++ name's calls, in order."""
    table = locations(cpp)
    functions, _, rest = _STRING.sub('""', cpp).partition("\nclass ")
    model = rest.partition("// Reverse mode autodiff log prob")[2]
    return _calls(model.partition("return lp_accum__.sum()")[0], table), _calls(functions, table)
