"""Densities in which a row has a short vector. Each keeps the terms that Stan's function keeps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

from . import arithmetic, containers, indexing, sums, terms
from .arithmetic import apply
from .context import Context
from .ir import DeclinedError
from .items import ZERO, Box, Index, Item, Number, shape_of
from .tree import REAL, Expr, literal


@dataclass(frozen=True)
class _Row:
    """A method for each density, which takes one row's arguments."""

    context: Context
    propto: bool

    def _of(self, name: str, *args: Number | float) -> Number:
        numbers = (it if isinstance(it, Number) else Number(literal(str(it), REAL)) for it in args)
        return apply(self.context, name, *numbers)

    def _sum(self, term: Callable[..., Number], *boxes: Box) -> Number:
        def own(index: Index) -> Number:
            return arithmetic.as_real(self.context, term(*(each.at(index) for each in boxes)))

        return sums.total(self.context, [], arithmetic.common_shape(self.context, boxes), own)

    def _terms(self, *terms_and_arguments: tuple[Number, Sequence[Item]]) -> Number:
        kept = (terms.kept(self.context, *each, self.propto) for each in terms_and_arguments)
        return reduce(partial(self._of, "Plus__"), kept)

    def _checked(self, box: Box, needs: str = "") -> Box:
        """Its elements are finite, and are computed once."""
        context = self.context
        copy = box if box.host and box.host.kind == "variable" else sums.computed(context, box)
        context.builder.check("{0} > 0", context.node(copy.shape[0]))
        with context.loop(copy.shape[0]) as index:
            each = terms.finite(context, copy.at((index,)))
            if needs:
                context.builder.check(needs, each)
        return copy

    def _simplex(self, given: Box) -> Box:
        box = self._checked(given, "{0} >= 0")
        whole = self._sum(lambda each: each, box)
        self.context.builder.check("fabs({0} - 1) <= 1e-8", self.context.node(whole))
        return box

    def _chosen(self, box: Box, outcome: Number) -> Number:
        found = indexing.part(self.context, box, outcome)
        assert isinstance(found, Number)
        return found

    def _times_log(self, weight: Number, share: Number) -> Number:
        """A share may be 0 only if it has no weight. categorical_lpmf says why."""
        nodes = (terms.real(self.context, each) for each in (weight, share))
        self.context.builder.check("{0} == 0 || {1} > 0", *nodes)
        return self._of("lmultiply", weight, share)

    def categorical_lpmf(self, outcome: Number, theta: Box) -> Number:
        chosen = self._chosen(self._simplex(theta), outcome)
        # Eigen's exponential never underflows, so Stan's density can be finite where ours is not.
        self.context.builder.check("{0} > 0", self.context.node(chosen))
        return self._terms((self._of("log", chosen), [theta]))

    def categorical_logit_lpmf(self, outcome: Number, beta: Box) -> Number:
        box = self._checked(beta)
        whole = containers.log_sum_exp(self.context, box)
        return self._terms((self._of("Minus__", self._chosen(box, outcome), whole), [beta]))

    def _orderings(self, counts: Box) -> Number:
        def log_factorial(count: Number) -> Number:
            node = terms.real(self.context, count)
            self.context.builder.check("{0} >= 0", node)
            return Number(self.context.builder.let("double", "log_factorial({0})", node))

        whole = log_factorial(self._sum(lambda each: each, counts))
        return self._of("Minus__", whole, self._sum(log_factorial, counts))

    def multinomial_lpmf(self, counts: Box, theta: Box) -> Number:
        own = self._sum(self._times_log, counts, self._simplex(theta))
        return self._terms((self._orderings(counts), []), (own, [theta]))

    def multinomial_logit_lpmf(self, counts: Box, beta: Box) -> Number:
        box = self._checked(beta)
        whole = containers.log_sum_exp(self.context, box)
        own = self._sum(
            lambda n, it: self._of("Times__", n, self._of("Minus__", it, whole)), counts, box
        )
        return self._terms((self._orderings(counts), []), (own, [beta]))

    def dirichlet_lpdf(self, theta: Box, alpha: Box) -> Number:
        shapes = self._checked(alpha, "{0} > 0")
        whole = self._of("lgamma", self._sum(lambda each: each, shapes))
        scale = self._of("Minus__", whole, self._sum(partial(self._of, "lgamma"), shapes))
        own = self._sum(
            lambda a, it: self._times_log(self._of("Minus__", a, 1), it),
            shapes,
            self._simplex(theta),
        )
        return self._terms((scale, [alpha]), (own, [theta, alpha]))

    def dirichlet_multinomial_lpmf(self, counts: Box, alpha: Box) -> Number:
        context, shapes = self.context, self._checked(alpha, "{0} > 0")

        def whole_less_parts(term: Callable[[Number, Number], Number]) -> Number:
            def unless_none(count: Number, shape: Number) -> Number:
                context.builder.check("{0} >= 0", context.node(count))
                some = context.builder.let("int", "{0} > 0", context.node(count))
                return context.choose(some, lambda: term(count, shape), lambda: ZERO)

            whole = unless_none(*(self._sum(lambda it: it, each) for each in (counts, shapes)))
            return self._of("Minus__", whole, self._sum(unless_none, counts, shapes))

        constant = whole_less_parts(lambda count, _: self._of("log", count))
        return self._terms((constant, []), (whole_less_parts(partial(self._of, "lbeta")), [alpha]))

    def _solved(self, y: Box, mu: Box, factor: Box) -> tuple[Number, Number]:
        """The squared length of factor \\ (y - mu), and minus the factor's log determinant."""
        context, builder = self.context, self.context.builder
        shape = arithmetic.common_shape(context, [y, mu])
        for each in factor.shape:
            context.require_equal(shape[0], each)
        builder.check("{0} > 0", context.node(shape[0]))
        lower = factor if factor.host else sums.computed(context, factor)
        cell, z = sums.in_cell(context, shape, False, y.var or mu.var or factor.var)
        with context.loop(shape[0]) as i:
            gap = self._of("Minus__", y.at((i,)), mu.at((i,)))
            terms.finite(context, gap)

            def earlier(j: Index) -> Number:
                builder.check("{0} == 0", context.node(lower.at((*j, i))))
                return self._of("Times__", lower.at((i, *j)), z.at(j))

            known = sums.total(context, [], (arithmetic.shifted(context, i, -1),), earlier)
            own = self._of("Divide__", self._of("Minus__", gap, known), lower.at((i, i)))
            builder.store(cell, context.node(own), sums.address(context, shape, (i,)))
        logs = sums.total(context, [], shape, lambda at: self._of("log", lower.at(at + at)))
        terms.finite(context, logs)
        return self._sum(partial(self._of, "square"), z), self._of("PMinus__", logs)

    def _constant(self, y: Box, base: Number) -> Number:
        return self._of("Times__", self._of("Times__", -0.5, y.shape[0]), self._of("log", base))

    def multi_normal_cholesky_lpdf(self, y: Box, mu: Box, factor: Box) -> Number:
        squares, scale = self._solved(y, mu, factor)
        return self._terms(
            (self._constant(y, self._of("Times__", 2, self._of("pi"))), []),
            (scale, [factor]),
            (self._of("Times__", -0.5, squares), [y, mu, factor]),
        )

    def multi_student_t_cholesky_lpdf(self, y: Box, nu: Number, mu: Box, factor: Box) -> Number:
        self.context.builder.check("{0} > 0", terms.finite(self.context, nu))
        squares, scale = self._solved(y, mu, factor)
        half = self._of("Times__", 0.5, nu)
        power = self._of("fma", 0.5, y.shape[0], half)
        gammas = self._of("Minus__", self._of("lgamma", power), self._of("lgamma", half))
        spread = self._of("log1p", self._of("Divide__", squares, nu))
        return self._terms(
            (self._constant(y, self._of("pi")), []),
            (self._of("Plus__", gammas, self._constant(y, nu)), [nu]),
            (scale, [factor]),
            (self._of("PMinus__", self._of("Times__", power, spread)), [y, nu, mu, factor]),
        )

    def _factor(self, given: Box) -> Box:
        """Of a covariance that differs between rows."""
        context, builder = self.context, self.context.builder
        context.require_equal(*given.shape)
        covariance = sums.computed(context, given)
        cell, lower = sums.in_cell(context, covariance.shape, False, covariance.var)

        def put(value: Number, *index: Number) -> None:
            builder.store(cell, context.node(value), sums.address(context, lower.shape, index))

        def rest(i: Number, j: Number) -> Number:
            known = sums.total(
                context,
                [],
                (arithmetic.shifted(context, j, -1),),
                lambda k: self._of("Times__", lower.at((i, *k)), lower.at((j, *k))),
            )
            return self._of("Minus__", covariance.at((i, j)), known)

        with context.loop(lower.shape[0]) as i:
            with context.loop(arithmetic.shifted(context, i, -1)) as j:
                pair = (context.node(covariance.at(each)) for each in ((i, j), (j, i)))
                builder.check("fabs({0} - {1}) <= 1e-8", *pair)
                put(self._of("Divide__", rest(i, j), lower.at((j, j))), i, j)
                put(ZERO, j, i)
            put(self._of("sqrt", rest(i, i)), i, i)
        return lower

    def multi_normal_lpdf(self, y: Box, mu: Box, covariance: Box) -> Number:
        return self.multi_normal_cholesky_lpdf(y, mu, self._factor(covariance))

    def multi_student_t_lpdf(self, y: Box, nu: Number, mu: Box, covariance: Box) -> Number:
        return self.multi_student_t_cholesky_lpdf(y, nu, mu, self._factor(covariance))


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


def _on_host(context: Context, covariance: Item, host: Expr) -> Box:
    """Its Cholesky factor, found once for all the rows."""
    call = Expr("builtin", "cholesky_decompose", (host,), host.type, host.autodiff)
    return context.stored(replace(call, fixed=host.fixed), shape_of(covariance))


def density(context: Context, call: Expr, items: Sequence[Item], propto: bool) -> Number:
    name = call.name
    if name.startswith("categorical") and isinstance(items[0], Box):
        raise DeclinedError(f"{name} has a kernel only for one outcome at a time")
    args = [indexing.sent_whole(context, it) if isinstance(it, Box) else it for it in items]
    by_row = {
        at: each
        for at, (each, rank) in enumerate(zip(args, RANKS[name], strict=True))
        if isinstance(each, Box) and len(each.shape) > rank
    }
    if not (by_row or context.sweep):
        raise DeclinedError(f"{name} joins the rows")
    if name in ("multi_normal_lpdf", "multi_student_t_lpdf") and (host := items[-1].host):
        name, args[-1] = f"{name[:-5]}_cholesky_lpdf", _on_host(context, items[-1], host)

    def row(index: Index) -> Number:
        own = (
            sums.line(context, by_row[at], *index) if at in by_row else each
            for at, each in enumerate(args)
        )
        found: Number = getattr(_Row(context, propto), name)(*own)
        return found

    rows = [replace(each, shape=each.shape[:1]) for each in by_row.values()]
    return terms.total(context, call, args, arithmetic.common_shape(context, rows), row)
