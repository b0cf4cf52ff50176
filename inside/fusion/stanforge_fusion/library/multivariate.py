"""Densities in which a row has a short vector. Each keeps the terms that Stan's function keeps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce

from ..ir import ops
from ..ir.builder import Builder
from ..ir.declines import Reason
from ..ir.formulas import formula
from ..ir.ops import ZERO, Index, Op
from . import algebra, arithmetic, indexing, sums, terms, values
from .arithmetic import apply
from .values import Value


@dataclass(frozen=True)
class _Row:
    """A method for each density, which takes one row's arguments."""

    builder: Builder
    propto: bool

    def _of(self, name: str, *args: Value | float) -> Value:
        numbers = (it if isinstance(it, Value) else Value(ops.real(it)) for it in args)
        return apply(self.builder, name, *numbers)

    def _at(self, value: Value, *index: Op) -> Value:
        return values.at(self.builder, value, *index)

    def _check(self, text: str, *args: Value) -> None:
        values.check(self.builder, text, *(each.op for each in args))

    def _sum(self, term: Callable[..., Value], *vectors: Value) -> Value:
        shape = arithmetic.common_shape(self.builder, [each.shape for each in vectors])
        return sums.total(
            self.builder, shape, lambda it: term(*(self._at(v, *it) for v in vectors))
        )

    def _terms(self, *terms_and_arguments: tuple[Value, Sequence[Value]]) -> Value:
        kept = (terms.kept(self.builder, *each, self.propto) for each in terms_and_arguments)
        return reduce(partial(self._of, "Plus__"), kept)

    def _checked(self, vector: Value, needs: str = "") -> Value:
        """Its elements are finite."""
        self._check("x > 0", Value(vector.shape[0]))
        with self.builder.loop(vector.shape[0]) as index:
            terms.finite(self.builder, each := self._at(vector, index))
            if needs:
                self._check(needs, each)
        return vector

    def _times_log(self, weight: Value, share: Value) -> Value:
        """A share may be 0 only if it has no weight. categorical_lpmf says why."""
        self._check("x == 0 or y > 0", weight, share)
        return self._of("lmultiply", weight, share)

    def categorical_lpmf(self, outcome: Value, theta: Value) -> Value:
        chosen = self._at(algebra.simplex(self.builder, theta), outcome.op)
        # Eigen's exponential never underflows, so Stan's density can be finite where ours is not.
        self._check("x > 0", chosen)
        return self._terms((self._of("log", chosen), [theta]))

    def categorical_logit_lpmf(self, outcome: Value, beta: Value) -> Value:
        whole = sums.log_sum_exp(self.builder, self._checked(beta))
        return self._terms((self._of("Minus__", self._at(beta, outcome.op), whole), [beta]))

    def _orderings(self, counts: Value) -> Value:
        def log_factorial(count: Value) -> Value:
            self._check("x >= 0", count)
            return Value(formula(self.builder, "log_factorial(x)", count.op))

        whole = log_factorial(sums.of_elements(self.builder, counts))
        return self._of("Minus__", whole, self._sum(log_factorial, counts))

    def multinomial_lpmf(self, counts: Value, theta: Value) -> Value:
        own = self._sum(self._times_log, counts, algebra.simplex(self.builder, theta))
        return self._terms((self._orderings(counts), []), (own, [theta]))

    def multinomial_logit_lpmf(self, counts: Value, beta: Value) -> Value:
        whole = sums.log_sum_exp(self.builder, self._checked(beta))
        own = self._sum(
            lambda n, it: self._of("Times__", n, self._of("Minus__", it, whole)), counts, beta
        )
        return self._terms((self._orderings(counts), []), (own, [beta]))

    def dirichlet_lpdf(self, theta: Value, alpha: Value) -> Value:
        whole = self._of("lgamma", sums.of_elements(self.builder, self._checked(alpha, "x > 0")))
        scale = self._of("Minus__", whole, self._sum(partial(self._of, "lgamma"), alpha))
        own = self._sum(
            lambda a, it: self._times_log(self._of("Minus__", a, 1), it),
            alpha,
            algebra.simplex(self.builder, theta),
        )
        return self._terms((scale, [alpha]), (own, [theta, alpha]))

    def dirichlet_multinomial_lpmf(self, counts: Value, alpha: Value) -> Value:
        builder = self.builder
        totals = [sums.of_elements(builder, it) for it in (counts, self._checked(alpha, "x > 0"))]

        def whole_less_parts(term: Callable[[Value, Value], Value]) -> Value:
            def unless_none(count: Value, shape: Value) -> Value:
                self._check("x >= 0", count)
                some = formula(builder, "x > 0", count.op)
                found = builder.choose(some, "real", lambda: term(count, shape).op, lambda: ZERO)
                return Value(found, shape.var)

            return self._of("Minus__", unless_none(*totals), self._sum(unless_none, counts, alpha))

        constant = whole_less_parts(lambda count, _: self._of("log", count))
        return self._terms((constant, []), (whole_less_parts(partial(self._of, "lbeta")), [alpha]))

    def _solved(self, y: Value, mu: Value, lower: Value) -> tuple[Value, Value]:
        """The squared length of lower \\ (y - mu), and minus the factor's log determinant."""
        builder = self.builder
        shape = arithmetic.common_shape(builder, [y.shape, mu.shape, *zip(lower.shape)])
        self._check("x > 0", Value(shape[0]))
        z = Value(builder.cell("real", shape), y.var or mu.var or lower.var, shape)
        with builder.loop(shape[0]) as i:
            terms.finite(builder, gap := self._of("Minus__", self._at(y, i), self._at(mu, i)))

            def earlier(j: Index) -> Value:
                self._check("x == 0", self._at(lower, *j, i))
                return self._of("Times__", self._at(lower, i, *j), self._at(z, *j))

            known = sums.total(builder, (builder.shifted(i, -1),), earlier)
            own = self._of("Divide__", self._of("Minus__", gap, known), self._at(lower, i, i))
            builder.store(z.op, own.op, i)
        logs = sums.total(builder, shape, lambda it: self._of("log", self._at(lower, *it, *it)))
        terms.finite(builder, logs)
        return self._sum(partial(self._of, "square"), z), self._of("PMinus__", logs)

    def _constant(self, y: Value, base: Value) -> Value:
        half = self._of("Times__", -0.5, Value(y.shape[0]))
        return self._of("Times__", half, self._of("log", base))

    def multi_normal_cholesky_lpdf(self, y: Value, mu: Value, factor: Value) -> Value:
        squares, scale = self._solved(y, mu, factor)
        return self._terms(
            (self._constant(y, self._of("Times__", 2, self._of("pi"))), []),
            (scale, [factor]),
            (self._of("Times__", -0.5, squares), [y, mu, factor]),
        )

    def multi_student_t_cholesky_lpdf(self, y: Value, nu: Value, mu: Value, factor: Value) -> Value:
        self._check("isfinite(x) and x > 0", nu)
        squares, scale = self._solved(y, mu, factor)
        half = self._of("Times__", 0.5, nu)
        power = self._of("fma", 0.5, Value(y.shape[0]), half)
        gammas = self._of("Minus__", self._of("lgamma", power), self._of("lgamma", half))
        spread = self._of("log1p", self._of("Divide__", squares, nu))
        return self._terms(
            (self._constant(y, self._of("pi")), []),
            (self._of("Plus__", gammas, self._constant(y, nu)), [nu]),
            (scale, [factor]),
            (self._of("PMinus__", self._of("Times__", power, spread)), [y, nu, mu, factor]),
        )

    def multi_normal_lpdf(self, y: Value, mu: Value, covariance: Value) -> Value:
        return self.multi_normal_cholesky_lpdf(
            y, mu, algebra.cholesky_factor(self.builder, covariance)
        )

    def multi_student_t_lpdf(self, y: Value, nu: Value, mu: Value, covariance: Value) -> Value:
        return self.multi_student_t_cholesky_lpdf(
            y, nu, mu, algebra.cholesky_factor(self.builder, covariance)
        )


# The rank of each argument in one row. With a rank more, it has an element for each row.
RANKS = {
    "categorical_lpmf": (0, 1),
    "categorical_logit_lpmf": (0, 1),
    "multinomial_lpmf": (1, 1),
    "multinomial_logit_lpmf": (1, 1),
    "dirichlet_lpdf": (1, 1),
    "dirichlet_multinomial_lpmf": (1, 1),
    "multi_normal_lpdf": (1, 1, 2),
    "multi_normal_cholesky_lpdf": (1, 1, 2),
    "multi_student_t_lpdf": (1, 0, 1, 2),
    "multi_student_t_cholesky_lpdf": (1, 0, 1, 2),
}
GLM = "categorical_logit_glm_lpmf"


def density(builder: Builder, name: str, given: Sequence[Value], propto: bool) -> Value:
    args, ranks = list(given), RANKS[name]
    if name.startswith("categorical") and args[0].shape:
        raise Reason.NO_KERNEL_FOR(name, "several outcomes at once")
    shapes = [it.shape[:1] for it, rank in zip(args, ranks, strict=True) if len(it.shape) > rank]
    if not (shapes or builder.in_kernel):
        if max(ranks) > 1 or not any(each.op.has_parameters for each in args):
            raise Reason.JOINS_ROWS(name)
        shapes = [(ops.ONE,)]  # one row, which keeps its parameters off the tape
    if name in ("multi_normal_lpdf", "multi_student_t_lpdf") and (whole := args[-1].stan):
        # The host finds its Cholesky factor once, for all the rows.
        factor = values.host_call(builder, "cholesky_decompose", whole.attr.expr.type, whole)
        name, args[-1] = (
            f"{name[:-5]}_cholesky_lpdf",
            values.on_host(builder, factor, args[-1].shape),
        )

    def row(index: Index) -> Value:
        own = (
            indexing.select(builder, each, *index) if len(each.shape) > rank else each
            for each, rank in zip(args, ranks, strict=True)
        )
        found: Value = getattr(_Row(builder, propto), name)(*own)
        return found

    return terms.total(builder, arithmetic.common_shape(builder, shapes), row, is_sum=True)


def categorical_glm(builder: Builder, given: Sequence[Value], propto: bool) -> Value:
    y, x, alpha, beta = given
    shape = arithmetic.common_shape(builder, [x.shape[:-1], y.shape])

    def row(index: Index) -> Value:
        line = indexing.select(builder, x, *index) if x.shape[1:] else x
        slopes = sums.product(builder, line, beta, is_outer=False)
        logits = arithmetic.each_element(builder, "Plus__", [slopes, alpha], integer=False)
        values.check(builder, "x > 1", logits.shape[0])  # with one class, Stan looks at nothing
        return _Row(builder, propto).categorical_logit_lpmf(values.at(builder, y, *index), logits)

    return terms.total(builder, shape, row, is_sum=True)
