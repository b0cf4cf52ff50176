"""What every pass must leave true of a program."""

from collections.abc import Iterable

from .ops import Op, inputs
from .program import Program, outermost

_ON_THE_HOST = (
    "either", "sweep", "side", "decline", "evaluate", "send", "require", "target", "defer",
    "assign", "parameter", "stage", "fetch", "draw",
)  # fmt: skip
_ANYWHERE = ("map", "result", "if")
# The args that must be integers, or addresses.
_WHOLE = {"linear": slice(None), "read": slice(1, None), "load": slice(1, None)}
_WHOLE |= {"store": slice(2, None), "visit": slice(1, None), "product": slice(2, None)}
_WHOLE |= dict.fromkeys(("map", "sum", "sweep", "cell", "pass", "measure"), slice(None))
_WHOLE |= dict.fromkeys(("if", "side", "loop", "check", "guard", "require"), slice(1))


class InvalidProgramError(Exception):
    """A fault of the compiler."""


def _type_fault(op: Op) -> str:
    args = op.args
    if any(it.rank or it.type not in ("int", "long") for it in args[_WHOLE.get(op.kind, slice(0))]):
        return "an index, a count or a test that is no integer"
    if op.kind in ("read", "load", "store"):
        index = args[2 if op.kind == "store" else 1 :]
        if (args[0].kind == "cell") != (op.kind != "read"):
            return "the wrong kind of array"
        if len(index) != args[0].rank and [each.type for each in index] != ["long"]:
            return "the wrong number of indices"
        if (args[1] if op.kind == "store" else op).type != args[0].type:
            return "another type than its array's"
    if op.kind == "call" and any(each.rank or not each.type for each in args):
        return "an argument that is no scalar"
    if op.kind == "call" and op.attr.value and len(args) != len(op.attr.parameters):
        return "the wrong number of arguments"
    if op.kind == "sweep" and not all(each.is_fixed for each in args):
        return "rows that the data do not decide"
    if op.kind in ("sum", "sweep") and [each.rank for each in op.yields] != [0]:
        return "no single term"
    return ""


class _Verifier:
    def __init__(self) -> None:
        self._visible: set[Op] = set()
        self._seen: set[Op] = set()

    def _use(self, user: Op, ops: Iterable[Op]) -> None:
        for op in ops:
            if op.floats and op not in self._seen:
                self._seen.add(op)
                self._use(op, op.args)
            elif not op.floats and op not in self._visible:
                raise InvalidProgramError(f"a {user.kind} uses a {op.kind} that is not in scope")

    def _inside(self, op: Op, ops: Iterable[Op], in_kernel: bool, used: Iterable[Op]) -> None:
        self._visible.update(op.params)
        self.block(ops, in_kernel)
        self._use(op, used)
        if op.kind != "side":
            self._visible.difference_update((it for it in ops if it.kind != "sweep"), op.params)

    def block(self, ops: Iterable[Op], in_kernel: bool) -> None:
        for op in ops:
            is_at_home = op.kind in _ANYWHERE or (op.kind in _ON_THE_HOST) != in_kernel
            fault = "two places" if op in self._seen or op.floats else _type_fault(op)
            if fault or not is_at_home:
                raise InvalidProgramError(f"a {op.kind} has {fault or 'no place where it stands'}")
            own = op.args[: op.kind == "either"]
            self._use(op, op.args[len(own) :])
            inner = in_kernel or bool(op.params)
            if op.body or op.yields or own:
                self._inside(op, op.body, inner, (*own, *op.yields))
            if op.otherwise:
                self._inside(op, op.otherwise, inner, ())
            self._seen.add(op)
            self._visible.add(op)


def _require_sent(program: Program) -> None:
    """Once steps are placed: a kernel would take 0 for what it has not been sent."""
    sent: set[Op] = set()
    for step in (each for each in program.steps if each.region >= 0):
        for op, _ in outermost(step.ops, step.region):
            if op.kind in ("send", "parameter", "stage"):
                sent.update(op.args[: 1 + (op.kind == "stage")])
            elif op.kind == "sweep" and not sent.issuperset(inputs([op])):
                raise InvalidProgramError("a sweep uses a value that has not been sent")


def verify(program: Program) -> None:
    """Each value is defined once, before it is used, where it belongs and with its right type."""
    verifier = _Verifier()
    for step in program.steps:
        if step.decline and step.ops:
            raise InvalidProgramError("a step that is Stan's has operations")
        verifier.block(step.ops, in_kernel=False)
    _require_sent(program)
