"""A call of a random density of `mu`, whose other arguments are left to the grammar."""

from random import Random

from stanforge_fusion.library.densities import OTHER_TAILS, TAILS
from tests.generated.expressions import INTEGER_DOMAINS
from tests.generated.programs import FUNCTIONS, Call

_NOT_OFFLOADED = {
    "ordered_logistic_lpmf": [["category"], ["real"], ["cuts"]],
    "ordered_probit_lpmf": [["category"], ["real"], ["cuts"]],
    "von_mises_lpdf": [["real"], ["real"], ["positive"]],
    "beta_binomial_lpmf": [["count"], ["trials"], ["positive"], ["positive"]],
    "beta_neg_binomial_lpmf": [["count"], ["positive"], ["positive"], ["positive"]],
    "yule_simon_lpmf": [["category"], ["positive"]],
    "loglogistic_lpdf": [["positive"], ["positive"], ["positive"]],
    "skew_double_exponential_lpdf": [["real"], ["real"], ["positive"], ["probability"]],
}
_PLAIN = {name: each for name, each in (FUNCTIONS | _NOT_OFFLOADED).items() if "_glm_" not in name}
_COMMON = ["normal_lpdf", "bernoulli_logit_lpmf", "poisson_log_lpmf", "ordered_logistic_lpmf"]
# Stan's loglogistic has a cdf, but not its logarithms.
_WITH_TAILS = [name for name in _PLAIN if name[:-5] in {*TAILS, *OTHER_TAILS} - {"loglogistic"}]
_GLMS = [name for name in FUNCTIONS if "_glm_" in name and "categorical" not in name]
_OF_MU = {
    "real": "{}",
    "positive": "exp(0.3 * {})",
    "probability": "inv_logit({})",
    "tiny": "(0.4 * inv_logit({}))",
    "below": "(-3 - square({}))",
    "above": "(3 + square({}))",
}
_LITERALS = {"real": 0, "positive": 2, "probability": 0.3, "tiny": 0.25, "below": -4, "above": 4}


def _glm(random: Random) -> Call:
    name = random.choice(_GLMS)
    (outcome,), *rest = FUNCTIONS[name]
    matrix, weights = random.choice(
        [("X", "b"), ("X", "b"), ("X", "(s * b)"), ("X", "known"), ("Wide", "(wide / 6)")]
    )
    is_normal = name.startswith("normal")
    given = {
        ("trials",): "y_trials",
        ("real", "n", "k"): matrix,
        ("real", "k"): weights,
        ("real",): random.choice(("mu", "mu", "mu", "(mu + $term)", "$scalar")),
        ("positive",): random.choice(("s", "2.5", "$column:positive" if is_normal else "inv(s)")),
        ("cuts", "g"): "$cuts",
    }
    return Call(name, (f"y_{outcome}", *(given[tuple(each)] for each in rest)))


def density(random: Random, kind: str, has_cdf: bool = False) -> Call:
    """`kind` is "row", "column" or "glm"."""
    if kind == "glm":
        return _glm(random)
    name = random.choice(_WITH_TAILS if has_cdf else [*_PLAIN, *_COMMON * 2])
    domains = [domain for domain, *_ in _PLAIN[name]]
    at, data = ("[n]", "datum") if kind == "row" else ("", "data_column")
    reals = [position for position, domain in enumerate(domains) if domain in _OF_MU]
    # Mostly a parameter of the density, and sometimes its outcome.
    holds_mu = random.choice(reals[:1] + [position for position in reals if position] * 4)

    def argument(position: int, domain: str) -> str:
        if domain == "cuts":
            return "$cuts"
        if position == holds_mu:
            return _OF_MU[domain].format(f"mu{at}")
        if domain in INTEGER_DOMAINS or position == 0:
            return f"y_{domain}{at}"
        kinds = (kind, kind, "scalar", "scalar", data)
        return random.choice([str(_LITERALS[domain]), *(f"${each}:{domain}" for each in kinds)])

    return Call(name, tuple(argument(*each) for each in enumerate(domains)))
