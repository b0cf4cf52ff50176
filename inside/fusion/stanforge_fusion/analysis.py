"""Decides which statements are fused.

It begins by taking every local container for a row variable. Where a statement cannot be compiled,
the variables at fault go back to the host, and the analysis starts again.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from . import definitions, dependence, regions, sums, tree, worth
from .context import Context
from .ir import DeclinedError
from .items import Box, Index, Item, Number, element, on_host, shape_of
from .outer import OuterScope
from .plan import Action, Definition, Plan, Site, Sweep
from .scope import NeedsHostError, Variable
from .tree import Expr, Program, Stmt


class _StartAgainError(Exception):
    def __init__(self, to_host: set[Stmt], reason: str) -> None:
        self.to_host, self.reason = to_host, reason


@dataclass
class _ModelScope(OuterScope):
    """The model's own statements. The host holds all but the row variables."""

    unstored: set[Stmt] = field(default_factory=set)
    declarations: dict[str, Stmt] = field(default_factory=dict)
    """Of the row variables that are in scope."""
    reads_target: bool = False
    sites: list[Site] = field(default_factory=list)
    trials: dict[Definition, Sweep] = field(default_factory=dict)
    versions: Counter[str] = field(default_factory=Counter)
    declined: dict[Stmt, str] = field(default_factory=dict)

    def run_block(self, block: Sequence[Stmt], path: tuple[object, ...]) -> None:
        outside = dict(self.declarations)
        for statement in block:
            if statement.kind == "declare":
                self.variables[statement.name] = statement
                if statement in self.unstored:
                    self.declarations[statement.name] = statement
            if statement.kind in ("block", "profile"):
                self.run_block(
                    statement.body, (*path, *["profile"] * (statement.kind == "profile"))
                )
            elif statement.kind == "if":
                self._branch(statement, path)
            else:
                self._try(statement, path)
                self._note_constant(statement, block)
                self.versions.update([statement.name, *tree.assigned_in([statement])])
        self.declarations = outside

    def _mentioned(self, block: Sequence[Stmt]) -> set[Stmt]:
        names = tree.read_in(block) | {each.name for each in tree.statements(block)}
        return {declared for name, declared in self.declarations.items() if name in names}

    def _note_constant(self, statement: Stmt, block: Sequence[Stmt]) -> None:
        """Integers that are set once from the data can be sizes and indices."""
        declared = self.variables.get(statement.name)
        if not isinstance(declared, Stmt) or declared not in block or declared.type.base != "int":
            return
        setting = [it for it in tree.statements(block) if it.name == declared.name and it.value]
        is_whole = statement.kind == "declare" or not statement.exprs
        host = self.for_host(statement.given) if setting == [statement] and is_whole else None
        if host and host.fixed:
            self.variables[declared.name] = Variable(self.evaluate(statement.given))

    @contextmanager
    def _at(self, site: Site) -> Iterator[None]:
        try:
            with self.context.having(site=site, fallback=""):
                yield
        except DeclinedError as error:
            blamed = error.variables if isinstance(error, NeedsHostError) else frozenset()
            to_host = {each for name, each in self.declarations.items() if name in blamed}
            if to_host or site.variables:
                raise _StartAgainError(to_host or site.variables, str(error)) from None
            raise

    def _try(self, statement: Stmt, path: tuple[object, ...]) -> None:
        context = self.context
        site = Site(
            statement, path, variables=self._mentioned([statement]), versions=dict(self.versions)
        )
        if not (site.variables or self._may_sum_rows(statement)):
            return
        sweeps, defined = len(context.sweeps), len(context.definitions)
        try:
            with self._at(site):
                self._replace_statement(statement)
                if not (site.variables or context.sweeps[sweeps:]):
                    raise DeclinedError(context.fallback or "it has no sum over rows")
                self._prove(context.sweeps[sweeps:], context.definitions[defined:])
        except DeclinedError as error:
            for each in context.definitions[defined:]:
                self.trials.pop(each, None)
            del context.sweeps[sweeps:], context.definitions[defined:]
            self.declined[statement] = str(error)
        else:
            self.sites.append(site)

    def _may_sum_rows(self, statement: Stmt) -> bool:
        if statement.kind in ("target", "for", "while"):
            return True
        return statement.kind == "assign" and statement.given.type == tree.REAL

    def _prove(self, sweeps: Sequence[Sweep], defined: Sequence[Definition]) -> None:
        """A trial of each definition by itself finds its faults, and what it checks."""
        for sweep in sweeps:
            if not (sweep.reads_data or sweep.read):
                raise DeclinedError("it reads no rows of data")
            dependence.analyse(sweep.builder.root)
        for each in defined:
            self.trials[each] = self.context.write_sweep(each.extents, each.visit)
            dependence.analyse(self.trials[each].builder.root)

    def _replace_statement(self, statement: Stmt) -> None:
        context = self.context
        if statement.kind == "target":
            term = self.evaluate(statement.given)
            if isinstance(term, Box):
                term = sums.total(context, [term], term.shape, term.at)
            self.add_to("", term)
        elif statement.kind == "declare" and statement not in self.unstored:
            raise DeclinedError(self.left_out.get(statement, ""))
        else:
            self.run(statement)

    def assign(self, name: str, indices: Sequence[Expr], value: Item) -> None:
        held = self.variables[name]
        if isinstance(held, Variable):
            super().assign(name, indices, value)
            return
        places = tuple(host for each in indices if (host := self.for_host(each)))
        if not (isinstance(value, Number) and value.host and len(places) == len(indices)):
            raise DeclinedError(self.left_out.get(held, ""))
        self.context.site.actions.append(Action("assign", value.host, name, places))

    def add_to(self, name: str, term: Number) -> None:
        if name:
            super().add_to(name, term)
            return
        site = self.context.site
        assert term.host
        terms = list(_terms(term.host))
        can_wait = not self.reads_target and "profile" not in site.path
        for each in terms:
            # However often a sum is deferred, it is added once.
            waits = can_wait and each.kind == "sum" and terms.count(each) == 1
            sweep = self.context.sweeps[int(each.name)] if waits else None
            site.actions.append(Action("defer", sweep=sweep) if sweep else Action("target", each))

    def _branch(self, statement: Stmt, path: tuple[object, ...]) -> None:
        site = Site(
            statement, path, variables=self._mentioned([replace(statement, body=(), otherwise=())])
        )
        if site.variables:
            raise _StartAgainError(site.variables, "a condition outside the loop reads it")
        before, sides = dict(self.variables), []
        for side in (statement.body, statement.otherwise):
            self.variables = dict(before)
            self.run_block(side, (*path, side))
            sides.append(self.variables)
        self.variables = before
        changed = [name for name in self.declarations if sides[0][name] is not sides[1][name]]
        site.variables = {self.declarations[name] for name in changed}
        test = self.for_host(statement.given)
        for name in changed:
            if not (test and test.fixed):
                raise _StartAgainError(
                    site.variables, f"a parameter decides whether {name} changes"
                )
            self._join(name, site, on_host(test), [side[name] for side in sides])
        if changed:
            self.sites.append(site)

    def _join(self, name: str, site: Site, test: Number, sides: Sequence[Variable | Stmt]) -> None:
        context, before = self.context, self.lookup(name)
        yes, no = (it.item for it in sides if isinstance(it, Variable) and isinstance(it.item, Box))
        if yes.shape != no.shape:
            raise _StartAgainError(site.variables, f"{name} gets its size in a branch")

        def at(index: Index) -> Number:
            if shape_of(before) == yes.shape:
                element(before, index)  # outside the branch, so that both sides share it
            with context.having(site=site):
                holds = context.builder.let("int", "{0} != 0", context.node(test))
            return context.choose(holds, lambda: yes.at(index), lambda: no.at(index))

        unstored, has_data = yes.unstored | no.unstored, yes.has_data or no.has_data
        joined = replace(yes, at=at, unstored=unstored, has_data=has_data, prepare=None)
        definitions.set_rule(self, name, joined)


def _terms(expr: Expr) -> Iterator[Expr]:
    if expr.calls("Plus__") and not expr.type.rank:
        for each in expr.args:
            yield from _terms(each)
    else:
        yield expr


def _locals(block: Sequence[Stmt]) -> Iterator[Stmt]:
    """The containers that are declared outside any loop, and are not parameters."""
    for each in block:
        is_parameter = each.value and each.value.calls("FnReadParam")
        if each.kind == "declare" and each.type.rank and not is_parameter:
            yield each
        elif each.kind in ("block", "profile", "if"):
            yield from _locals((*each.body, *each.otherwise))


def analyse(program: Program) -> Plan:
    """The program has been through `names.resolved`."""
    unstored, left_out = set(_locals(program.body)), dict[Stmt, str]()
    reached = program.reached(tree.expressions(program.body))
    reads_target = any(each.calls("target", "get_lp") for each in reached)
    while True:
        context = Context(program, Site(Stmt("block"), ()))
        scope = _ModelScope(
            context,
            left_out=left_out,
            surroundings=program.body,
            unstored=unstored,
            reads_target=reads_target,
        )
        try:
            scope.run_block(program.body, ())
        except _StartAgainError as again:
            unstored -= again.to_host
            left_out |= dict.fromkeys(again.to_host, again.reason)
            continue
        if not (wasteful := worth.for_the_host(unstored, program, context.sweeps, scope.trials)):
            return regions.finish(scope.sites, context.sweeps, scope.trials, scope.declined)
        unstored -= wasteful
