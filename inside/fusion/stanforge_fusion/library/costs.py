"""What a function costs for one element: nanoseconds on one core, with its derivatives.

They are round figures. What rests on them needs them only to within a factor of two or so.
"""

import re
from functools import cache

_BY_NAME = (
    (r"(std_normal|normal|exponential|double_exponential|uniform)(_id_glm)?_lpdf", 4),
    (r"von_mises_l?c?cdf", 1000),
    (r"beta_neg_binomial_(l?c?cdf|lpmf)", 500),
    (r"beta_binomial_l?c?cdf", 200),
    (r".*_l?c?cdf|.*(bessel|gamma_[pq]|inc_beta|owens_t|hypergeometric).*", 100),
    (r"wiener.*", 400),
    (r"(neg_binomial|beta|dirichlet|von_mises|skew_normal|yule|ordered).*", 60),
    (r".*gamma.*|lbeta|lchoose", 60),
    (r".*_(lp[dm]f|rng)", 20),
    (
        r"\w+__|f?(abs|max|min)|fma|square|cube|fourth_power|sum|mean|prod|step|floor|ceil|round|inv|Fn\w+",
        0.5,
    ),
    (r"(rep|to|append|zeros|ones|is|diag)_.*|.*dot_.*|head|tail|segment|row|col|add_diag", 0.5),
)


@cache
def of(name: str) -> float:
    if name.endswith("Pow__"):
        return of("pow")
    return next((cost for pattern, cost in _BY_NAME if re.fullmatch(pattern, name)), 12)
