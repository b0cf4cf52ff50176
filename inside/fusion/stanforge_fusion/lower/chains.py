"""A loop whose passes depend on each other. The data tell which do, and so sort them into chains.

The host goes through the loop once, and notes the elements that each pass touches. A row then
runs some chains, each in order, on its own copy of their elements. So the passes that add to one
group's total are a chain, and so are a subject's trials in a long table, or all of one series.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ..front import editing, tree
from ..front.editing import EVERY, LIST
from ..front.tree import INT, Expr, Stmt
from ..ir import ops
from ..ir.declines import Reason
from ..ir.ops import NOTHING, ONE, Index, Op
from ..library import indexing, lists, values
from ..library.containers import PARTS, measures_a_variable
from ..library.indexing import Range
from ..library.values import Value
from . import nests
from .data_loops import Decided
from .loops import Rows, result
from .rows import RowScope
from .scope import Scope
from .variables import Variable, accumulator

# As lists.hpp reads them.
_PASS, _READS, _WRITES = 0, 1, 2


@dataclass(frozen=True)
class _Use:
    name: str
    indices: tuple[Expr, ...]
    part: Expr | None = None
    """The call of `segment` or the like that stands for its first index."""
    tests: tuple[tuple[Expr, bool], ...] = ()
    """Those of its own statement that lead to it, the innermost first."""

    def key(self, dimension: int, among: Expr) -> Expr:
        """The elements of a list that its index in that dimension chooses."""
        if self.part and not dimension:
            return replace(self.part, args=(among, *self.part.args[1:]), type=LIST, autodiff=False)
        index = self.indices[dimension] if dimension < len(self.indices) else EVERY
        return Expr("indexed", args=(among, index), type=LIST if index.type.rank else INT)


def _use(expr: Expr) -> _Use | None:
    if expr.calls(*PARTS[:3]) and expr.args[0].kind == "variable":
        return _Use(expr.args[0].name, (), expr)
    whole, indices = editing.indices_of(expr)
    return _Use(whole.name, indices) if whole.kind == "variable" else None


def _reads(expr: Expr) -> Iterator[_Use]:
    if use := _use(expr):
        yield use
        inner = use.part.args[1:] if use.part else use.indices
    else:
        inner = () if measures_a_variable(expr) else expr.args
    for at, each in enumerate(inner):
        is_lazy = at > 0 and expr.kind in ("ternary", "and", "or")
        test = [(inner[0], at == 1 and expr.kind != "or")] * is_lazy
        yield from (replace(it, tests=(*it.tests, *test)) for it in _reads(each))


def _uses(statement: Stmt) -> Iterator[tuple[_Use, bool]]:
    """In order, each with whether it writes."""
    yield from ((use, False) for each in statement.own_exprs() for use in _reads(each))
    if statement.kind == "assign":
        yield _Use(statement.name, statement.exprs), True


def _varying(loops: Sequence[Stmt], body: Sequence[Stmt]) -> set[str]:
    """The integers that differ from pass to pass."""
    found, count = {each.name for each in loops}, 0
    while count != len(found):
        count = len(found)
        found |= {it.name for it in tree.statements(body) if found & tree.read_in([_head(it)])}
    return found | set(tree.assigned_in(body))


def _head(statement: Stmt) -> Stmt:
    return replace(statement, body=(), otherwise=())


def _dimension(uses: Sequence[tuple[_Use, bool]], varying: set[str]) -> int | None:
    """One in which passes write different places: best one that each keeps to, and then a group."""
    written = [use.indices for use, writes in uses if writes]

    def rank(at: int) -> tuple[int, bool]:
        keys = {use.indices[at : at + 1] for use, _ in uses}
        return len(keys), all(it.kind == "variable" for each in keys for it in each)

    every = range(max(map(len, written)))
    moving = (at for at in every if any(varying & it[at].names for it in written if it[at:]))
    return min(moving, key=rank, default=None)


class Chains(Rows):
    """`keyed` containers are shared out along one dimension. Each row has the others whole."""

    def __init__(
        self, scope: Scope, decided: Decided, nest: nests.Nest, later: Sequence[Stmt]
    ) -> None:
        self.scope, self._decided, self._unchanged = scope, decided, nest
        self._integers = [it for it in decided.assigned if it in decided.known]
        self._integers = [it for it in self._integers if not scope.is_container(it)]
        self._keyed: dict[str, int] = {}
        self._carried: list[str] = []
        self.nest = nests.with_sums(nest, scope.is_container)
        self._sort_variables(later)
        self._names = [*self._keyed, *self._carried]
        self._passes, *groups = self._sorted()
        self._groups = dict(zip(self._keyed, groups, strict=False))
        self.counts = (self._passes.count,)
        self._body = self._with_places(self.nest.body)

    def _sort_variables(self, later: Sequence[Stmt]) -> None:
        nest, is_container = self.nest, self.scope.is_container
        uses = [it for each in tree.statements(nest.body) for it in _uses(each)]
        varying, self._may_be_series = _varying(nest.loops, nest.body), False
        for name in (it for it in tree.assigned_in(nest.body) if it not in self._integers):
            own, is_live = [it for it in uses if it[0].name == name], nests.is_read(name, later)
            at = _dimension(own, varying) if is_container(name) else None
            if at is not None and not is_live and self._is_reset(own, at, varying):
                at = None
            if not is_live and nests.starts_afresh(name, nest, is_container(name)):
                nest.scratch.append(name)
            elif at is not None or (is_live and is_container(name)):
                self._keyed[name] = dimension = at or 0
                keys = [
                    {it.key(dimension, EVERY) for it, writes in own if writes == kind}
                    for kind in (False, True)
                ]
                self._may_be_series |= at is None or not keys[0] <= keys[1]
            elif is_live:
                raise Reason.CARRIES(name)
            else:
                self._carried.append(name)
                self._may_be_series = True

    def _is_reset(self, uses: Sequence[tuple[_Use, bool]], at: int, varying: set[str]) -> bool:
        """Whether some pass may set all of it, as `q = ...` does, but not `x[1] = ...`."""
        keys = [(*use.indices, *[EVERY] * (at + 1))[at] for use, writes in uses if writes]
        is_short = self._extent(uses[0][0].name, at).number is not None
        return any(is_short or it.kind != "literal" for it in keys if not varying & it.names)

    def _extent(self, name: str, at: int) -> Op:
        if not (found := self.scope.find(name)):
            raise Reason.NOT_NUMBERS(name)
        extent = (found.value.shape or (ONE,))[at]
        if not extent.is_fixed or ops.ZERO in found.value.shape:
            raise Reason.UNKNOWN_SIZE(name)
        return extent

    def _notes(self, statement: Stmt, is_sure: bool) -> Iterator[Stmt]:
        if statement is self._unchanged.body[0]:
            yield lists.note(editing.literal(_PASS), editing.literal(0))
        for use, writes in (it for it in _uses(statement) if it[0].name in self._names):
            number = self._names.index(use.name)
            every = editing.variable(f"places{number}__", LIST)
            key = use.key(self._keyed.get(use.name, 0), every)
            if not self._decided.knows(*key.args[1:]):
                if use.name in self._keyed:
                    raise Reason.CHOSEN_INDEX()
                key, writes_whole = every, False
            else:
                writes_whole = writes and is_sure and len(use.indices) < 2
            kinds = [_READS] * (not writes_whole) + [_WRITES] * writes
            notes = tuple(lists.note(editing.literal(2 * number + it), key) for it in kinds)
            for test, holds in (it for it in use.tests if self._decided.knows(it[0])):
                notes = (Stmt("if", value=test, body=notes * holds, otherwise=notes * (not holds)),)
            yield from notes

    def _sorted(self) -> list[lists.Groups]:
        builder = self.scope.builder
        extents = [self._extent(it, self._keyed.get(it, 0)) for it in self._names]
        if not self._decided.knows(*(it for each in self.nest.loops for it in each.exprs)):
            raise Reason.UNKNOWN_ROWS()
        places = {
            f"places{at}__": values.host_call(builder, "places_up_to", LIST, each)
            for at, each in enumerate(extents)
        }
        noted = self._decided.noted(self._notes, **places)
        sizes = values.host_call(builder, "FnMakeArray", LIST, *extents)
        has_groups = any(it.is_host("variable") and it.rank for it in noted.args)
        name = "series" if self._may_be_series and not has_groups else "chains"
        keyed = len(self._keyed)
        return lists.groups(builder, name, (noted, sizes, ops.integer(keyed)), 1 + keyed)

    def _with_places(self, body: Sequence[Stmt]) -> tuple[Stmt, ...]:
        """Each index of a keyed container becomes a place in the row's copy."""
        places = {
            name: editing.variable(self.scope.bind(each.place), LIST)
            for name, each in self._groups.items()
        }

        def indices(use: _Use) -> tuple[Expr, ...]:
            at, part = self._keyed[use.name], use.part
            given = tuple(map(in_expr, use.indices))
            part = part and replace(part, args=(part.args[0], *map(in_expr, part.args[1:])))
            if part and at:
                raise Reason.OTHER_ROW("reads", use.name)
            key = _Use(use.name, given, part).key(at, places[use.name])
            return (*(*given, *[EVERY] * at)[:at], key, *given[at + 1 :])

        def in_expr(expr: Expr) -> Expr:
            if measures_a_variable(expr):
                return expr
            if (use := _use(expr)) and use.name in self._keyed:
                whole = editing.variable(nests.own(use.name), expr.type)
                return replace(expr, kind="indexed", name="", args=(whole, *indices(use)))
            return replace(expr, args=tuple(map(in_expr, expr.args)))

        def change(statement: Stmt) -> Stmt:
            if statement.kind != "assign" or statement.name not in self._keyed:
                return editing.with_exprs(statement, in_expr)
            exprs, value = indices(_Use(statement.name, statement.exprs)), in_expr(statement.given)
            return replace(statement, name=nests.own(statement.name), exprs=exprs, value=value)

        return editing.rewritten(body, change)

    def _copy(self, row: RowScope, name: str, chain: Op) -> None:
        builder, whole, at = row.builder, self.scope.lookup(name), self._keyed[name]
        own, length = self._groups[name], builder.read(self._groups[name].lengths, chain)
        members = values.each_index(builder, (length,), lambda it: Value(own.member(chain, *it)))
        part = indexing.select(builder, whole, *[Range()] * at, members)
        row.declare(nests.own(name), whole.is_integer, whole.var, part.shape)
        row.put(nests.own(name), (), part)

    def run(self, index: Index) -> dict[str, Value]:
        builder, row, [chain] = self.scope.builder, RowScope.within(self.scope), index
        for name in self._keyed:
            self._copy(row, name, chain)
        for name in (*self.nest.scratch, *self._carried):
            self.declare(row, name)
            if name in self._carried or self.scope.is_container(name):  # which may be set in part
                row.put(name, (), self.scope.lookup(name))
        for name in self.nest.sums:
            row.set(accumulator(name), Variable(Value(NOTHING)))
        lists_of = {"length": self._passes.lengths, "before": self._passes.before}
        for name, each in lists_of.items():
            row.set(nests.own(name), Variable(Value(builder.read(each, chain))))
        length, before, place = (editing.variable(nests.own(it)) for it in (*lists_of, "pass"))
        number = editing.element(
            self.scope.bind(self._passes.members), editing.integers("Plus__", before, place)
        )
        recalled = self._decided.recalled(self._unchanged, self._integers, number)
        row.run_row([editing.counting(place.name, length, (*recalled, *self._body))])
        return {it: row.lookup(nests.own(it)) for it in self._keyed} | self.added(row)

    @property
    def written(self) -> list[str]:
        return [*self._keyed]

    def assigned(self, name: str, made: Op, number: int) -> Value:
        builder, old = self.scope.builder, self.scope.lookup(name)
        own, at, rows = self._groups[name], self._keyed[name], result(builder, made, number, (0,))

        def element(index: Index) -> Value:
            chain, place = (builder.read(each, index[at]) for each in (own.group, own.place))
            return Value(builder.read(rows, chain, *index[:at], place, *index[at + 1 :]), old.var)

        return values.each_index(builder, old.shape, element)
