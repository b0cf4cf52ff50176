// Stan's functions that only fused statements need. rules.py, densities.py and ordinal.py name
// them.

static inline double inv_logit(double x) { return odds_of_logit(x).p; }

static inline double log1p_exp(double x) { return -odds_of_logit(x).log_q; }

static inline double log_sum_exp(double a, double b) {
  if (a == b && isinf(a)) return a;
  return (a > b ? a : b) + log1p(exp(-fabs(a - b)));
}

static inline double log_diff_exp(double a, double b) {
  return a == b && a < INFINITY ? -INFINITY : a + log1m_exp(b - a);
}

// Stan takes the slope at 0 to be 0, but for an exponent of 1 that is data.
static inline double power_slope(double base, double exponent, double power) {
  return base == 0 ? (exponent == 1 ? NAN : 0) : exponent * power / base;
}

// Above 0 it rounds as Stan's Phi does, which shows in 1 - Phi(x).
static inline double normal_area(double x) {
  const double far = x < -37.5 ? 0 : erfc(M_SQRT1_2 * fabs(x));
  return 0.5 * (x > 0 ? 1 + (1 - far) : far);
}

static inline double normal_height(double x) { return exp(-0.5 * x * x - log_sqrt_two_pi()); }

static inline double any_digamma(double x) {
  return x > 0 ? digamma(x) : digamma(1 - x) - M_PI / tan(M_PI * (x - rint(x)));
}

static inline double log_beta(double a, double b) {
  const double sum = a + b, errors = stirling_error(a) + stirling_error(b) - stirling_error(sum);
  const Odds odds = odds_of_parts(a, b);
  return (a - 0.5) * odds.log_p + (b - 0.5) * odds.log_q - 0.5 * log(sum) + log_sqrt_two_pi() +
         errors;
}

static inline Row beta_binomial_lpmf(int terms, double n, double trials, double a, double b) {
  const double misses = trials - n, by_both = digamma(a + b) - digamma(a + b + trials);
  Row row = {
      log_beta(n + a, misses + b) - log_beta(a, b),
      {0, 0, digamma(n + a) - digamma(a) + by_both, digamma(misses + b) - digamma(b) + by_both}};
  if (keeps(terms, 0) && n > 0 && misses > 0) {
    row.density -= log_beta(n + 1, misses + 1) + log1p(trials);
  }
  return only_if(n >= 0 && misses >= 0 && a > 0 && b > 0, row);
}

// log(I0(kappa)) - kappa, and its derivative, by DLMF 10.25.2 or 10.40.1.
static inline Shape von_mises_shape(double kappa, bool is_kept) {
  const bool is_large = kappa > 20;
  double term = 1, sum = 1, weighted = 0;
  for (int m = 1; is_kept && m < 40 && term > 1e-18 * sum; m++) {
    term *= is_large ? (m - 0.5) * (m - 0.5) / (2 * m * kappa) : 0.25 * kappa * kappa / (m * m);
    sum += term;
    weighted += m * term;
  }
  const double front = is_large ? -0.5 * log(kappa) - log_sqrt_two_pi() : -kappa;
  const double slope =
      is_large ? -(0.5 + weighted / sum) / kappa : times(weighted, 2 / (kappa * sum)) - 1;
  const Shape shape = {kappa, 0, is_kept ? front + log(sum) : -kappa, slope};
  return shape;
}

static inline Row von_mises_lpdf_prepared(int terms, double y, double mu, Shape kappa) {
  const double sine = sin(0.5 * (y - mu)), fall = -2 * sine * sine;
  const double by_mu = kappa.value * sin(y - mu);
  const Row row = {kappa.value * fall - kappa.term - (keeps(terms, 0) ? 2 * log_sqrt_two_pi() : 0),
                   {-by_mu, by_mu, fall - kappa.by_value}};
  return only_if(kappa.value >= 0, row);
}

// The class between two cut points, of which the outermost are infinite.
static inline Row ordered_probit_row(double eta, double lower, double upper) {
  const bool is_last = upper == INFINITY;
  const Row near = log_normal_cdf(is_last ? eta - lower : upper - eta);
  double density = near.density;
  double by_lower = is_last ? -near.by[0] : 0, by_upper = is_last ? 0 : near.by[0];
  if (!is_last && lower > -INFINITY) {
    const Row far = log_normal_cdf(lower - eta);
    const double gap = far.density - near.density;
    density += log1m_exp(gap);
    by_lower = -far.by[0] / expm1(-gap);
    by_upper /= -expm1(gap);
  }
  const Row row = {density, {-by_lower - by_upper, by_lower, by_upper}};
  return row;
}
