// Special functions, in the C that OpenCL and C++ share. They are for the places where Stan's
// formulas subtract numbers that are large and nearly equal.

// From here on, the two asymptotic series are good to double precision.
enum { ASYMPTOTIC = 10 };

static inline double log_sqrt_two_pi() { return 0.91893853320467274178; }

// count * value, where a count of 0 hides a value that is infinite.
static inline double times(double count, double value) { return count == 0 ? 0 : count * value; }

static inline double stirling(double x) { return (x - 0.5) * log(x) - x + log_sqrt_two_pi(); }

static inline double stirling_series(double x) {
  const double r = 1 / x, s = r * r;
  const double tail = 1.0 / 1680 - s * (1.0 / 1188 - s * (691.0 / 360360 - s / 156));
  return r * (1.0 / 12 - s * (1.0 / 360 - s * (1.0 / 1260 - s * tail)));
}

// lgamma(x), less Stirling's approximation.
static inline double stirling_error(double x) {
  return x < ASYMPTOTIC ? lgamma(x) - stirling(x) : stirling_series(x);
}

static inline double digamma_series(double x) {
  const double r = 1 / x, s = r * r;
  const double tail = 1.0 / 240 - s * (1.0 / 132 - s * (691.0 / 32760 - s / 12));
  return 0.5 * r + s * (1.0 / 12 - s * (1.0 / 120 - s * (1.0 / 252 - s * tail)));
}

// For x > 0. The steps up to the series are summed as one fraction, because division is slow.
static inline double digamma(double x) {
  double numerator = 0, denominator = 1;
  for (; x > 0 && x < ASYMPTOTIC; x += 1) {
    numerator = numerator * x + denominator;
    denominator *= x;
  }
  return log(x) - digamma_series(x) - numerator / denominator;
}

static inline double log_less_digamma(double x) {
  return x < ASYMPTOTIC ? log(x) - digamma(x) : digamma_series(x);
}

// digamma(x + n) - digamma(x), of which the two terms share most digits when x is large.
static inline double digamma_gap(double x, double n) {
  return x > 100 ? log1p(n / x) + (digamma_series(x) - digamma_series(x + n))
                 : digamma(x + n) - digamma(x);
}

// log1p(t) - t, for |t| <= 0.1.
static inline double log1p_less_linear(double t) {
  const double r = t / (2 + t), s = r * r;
  const double tail = 1.0 / 9 + s * (1.0 / 11 + s / 13);
  return r * (2 * s * (1.0 / 3 + s * (1.0 / 5 + s * (1.0 / 7 + s * tail))) - t);
}

// How far a mean is from x. Each form is exact where the other has lost its digits.
typedef struct {
  double x, difference, log_ratio;  // mean - x, and log(mean / x)
} Gap;

static inline bool is_narrow(Gap gap) { return fabs(gap.difference) < 0.1 * gap.x; }

static inline double log_ratio(Gap gap) {
  return is_narrow(gap) ? log1p(gap.difference / gap.x) : gap.log_ratio;
}

// x log(x / mean) + mean - x, the term of Loader's saddle-point densities.
static inline double deviance(Gap gap) {
  return is_narrow(gap) ? -gap.x * log1p_less_linear(gap.difference / gap.x)
                        : gap.difference - gap.x * gap.log_ratio;
}

// shape log(mean) - mean - lgamma(shape), where shape is gap.x.
static inline double gamma_saddle(Gap gap) {
  return 0.5 * log(gap.x) - log_sqrt_two_pi() - stirling_error(gap.x) - deviance(gap);
}

// A probability p and its complement q, neither found by subtraction from the other.
typedef struct {
  double p, q, log_p, log_q;
} Odds;

static inline Odds odds_of_probability(double p) {
  const Odds odds = {p, 1 - p, log(p), log1p(-p)};
  return odds;
}

// 2 atanh(t), for |t| <= 0.172.
static inline double twice_atanh(double t) {
  const double s = t * t;
  const double tail = 2.0 / 11 + s * (2.0 / 13 + s * (2.0 / 15 + s * (2.0 / 17 + s * (2.0 / 19))));
  return t * (2 + s * (2.0 / 3 + s * (2.0 / 5 + s * (2.0 / 7 + s * (2.0 / 9 + s * tail)))));
}

// `small` is the lesser of p / q and q / p. Most rows of most models pay for this, so one division
// gives both p and the t of log(u) = 2 atanh(t), where u is 1 + small or half of that.
static inline Odds odds_of_ratio(bool p_is_greater, double small, double log_small) {
  const bool is_halved = small > M_SQRT2 - 1;
  const double sum = 1 + small, below = small + (is_halved ? 3 : 2), shared = 1 / (sum * below);
  const double t = (small - (is_halved ? 1 : 0)) * (sum * shared);
  const double log_greater = (is_halved ? -M_LN2 : 0) - twice_atanh(t);
  // Newton's step rounds it as Stan's 1 / sum is rounded, which shows in 1 - inv_logit(x).
  const double rough = below * shared, greater = fma(rough, fma(-sum, rough, 1.0), rough);
  const double lesser = small * greater;
  const double log_lesser = log_small + log_greater;
  const Odds odds = {p_is_greater ? greater : lesser, p_is_greater ? lesser : greater,
                     p_is_greater ? log_greater : log_lesser,
                     p_is_greater ? log_lesser : log_greater};
  return odds;
}

static inline Odds odds_of_logit(double t) { return odds_of_ratio(t > 0, exp(-fabs(t)), -fabs(t)); }

// p is a / (a + b).
static inline Odds odds_of_parts(double a, double b) {
  const double small = a > b ? b / a : a / b;
  return odds_of_ratio(a > b, small, log(small));
}

static inline Odds complement(Odds odds) {
  const Odds other = {odds.q, odds.p, odds.log_q, odds.log_p};
  return other;
}

static inline double log_beta(double a, double b) {
  const double sum = a + b, errors = stirling_error(a) + stirling_error(b) - stirling_error(sum);
  const Odds odds = odds_of_parts(a, b);
  return (a - 0.5) * odds.log_p + (b - 0.5) * odds.log_q - 0.5 * log(sum) + log_sqrt_two_pi() +
         errors;
}

// From a to its share of a + b.
static inline Gap gap_to_share(double a, double b, Odds odds) {
  const Gap gap = {a, b * odds.p - a * odds.q, log1p(b / a) + odds.log_p};
  return gap;
}

// a log(p) + b log(q) - lbeta(a, b).
static inline double beta_saddle(double a, double b, Odds odds) {
  return 0.5 * log(a * (b / (a + b))) - log_sqrt_two_pi() + stirling_error(a + b) -
         stirling_error(a) - stirling_error(b) - deviance(gap_to_share(a, b, odds)) -
         deviance(gap_to_share(b, a, complement(odds)));
}

// Its derivative by a.
static inline double beta_saddle_slope(double a, double b, Odds odds) {
  return log_ratio(gap_to_share(a, b, odds)) + (log_less_digamma(a) - log_less_digamma(a + b));
}

// Beyond this, erfc is found from its continued fraction, which does not underflow.
enum { ERFC_TAIL = 5 };

// The r in erfc(w) = exp(-w^2) / (sqrt(pi) (w + r)). The fraction is divided out only at the end.
static inline double erfc_remainder(double w) {
  const double r = 1 / w, s = r * r;
  double numerator = 0, denominator = 1;
  for (int k = 20; k > 0; k--) {
    const double next = denominator + s * numerator;
    numerator = 0.5 * k * denominator;
    denominator = next;
  }
  return r * numerator / denominator;
}
