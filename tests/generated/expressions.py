"""Random Stan expressions of a given type, size and domain."""

from dataclasses import dataclass, field
from random import Random

# From any real value to one inside each domain of the conformance suite. `scale` is data, and
# takes positive values to extremes.
_INTO_DOMAIN = {
    "real": "{}",
    "positive": "(scale * exp(0.5 * {}))",
    "probability": "inv_logit({})",
    "tiny": "(0.4 * inv_logit({}))",
    "below": "(-3 - exp({}))",
    "above": "(3 + exp({}))",
}
INTEGER_DOMAINS = ("binary", "count", "trials", "category")

# Each size is a Stan variable: rows, predictors, classes and groups.
_VECTORS = {
    "N": ("u", "ut'", "to_vector(ua)", "g[group]", "pair[2]", "W[:, 1]", "mu"),
    "K": ("b", "bt'", "B[:, 2]", "Bt[1]'", "col(B, C)"),
    "C": ("ac", "B[1]'", "Bt[:, K]"),
}
_DATA_VECTORS = {
    "N": ("y_real", "X[:, K]", "copied", "both.1", "nested[1]", "Xt[1]'"),
    "K": ("known", "rep_vector(0.3, K)", "linspaced_vector(K, -1, 1)"),
    "C": ("zeros_vector(C)", "linspaced_vector(C, -1, 1)"),
}
_MATRICES = {("N", "K"): ("W", "Wt'"), ("K", "C"): ("B", "Bt'")}
_DATA_MATRICES = {("N", "K"): ("X", "X", "Xt'", "X[order]"), ("K", "C"): ("Known", "Knownt'")}


@dataclass
class Expressions:
    random: Random
    scalars: list[str] = field(default_factory=lambda: ["a", "b[1]", "ac[2]", "log(s)"])
    """The real values that depend on parameters. A program adds its own."""

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, *choices):
        """A choice that is a function is called, so that only the chosen one is made."""
        chosen = self.random.choice(choices)
        return chosen() if callable(chosen) else chosen

    def scalar(self, data: bool = False) -> str:
        if data:
            return self.pick("0.25", "1", "shift", "known[1]", "both.2")
        return self.pick(*self.scalars, lambda: f"({self.scalar()} * {self.scalar(True)})")

    def vector(self, size: str, data: bool = False, depth: int = 2) -> str:
        if depth == 0 or self.chance(0.3):
            return self.pick(*(_DATA_VECTORS if data else _VECTORS)[size])

        def inner(of=size, data=data):
            return self.vector(of, data, depth - 1)

        half = f"{size} %/% 2"
        product = {"N": ("N", "K"), "K": ("K", "C")}.get(size)
        return self.pick(
            lambda: f"({inner()} + {self.scalar(data)})",
            lambda: f"({inner()} .* {inner(data=True)})",
            lambda: f"(-{inner()})",
            lambda: f"sin({inner()})",
            lambda: f"reverse({inner()})",
            lambda: f"rep_vector({self.scalar(data)}, {size})",
            lambda: f"rep_matrix({inner()}', 3)[2]'",
            lambda: f"({inner()})[1:{size}]",
            lambda: f"tail(append_row({self.scalar(data)}, {inner()}), {size})",
            lambda: f"append_row(head({inner()}, {half}), tail({inner()}, {size} - {half}))",
            lambda: f"(shift > 0 ? {inner()} : {inner()})",
            lambda: f"({inner()})[order]" if size == "N" else inner(),
            lambda: (
                f"({self.matrix(*product, True, depth - 1)} * {inner(product[1])} / {product[1]})"
                if product
                else inner()
            ),
        )

    def matrix(self, rows: str, columns: str, data: bool = False, depth: int = 2) -> str:
        if depth == 0 or self.chance(0.5):
            return self.pick(*(_DATA_MATRICES if data else _MATRICES)[rows, columns])

        def inner():
            return self.matrix(rows, columns, data, depth - 1)

        return self.pick(
            lambda: f"({inner()} * {self.scalar(data)})",
            lambda: f"(2 * ({inner()})')'",
            lambda: f"({inner()} * identity_matrix({columns}))",
            lambda: f"append_row({inner()}, {inner()})[1:{rows}]",
            lambda: f"append_col({inner()}, {inner()})[:, 2:{columns} + 1]",
            lambda: f"rep_matrix({self.vector(rows, data, depth - 1)}, {columns})",
            lambda: f"rep_matrix({self.vector(columns, data, depth - 1)}', {rows})",
            lambda: f"to_matrix({inner()}', {rows}, {columns})",
        )

    def integers(self, domain: str) -> str:
        name = f"y_{domain}"
        return self.pick(
            *[name] * 4,
            f"copied_{domain}",
            f"{name}[1:N]",
            f"append_array(head({name}, N %/% 2), tail({name}, N - N %/% 2))",
            f"rep_array({name}, 2)[2]",
        )

    def reals(self, domain: str, kind: str, data: bool) -> str:
        """A scalar, or a vector, row_vector or array of N."""
        if kind == "scalar":
            return _INTO_DOMAIN[domain].format(self.scalar(data))
        if data and f"y_{domain}" in ("y_real", "y_positive", "y_probability") and self.chance(0.7):
            return {"vector": "y_{}", "row_vector": "row_{}", "array": "array_{}"}[kind].format(
                domain
            )
        if domain == "real" and kind != "vector" and not data and self.chance(0.5):
            return "ut" if kind == "row_vector" else "ua"
        vector = _INTO_DOMAIN[domain].format(self.vector("N", data))
        return {"vector": "{}", "row_vector": "({})'", "array": "to_array_1d({})"}[kind].format(
            vector
        )
