"""Statements outside the loops over rows, in the model or in a function that it calls."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from . import arithmetic, data_loops, definitions, loops
from .arithmetic import apply
from .ir import DeclinedError
from .items import ZERO, Box, Item, Number, on_host, shape_of, unset
from .plan import Action
from .rows import RowScope
from .scope import Scope, Variable
from .tree import Expr, Stmt


@dataclass
class OuterScope(Scope):
    """As it stands, this runs an inlined function, all of whose variables are the compiler's."""

    surroundings: Sequence[Stmt] = ()

    def run_function(self, body: Sequence[Stmt]) -> Item | None:
        if self.context.sweep:
            return RowScope.within(self).run_function(body)
        inner = OuterScope(
            self.context, self.variables, self.var, self.propto, self.calls, {}, body
        )
        returns = body[-1].value if body and body[-1].kind == "return" else None
        for each in body[: -1 if returns else None]:
            inner.run(each)
        return inner.evaluate(returns) if returns else None

    def kept(self, item: Item) -> Item:
        context, host = self.context, item.host
        if context.sweep:
            return super().kept(item)
        if isinstance(item, Box):
            if not (item.has_checks or item.left_out):
                return item
            at = definitions.define(
                context, item.shape, lambda index: context.pinned(item.at(index))
            )
            return replace(item, at=at, has_checks=False)
        # A plain total of sums stays unevaluated, so that the host need not wait for them.
        if not host or all(it.fixed or not it.args or it.calls("Plus__") for it in host.walk()):
            return item
        context.names += 1
        name = f"fused{context.names}__"
        context.site.actions.append(Action("bind", host, name))
        return on_host(Expr("variable", name, (), host.type, host.autodiff))

    def run(self, statement: Stmt) -> None:
        match statement.kind:
            case "declare":
                self.declare(statement)
            case "assign":
                self.assign(statement.name, statement.exprs, self.evaluate(statement.given))
            case "for":
                self._loop(statement)
            case "block":
                for each in statement.body:
                    self.run(each)
            case "call" if statement.given.calls("FnValidateSize"):
                pass  # the data decide it, and Stan's own code runs once
            case "call" if statement.given.calls("FnCheckLower", "FnCheckUpper"):
                self.assign(statement.given.args[0].name, (), self._checked(statement.given))
            case "call" if statement.given.calls("FnPrint"):
                raise DeclinedError("it prints")
            case "call":
                raise DeclinedError(f"{statement.given.name} has no kernel")
            case _:
                place = f" in {self.calls[-1]}" if self.calls else ""
                raise DeclinedError(
                    f"the {statement.kind} statement{place} is not in a loop over rows"
                )

    def _loop(self, loop: Stmt) -> None:
        if self.calls and (results := data_loops.results(self, loop)):
            for name, value in results.items():
                shape = shape_of(self.lookup(name))
                item = self.context.stored(value, shape) if shape else on_host(value)
                self.variables[name] = Variable(item)
            return
        for name, term in loops.fuse(self, loop, self.surroundings).items():
            self.add_to(name, term)

    def _checked(self, call: Expr) -> Item:
        items = list(map(self.evaluate, call.args))
        return arithmetic.each_element(self.context, call.name, items, integer=False)

    def declare(self, statement: Stmt) -> None:
        kind, var = statement.type, statement.autodiff and self.var
        if not kind.is_numeric:
            raise DeclinedError(f"{statement.name} is not made of real numbers or integers")
        integer, shape = kind.base == "int", tuple(map(self.number, statement.exprs))
        nothing = self.converted(unset(integer), integer, var)
        assert isinstance(nothing, Number)
        self.context.sizes.update(shape)
        empty = Box(shape or (ZERO,) * kind.rank, lambda _: nothing, integer, var)
        sizes = [each.host for each in shape if each.host and each.is_known_early]
        if self.calls and integer and nothing.host and len(sizes) == kind.rank > 0:
            filled = Expr("builtin", "rep_array", (nothing.host, *sizes), kind, fixed=True)
            empty = replace(empty, host=filled if kind.rank <= 3 and ZERO not in shape else None)
        self.variables[statement.name] = Variable(nothing, var)
        if kind.rank:
            definitions.set_rule(self, statement.name, empty)
        if statement.value:
            self.assign(statement.name, (), self.evaluate(statement.value))

    def assign(self, name: str, indices: Sequence[Expr], value: Item) -> None:
        context, old = self.context, self.variables[name]
        assert isinstance(old, Variable)
        value = self.converted(value, old.item.integer, old.var)
        if isinstance(old.item, Number):
            self.variables[name] = replace(old, item=self.kept(value))
            return
        if indices:
            selectors = list(map(self.selector, indices))
            value = definitions.overwritten(context, name, old.item, selectors, value)
        assert isinstance(value, Box)
        grows = ZERO in old.item.shape
        shape = value.shape if grows else arithmetic.common_shape(context, [old.item, value])
        if not (self.calls or all(each.is_known_early for each in shape)):
            raise DeclinedError(f"the size of {name} does not follow from the data")
        given = value
        at = definitions.define(context, shape, lambda index: context.pinned(given.at(index)))
        host = value.host if self.calls else None
        definitions.set_rule(
            self, name, replace(value, shape=shape, at=at, host=host, prepare=None)
        )

    def add_to(self, name: str, term: Number) -> None:
        so_far = self.lookup(name)
        assert isinstance(so_far, Number)
        self.assign(name, (), apply(self.context, "Plus__", so_far, term))
