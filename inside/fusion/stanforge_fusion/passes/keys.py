"""Has the host sort a sweep's rows by the row of a map that each of them reads."""

from collections.abc import Sequence

from ..front import editing
from ..front.tree import Expr, Stmt
from ..ir import ops
from ..ir.builder import Builder
from ..ir.ops import Index, Op
from ..library import lists, values

_FUNCTIONS = {"*": "Times__", "quotient": "IntDivide__", "modulus": "Modulo__"}
_FUNCTIONS |= {"max": "max", "min": "min"}


class _UnlistedError(Exception):
    """The host cannot compute an index."""


class _Lister:
    def __init__(self) -> None:
        self.given: dict[str, Op] = {}
        self._names: dict[Op, str] = {}

    def name(self, op: Op) -> str:
        return self._names.setdefault(op, f"value{len(self._names)}")

    def expr(self, op: Op) -> Expr:
        if op.is_fixed:
            self.given[self.name(op)] = op
            return editing.variable(self.name(op), values.head_of(op).type)
        if op.kind == "index":
            return editing.variable(self.name(op))
        if op.floats or not (op.kind in ("linear", "read") or op.calls(*_FUNCTIONS)):
            raise _UnlistedError
        args = list(map(self.expr, op.args))
        if op.kind != "linear":
            return editing.integers(
                "at_or_0" if op.kind == "read" else _FUNCTIONS[op.attr.name], *args
            )
        found = editing.literal(op.attr[0])
        for factor, each in zip(op.attr[1:], args, strict=True):
            term = editing.integers("Times__", editing.literal(factor), each)
            found = editing.integers("Plus__", found, term)
        return found

    def within(self, counters: Index, body: Sequence[Stmt]) -> Stmt:
        """The first counter is the outermost."""
        for each in reversed(counters):
            body = [editing.counting(self.name(each), self.expr(each.args[0]), body)]
        return Stmt("block", body=tuple(body))


def _counters(op: Op, among: Index) -> set[Op]:
    own = {op} & set(among)
    return own if op.floats or op.rank else own.union(*(_counters(it, among) for it in op.args))


def rows_by_key(
    builder: Builder, sweep: Op, keys: Sequence[tuple[Op, Index]], count: Op
) -> lists.Groups | None:
    """Each key comes with the loops and branches around it. A sweep's first index runs fastest."""
    lister, row = _Lister(), editing.variable("row")
    body = [Stmt("assign", "row", editing.integers("Plus__", row, editing.literal(1)))]
    try:
        for key, around in dict.fromkeys(keys):
            inner = tuple(it for each in around for it in each.params)
            note, used = lists.note(row, lister.expr(key)), _counters(key, inner)
            body.append(lister.within(tuple(it for it in inner if it in used), [note]))
        whole = lister.within(sweep.params[::-1], body)
    except _UnlistedError:
        return None
    noted = lists.left_by(builder, [whole], lists.NOTED, lister.given | {"row": ops.ZERO})
    rows = values.total_size(builder, sweep.args)
    return lists.groups(builder, "rows_by_key", (noted, rows, count), 1)[0]
