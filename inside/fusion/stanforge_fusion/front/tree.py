"""A Stan program as a typed tree."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

_RANKS = {"vector": 1, "row_vector": 1, "matrix": 2}


@dataclass(frozen=True)
class Type:
    base: str
    """int, real, vector, row_vector, matrix, function, or other for tuples and complex numbers."""
    arrays: int = 0

    @property
    def rank(self) -> int:
        return self.arrays + _RANKS.get(self.base, 0)

    @property
    def is_numeric(self) -> bool:
        return self.base not in ("function", "other")


INT, REAL = Type("int"), Type("real")

ExprKind = Literal[
    "variable", "literal", "builtin", "user", "internal", "indexed", "range", "promotion",
    "ternary", "and", "or", "unknown", "total", "switch", "reached", "loop", "parameter",
    "jacobian", "weights",
]  # fmt: skip


@dataclass(frozen=True)
class Expr:
    """An index is an int, an array of them, or a range of no, one or two ends.

    The compiler adds kinds for the host: the result of a sweep (total), whether a region runs on
    the device (switch), that a branch was taken (reached), what a loop over the data leaves in a
    variable (loop), unconstrained values (parameter), whether their Jacobian counts (jacobian),
    and the derivatives by a staged array (weights).
    """

    kind: ExprKind
    name: str = ""
    args: tuple["Expr", ...] = ()
    type: Type = INT
    autodiff: bool = False
    propto: bool = False
    """A density called by `~`, or by its unnormalised name."""

    def walk(self) -> Iterator["Expr"]:
        waiting = [self]
        while waiting:
            yield (this := waiting.pop())
            waiting += reversed(this.args)

    def calls(self, *names: str) -> bool:
        return self.kind in ("builtin", "internal") and self.name in names

    @cached_property
    def names(self) -> frozenset[str]:
        own = frozenset([self.name] if self.kind == "variable" else [])
        return own.union(*(each.names for each in self.args))


StmtKind = Literal[
    "declare", "assign", "target", "jacobian", "call", "if", "for", "while", "block", "profile",
    "break", "continue", "return", "unknown",
]  # fmt: skip


@dataclass(frozen=True, eq=False)
class Stmt:
    kind: StmtKind
    name: str = ""
    """The variable that is declared or assigned, or a loop's."""
    value: Expr | None = None
    """What is assigned, added, called, returned or tested."""
    exprs: tuple[Expr, ...] = ()
    """A declaration's sizes, an assignment's indices, or a loop's two bounds."""
    body: tuple["Stmt", ...] = ()
    otherwise: tuple["Stmt", ...] = ()
    type: Type = INT
    autodiff: bool = False

    @property
    def given(self) -> Expr:
        assert self.value
        return self.value

    @property
    def reads_parameters(self) -> bool:
        return bool(self.value and self.value.name.startswith("FnRead"))

    @property
    def calls_lp(self) -> bool:
        return any(it.kind == "user" and it.name.endswith("_lp") for it in own_expressions(self))

    def own_exprs(self) -> tuple[Expr, ...]:
        return (*self.exprs, self.value) if self.value else self.exprs


def statements(block: Iterable[Stmt]) -> Iterator[Stmt]:
    for each in block:
        yield each
        yield from statements((*each.body, *each.otherwise))


def own_expressions(statement: Stmt) -> Iterator[Expr]:
    for expr in statement.own_exprs():
        yield from expr.walk()


def expressions(block: Iterable[Stmt]) -> Iterator[Expr]:
    for each in statements(block):
        yield from own_expressions(each)


def read_in(block: Iterable[Stmt]) -> set[str]:
    return {name for each in statements(block) for it in each.own_exprs() for name in it.names}


def assigned_in(block: Iterable[Stmt]) -> list[str]:
    """The variables from outside a block that it assigns, in order."""
    assigned: dict[str, None] = {}
    declared = set()
    for each in block:
        if each.kind == "declare":
            declared.add(each.name)
        own = [each.name] if each.kind in ("assign", "unknown") and each.name else []
        inner = own + assigned_in(each.body) + assigned_in(each.otherwise)
        assigned |= dict.fromkeys(name for name in inner if name not in declared)
    return list(assigned)


def mentioned_in(block: Sequence[Stmt]) -> set[str]:
    return {*read_in(block), *assigned_in(block)}


def jumps(block: Iterable[Stmt]) -> set[str]:
    """Which of break, continue and return can leave a block."""
    found: set[str] = set()
    for each in block:
        inner = jumps((*each.body, *each.otherwise))
        found |= inner & {"return"} if each.kind in ("for", "while") else inner
        found |= {each.kind} & {"break", "continue", "return"}
    return found


@dataclass(frozen=True)
class Function:
    name: str
    parameters: tuple[tuple[str, Type], ...]
    body: tuple[Stmt, ...] | None
    """None if it is defined in C++."""
    gives_integers: bool


@dataclass(frozen=True)
class Model:
    functions: tuple[Function, ...]
    data: Mapping[str, Stmt]
    """The declarations of data and transformed data."""
    settled: frozenset[str]
    """Those of them that are assigned at most once, so that a size can be read from them later."""
    body: tuple[Stmt, ...]
    """Parameters, transformed parameters and the model block: what every gradient runs."""
    draw: tuple[Stmt, ...] = ()
    """Parameters, transformed parameters and generated quantities, and the writing of each."""
    preparation: tuple[Stmt, ...] = ()
    """The reading of the data, and the transformed data."""

    def overload(self, name: str, types: Iterable[Type]) -> Function | None:
        """stanc has already promoted a call's arguments, so their types match exactly."""
        wanted = list(types)
        found = [
            each
            for each in self.functions
            if each.name == name and [kind for _, kind in each.parameters] == wanted
        ]
        return max(found, key=lambda each: each.body is not None, default=None)

    def called(self, exprs: Iterable[Expr]) -> Iterator[Function]:
        """Every function that these expressions may call, however indirectly."""
        waiting, seen = list(exprs), set()
        while waiting:
            name = normalised((this := waiting.pop()).name)
            if (this.kind == "user" or this.type.base == "function") and name not in seen:
                seen.add(name)
                for each in (it for it in self.functions if it.name == name):
                    yield each
                    waiting += expressions(each.body or ())

    def reached(self, exprs: Iterable[Expr]) -> Iterator[Expr]:
        """These expressions, and those of every function that they may call."""
        yield from (own := list(exprs))
        for each in self.called(own):
            yield from expressions(each.body or ())


def normalised(name: str) -> str:
    return name[:-5] + name[-5:].replace("lupdf", "lpdf").replace("lupmf", "lpmf")
