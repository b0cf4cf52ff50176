"""Lists of integers that the host makes from the data, once. native/.../lists.hpp has the C++."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..front import tree
from ..front.editing import LIST
from ..front.tree import Expr, Stmt, Type
from ..ir import ops
from ..ir.builder import Builder
from ..ir.ops import ZERO, Host, Op
from . import values

NOTED = "noted__"
FUNCTIONS = (
    "last_to_name", "places_up_to", "at_or_0", "chains", "series", "rows_by_key", "lengths_in",
    "list_in", "steps_of",
)  # fmt: skip


def is_call(op: Op, *names: str) -> bool:
    return op.kind == "host" and op.attr.expr.calls(*names)


def is_measured(op: Op) -> bool:
    """Whether it has the lengths of groups, of which the counts of work take the greatest."""
    return is_call(op, "lengths_in", "steps_of")


def is_over_chains(op: Op) -> bool:
    """Of a map or a sweep."""
    return any(it.kind == "extent" and is_call(it.args[0], "lengths_in") for it in op.args[:1])


def note(*numbers: Expr) -> Stmt:
    """A statement that adds to the list NOTED. Only the last may be a list itself."""
    return Stmt("call", NOTED, Expr("internal", "note", numbers))


def left_by(builder: Builder, block: Sequence[Stmt], name: str, given: Mapping[str, Op]) -> Op:
    """In a variable, by statements whose variables begin with the values that are given."""
    every = {NOTED: values.host_call(builder, "rep_array", LIST, ZERO, ZERO), **given}
    used = {name, *tree.read_in(block), *tree.assigned_in(block)}
    names = tuple(each for each in every if each in used)
    head = Expr("loop", name, type=values.head_of(every[name]).type)
    host = Host(head, statement=Stmt("block", body=tuple(block)), names=names)
    return builder.host(host, *(every[each] for each in names))


@dataclass(frozen=True)
class Groups:
    """Each of the numbers from 1 on is a member of one group."""

    builder: Builder
    lengths: Op
    before: Op
    """How many members the earlier groups have."""
    members: Op
    group: Op
    place: Op
    """Of each number, within its group."""

    @property
    def count(self) -> Op:
        return self.builder.extents(self.lengths)[0]

    def member(self, group: Op, place: Op) -> Op:
        builder = self.builder
        return builder.read(
            self.members, builder.linear([(1, builder.read(self.before, group)), (1, place)])
        )


def groups(builder: Builder, name: str, args: Sequence[Op], count: int) -> list[Groups]:
    """From a function that gives the five lists of each, one after another."""
    made = values.host_call(builder, name, Type("int", 2), *args)

    def part(at: int) -> Op:
        taking = "list_in" if at % 5 else "lengths_in"
        return values.host_call(builder, taking, LIST, made, ops.integer(at))

    return [Groups(builder, *map(part, range(5 * at, 5 * at + 5))) for at in range(count)]
