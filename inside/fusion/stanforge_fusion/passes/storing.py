"""Decides, for each array that Stan could store, whether kernels compute it instead.

An array that is read once for each of its elements is computed by its reader. So is a cheap one.
One that rows gather from is stored, unless it is made from the data, or from parameters that are
off the tape: it may then be as long as the rows, so both ways are compiled, and the sizes of the
data choose between them. They also choose for one that comes from chains, which may be too long
for the device. What its readers cannot compute is staged: a kernel of its own stores it.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, Flag, auto

from ..ir import ops
from ..ir.declines import Decline, Reason
from ..ir.ops import ONE, Op
from ..ir.program import Path, Step, outermost
from ..library.lists import is_call, is_over_chains
from .reads import Access, accesses, depends_on, is_gathered

# An array is cheap if an element takes one parameter and a few steps of plain arithmetic. Each
# further parameter that a row gathers costs a pass over the rows.
_PARAMETER, _CHEAP = 5, 9.9
_PLAIN = ("Plus__", "Minus__", "Times__", "PMinus__", "real")
_MOST_COPIES = 16
# A chain that reads another runs it again for each element.
_MOST_CHAINS = 2


class Choice(Enum):
    COMPUTED = auto()
    STORED = auto()
    EITHER = auto()
    STAGED = auto()
    DROPPED = auto()
    """Of a map that nothing reads, and that checks nothing."""


class _Source(Flag):
    """What has gone into an array."""

    TAPE = auto()
    PARAMETERS = auto()
    """That are off the tape."""
    SERIES = auto()


@dataclass
class _Demand:
    copies: set[Hashable] = field(default_factory=set)
    """The places in kernels where it would be computed."""
    is_repeated: bool = False
    is_by_row: bool = True
    is_in_chain: bool = False
    is_gathered: bool = False


def _inner_first(block: Iterable[Op]) -> Iterator[Op]:
    """The operations outside kernels."""
    for op in block:
        yield from () if op.params else _inner_first(op.body)
        yield op


class Storing:
    """It goes from the last step to the first, so that it has seen each array's readers."""

    def __init__(self, steps: Sequence[Step], refused: dict[Step, Decline]) -> None:
        self.held: dict[str, Decline] = {}
        self.declines: dict[Step, Decline] = {}
        self.choices: dict[Op, Choice] = {}
        self._writers: dict[str, list[Step]] = defaultdict(list)
        self.taping: dict[Step, set[str]] = defaultdict(set)
        """The parameters that are held only if the data lead to that step."""
        read = (op.args[0] for step in steps for op in step.ops if op.kind == "parameter")
        self._parameters = {each.attr.container for each in read if each.is_host("variable")}
        for step in steps:
            for name in step.writes:
                self._writers[name].append(step)
        for step in steps:
            if decline := step.decline or refused.get(step):
                self._leave(step, decline)
        every = (op for step in steps for op in ops.walk(step.ops))
        self._has_chains = any(op.kind == "map" and is_over_chains(op) for op in every)
        while True:
            self._chained: dict[Op, int] = {}
            before = len(self.held), len(self.declines)
            self._demands: dict[Op, _Demand] = defaultdict(_Demand)
            self._prices: dict[Op, float] = {}
            self._on_host: set[Op] = set()
            self._seen: dict[Path, set[Op]] = defaultdict(set)
            self._sources: dict[Op, _Source] = {}
            for step in (each for each in steps if each not in self.declines):
                self._trace(step)
            for step in (each for each in reversed(steps) if each not in self.declines):
                self._block(step, step.ops)
            if before == (len(self.held), len(self.declines)):
                break

    def _leave(self, step: Step, decline: Decline) -> None:
        """To Stan, which then needs every container that the statement mentions."""
        if step not in self.declines:
            self.declines[step] = decline
            for name in sorted(step.mentions):
                self._hold(step, name, decline.holding(name))

    def _hold(self, step: Step, name: str, decline: Decline) -> None:
        if name in self._parameters and step.path and all(it.is_fixed for it in step.path):
            self.taping[step].add(name)
        elif name not in self.held:
            self.held[name] = decline
            for each in self._writers[name]:
                self._leave(each, decline)

    def _source(self, array: Op) -> _Source:
        if not array.floats or array.is_fixed or not array.rank:
            return self._sources.get(array, _Source(0))
        is_off = array.is_parameter and array.attr.container not in self.held
        return _Source.PARAMETERS if is_off or array.is_host("parameter") else _Source.TAPE

    def _trace(self, step: Step) -> None:
        """A sum of no data is worth compiling only if that keeps parameters off the tape."""
        for op in (every := list(_inner_first(step.ops))):
            found = _Source(0)
            if op.kind in ("either", "result"):
                is_held = op.kind == "either" and self._is_held(op)
                found = _Source.TAPE if is_held else self._source(op.args[0])
            for each in (it for it in ops.walk(op.body if op.params else ()) if it.kind == "read"):
                found |= self._source(each.args[0])
            if op.kind == "map" and any(is_call(it, "series") for it in ops.operands(*op.args)):
                found |= _Source.SERIES
            self._sources[op] = found
        sweeps = [each for each in every if each.kind == "sweep"]
        if sweeps and not any(
            it.has_data or _Source.PARAMETERS in self._source(it) for it in sweeps
        ):
            self._leave(step, Reason.NO_DATA.of(step.statement))

    def _use_on_host(self, step: Step, values: Iterable[Op], reason: Reason | None = None) -> None:
        waiting, seen = list(values), self._seen[step.path]
        while waiting:
            if (op := waiting.pop()).floats and op not in seen:
                seen.add(op)
                self._on_host.add(op)
                waiting += op.args
                if op.is_host("variable") and op.rank:
                    own = (reason or Reason.NEEDED_WHOLE).of(step.statement, op.attr.container)
                    self._hold(step, op.attr.container, own if reason else step.partly or own)

    def _give_to_kernels(self, step: Step, values: Iterable[Op]) -> None:
        self._use_on_host(step, (each for each in values if not each.is_parameter))

    def _block(self, step: Step, block: Sequence[Op]) -> None:
        for op in reversed(block):
            if op.kind == "either":
                self._either(step, op)
            elif op.kind in ("map", "sweep"):
                self._reader(step, op)
            elif op.kind == "side":
                self._block(step, op.body)
            elif op.kind == "result":
                self._pass_on(self._demands[op], op.args[0])
            elif op.kind != "parameter":
                self._use_on_host(step, op.args)

    def _pass_on(self, demand: _Demand, array: Op) -> None:
        own = self._demands[array]
        own.copies |= demand.copies
        own.is_repeated |= demand.is_repeated
        own.is_by_row &= demand.is_by_row
        own.is_in_chain |= demand.is_in_chain
        own.is_gathered |= demand.is_gathered

    def is_read(self, array: Op) -> bool:
        return bool(self._demands[array].copies)

    def _is_held(self, either: Op) -> bool:
        stan = either.args[1]
        return stan.is_host("variable") and stan.attr.container in self.held

    def _price(self, array: Op) -> float:
        """Of computing one element."""
        if array.floats:
            return 1 if array.is_fixed else _PARAMETER
        if array not in self._prices:
            if array.kind == "either":
                own = math.inf if self._is_held(array) else self._price(array.args[0])
                is_stored = self._is_held(array) or (own > _CHEAP and not self._may_be_rows(array))
                self._prices[array] = _PARAMETER if is_stored else own
            else:
                self._prices[array] = 0.1
                for op in ops.walk(ops.source(array)[0].body):
                    self._prices[array] += self._step_price(op)
        return self._prices[array]

    def _step_price(self, op: Op) -> float:
        if op.kind == "read":
            return self._price(op.args[0])
        if op.kind == "call" and op.type != "int":
            return 1 if op.attr.name in _PLAIN else math.inf
        return math.inf if op.kind in ("loop", "sum", "check") else 0

    def _chains_behind(self, array: Op) -> int:
        """How many maps over chains lead to it, each reading the one before."""
        if array.floats or not self._has_chains:
            return 0
        if array not in self._chained:
            if array.kind in ("either", "result"):
                is_held = array.kind == "either" and self._is_held(array)
                found = 0 if is_held else self._chains_behind(array.args[0])
            else:
                read = (self._chains_behind(each.array) for each in accesses(array))
                found = is_over_chains(array) + max(read, default=0)
            self._chained[array] = found
        return self._chained[array]

    def _may_be_left(self, either: Op) -> bool:
        """Whether the data may leave it to Stan, whatever becomes of its readers."""
        if either.args[1].is_host("variable"):
            return bool(self._chains_behind(either))
        inside = [each for each, _ in outermost([*either.body], -1)]
        return any(
            it.kind == "decline" or (it.kind == "map" and is_over_chains(it)) for it in inside
        )

    def _may_be_rows(self, either: Op) -> bool:
        return either.has_data or _Source.PARAMETERS in self._source(either)

    def _choice(self, either: Op, demand: _Demand) -> Choice:
        if self._is_held(either):
            return Choice.STORED
        if either.args[0].is_parameter:
            return Choice.COMPUTED
        source, chains = self._source(either), self._chains_behind(either)
        is_untaped = source & ~_Source.SERIES == _Source.PARAMETERS
        is_sized = len(either.args) == 2 + either.rank and either.type == "real"
        may_stage = is_untaped and is_sized and demand.copies and not either.args[0].floats
        apart = Choice.STAGED if may_stage else Choice.STORED
        is_in_turn = demand.is_in_chain or (demand.is_gathered and _Source.SERIES in source)
        if not demand.is_by_row or chains > _MOST_CHAINS or (chains and is_in_turn and may_stage):
            return apart
        if not demand.copies:
            return Choice.STORED if either.args[1] in self._on_host else Choice.COMPUTED
        if self._may_be_left(either):
            return Choice.EITHER if len(demand.copies) <= _MOST_COPIES else apart
        if not demand.is_repeated and len(demand.copies) <= _MOST_COPIES:
            return Choice.COMPUTED
        if self._price(either.args[0]) <= _CHEAP:
            return Choice.COMPUTED
        may_be_rows = self._may_be_rows(either) and len(demand.copies) <= _MOST_COPIES
        return Choice.EITHER if may_be_rows else apart

    def _either(self, step: Step, op: Op) -> None:
        demand = self._demands[op]
        self.choices[op] = choice = self._choice(op, demand)
        if choice is Choice.STORED:
            self._use_on_host(step, op.args[1:2], Reason.STORED)
            return
        is_repeated = demand.is_repeated and choice is Choice.COMPUTED
        copies = {op.args[1]} if choice is Choice.STAGED else demand.copies
        self._pass_on(_Demand({*copies}, is_repeated), op.args[0])
        self._give_to_kernels(step, op.args[:1])
        self._block(step, op.body)

    def _reader(self, step: Step, op: Op) -> None:
        demand = self._demands[op]
        is_checked = any(each.kind == "check" for each in ops.walk(op.body))
        self.choices.pop(op, None)
        if op.kind == "map" and not (demand.copies or is_checked):
            self.choices[op] = Choice.DROPPED
            return
        if len(demand.copies) > _MOST_COPIES and self._price(op) > _CHEAP:
            self._leave(step, Reason.TOO_MANY_COPIES.of(step.statement))
            return
        self._give_to_kernels(step, ops.inputs([op]))
        for access in accesses(op):
            self._pass_on(self._demand(access, demand.copies or {op}, demand), access.array)

    def _demand(self, access: Access, copies: set[Hashable], outer: _Demand) -> _Demand:
        """The weights of a product are the same for many rows, however cheap."""
        own, index = access.around[0].params, access.index
        if not access.is_own_row:
            copies = {(each, access.op) for each in list(copies)[: _MOST_COPIES + 1]}
        is_weights = set(index) <= set(access.counters) and not set(index) <= set(own)
        is_by_row = any(depends_on(each, own) for each in index) or access.around[0].args == (ONE,)
        is_by_row &= access.is_once or not is_weights or access.array.has_data
        is_once = access.is_once or is_over_chains(access.map)  # `fuse` regroups its readers
        is_in_chain, gathers = is_over_chains(access.around[0]), any(map(is_gathered, index))
        return _Demand(copies, outer.is_repeated or not is_once, is_by_row, is_in_chain, gathers)
