"""Counts the work of every step, as Stan does it and as it is fused.

The host decides from these where each region runs. They are counts, and not times that were
measured, so that the same data are always placed alike and a seed repeats.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ..ir import ops
from ..ir.builder import linear_form
from ..ir.ops import Op
from ..ir.polynomial import Polynomial, product, total
from ..ir.program import Count, Program, Step, switch_of
from .dependence import has_derivative
from .reads import is_gathered
from .sizes import ONE, UNKNOWN, Size, integer_mean
from .stan_work import StanWork

# A kernel keeps no tape, and takes about this part of the time that a function's cost gives.
_WITHOUT_TAPE = 0.5
_READ, _TERM_OF_PRODUCT, _OWN_ELEMENT = 0.5, 0.5, 0.25
# A parameter that rows gather leaves a derivative for each of them, which is then added by level.
_GATHER, _OWN_SLOPE = 3, 1
# An element of a simplex or the like, with one node on the tape for the whole vector.
_CONSTRAINT = 10
# A value that is off the tape is sent for this part of the cost.
_UNTAPED = 0.5
# And for this part if it only goes one way, as in a draw.
_ONE_WAY = 0.25

Where = tuple[int, int]
"""A region that is on the device, and one that is not, or -1."""


class _Counter:
    def __init__(self, program: Program) -> None:
        self._is_of_draws = program.is_of_draws
        self.stan = StanWork(program.model, program.is_of_draws)
        self._lengths: dict[Op, Polynomial] = {}
        self._means: dict[Op, Polynomial] = {}
        self.amounts: dict[tuple[str, int, int, int], list[Polynomial]] = defaultdict(list)
        self.rows: dict[int, tuple[Polynomial, ...]] = {}

    def _mean(self, op: Op) -> Polynomial:
        if op.floats:
            return self.stan.host(op)[0].mean
        if op not in self._means:
            is_known = op.kind in ("linear", "call", "index", "read")
            self._means[op] = integer_mean(op, [self._mean(it) for it in op.args if is_known])
            if op.kind == "read" and len(op.args) == 2:
                self._means[op] = self.stan.shifted(self._means[op], linear_form(op.args[1])[0])
        return self._means[op]

    def step(self, number: int, step: Step) -> None:
        own = self.stan.of([step.statement] * (step.statement.kind != "if"))
        self.amounts["stan", number, -1, -1].append(own)
        self._on_host(number, step.ops, (step.region, -1), set(), ONE)

    def _on_host(
        self, number: int, block: Sequence[Op], where: Where, seen: set[Op], times: Polynomial
    ) -> None:
        for op in block:
            if (region := switch_of(op)) is not None:
                self._on_host(number, op.body, (region, -1), set(seen), times)
                self._on_host(number, op.otherwise, (where[0], region), set(seen), times)
            elif op.kind == "side":
                weight = self.stan.host(op.args[0])[0].weights[0]
                self._on_host(number, op.body, where, set(seen), times * weight)
            elif op.kind == "sweep":
                self._sweep, self._sent = len(self.rows), set[tuple[Op, Where]]()
                self.rows[self._sweep] = tuple(map(self._mean, op.args))
                self._in_kernel(op.body, Polynomial.of(1), where)
                if self._is_of_draws:
                    terms = product(self.rows[self._sweep]) * _ONE_WAY
                    self.amounts[("sent", self._sweep, *where)].append(terms)
            elif op.kind == "draw":
                self.amounts[("kept", number, *where)].append(self.stan.of([op.attr]) * times)
            elif op.kind == "fetch":
                self.stan.note(op.attr.name, tuple(map(self._mean, op.args[0].args)))
            elif op.kind in ("parameter", "stage"):
                arrays = [each for each in op.args if each.rank]
                size = product(map(self._mean, op.args[len(arrays) :]))
                self._lengths |= dict.fromkeys(arrays, size)
                seen.update(arrays)
                is_constrained = op.attr not in (None, "Identity")
                self.amounts[("kept", number, *where)].append(size * _CONSTRAINT * is_constrained)
            else:
                new = [
                    it
                    for it in ops.operands(*op.args)
                    if it.floats
                    and not (it.is_fixed or it in seen or it.is_host("parameter", "jacobian"))
                ]
                seen.update(new)
                self.amounts[("kept", number, *where)] += [
                    self.stan.host(it)[1] * times for it in new
                ]

    def _in_kernel(
        self, block: Sequence[Op], times: Polynomial, where: Where, is_in_loop: bool = False
    ) -> None:
        work = 0.0
        for op in block:
            for sent in (it for it in op.args if it.kind == "host" and not it.is_fixed):
                if (sent, where) not in self._sent:
                    self._sent.add((sent, where))
                    size = self._lengths.get(sent) or self.stan.host(sent)[0].elements
                    share = _UNTAPED if sent in self._lengths else 1
                    share = _ONE_WAY if self._is_of_draws else share
                    self.amounts[("sent", self._sweep, *where)].append(size * share)
            if (region := switch_of(op)) is not None:
                self._in_kernel(op.body, times, (region, -1), is_in_loop)
                self._in_kernel(op.otherwise, times, (where[0], region), is_in_loop)
            elif op.kind == "if":
                test = self.stan.host(op.args[0])[0] if op.args[0].floats else Size()
                for side, weight in zip((op.body, op.otherwise), test.weights, strict=True):
                    self._in_kernel(side, times * weight, where, is_in_loop)
            elif op.params:
                is_while = op.kind == "loop" and op.args[1:]
                passes = UNKNOWN if is_while else product(map(self._mean, op.args))
                self._in_kernel(
                    op.body, times * passes, where, is_in_loop or not passes.is_constant
                )
            elif op.kind == "product":
                width = self._mean(op.args[3])
                self.amounts[("row", self._sweep, *where)].append(times * width * _TERM_OF_PRODUCT)
                self.amounts[("width", self._sweep, *where)].append(width)
            elif op.kind == "call":
                work += op.attr.cost * _WITHOUT_TAPE
            elif op.kind == "read":
                own = _READ if is_in_loop else _OWN_SLOPE
                slope = _GATHER if any(map(is_gathered, op.args[1:])) else own
                work += slope if has_derivative(op.args[0]) else _READ
            elif op.kind in ("load", "store") and op.args[0].rank:
                work += _OWN_ELEMENT
        self.amounts[("row", self._sweep, *where)].append(times * work)


def count(program: Program) -> Program:
    counter = _Counter(program)
    for each in enumerate(program.steps):
        counter.step(*each)
    counts = (
        Count(kind, owner, total(parts), on, off)  # type: ignore[arg-type]
        for (kind, owner, on, off), parts in counter.amounts.items()
    )
    kept = tuple(it for it in counts if it.amount.terms)
    return replace(program, counts=kept, rows=counter.rows, measured=counter.stan.measured)
