"""Counts the work of statements whose matrices stay on the device."""

from collections.abc import Sequence
from typing import NamedTuple

from ..front.tree import Expr, Model, Stmt
from ..ir.dense import Dense, name_of
from ..ir.polynomial import Polynomial
from ..lower.dense import FACTORISING
from .sizes import Size
from .stan_work import StanWork

# In nanoseconds on the host, for an element of a vector, and of a matrix that is sent or fetched.
_OF_A_VECTOR, _SENT_DATUM, _SENT_PARAMETER, _FETCHED = 15, 2, 12, 30
# A factorisation has launches for each tile of its rows, and each vector goes there and back.
# These make the device pay from 110 to 140 rows. On PoCL's CPU device it does from about 105.
_TRIPS_OF_A_FACTOR, _TRIPS_OF_A_ROW, _TRIPS_OF_A_VECTOR = 25, 1 / 32, 3
# StanWork adds up one polynomial, in which these mark the terms that are not the host's.
_OPERATION, _TRIP = "dense operation", "dense trip"


class Work(NamedTuple):
    kept: Polynomial
    operations: Polynomial
    trips: Polynomial


def _marked(whole: Polynomial, mark: str) -> Polynomial:
    terms = (it for it in whole.terms if mark in it[0])
    return Polynomial(tuple((tuple(it for it in names if it != mark), x) for names, x in terms))


class DenseWork(StanWork):
    def __init__(self, model: Model, dense: Dense) -> None:
        super().__init__(model)
        self._dense = dense

    def of_step(self, statement: Stmt) -> Work:
        """The steps must be given in the order in which they run."""
        whole = self.of([statement] * (statement.kind != "if"))
        kept = tuple(it for it in whole.terms if not {_OPERATION, _TRIP} & {*it[0]})
        return Work(Polynomial(kept), _marked(whole, _OPERATION), _marked(whole, _TRIP))

    def _statement(self, statement: Stmt) -> None:
        before = self._work
        super()._statement(statement)  # for the sizes that it gives
        if other := self._dense.alternatives.get(statement):
            self._work = before
            for each in other.own_exprs():
                self._expr(each)

    def _node(self, expr: Expr, args: Sequence[Size], heads: Sequence[Expr]) -> Size:
        if not (name := name_of(expr)):
            return super()._node(expr, args, heads)
        is_sized = name in ("rep_matrix", "identity_matrix")
        rows = args[-1].mean if is_sized else self._largest(it.shape[0] for it in args if it.shape)
        var, vectors = any(it.var for it in args), sum(len(it.shape) == 1 for it in args)
        self._spend((rows * vectors + 1) * _OF_A_VECTOR)
        if name == "sent" and (var or heads[0].kind != "variable"):
            self._spend(rows * rows * (_SENT_PARAMETER if var else _SENT_DATUM))
        if name == "fetched":
            self._spend(rows * rows * _FETCHED)
        if name in (*FACTORISING, "fetched"):
            self._spend(rows * rows * rows * Polynomial.of(_OPERATION))
            self._spend((rows * _TRIPS_OF_A_ROW + _TRIPS_OF_A_FACTOR) * Polynomial.of(_TRIP))
        if vectors and expr.type.rank < 2:
            self._spend(Polynomial.of(_TRIP) * _TRIPS_OF_A_VECTOR)
        return Size((rows,) * expr.type.rank, var=var)
