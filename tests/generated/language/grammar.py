"""Expands the rules of the TOML files beside it at random, minding what is in scope.

    $rule        one of its choices. `rule_leaf` takes over as the text grows deep
    @kind        a visible variable of that kind. A choice that finds none is not taken
    @=kind       the newest of them
    @?kind       no text, but there must be one
    @+kind,kind  declares one, which is visible after the next `;` or inside the next block
    @-kind       hides all of that kind until the block ends
    &form:rule   a call of a new function, whose body is that rule

A function gains an argument whenever its body uses something of the caller's. Names come from a
short list, so that blocks and functions often use one name for different things.
"""

import re
import tomllib
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

_HERE = Path(__file__).parent
_RULES = {
    name: choices
    for file in ("expressions.toml", "statements.toml", "dependent.toml", "draws.toml")
    for name, choices in tomllib.loads((_HERE / file).read_text()).items()
}
_KINDS = tomllib.loads((_HERE / "kinds.toml").read_text())
_TOKEN = re.compile(r"\$\w+|@[=?+-]?\w+(?:,\w+)*|&\w+:\w+|\{ | \}|;")
# A longer program costs more to compile than the short ones that would find as much.
_MOST_CHOICES = 150
_NAMES = ("mu", "eta", "t", "v", "z", "n", "k", "i")
# A signature and a call. The arguments that the body has asked for follow those given here.
_FORMS = {
    "real": ("real {}", (), "{}", ()),
    "int": ("int {}", (), "{}", ()),
    "vector": ("vector {}", (), "{}", ()),
    "void": ("void {}", (), "{}", ()),
    "adding": ("void {}_lp", (), "{}_lp", ()),
    "density": ("real {}_lpdf", ("real outcome",), "{}", ()),
    "sliced": (
        "real {}",
        ("array[] int slice", "int first", "int last"),
        "reduce_sum",
        ("{}", "order", "4"),
    ),
}


class TooLongError(Exception):
    pass


class _NothingFitsError(Exception):
    pass


@dataclass(frozen=True)
class Variable:
    name: str
    kinds: tuple[str, ...]
    argument: str = ""
    """What the caller passes, if it is a function's parameter."""


@dataclass(frozen=True)
class _Frame:
    """The model, or a function that is being written."""

    blocks: tuple[tuple[Variable, ...], ...] = ((),)
    """What is visible in each open block."""
    pending: tuple[Variable, ...] = ()
    parameters: tuple[Variable, ...] = ()
    names: frozenset[str] = frozenset()
    caller: "_Frame | None" = None

    @property
    def visible(self) -> tuple[Variable, ...]:
        return (*self.parameters, *self.blocks[-1])


GLOBALS = tuple(Variable(name, tuple(kinds.split())) for name, kinds in _KINDS["globals"].items())


class Grammar:
    def __init__(self, random: Random, prefix: str) -> None:
        self._random, self._prefix = random, prefix
        self._frame, self._choices = _Frame((GLOBALS,)), 0
        self.functions: tuple[str, ...] = ()
        # Each program favours a few choices, so that rare ones meet.
        self._weights = defaultdict(lambda: random.choice((0.2, 1, 1, 1, 6)))

    def add_global(self, variable: Variable) -> None:
        self._frame = replace(self._frame, blocks=((*self._frame.blocks[0], variable),))

    def expand(self, text: str, depth: int = 0) -> str:
        return _TOKEN.sub(lambda token: self._token(token[0], depth), text)

    def _token(self, token: str, depth: int) -> str:
        if token.startswith("$"):
            return self._choose(token[1:], depth)
        if token.startswith("&"):
            return self._call(*token[1:].split(":"), depth)
        if token.startswith("@+"):
            return self._declare(tuple(token[2:].split(",")))
        if token.startswith("@-"):
            *outer, own = self._frame.blocks
            own = tuple(each for each in own if token[2:] not in each.kinds)
            self._frame = replace(self._frame, blocks=(*outer, own))
            return ""
        if token.startswith("@"):
            name = self._use(token.lstrip("@=?"), "=" in token, depth)
            return "" if "?" in token else name
        blocks, pending = self._frame.blocks, self._frame.pending
        kept = {"{ ": blocks, ";": blocks[:-1], " }": blocks[:-2]}[token]
        own = blocks[-2] if token == " }" else (*blocks[-1], *pending)
        self._frame = replace(self._frame, blocks=(*kept, own), pending=())
        return token

    def _choose(self, rule: str, depth: int) -> str:
        self._choices += 1
        if self._choices > _MOST_CHOICES:
            raise TooLongError
        if f"{rule}_leaf" in _RULES:
            rule += "_leaf" * (self._random.random() < 0.1 + 0.25 * depth)
            depth += 1
        before = self._frame, self.functions
        for choice in sorted(
            _RULES[rule], key=lambda it: self._random.expovariate(self._weights[rule, it])
        ):
            try:
                return self.expand(choice, depth)
            except _NothingFitsError:
                self._frame, self.functions = before
        raise _NothingFitsError

    def _free_name(self, taken: set[str]) -> str:
        names = _NAMES + (tuple(it.name for it in GLOBALS[:6]) if self._frame.caller else ())
        free = [each for each in names if each not in taken]
        spare = (f"t{number}" for number in range(len(taken) + 1))
        return self._random.choice(free) if free else next(it for it in spare if it not in taken)

    def _declare(self, kinds: tuple[str, ...]) -> str:
        frame = self._frame
        if kinds[0] in _KINDS["marks"]:
            own = (*frame.blocks[-1], Variable("", kinds))
            self._frame = replace(frame, blocks=(*frame.blocks[:-1], own))
            return ""
        held = (*frame.parameters, *frame.pending, *(it for block in frame.blocks for it in block))
        name = self._free_name({each.name for each in held})
        pending = (*frame.pending, Variable(name, kinds))
        self._frame = replace(frame, pending=pending, names=frame.names | {name})
        return name

    def _use(self, kind: str, newest: bool, depth: int) -> str:
        found = [each.name for each in self._frame.visible if kind in each.kinds]
        if found and (newest or self._random.random() < 0.5):
            return found[-1]
        if found and (not self._frame.caller or self._random.random() < 0.7):
            return self._random.choice(found)
        try:
            return self._parameter(kind, newest, depth)
        except _NothingFitsError:
            if not found:
                raise
            return self._random.choice(found)

    def _parameter(self, kind: str, newest: bool, depth: int) -> str:
        own = self._frame
        if not own.caller or kind not in _KINDS["types"]:
            raise _NothingFitsError
        self._frame = own.caller
        try:
            rule = _KINDS["arguments"].get(kind) if self._random.random() < 0.4 else None
            argument = self._choose(rule, depth) if rule else self._use(kind, newest, depth)
        finally:
            self._frame = replace(own, caller=self._frame)
        name = self._free_name(set(own.names))
        parameters = (*own.parameters, Variable(name, (kind,), argument))
        self._frame = replace(self._frame, parameters=parameters, names=own.names | {name})
        return name

    def _call(self, form: str, rule: str, depth: int) -> str:
        signature, parameters, called, arguments = _FORMS[form]
        self._frame = _Frame(caller=self._frame)
        body = self._choose(rule, depth)
        own, self._frame = self._frame.parameters, self._frame.caller
        name = f"{self._prefix}_{len(self.functions) + 1}"
        declared = [*parameters, *(f"{_KINDS['types'][it.kinds[0]]} {it.name}" for it in own)]
        self.functions += (f"{signature.format(name)}({', '.join(declared)}) {{ {body} }}",)
        passed = [*(each.format(name) for each in arguments), *(each.argument for each in own)]
        return f"{called.format(name)}({', '.join(passed)})"
