"""The log density's own statements. Each becomes a step, with operations or with a decline.

Every local container is lowered as if no one stored it. Each use of one is an `either`, which
the pass `place` decides.
"""

from collections import ChainMap, Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from ..front import tree
from ..front.editing import EVERY
from ..front.tree import Expr, Model, Stmt
from ..ir import ops
from ..ir.builder import Builder
from ..ir.declines import Decline, DeclinedError, Reason
from ..ir.formulas import formula
from ..ir.ops import ONE, Index, Op
from ..ir.program import Branch, Program, Step, through_sides
from ..library import values
from ..library.values import Value
from . import parameters
from .data_loops import Decided
from .outer import OuterScope
from .variables import Lowering, Variable


@dataclass
class ModelScope(OuterScope):
    steps: list[Step] = field(default_factory=list)
    declarations: dict[str, Stmt] = field(default_factory=dict)
    versions: Counter[str] = field(default_factory=Counter)
    lives: Counter[str] = field(default_factory=Counter)
    is_in_branch: bool = False
    held: dict[str, Decline] = field(default_factory=dict)
    """The containers that the host is already known to hold, and why."""
    writes: set[str] = field(default_factory=set)
    """The containers to which the statement has given a value."""

    def run_block(self, block: Sequence[Stmt], path: tuple[Branch, ...], may_defer: bool) -> None:
        for statement in block:
            if statement.kind in ("block", "profile"):
                self.run_block(statement.body, path, may_defer and statement.kind == "block")
                continue
            left, step = self._decided(statement), Step(statement, path, may_defer=may_defer)
            (self._branch if statement.kind == "if" else self._statement)(step)
            self.settle(left)

    def _decided(self, statement: Stmt) -> dict[str, Op]:
        """The integers that it is about to set from the data."""
        declared = (
            statement if statement.kind == "declare" else self.declarations.get(statement.name)
        )
        if statement.kind != "declare" and (statement.kind != "assign" or statement.exprs):
            names = (self.declarations[each] for each in tree.assigned_in([statement]))
            has_integers = any(each.type.base == "int" for each in names)
            return Decided(self, statement).left() if has_integers else {}
        if not declared or declared.type.base != "int":
            return {}
        found = self.for_host(statement.value) if statement.value else self.unset_integers(declared)
        return {statement.name: found} if found and found.is_fixed else {}

    def _containers(self, names: set[str]) -> frozenset[str]:
        declared = (self.declarations[each] for each in names if each in self.declarations)
        return frozenset(each.name for each in declared if each.type.rank)

    def _now(self, names: Iterable[str]) -> frozenset[str]:
        return frozenset(ops.life_of(each, self.lives[each]) for each in names)

    def _set_by_stan(self, name: str) -> None:
        declared = self.declarations[name]
        self.versions[name] += 1
        if declared.type.is_numeric:
            self.set(
                name,
                self.on_host(
                    declared, self.declared_shape(declared), self.versions[name], self.lives[name]
                ),
            )

    def _statement(self, step: Step) -> None:
        statement, lowering = step.statement, self.lowering
        if statement.kind == "declare":
            self.declarations[statement.name] = statement
        changed = (
            {statement.name} if statement.kind == "declare" else {*tree.assigned_in([statement])}
        )
        step = replace(step, mentions=self._containers(changed | tree.read_in([statement])))
        self.writes, lowering.fallbacks, before = set(), [], self._now(step.mentions)
        self.is_in_branch = bool(step.path)
        try:
            with lowering.at(statement), self.builder.block() as made:
                self._replace(statement)
                self._require_rows([*through_sides(made)], step.mentions - self.held.keys())
        except DeclinedError as error:
            step, self.writes = replace(step, decline=error.decline), set()
            self.held |= {
                it: error.decline.holding(it) for it in step.mentions if it not in self.held
            }
        else:
            partly = next(iter(lowering.fallbacks), None)
            step = replace(step, ops=tuple(made), writes=self._now(self.writes), partly=partly)
            self._note_needs(made)
        self.steps.append(replace(step, mentions=before | self._now(step.mentions)))
        for name in changed - self.writes:
            self._set_by_stan(name)

    def _note_needs(self, made: Sequence[Op]) -> None:
        """What the host reads, it holds."""
        read = ops.operands(*(each.args[0] for each in made if each.kind == "evaluate"))
        for each in (
            it.attr for it in read if it.is_host("variable") and it.rank and not it.is_fixed
        ):
            if each.life == self.lives[name := each.expr.name]:
                self.held.setdefault(
                    name, self.lowering.placed(Decline(Reason.NEEDED_WHOLE, (name,)))
                )

    def _replace(self, statement: Stmt) -> None:
        if statement.kind == "declare" and statement.reads_parameters:
            self._parameter(statement)
        elif any(each.name.startswith("FnRead") for each in tree.expressions([statement])):
            raise Reason.PARAMETERS()
        elif statement.kind == "declare" and not statement.type.rank:
            if not (statement.value and statement.type.is_numeric):
                raise Reason.NO_SUM()
            self._set_by_stan(statement.name)
            self.assign(statement.name, (), self.evaluate(statement.given))
        elif statement.kind == "assign" and self._is_from_elements(statement):
            self._assign_element(statement)
        elif statement.kind == "jacobian":
            raise Reason.PARAMETERS()
        else:
            self.run(statement)

    def _parameter(self, declaration: Stmt) -> None:
        name, shape = declaration.name, self.declared_shape(declaration) or ()
        constraint = parameters.constraint_of(declaration)
        if parameters.is_read_as_it_is(declaration, shape):
            self.lowering.parameters.add(name)
            self._set_by_stan(name)
            self.writes.add(name)
            self.builder.emit(Op("parameter", (self.lookup(name).op, *shape), attr=constraint))
            return
        with self.lowering.nesting():
            given = declaration.given.args[: parameters.BOUNDS[constraint]]
            bounds = [self.kept(self.evaluate(each)) for each in given]
        self.define(name, parameters.constrained(self.builder, declaration, shape, bounds))

    def _is_from_elements(self, statement: Stmt) -> bool:
        """Whether it sets an element of a vector from those of vectors that the host may lack."""
        ranks = [each.type.rank for each in statement.exprs]
        read = (
            self.variables[it]
            for it in statement.given.names & self.declarations.keys() - self.held.keys()
        )
        has_sums = any(
            each.kind != "indexed" and any(it.type.rank for it in each.args)
            for each in statement.given.walk()
        )
        is_element = ranks == [0] and self.declarations[statement.name].type.rank == 1
        return is_element and not has_sums and any(each.stored for each in read)

    def _assign_element(self, statement: Stmt) -> None:
        """As a range of one, so that a kernel computes it."""
        [index], builder = statement.exprs, self.builder
        inner = replace(self, lowering=replace(self.lowering, spares_host=True))
        value = values.each_index(builder, (ONE,), lambda _: inner.evaluate(statement.given))
        self.assign(statement.name, [replace(EVERY, args=(index, index))], value)

    def _require_rows(self, made: Sequence[Op], unheld: frozenset[str]) -> None:
        """A statement must sum over containers, make or check one, or take its size."""
        given = ops.operands(*(it for each in made for it in each.args))
        read = {each.attr.expr.name for each in given if each.is_host("variable")}
        if unheld and not (read & unheld or any(each.rank or each.params for each in made)):
            return
        sweeps = [each for each in ops.walk(made) if each.kind == "sweep"]
        acts = any(
            each.kind == "target" or (each.kind == "assign" and not each.args[0].is_fixed)
            for each in made
        )
        if not all(each.has_data or each.has_parameters for each in sweeps):
            raise Reason.NO_DATA()
        if not sweeps and (acts or not (self.writes or any(it.kind == "map" for it in made))):
            lacks = Reason.NO_DATA if any(it.kind == "target" for it in made) else Reason.NO_SUM
            raise DeclinedError(next(iter(self.lowering.fallbacks), Decline(lacks)))

    def define(self, name: str, value: Value) -> None:
        if name in self.held and self.is_in_branch:
            raise DeclinedError(self.held[name])
        self.lives[name] += bool(self.held.pop(name, None))
        if not all(each.is_fixed for each in value.shape):
            raise Reason.UNKNOWN_SIZE(name)
        if value.op.floats and not value.op.is_fixed:
            value = values.copied(self.builder, value)
        self.writes.add(name)
        self._set_by_stan(name)
        own = self.variables[name]
        self.set(name, Variable(replace(value, var=own.var, stan=None), own.var, own.value.op))

    def assign(self, name: str, indices: Sequence[Expr], value: Value) -> None:
        """The host holds every scalar, and a container in which a sum is put."""
        places = [place for each in indices if (place := self.for_host(each))]
        is_element = not value.shape and len(places) == len(indices)
        if self.declarations[name].type.rank:
            if not (is_element and any(each.kind == "sweep" for each in ops.operands(value.op))):
                return super().assign(name, indices, value)
            self.held.setdefault(name, self.lowering.placed(Decline(Reason.NEEDED_WHOLE, (name,))))
            whole = self.variables[name]
            self.builder.emit(Op("evaluate", (whole.stored or whole.value.op,)))
        self.builder.emit(Op("assign", (values.operand(self.builder, value), *places), attr=name))
        return None

    def _branch(self, step: Step) -> None:
        statement, before, sides = step.statement, dict(self.variables), []
        found = self.for_host(statement.given)
        test = found if found and found.is_fixed else None
        if read := self._containers(set(statement.given.names)):
            decline = Reason.NEEDED_WHOLE.of(statement, min(read))
            self.steps.append(replace(step, mentions=self._now(read), decline=decline))
        for holds, side in ((True, statement.body), (False, statement.otherwise)):
            self.run_block(side, (*step.path, Branch(statement, holds, bool(test))), step.may_defer)
            sides.append(self.variables)
            self.variables = ChainMap(dict(before))
            self.forget()
        changed = tree.assigned_in([statement])
        joined = frozenset(self._containers(set(changed)) - self.held.keys())
        self.writes, step = set(), replace(step, mentions=self._now(joined))
        try:
            with self.lowering.at(statement), self.builder.block() as made:
                for name in sorted(joined):
                    self._join(name, test, *(each[name] for each in sides))
        except DeclinedError as error:
            self.steps.append(replace(step, decline=error.decline))
            self.held, self.writes = dict.fromkeys(joined, error.decline) | self.held, set()
        else:
            self.steps += [replace(step, ops=tuple(made), writes=self._now(joined))] * bool(joined)
        for name in set(changed) - self.writes:
            self._set_by_stan(name)

    def _join(self, name: str, test: Op | None, yes: Variable, no: Variable) -> None:
        builder, shape = self.builder, yes.value.shape
        if not test:
            raise Reason.CHOSEN_CHANGE(name)
        if shape != no.value.shape or not (yes.stored and no.stored):
            raise Reason.UNKNOWN_SIZE(name)

        def element(index: Index) -> Value:
            sides = (partial(builder.read, it.value.op, *index) for it in (yes, no))
            return Value(
                builder.choose(formula(builder, "x != 0", test), yes.value.op.type, *sides)
            )

        self.define(name, values.each_index(builder, shape, element))


def lower(model: Model) -> Program:
    """The model has been through `names.resolved`."""
    scope = ModelScope(Lowering(model, Builder({})), surroundings=model.body)
    reached = model.reached(tree.expressions(model.body))
    scope.run_block(model.body, (), not any(each.calls("target", "get_lp") for each in reached))
    return Program(model, tuple(scope.steps), scope.builder.floating)
