"""Statements that run once for each row, and the functions that they call."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from . import arithmetic, indexing, sums, tree
from .ir import DeclinedError, Node
from .items import ONE, ZERO, Box, Index, Item, Number, element, shape_of, unset
from .scope import Scope, Variable
from .tree import Expr, Stmt

# How the last statement ended. Until that is dealt with, the statements that follow are skipped.
_JUMPS = {"continue": 1, "break": 2, "return": 3}
_RESULT = "return value"


@dataclass
class RowScope(Scope):
    adds_to: str | None = None
    """The sum that this kernel makes: an accumulator's name, or "" for the target's."""
    jump: Node | None = None

    @classmethod
    def within(cls, outer: Scope, adds_to: str | None = None) -> "RowScope":
        shared = outer.var, outer.propto, outer.calls, outer.left_out
        return cls(outer.context, dict(outer.variables), *shared, adds_to)

    def declare(self, name: str, integer: bool, var: bool, shape: Index, value: Item) -> None:
        if not shape:
            self.variables[name] = Variable(self.converted(value, integer, var), var)
            return
        cell, box = sums.in_cell(self.context, shape, integer, var)
        self.variables[name] = Variable(box, var, cell)
        self._store(cell, shape, [], value)

    def run_row(self, body: Sequence[Stmt]) -> None:
        self.jump = self._new_cell(ZERO)
        self.run(body)

    def run_function(self, body: Sequence[Stmt]) -> Item | None:
        returns = [each for each in tree.statements(body) if each.kind == "return" and each.value]
        if list(body[-1:]) == returns:
            self.run_row(body[:-1])
            return self.evaluate(returns[0].given) if returns else None
        if any(each.given.type.rank for each in returns):
            raise DeclinedError(f"{self.calls[-1]} returns a container from several places")
        if returns:
            integer = returns[0].given.type.base == "int"
            self.declare(_RESULT, integer, self.var and not integer, (), unset(integer))
        with self._in_cells([_RESULT] if returns else []):
            self.run_row(body)
        return self.lookup(_RESULT) if returns else None

    def run(self, block: Sequence[Stmt]) -> None:
        for at, statement in enumerate(block):
            self._run(statement)
            if (rest := block[at + 1 :]) and tree.jumps([statement]):
                with self._in_cells(tree.assigned_in(rest)), self._unless_jumping():
                    self.run(rest)
                return

    def _run(self, statement: Stmt) -> None:
        context = self.context
        match statement.kind:
            case "declare":
                self._declare(statement)
            case "assign":
                self._assign(statement.name, statement.exprs, statement.given)
            case "target":
                if statement.name == self.adds_to:
                    self._add(self.evaluate(statement.given))
            case "call":
                self._call(statement.given)
            case "block":
                self.run(statement.body)
            case "if":
                with self._in_cells(tree.assigned_in([statement])):
                    self._if(statement)
            case "for" | "while":
                with self._in_cells(tree.assigned_in([statement])), self._catching(statement.body):
                    (self._for if statement.kind == "for" else self._while)(statement)
            case "break" | "continue" | "return":
                if statement.value:
                    self._assign(_RESULT, (), statement.value)
                assert self.jump
                context.builder.store(
                    self.jump, context.builder.let("int", str(_JUMPS[statement.kind]))
                )
            case "profile":
                raise DeclinedError("a profile block is inside the loop")
            case _:
                raise DeclinedError("the compiler does not know this kind of statement")

    def _add(self, term: Item) -> None:
        context = self.context
        found = sums.total(context, [], term.shape, term.at) if isinstance(term, Box) else term
        context.add(arithmetic.as_real(context, found))

    def _declare(self, statement: Stmt) -> None:
        kind, var = statement.type, statement.autodiff and self.var
        if not kind.is_numeric:
            raise DeclinedError(f"{statement.name} is not made of real numbers or integers")
        integer, shape = kind.base == "int", tuple(map(self.number, statement.exprs))
        if kind.rank and (not shape or ZERO in shape):  # it takes the size of its first value
            empty = Box((ZERO,) * kind.rank, lambda _: unset(integer), integer, var)
            self.variables[statement.name] = Variable(empty, var)
        else:
            self.declare(statement.name, integer, var, shape, unset(integer))
        if statement.value:
            self._assign(statement.name, (), statement.value)

    def _assign(self, name: str, indices: Sequence[Expr], value: Expr) -> None:
        context, old = self.context, self.variables[name]
        assert isinstance(old, Variable)
        new = self.evaluate(value)
        if isinstance(old.item, Number):
            new = self.converted(self.kept(new), old.item.integer, old.var)
            assert isinstance(new, Number)
            if old.cell:
                context.builder.store(old.cell, context.node(new))
            else:
                self.variables[name] = replace(old, item=new)
        elif not old.cell and isinstance(new, Box) and not indices:
            self.declare(name, old.item.integer, old.var, new.shape, new)
        elif not old.cell:
            raise DeclinedError(f"{name} has no size")
        else:
            selectors = list(map(self.selector, indices))
            if isinstance(new, Box) and name in value.names():
                new = sums.computed(context, new)
            self._store(old.cell, old.item.shape, selectors, new)

    def _store(
        self, cell: Node, shape: Index, selectors: Sequence[indexing.Selector], value: Item
    ) -> None:
        context = self.context
        part = indexing.selection(context, shape, selectors)
        for own, given in zip(part.shape, shape_of(value), strict=False):
            context.require_equal(own, given)
        with sums.every_index(context, part.shape) as index:
            place = sums.address(context, shape, part.locate(index))
            context.builder.store(cell, context.node(element(value, index)), place)

    def _call(self, call: Expr) -> None:
        builder = self.context.builder
        if call.calls("FnReject", "FnFatalError"):
            builder.emit(Node("check", (builder.let("int", "0"),)))
        elif call.calls("FnValidateSize"):
            builder.guard("{0} >= 0", self.context.node(self.number(call.args[-1])))
        elif call.kind == "user":
            self.call(call.name, call.args, call.propto)
        else:
            raise DeclinedError(
                "it prints" if call.calls("FnPrint") else f"{call.name} has no kernel"
            )

    def _new_cell(self, number: Number) -> Node:
        cell = self.context.builder.cell("int" if number.integer else "double")
        self.context.builder.store(cell, self.context.node(number))
        return cell

    @contextmanager
    def _in_cells(self, names: Sequence[str]) -> Iterator[None]:
        """Scalars that a nested block assigns are kept in cells for as long as it lasts."""
        moved = {}
        for name in names:
            old = self.variables[name]
            assert isinstance(old, Variable)
            if not old.cell and isinstance(old.item, Box):
                raise DeclinedError(f"{name} gets its size in a branch or a loop")
            if not old.cell and isinstance(old.item, Number):
                moved[name] = old
                self.variables[name] = replace(old, cell=self._new_cell(old.item))
        yield
        for name, old in moved.items():
            self.variables[name] = replace(old, item=self.lookup(name))

    @contextmanager
    def _in_branch(self, block: list[Node]) -> Iterator[None]:
        with self.context.builder.inside(block), self.context.having(is_conditional=True):
            yield

    @contextmanager
    def _unless_jumping(self) -> Iterator[None]:
        builder = self.context.builder
        assert self.jump
        with self._in_branch(
            builder.branch(builder.let("int", "!{0}", builder.load(self.jump))).body
        ):
            yield

    def _land(self, kind: str) -> None:
        builder = self.context.builder
        assert self.jump
        text = f"{{0}} == {_JUMPS[kind]} ? 0 : {{0}}"
        builder.store(self.jump, builder.let("int", text, builder.load(self.jump)))

    @contextmanager
    def _catching(self, body: Sequence[Stmt]) -> Iterator[None]:
        """With a cell for each loop, a jump that a parameter decides taints no other loop."""
        outer, returns = self.jump, "return" in tree.jumps(body)
        self.jump = outer if returns else self._new_cell(ZERO)
        yield
        self._land("break")
        self.jump = outer

    def _if(self, statement: Stmt) -> None:
        branch = self.context.builder.branch(self.test(statement.given))
        for block, body in ((branch.body, statement.body), (branch.otherwise, statement.otherwise)):
            with self._in_branch(block):
                self.run(body)

    @contextmanager
    def _pass(self, body: Sequence[Stmt]) -> Iterator[None]:
        """One pass of a loop. A loop that has been left runs on, with nothing to do."""
        jumps = tree.jumps(body)
        if jumps & {"break", "return"}:
            with self._unless_jumping():
                yield
        else:
            yield
        if "continue" in jumps:
            self._land("continue")

    def _for(self, statement: Stmt) -> None:
        context = self.context
        first, last = map(self.number, statement.exprs)
        if statement.exprs[1].names() & set(tree.assigned_in(statement.body)):
            raise DeclinedError("a loop changes its own end")
        count = arithmetic.count(context, first, last)
        if count == ONE:  # as stanc writes a function that it inlines
            self.variables[statement.name] = Variable(first)
            self.run(statement.body)
            self._land("continue")
        else:
            with context.loop(count) as index, self._pass(statement.body):
                self.variables[statement.name] = Variable(arithmetic.offset(context, index, first))
                self.run(statement.body)

    def _while(self, statement: Stmt) -> None:
        """The survey counts its passes, so the data must decide them."""
        context, builder = self.context, self.context.builder
        going, measure = self._new_cell(ONE), Node("measure")
        with (
            builder.loop(builder.let("int", "LONGEST"), measure) as counter,
            context.having(is_conditional=True),
            self._pass(statement.body),
            builder.inside(builder.branch(builder.load(going)).body),
        ):
            measure.args = (builder.let("int", "{0} + 1", counter),)
            builder.emit(measure)
            builder.guard("{0} < LONGEST", *measure.args)
            test = self.test(statement.given)
            builder.store(going, test)
            with builder.inside(builder.branch(test).body):
                self.run(statement.body)
