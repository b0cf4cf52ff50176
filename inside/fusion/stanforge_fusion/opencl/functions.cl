// Stan's scalar functions that OpenCL lacks. rules.py names them.

static inline double inv_logit(double x) {
  const double small = exp(-fabs(x));
  return (x < 0 ? small : 1) / (1 + small);
}

static inline double log1p_exp(double x) { return (x > 0 ? x : 0) + log1p(exp(-fabs(x))); }

static inline double log1m_exp(double x) { return x > -M_LN2 ? log(-expm1(x)) : log1p(-exp(x)); }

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

static inline double normal_area(double x) { return x < -37.5 ? 0 : 0.5 * erfc(-M_SQRT1_2 * x); }

static inline double normal_height(double x) { return exp(-0.5 * x * x - log_sqrt_two_pi()); }

static inline double any_digamma(double x) {
  return x > 0 ? digamma(x) : digamma(1 - x) - M_PI / tanpi(x);
}

static inline double log_beta(double a, double b) {
  const double sum = a + b, errors = stirling_error(a) + stirling_error(b) - stirling_error(sum);
  const Odds odds = odds_of_parts(a, b);
  return (a - 0.5) * odds.log_p + (b - 0.5) * odds.log_q - 0.5 * log(sum) + log_sqrt_two_pi() +
         errors;
}
