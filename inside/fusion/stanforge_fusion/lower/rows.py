"""Statements that run once for each row, and the functions that they call."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace

from ..front import tree
from ..front.tree import Expr, Stmt
from ..ir import ops
from ..ir.declines import Reason
from ..ir.formulas import formula
from ..ir.ops import ONE, ZERO, Index, Op
from ..library import arithmetic, indexing, sums, values
from ..library.values import Value
from .scope import Scope
from .sides import Meeting
from .variables import Variable, accumulator

# How the last statement ended. Until that is dealt with, the statements that follow are skipped.
_JUMPS = {"continue": 1, "break": 2, "return": 3}
RESULT = "return value"
STOPS = ("FnReject", "FnFatalError")
# A card must not be busy for long, even if the data make a while loop endless.
MOST_PASSES = 100_000


def _changed(block: Sequence[Stmt]) -> list[str]:
    every = list(tree.statements(block))
    added = [accumulator(each.name) for each in every if each.kind == "target"]
    added += [accumulator("") for each in every if each.calls_lp]
    return [*tree.assigned_in(block), *dict.fromkeys(added)]


@dataclass
class RowScope(Scope):
    jump: Op | None = None
    returned: Meeting | None = None
    """If the function returns a container from several places."""
    adds_var: set[str] = field(default_factory=set)
    """The accumulators that have been given an autodiff variable."""

    @classmethod
    def within(cls, outer: Scope) -> "RowScope":
        shared = outer.var, outer.propto, outer.calls
        return cls(outer.lowering, outer.variables.new_child(), *shared)

    def declare(self, name: str, integer: bool, var: bool, shape: Index) -> None:
        op = values.unset(integer)
        op = self.builder.cell(op.type, shape, fill=op) if shape else op
        self.set(name, Variable(Value(op, var, shape), var))

    def run_row(self, body: Sequence[Stmt]) -> None:
        self.jump = self._new_cell(ZERO) if tree.jumps(body) else None
        self.run(body)

    def run_function(self, body: Sequence[Stmt]) -> Value | None:
        returns = [each for each in tree.statements(body) if each.kind == "return" and each.value]
        if list(body[-1:]) == returns:
            self.run_row(body[:-1])
            with self.lowering.at(body[-1]) if returns else self.lowering.nesting(False):
                return self.evaluate(returns[0].given) if returns else None
        if any(each.given.type.rank for each in returns):
            self.returned = Meeting(self.builder, self.calls[-1])
            self.run_row(body)
            return self.returned.value
        if returns:
            integer = all(each.given.type.base == "int" for each in returns)
            self.declare(RESULT, integer, self.var and not integer, ())
        with self._in_cells([RESULT] if returns else []):
            self.run_row(body)
        return self.lookup(RESULT) if returns else None

    def run(self, block: Sequence[Stmt]) -> None:
        for at, statement in enumerate(block):
            with self.lowering.at(statement), self._sharing_target(statement):
                self._run(statement)
            if at + 1 < len(block) and tree.jumps([statement]):
                with self._in_cells(_changed(rest := block[at + 1 :])):
                    return self._unless_jumping(lambda: self.run(rest))
        return None

    def _sharing_target(self, statement: Stmt) -> AbstractContextManager[None]:
        """An `_lp` function adds to the row's own cell."""
        shares = statement.calls_lp and accumulator("") in self.variables
        self.adds_var.update([""] * shares)
        return self._in_cells([accumulator("")] * shares)

    def _run(self, statement: Stmt) -> None:
        match statement.kind:
            case "declare":
                self._declare(statement)
            case "assign":
                self._assign(statement.name, statement.exprs, statement.given)
            case "target":
                self._add(statement.name, self.evaluate(statement.given))
            case "call":
                self._call(statement.given)
            case "block":
                self.run(statement.body)
            case "if":
                with self._in_cells(_changed([statement])):
                    sides = lambda: self.run(statement.body), lambda: self.run(statement.otherwise)
                    self.builder.branch(self.test(statement.given), *sides)
            case "for" | "while":
                with self._catching(statement.body):
                    (self._for if statement.kind == "for" else self._while)(statement)
            case "break" | "continue" | "return":
                if statement.value and self.returned:
                    self.returned.put(self.evaluate(statement.value))
                elif statement.value:
                    self._assign(RESULT, (), statement.value)
                assert self.jump
                self.builder.store(self.jump, ops.integer(_JUMPS[statement.kind]))
            case "profile":
                raise Reason.PROFILE()
            case _:
                raise Reason.UNKNOWN("kind of statement")

    def _add(self, name: str, term: Value) -> None:
        own, term = accumulator(name), sums.of_elements(self.builder, term)
        self.adds_var.update([name] * term.var)
        self.put(own, (), arithmetic.apply(self.builder, "Plus__", self.lookup(own), term))

    def _declare(self, statement: Stmt) -> None:
        kind, var = statement.type, statement.autodiff and self.var
        if not kind.is_numeric:
            raise Reason.NOT_NUMBERS(statement.name)
        integer, shape = kind.base == "int", tuple(map(self.number, statement.exprs))
        if kind.rank and (not shape or ZERO in shape):  # it takes the size of its first value
            nothing = Value(values.unset(integer), var)
            empty = values.each_index(self.builder, (ZERO,) * kind.rank, lambda _: nothing)
            self.set(statement.name, Variable(empty, var))
        else:
            self.declare(statement.name, integer, var, shape)
        if statement.value:
            self._assign(statement.name, (), statement.value)

    def _assign(self, name: str, indices: Sequence[Expr], given: Expr) -> None:
        value = self.kept(self.evaluate(given))
        if value.shape and name in given.names:
            value = values.stored(self.builder, value)
        self.put(name, list(map(self.selector, indices)), value)

    def put(self, name: str, selectors: Sequence[indexing.Selector], value: Value) -> None:
        builder, old = self.builder, self.variables[name]
        if old.value.op.kind != "cell" and not old.value.shape:
            own = value if old.value.is_integer else self.converted(value, old.var)
            return self.set(name, replace(old, value=own))
        if old.value.op.kind != "cell" and selectors:
            raise Reason.UNKNOWN_SIZE(name)
        if old.value.op.kind != "cell":
            self.declare(name, old.value.is_integer, old.var, value.shape)
        whole = self.variables[name].value
        part = indexing.selection(builder, whole.shape, selectors)
        shape = arithmetic.common_shape(builder, [part.shape, value.shape])
        with builder.loops(shape) as index:
            element = values.at(builder, value, *index).op
            builder.store(whole.op, element, *part.locate(builder, index))
        return None

    def _call(self, call: Expr) -> None:
        if call.calls(*STOPS):
            self.builder.claim("check", ZERO)
        elif call.calls("FnValidateSize"):
            self.builder.claim("guard", formula(self.builder, "x >= 0", self.number(call.args[-1])))
        elif call.kind == "user":
            self.call(call.name, call.args, call.propto)
        else:
            raise Reason.PRINTS() if call.calls("FnPrint") else Reason.NO_KERNEL(call.name)

    def _new_cell(self, first: Op) -> Op:
        self.builder.store(cell := self.builder.cell(first.type), first)
        return cell

    @contextmanager
    def _in_cells(self, names: Sequence[str]) -> Iterator[None]:
        """Scalars that a nested block assigns are kept in cells for as long as it lasts."""
        moved = {
            it: self.variables[it] for it in names if self.variables[it].value.op.kind != "cell"
        }
        for name, old in moved.items():
            if old.value.shape:
                raise Reason.UNKNOWN_SIZE(name)
            self.set(name, replace(old, value=Value(self._new_cell(old.value.op))))
        yield
        for name, old in moved.items():
            self.set(name, replace(old, value=self.lookup(name)))

    def _unless_jumping(self, body: Callable[[], object]) -> None:
        assert self.jump
        self.builder.when(formula(self.builder, "x == 0", self.builder.read(self.jump)), body)

    def _land(self, kind: str) -> None:
        builder = self.builder
        assert self.jump
        text = f"0 if x == {_JUMPS[kind]} else x"
        builder.store(self.jump, formula(builder, text, builder.read(self.jump)))

    @contextmanager
    def _catching(self, body: Sequence[Stmt]) -> Iterator[None]:
        """With a cell for each loop, a jump that a parameter decides taints no other loop."""
        outer, jumps = self.jump, tree.jumps(body)
        self.jump = self._new_cell(ZERO) if jumps and "return" not in jumps else outer
        yield
        if "break" in jumps:
            self._land("break")
        self.jump = outer

    def _pass(self, body: Sequence[Stmt], is_first: bool = False) -> None:
        """One pass of a loop. A `for` loop that has been left runs on, with nothing to do."""
        jumps = tree.jumps(body)
        if jumps & {"break", "return"} and not is_first:
            self._unless_jumping(lambda: self.run(body))
        else:
            self.run(body)
        if "continue" in jumps:
            self._land("continue")

    def _for(self, statement: Stmt) -> None:
        builder, (first, last) = self.builder, map(self.number, statement.exprs)
        if statement.exprs[1].names & set(tree.assigned_in(statement.body)):
            raise Reason.MOVES_END()
        count = values.count(builder, first, last)
        if count is ONE:  # as stanc writes a function that it inlines
            self.set(statement.name, Variable(Value(first)))
            return self._pass(statement.body, is_first=True)
        with self._in_cells(_changed([statement])), builder.loop(count) as index:
            self.set(statement.name, Variable(Value(formula(builder, "x + y - 1", index, first))))
            return self._pass(statement.body)

    def _while(self, statement: Stmt) -> None:
        """The survey counts its passes, so the data must decide them."""
        builder, going = self.builder, self._new_cell(ONE)

        def one_pass() -> None:
            builder.claim("guard", formula(builder, f"x < {MOST_PASSES}", index))
            builder.store(going, test := self.test(statement.given))
            builder.when(test, lambda: self._pass(statement.body))
            if self.jump and tree.jumps(statement.body) & {"break", "return"}:
                builder.store(going, formula(builder, "x and not y", test, builder.read(self.jump)))

        most = ops.integer(MOST_PASSES)
        with self._in_cells(_changed([statement])), builder.loop(most, going) as index:
            builder.when(builder.read(going), one_pass)
