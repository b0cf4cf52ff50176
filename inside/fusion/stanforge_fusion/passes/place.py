"""Leaves to Stan what it must store, and sorts the other steps into regions.

Whether a region runs on the device is decided when the data are known, by native/.../placement.cpp.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from ..front.tree import Expr, Type
from ..ir import ops
from ..ir.declines import Decline, Reason
from ..ir.ops import Host, Op
from ..ir.program import Path, Program, Step, switch_for
from ..ir.rewriter import Rewriter
from ..library import arithmetic
from .dependence import Facts
from .reads import accesses
from .storing import Choice, Storing

_SWITCHED = (Choice.EITHER, Choice.STAGED)


class _Sets:
    def __init__(self) -> None:
        self._parents: dict[Hashable, Hashable] = {}

    def find(self, member: Hashable) -> Hashable:
        while (parent := self._parents.setdefault(member, member)) != member:
            self._parents[member] = self._parents[parent]
            member = parent
        return member

    def join(self, first: Hashable, second: Hashable) -> None:
        self._parents[self.find(first)] = self.find(second)


def _variable(either: Op) -> str | None:
    return either.args[1].attr.container if either.args[1].is_host("variable") else None


def _only_checks(owner: Hashable) -> bool:
    return (
        isinstance(owner, Step) and owner.statement.kind == "call" and not owner.statement.calls_lp
    )


class _Regions:
    """Their members are steps, variables, and the expressions that may be stored or not."""

    def __init__(self, steps: Sequence[Step], storing: Storing) -> None:
        self._storing, self._sets = storing, _Sets()
        self._needs: list[tuple[Hashable, Hashable]] = []
        self._summing: list[Hashable] = []
        self._numbers: dict[Hashable, int] = {}
        for step in steps:
            self._need(step, sorted(step.mentions))
            for name in step.writes:
                self._sets.join(step, name)
            self._block(step, step.ops)
        linked = _Sets()
        for pair in self._needs:
            linked.join(*map(self._sets.find, pair))
        useful = {linked.find(self._sets.find(each)) for each in self._summing}
        self.idle = [each for each in steps if linked.find(self._sets.find(each)) not in useful]

    def _need(self, reader: Hashable, names: Iterable[str]) -> None:
        self._needs += [(reader, each) for each in names if each not in self._storing.held]

    def _block(self, owner: Hashable, block: Sequence[Op]) -> None:
        for op in block:
            choice = self._storing.choices.get(op)
            if op.kind == "sweep":
                self._summing.append(owner)
            elif op.kind == "side":
                self._block(owner, op.body)
            elif op.kind != "either" or choice is Choice.STORED:
                continue
            elif name := _variable(op):
                self._need(owner, [name])
                if self._storing.is_read(op) and (choice is Choice.COMPUTED or _only_checks(owner)):
                    self._sets.join(owner, name)
            elif choice in _SWITCHED:
                leaves = (it for it in ops.operands(op.args[1]) if it.is_host("variable"))
                self._needs.append((owner, op))
                self._need(op, (it.attr.container for it in leaves if it.rank and not it.is_fixed))
                self._block(op, op.body)
            else:
                self._block(owner, op.body)

    def of(self, member: Hashable) -> int:
        return self._numbers.setdefault(self._sets.find(member), len(self._numbers))

    @property
    def needs(self) -> frozenset[tuple[int, int]]:
        found = (
            tuple(self._numbers.get(self._sets.find(it), -1) for it in each) for each in self._needs
        )
        return frozenset((a, b) for a, b in found if a != b and min(a, b) >= 0)


class _Placed(Rewriter):
    def __init__(self, program: Program, storing: Storing, regions: _Regions) -> None:
        super().__init__(program)
        self._storing, self._regions, self._region = storing, regions, -1
        self._stages: list[tuple[Op, Path]] = []
        every = (op for step in program.steps for op in ops.walk(step.ops))
        self._named = {op.args[0] for op in every if op.kind == "either" and _variable(op)}

    def step(self, step: Step) -> Step:
        taped = sorted(self._storing.taping[step] - self._storing.held.keys())
        own = replace(step, tapes=frozenset(map(self._regions.of, taped)))
        if decline := self._storing.declines.get(step):
            return replace(own, ops=(), writes=frozenset(), decline=decline, partly=None)
        self._region = self._regions.of(step)
        return replace(super().step(own), region=self._region)

    def _effect(self, kind: ops.Kind, value: Op) -> None:
        self.builder.pure(Op(kind, (self.value(value),)))

    def _send(self, array: Op) -> None:
        """A variable's value is sent by the step that sets it: later, the host may have changed or
        lost what it came from."""
        source, choices = array, self._storing.choices
        while source.kind == "either" and choices[source] is not Choice.STORED:
            is_set = _variable(source) and not self.value(array).is_fixed
            if is_set or choices[source] is Choice.STAGED:
                return
            source = source.args[0]
        if self.value(array).floats:
            self._effect("send", array)

    def block(self, ops: Iterable[Op]) -> None:
        for op in ops:
            super().block([op])
            if op.kind == "either" and op in self._named and op in self.values:
                self._send(op)

    def op(self, op: Op) -> Op | None:
        choice = self._storing.choices.get(op.args[0] if op.kind == "result" else op)
        if choice is Choice.DROPPED:
            return None
        if choice is Choice.STORED:
            self._effect("evaluate", op.args[1])
            return self.value(op.args[1])
        if op.kind == "either":
            return self._either(op, choice)
        if op.kind in ("map", "sweep"):
            for each in ops.inputs([op]):
                self._effect("send", each)
            for access in accesses(op):
                self._send(access.array)
            for branch in self.path[-1:]:
                self._effect("send", self.builder.host(branch.reached))
        return self.copy(op)

    def _from_stan(self, array: Op) -> None:
        self.builder.emit(Op("evaluate", (array,)))
        self.builder.emit(Op("send", (array,)))

    def _stage(self, op: Op, region: int) -> None:
        """The sum of its elements times weights. With weights of 0, the derivatives by them are
        the elements. With the derivatives by the elements as weights, it passes those on."""
        builder, reader, stan = self.builder, self._region, self.value(op.args[1])
        self._region = region
        self.block(op.body)
        self._region, shape = reader, self.all(op.args[2:])
        head = Expr("weights", str(len(self._stages)), type=Type("real", op.rank), autodiff=True)
        weights = builder.host(Host(head, is_fixed=False))
        self._stages.append((stan, self.path))
        for each in ops.inputs([Op("evaluate", op.args[2:])]):
            self._effect("send", each)
        builder.emit(Op("stage", (weights, stan, *shape)))

        def row(index: ops.Index) -> list[Op]:
            both = (builder.read(each, *index) for each in (weights, self.value(op.args[0])))
            return [arithmetic.weighted(builder, *both)]

        builder.rows("sweep", shape, row)

    def _staged(self, op: Op, region: int) -> Op:
        builder, stan = self.builder, self.value(op.args[1])
        is_done = _variable(op) and any(
            it is stan and path == self.path[: len(path)] for it, path in self._stages
        )

        def by_kernel() -> None:
            if not is_done:
                self._stage(op, region)

        is_on = ops.ONE if region == self._region else builder.host(switch_for(region))
        builder.branch(is_on, by_kernel, partial(self._from_stan, stan))
        return stan

    def _either(self, op: Op, choice: Choice | None) -> Op | None:
        builder, reader = self.builder, self._region
        region = self._regions.of(_variable(op) or op) if choice in _SWITCHED else reader
        if choice is Choice.STAGED:
            return self._staged(op, region)
        if region == reader:
            self.block(op.body)
            return self.value(op.args[0]) if self._storing.is_read(op) else None
        switch, stan = builder.host(switch_for(region)), self.value(op.args[1])
        self._effect("send", switch)
        self._region = region
        with builder.block() as body:
            self.block(op.body)
        self._region = reader
        with builder.block() as otherwise:
            self._from_stan(stan)
        args = self.value(op.args[0]), stan
        return builder.emit(replace(op, args=args, attr=switch, body=body, otherwise=otherwise))


def _refusals(lowered: Program, placed: Program) -> dict[Step, Decline]:
    """An integer that the host holds is not known to follow from the data."""
    facts = Facts([op for step in placed.steps for op in step.ops])
    return {
        before: reason.of(step.statement)
        for before, step in zip(lowered.steps, placed.steps, strict=True)
        for op in ops.walk(step.ops)
        if (reason := facts.refusal(op))
    }


def place(program: Program) -> Program:
    claimed = (each for each in program.steps if each.statement in program.dense.claimed)
    refused = {each: Reason.SMALL_MATRIX.of(each.statement) for each in claimed}
    while True:
        storing = Storing(program.steps, refused)
        regions = _Regions(
            [each for each in program.steps if each not in storing.declines], storing
        )
        if not (more := {each: Reason.UNREAD.of(each.statement) for each in regions.idle}):
            placed = replace(_Placed(program, storing, regions).run(), needs=regions.needs)
            if not (more := _refusals(program, placed)):
                return placed
        refused |= more
