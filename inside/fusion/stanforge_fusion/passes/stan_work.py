"""Counts the work of Stan's own code, in nanoseconds, as a polynomial in the data's integers.

It runs the statements on sizes: each integer is known by its mean, and each container by its
shape. A loop's body is run once. A branch in a loop or a function counts by half, unless single
integers of the data decide it.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, islice, repeat

from ..front import tree
from ..front.editing import LIST
from ..front.tree import Expr, Function, Model, Stmt
from ..ir.ops import Op
from ..ir.polynomial import Polynomial, total
from ..library import costs, lists, values
from ..library.containers import SIZE_QUERIES
from . import sizes
from .guesses import CHAINS, LENGTH, STEP, guessed_sizes
from .sizes import ONE, UNKNOWN, Size, integer_mean, of_rank

_of = Polynomial.of
# What autodiff adds: for a node on the tape, a call of a density, and a copy of a number.
_NODE, _CALL, _COPY = 8, 30, 2
_CONSTRAINT = 20
_FACTORISES = re.compile(
    r"cholesky_decompose|.*inverse.*|.*determinant.*|mdivide.*|LDivide__|eigen.*|svd.*|qr.*"
    r"|matrix_(exp|power).*|multi_(normal(_prec)?|student_t|gp)_lpdf|.*wishart_lpdf"
    r"|quad_form(_sym)?"
)
_PRODUCTS = ("Times__", "multiply", "crossprod", "tcrossprod", "multiply_lower_tri_self_transpose")
_ONLY_COPIES = re.compile(
    r"(rep|to|append|zeros|ones|sub)_.*|[tT]ranspose_*|head|tail|segment|row|col|block|reverse"
    r"|FnMake.*|FnValidate.*|FnCheck.*|"
)
# How often a solver calls its function.
_SOLVER_CALLS = 300


class StanWork:
    def __init__(self, model: Model, is_of_draws: bool = False) -> None:
        self._is_of_draws = is_of_draws
        self._model, self.guesses = model, guessed_sizes(model)
        self._variables: dict[str, Size] = {}
        self._work = Polynomial()
        self._calls: dict[tuple[str, tuple[Size, ...]], tuple[Size, Polynomial]] = {}
        self._depth = 0
        self._hosts: dict[Op, tuple[Size, Polynomial]] = {}
        self.measured: dict[Op, str] = {}
        for name, declared in model.data.items():
            mean = _of(name) if declared.type.base == "int" else UNKNOWN
            exact = name * (declared.type == tree.INT)
            self._variables[name] = Size(self._shape(declared), mean, exact=exact)

    def _shape(self, declared: Stmt) -> sizes.Shape:
        return of_rank(tuple(self._expr(each).mean for each in declared.exprs), declared.type.rank)

    def note(self, name: str, shape: sizes.Shape) -> None:
        """A container that no statement of Stan's declares."""
        self._variables.setdefault(name, Size(shape))

    def _largest(self, amounts: Iterable[Polynomial]) -> Polynomial:
        return sizes.largest(amounts, self.guesses)

    def of(self, block: Sequence[Stmt]) -> Polynomial:
        """The statements must be given in the order in which they run."""
        before, found, going = self._work, [], ONE
        for each in block:
            self._work = Polynomial()
            self._statement(each)
            found.append(self._work if going is ONE else self._work * going)
            going = going * self._goes_on([each]) if each.kind == "if" and self._depth else going
        self._work = before
        return total(found)

    def _goes_on(self, block: Sequence[Stmt]) -> Polynomial:
        """How often a block does not return, as far as its last statement tells."""
        if not block or block[-1].kind != "if" or "return" not in tree.jumps(block):
            return Polynomial() if block and block[-1].kind == "return" else ONE
        last = block[-1]
        yes, no = self._expr(last.given).weights
        found = yes * self._goes_on(last.body) + no * self._goes_on(last.otherwise)
        return found if len(found.terms) < 2 else ONE

    def _statement(self, statement: Stmt) -> None:
        name, found = statement.name, self._expr(statement.value) if statement.value else None
        match statement.kind:
            case "declare":
                self._variables[name] = Size(self._shape(statement), var=statement.autodiff)
                self._assign(statement, found)
            case "assign" | "return":
                self._assign(statement, found)
            case "if":
                yes, no = (found or Size()).weights
                self._spend(self.of(statement.body) * yes + self.of(statement.otherwise) * no)
            case "for":
                first, last = (self._expr(each).mean for each in statement.exprs)
                self._variables[name] = Size(mean=(first + last) * 0.5)
                self._loop(statement, last - first + 1)
            case "while":
                ends = statement.given.args if statement.given.calls("Less__", "Leq__") else ()
                first, last = [self._expr(it).mean for it in ends] or (Polynomial(), UNKNOWN)
                self._loop(statement, last - first + 1)
            case _:
                self._spend(self.of(statement.body))

    def _spend(self, work: Polynomial) -> None:
        self._work += work

    def _assign(self, statement: Stmt, found: Size | None) -> None:
        name = statement.name or "return"
        old = self._variables.get(name, Size())
        self._spend((found or old).elements * 0.5)
        if found and not statement.exprs:
            is_sized = statement.kind != "return" and all(each.terms for each in old.shape)
            self._variables[name] = Size(
                old.shape if is_sized else found.shape, found.mean, old.var or found.var
            )

    def _loop(self, loop: Stmt, passes: Polynomial) -> None:
        """A counter, such as of the rows that are censored, ends near the number of passes."""
        passes = passes if passes.at(self.guesses) or not passes.is_constant else Polynomial()
        counters = {
            each.name: self._variables[each.name]
            for each in tree.statements(loop.body)
            if each.kind == "assign"
            and each.given.type == tree.INT
            and each.name in each.given.names
            if each.name in self._variables
        }
        self._spend(self.of(loop.body) * passes)
        for name, before in counters.items():
            step = self._variables[name].mean - before.mean
            self._variables[name] = replace(before, mean=before.mean + step * passes * 0.5)

    def _expr(self, expr: Expr) -> Size:
        return self._node(expr, [self._expr(each) for each in expr.args], expr.args)

    def host(self, op: Op) -> tuple[Size, Polynomial]:
        """A floating value, and the work of its last step. Its statement has been counted."""
        if op not in self._hosts:
            args = [self.host(each)[0] for each in op.args if each.floats]
            before, self._work = self._work, Polynomial()
            if lists.is_call(op, *lists.FUNCTIONS):
                size = self._list(op)
            elif op.kind == "host" and not op.is_host("total", "loop"):
                size = self._node(op.attr.expr, args, [values.head_of(each) for each in op.args])
            elif op.is_host("loop"):
                size = args[op.attr.names.index(op.attr.expr.name)]
                size = (
                    size
                    if size.shape
                    else Size(mean=self._largest(it.elements for it in args) * 0.5)
                )
            elif op.kind == "extent":
                size = Size(mean=args[0].shape[op.attr])
            else:
                exact = sizes.exactly(op.attr.name, args) if op.kind == "call" else ""
                exact = str(op.attr) if op.kind == "constant" and op.type == "int" else exact
                size = Size(mean=integer_mean(op, [each.mean for each in args]), exact=exact)
            self._hosts[op], self._work = (size, self._work), before
        return self._hosts[op]

    def _list(self, op: Op) -> Size:
        if not lists.is_measured(op):
            return Size((UNKNOWN,) * op.rank)
        longest = self.measured.setdefault(op, f"{LENGTH} {len(self.measured) + 1}")
        return Size((ONE if lists.is_call(op.args[0], "series") else _of(CHAINS),), _of(longest))

    def _node(self, expr: Expr, args: Sequence[Size], heads: Sequence[Expr]) -> Size:
        name, rank = expr.name, expr.type.rank
        if expr.kind == "literal":
            return Size(mean=_of(int(name)), exact=name) if expr.type == tree.INT else Size()
        if expr.kind == "variable":
            return self._variables.get(name, Size((UNKNOWN,) * rank, var=expr.autodiff))
        if expr.kind == "range":
            return Size(tuple(each.mean for each in args))
        if expr.kind == "user" and (
            function := self._model.overload(name, (it.type for it in heads))
        ):
            return self._call(function, args, expr)
        if heads and heads[0].type.base == "function":
            return self._solver(expr, heads[0].name, args[1:])
        found = sizes.of_call(expr, args, heads, self.guesses)
        self._spend(self._cost(expr, args, found))
        if expr.kind == "indexed" and heads[1:] and heads[1].calls("Plus__", "Minus__"):
            shifts = (int(it.name) for it in heads[1].args if it.kind == "literal")
            shift = sum(shifts) * (1 if heads[1].calls("Plus__") else -1)
            return replace(found, mean=self.shifted(found.mean, shift))
        return found

    def shifted(self, mean: Polynomial, by: int) -> Polynomial:
        """Of a list's later elements, so that `start[g + 1] - start[g]` is a group's length."""
        declared = self._model.data.get(name := str(mean))
        return mean + _of(f"{STEP}({name})") * by if declared and declared.type == LIST else mean

    def _cost(self, expr: Expr, args: Sequence[Size], found: Size) -> Polynomial:
        name, boxes = expr.name, [each for each in args if each.shape]
        elements = self._largest(each.elements for each in (*args, found))
        matrices = [each for each in boxes if len(each.shape) == 2]
        if expr.kind == "indexed" or expr.calls(*SIZE_QUERIES):
            return found.elements * _COPY
        if expr.type == tree.INT:
            return elements * 0.5
        if name.startswith("FnRead"):
            return found.elements * (_NODE + _CONSTRAINT * (name != "FnReadIdentity"))
        if _ONLY_COPIES.fullmatch(name):
            return (elements if name.startswith("FnCheck") else found.elements) * (1 if name else 0)
        if matrices and _FACTORISES.fullmatch(name):
            return (
                self._largest(each.elements * each.shape[0] for each in matrices) * 0.2
                + elements * _NODE
            )
        node = _NODE * found.var
        if name in _PRODUCTS and matrices and (len(boxes) == 2 or name not in _PRODUCTS[:2]):
            terms = found.elements * matrices[0].shape[-1 if matrices[0] is boxes[0] else 0]
            return terms * (0.6 if len(found.shape) == 2 else 1) + found.elements * node
        if name.startswith("csr_"):
            return elements * _COPY + found.elements * node
        if "_glm_" in name and matrices:
            classes = matrices[1].shape[1] if matrices[1:] else _of(1)
            return (
                matrices[0].elements + matrices[0].shape[0] * (costs.of(name) + _NODE)
            ) * classes
        if found.shape or not re.search(r"_l?(p[dm]f|c?cdf)$|^(sum|mean|dot_.*)$", name):
            return elements * (costs.of(name) + node)
        call = _CALL * (found.var or self._is_of_draws)
        return elements * (costs.of(name) + _COPY * sum(it.var for it in boxes)) + call

    def _call(self, function: Function, args: Sequence[Size], call: Expr) -> Size:
        key, unknown = (
            (function.name, tuple(args)),
            Size((UNKNOWN,) * call.type.rank, var=call.autodiff),
        )
        if key not in self._calls and function.body and self._depth < 8:
            self._variables |= zip((name for name, _ in function.parameters), args, strict=True)
            self._depth += 1
            self._variables.pop("return", None)
            work = self.of(function.body)
            found = self._variables.pop("return", unknown)
            self._calls[key] = found if len(found.shape) == call.type.rank else unknown, work
            self._depth -= 1
        found, work = self._calls.get(
            key, (unknown, self._largest(it.elements for it in args) * _CALL)
        )
        self._spend(work)
        return found

    def _solver(self, call: Expr, name: str, args: Sequence[Size]) -> Size:
        """A function that takes a function. An ODE gives its state at each time."""
        given, calls = list(args), _of(_SOLVER_CALLS)
        if call.name.startswith("reduce_sum"):
            given[1:2], calls = [Size(mean=ONE), Size(mean=args[0].shape[0])], ONE
        elif call.name == "map_rect":
            given[1:], calls = (
                [replace(it, shape=it.shape[1:]) for it in args[1:]],
                args[1].shape[0],
            )
        named = (it for it in self._model.functions if it.name == tree.normalised(name) and it.body)
        for function in islice(named, 1):
            # Its last parameters are the solver's last arguments.
            kinds, rest = (
                [kind for _, kind in function.parameters],
                chain(given[::-1], repeat(Size())),
            )
            fitted = [
                replace(it, shape=of_rank(it.shape, kind.rank))
                for kind, it in zip(kinds[::-1], rest, strict=False)
            ]
            before, self._work = self._work, Polynomial()
            self._call(function, fitted[::-1], Expr("user"))
            self._work = before + self._work * calls
        times = self._largest(each.shape[0] for each in args[1:] if each.shape)
        shape = (times, args[0].elements if args else ONE)[: call.type.rank]
        return Size(of_rank(shape, call.type.rank), var=True)
