"""The variables in a scope, and what the host can compute from them."""

from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from ..front.tree import Expr, Model, Stmt
from ..ir.builder import Builder
from ..ir.declines import Decline, DeclinedError, Reason
from ..ir.ops import ZERO, Host, Index, Op
from ..library import containers, values
from ..library.values import Value
from . import host


def accumulator(name: str) -> str:
    """What one row adds to a variable, or with no name, to the target."""
    return f"{name}[sum]"


@dataclass(frozen=True)
class Variable:
    value: Value
    var: bool = False
    """Whether it is declared as an autodiff variable."""
    stored: Op | None = None
    """Of a container of the model's that kernels can compute: the host's variable."""


@dataclass
class Lowering:
    """What all the scopes of one model share."""

    model: Model
    builder: Builder
    is_nested: bool = False
    """Whether this is inside a container or a density, where a sum is rarely one over rows."""
    fallbacks: list[Decline] = field(default_factory=list)
    """Why the host has been left parts of the statement."""
    statements: list[Stmt] = field(default_factory=list)
    """Those that are being lowered, the outermost first."""
    spares_host: bool = False
    """Whether to read no container from the host that kernels can compute."""
    bound: dict[str, Variable] = field(default_factory=dict)
    parameters: set[str] = field(default_factory=set)
    """Those that the run-time gives to kernels as they are."""

    @contextmanager
    def nesting(self, is_nested: bool = True) -> Iterator[None]:
        before, self.is_nested = self.is_nested, self.is_nested or is_nested
        try:
            yield
        finally:
            self.is_nested = before

    def placed(self, decline: Decline) -> Decline:
        return replace(decline, place=decline.place or tuple(self.statements[::-1]))

    @contextmanager
    def at(self, statement: Stmt) -> Iterator[None]:
        self.statements.append(statement)
        try:
            yield
        except DeclinedError as error:
            error.decline = self.placed(error.decline)
            raise
        finally:
            self.statements.pop()


@dataclass
class Variables:
    lowering: Lowering
    variables: ChainMap[str, Variable] = field(default_factory=ChainMap)
    var: bool = True
    """Whether a real that is declared here is an autodiff variable."""
    propto: bool = True
    calls: tuple[str, ...] = ()
    """The functions that are being inlined."""
    _hosts: dict[int, tuple[Expr, Op | None]] = field(default_factory=dict, init=False)

    @property
    def builder(self) -> Builder:
        return self.lowering.builder

    def set(self, name: str, variable: Variable) -> None:
        self.variables[name] = variable
        self.forget()

    def bind(self, op: Op) -> str:
        """A name for a value that the host makes from the data."""
        name = f"list__{len(self.lowering.bound)}__"
        self.lowering.bound[name] = Variable(values.on_host(self.builder, op))
        return name

    def forget(self) -> None:
        """What `for_host` has found holds only until a variable changes."""
        self._hosts.clear()

    def on_host(
        self, declaration: Stmt, shape: Index | None, version: int = 0, life: int = 0
    ) -> Variable:
        """A variable of Stan's C++. One with no version is data."""
        var = declaration.autodiff and version > 0
        head = Expr("variable", declaration.name, type=declaration.type, autodiff=var)
        is_parameter = declaration.name in self.lowering.parameters
        op = self.builder.host(Host(head, not version, version, life, is_parameter=is_parameter))
        return Variable(values.on_host(self.builder, op, shape), var)

    def find(self, name: str) -> Variable | None:
        """None unless it is made of numbers."""
        declared = self.lowering.model.data.get(name)
        if not declared or not declared.type.is_numeric:
            return self.variables.get(name) or self.lowering.bound.get(name)
        return self.on_host(declared, self.declared_shape(declared))

    def lookup(self, name: str) -> Value:
        if not (found := self.find(name)):
            raise Reason.NOT_NUMBERS(name)
        value = found.value
        if found.stored:
            args = value.op, found.stored, *value.shape
            either = Op("either", args, value.op.type, rank=value.op.rank)
            return replace(value, op=self.builder.emit_outside(either), stan=found.stored)
        if value.op.kind == "cell" and not value.shape:
            return Value(self.builder.read(value.op), found.var)
        return value

    def is_container(self, name: str) -> bool:
        return bool((found := self.find(name)) and found.value.shape)

    def declared_shape(self, declaration: Stmt) -> Index | None:
        """None unless the data decide it. stanc's inliner declares sizes of 0, which then grow."""
        model, shape = self.lowering.model, []
        for size in declaration.exprs:
            found = self.for_host(size)
            if not (found and found.is_fixed and size.names & model.data.keys() <= model.settled):
                return None
            shape.append(found)
        is_sized = len(shape) == declaration.type.rank and ZERO not in shape
        return values.note_sizes(self.builder, tuple(shape)) if is_sized else None

    def for_host(self, expr: Expr) -> Op | None:
        """The expression as Stan's own code, if the host can have all that this needs."""
        if id(expr) not in self._hosts:
            self._hosts[id(expr)] = expr, self._for_host(expr)
        return self._hosts[id(expr)][1]

    def _for_host(self, expr: Expr) -> Op | None:
        if expr.kind == "literal":
            return host.literal(expr)
        if expr.kind == "variable":
            found = self.find(expr.name)
            if not found or (found.stored and self.lowering.spares_host):
                return None
            return found.stored or found.value.stan
        if containers.measures_a_variable(expr) and (found := self.find(expr.args[0].name)):
            shape = found.value.shape
            is_known = all(each.floats for each in shape)
            return containers.size_of(self.builder, expr, shape) if is_known else None
        if size := self._dimension(expr):
            return size
        if expr.kind != "promotion" and not host.is_callable(self.lowering.model, expr):
            return None
        args = []
        for each in host.arguments(expr):
            if not (own := self.for_host(each)):
                return None
            args.append(own)
        if expr.kind == "promotion":
            is_real = expr.type.is_numeric
            return (
                values.promoted(self.builder, args[0], expr.autodiff and self.var)
                if is_real
                else None
            )
        return host.composed(self.builder, expr, args, self.propto)

    def _dimension(self, expr: Expr) -> Op | None:
        """`dims(x)[2]`, which needs no element of x."""
        match expr:
            case Expr(
                "indexed",
                _,
                (Expr("builtin", "dims", (Expr("variable", name),)), Expr("literal", at)),
            ):
                shape = found.value.shape if (found := self.find(name)) else ()
                return next((it for it in shape[int(at) - 1 : int(at)] if it.floats), None)
        return None
