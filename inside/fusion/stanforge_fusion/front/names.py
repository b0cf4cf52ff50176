"""Gives each declaration a name of its own, so that a name is enough to identify a variable.

Blocks and functions may reuse a name, and stanc calls the counter of every foreach `sym1__`.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from operator import is_

from .tree import Expr, Function, Model, Stmt

# No name of the user's can end in two underscores.
_SUFFIX = re.compile(r"__\d+__\b")


def as_written(text: str) -> str:
    """With the names that the program has."""
    return _SUFFIX.sub("", text)


def _expression(expr: Expr, visible: Mapping[str, str]) -> Expr:
    if expr.kind == "variable" and expr.type.base != "function":
        name = visible.get(expr.name, expr.name)
        return expr if name == expr.name else replace(expr, name=name)
    args = tuple(_expression(each, visible) for each in expr.args)
    return expr if all(map(is_, args, expr.args)) else replace(expr, args=args)


class _Resolver:
    def __init__(self, taken: Iterable[str]) -> None:
        self._uses = Counter(taken)

    def _declare(self, name: str) -> dict[str, str]:
        self._uses[name] += 1
        return {name: name if self._uses[name] == 1 else f"{name}__{self._uses[name]}__"}

    def block(self, block: Iterable[Stmt], visible: dict[str, str]) -> Iterator[Stmt]:
        for each in block:
            own = self._declare(each.name) if each.kind in ("declare", "for") else {}
            inside = visible | own if own else visible
            yield replace(
                each,
                name=inside.get(each.name, each.name),
                value=each.value and _expression(each.value, inside),
                exprs=tuple(_expression(it, visible) for it in each.exprs),
                body=tuple(self.block(each.body, inside)),
                otherwise=tuple(self.block(each.otherwise, inside)),
            )
            visible = inside if each.kind == "declare" else visible

    def function(self, function: Function) -> Function:
        own = {name: self._declare(name)[name] for name, _ in function.parameters}
        return replace(
            function,
            parameters=tuple((own[name], kind) for name, kind in function.parameters),
            body=function.body and tuple(self.block(function.body, own)),
        )


def resolved(model: Model) -> Model:
    resolver = _Resolver(model.data.keys())
    body = tuple(resolver.block(model.body, {}))
    return replace(model, body=body, functions=tuple(map(resolver.function, model.functions)))
