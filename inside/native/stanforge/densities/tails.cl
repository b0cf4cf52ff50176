// NAME_tail is NAME_lcdf, or with UPPER in `terms`, NAME_lccdf. row.cl has the rules, but here the
// outcome may be infinite, or on the edge of the support, as a truncation's bound often is.

static inline bool is_positive(double x) { return x > 0 && x < INFINITY; }

static inline bool is_located(double y, double mu, double sigma) {
  return y == y && fabs(mu) < INFINITY && is_positive(sigma);
}

static inline Row refused() {
  const Row row = {NAN, {0}};
  return row;
}

// For an outcome with all of the distribution on one side.
static inline Row outside(int terms, bool is_above) {
  const Row row = {is_above == ((terms & UPPER) != 0) ? -(double)INFINITY : 0, {0}};
  return row;
}

// The same, where the tail that holds everything has this derivative by one argument.
static inline Row on_edge(int terms, bool is_above, int argument, double slope) {
  Row row = outside(terms, is_above);
  if (row.density == 0) row.by[argument] = slope;
  return row;
}

// Of a symmetric distribution, the upper tail is the lower tail of -z.
static inline double side_of(int terms) { return terms & UPPER ? -1 : 1; }

// From a tail with its derivative by side * z, for the arguments y, mu and sigma.
static inline Row located_tail(int terms, double z, double sigma, double side, Row tail) {
  const double by_y = side * tail.by[0] * (1 / sigma);
  const Row row = {tail.density, {by_y, -by_y, -by_y * z}};
  return fabs(z) == INFINITY ? outside(terms, z > 0) : row;
}

static inline Row log_normal_cdf(double t) {
  if (t > 0) {
    const double rest = 0.5 * erfc(t * M_SQRT1_2);
    const Row near = {log1p(-rest), {exp(-0.5 * t * t - log_sqrt_two_pi()) / (1 - rest)}};
    return near;
  }
  Row far = log_twice_normal_cdf(t);
  far.density -= M_LN2;
  return far;
}

static inline Row normal_tail(int terms, double y, double mu, double sigma) {
  const double z = standardised(y, mu, sigma), side = side_of(terms);
  return only_if(is_located(y, mu, sigma),
                 located_tail(terms, z, sigma, side, log_normal_cdf(side * z)));
}

static inline Row std_normal_tail(int terms, double y) { return normal_tail(terms, y, 0, 1); }

static inline Row lognormal_tail(int terms, double y, double mu, double sigma) {
  Row row = normal_tail(terms, log(y), mu, sigma);
  row.by[0] = times(row.by[0], 1 / y);
  return row;
}

static inline Row logistic_tail(int terms, double y, double mu, double sigma) {
  const double z = standardised(y, mu, sigma), side = side_of(terms);
  const Odds odds = odds_of_logit(side * z);
  const Row tail = {odds.log_p, {odds.q}};
  return only_if(is_located(y, mu, sigma), located_tail(terms, z, sigma, side, tail));
}

static inline Row cauchy_tail(int terms, double y, double mu, double sigma) {
  const double z = standardised(y, mu, sigma), side = side_of(terms);
  const double far = atan2(1.0, fabs(side * z)) * M_1_PI, height = M_1_PI / (1 + z * z);
  const Row tail = {side * z > 0 ? log1p(-far) : log(far),
                    {height / (side * z > 0 ? 1 - far : far)}};
  return only_if(is_located(y, mu, sigma), located_tail(terms, z, sigma, side, tail));
}

// A half, and Simpson's rule from 0 to a tiny t. The derivatives are by t and by nu.
static inline Row central_student_t(double t, double nu) {
  double area = 0.5, by_nu = 0, height = 0;
  for (int i = 0; i < 3; i++) {
    const Row row = student_t_lpdf(CONSTANTS | SECOND, 0.5 * i * t, nu, 0, 1);
    height = exp(row.density);
    const double part = t * height * (i == 1 ? 4.0 / 6 : 1.0 / 6);
    area += part;
    by_nu += part * row.by[1];
  }
  const Row row = {log(area), {height / area, by_nu / area}};
  return row;
}

// Likewise, for any t.
static inline Row lower_student_t(int terms, double t, double nu) {
  // At 0, the derivative is a ratio of two zeros. Near 0, that ratio's own derivative has no
  // digits.
  if (terms & NESTED && t * t < 4e-8 * nu / (1 + nu)) return central_student_t(t, nu);
  if (fabs(t) < 1e-30) t = -1e-30;
  const Row both = incomplete_beta(false, odds_of_parts(nu, t * t), 0.5 * nu, 0.5);
  const Row far = {both.density - M_LN2, {-2 * both.by[0] / t, both.by[0] / nu + 0.5 * both.by[1]}};
  return t > 0 ? other_tail(far) : far;
}

static inline Row student_t_tail(int terms, double y, double nu, double mu, double sigma) {
  if (!(is_located(y, mu, sigma) && is_positive(nu))) return refused();
  const double z = standardised(y, mu, sigma), side = side_of(terms);
  if (fabs(z) == INFINITY) return outside(terms, z > 0);
  const Row tail = lower_student_t(terms, side * z, nu);
  const Row found = located_tail(terms, z, sigma, side, tail);
  const Row row = {found.density, {found.by[0], tail.by[1], found.by[1], found.by[2]}};
  return row;
}

// The tail that is exp(-h), or the other, with its derivative by log(h).
static inline Row hazard_tail(bool is_survival, double h, double log_h) {
  const Row survival = {-h, {-h}}, early = {log_h, {1}};
  const double failed = log1m_exp(-h);
  const Row failure = {failed, {exp(log_h - h - failed)}};
  return is_survival ? survival : h < 1e-20 ? early : failure;
}

static inline Row exponential_tail(int terms, double y, double beta) {
  if (!(y >= 0 && is_positive(beta))) return refused();
  if (!is_positive(y)) return on_edge(terms, y > 0, 0, y == 0 ? -beta : 0);
  const Row tail = hazard_tail(terms & UPPER, beta * y, log(beta * y));
  const Row row = {tail.density, {tail.by[0] / y, tail.by[0] / beta}};
  return row;
}

static inline Row gumbel_tail(int terms, double y, double mu, double beta) {
  const double z = standardised(y, mu, beta);
  const Row tail = hazard_tail(!(terms & UPPER), exp(-z), -z);
  return only_if(is_located(y, mu, beta), located_tail(terms, z, beta, -1, tail));
}

// h is (y / sigma) ^ (side * alpha).
static inline Row power_tail(int terms, double y, double alpha, double sigma, double side) {
  if (!(y >= 0 && is_positive(alpha) && is_positive(sigma))) return refused();
  if (!is_positive(y)) return on_edge(terms, y > 0, 0, y == 0 && alpha == 1 ? -1 / sigma : 0);
  const double by_alpha = side * log(y / sigma), log_h = alpha * by_alpha;
  const Row tail = hazard_tail(side != side_of(terms), exp(log_h), log_h);
  const double by_log_y = side * alpha * tail.by[0];
  const Row row = {tail.density, {by_log_y / y, by_alpha * tail.by[0], -by_log_y / sigma}};
  return row;
}

static inline Row weibull_tail(int terms, double y, double alpha, double sigma) {
  return power_tail(terms, y, alpha, sigma, 1);
}

static inline Row frechet_tail(int terms, double y, double alpha, double sigma) {
  return only_if(y > 0, power_tail(terms, y, alpha, sigma, -1));
}

static inline Row gamma_tail(int terms, double y, double alpha, double beta) {
  if (!(y >= 0 && is_positive(alpha) && is_positive(beta))) return refused();
  if (!is_positive(y)) return on_edge(terms, y > 0, 0, y == 0 && alpha == 1 ? -beta : 0);
  const Row tail = incomplete_gamma(terms & UPPER, beta * y, alpha);
  const Row row = {tail.density, {tail.by[0] / y, tail.by[1], tail.by[0] / beta}};
  return row;
}

static inline Row beta_tail(int terms, double y, double alpha, double beta) {
  if (!(y >= 0 && y <= 1 && is_positive(alpha) && is_positive(beta))) return refused();
  if (y == 0) return on_edge(terms, false, 0, alpha == 1 ? -beta : 0);
  if (y == 1) return on_edge(terms, true, 0, beta == 1 ? alpha : 0);
  Row row = incomplete_beta(terms & UPPER, odds_of_probability(y), alpha, beta);
  row.by[0] /= y * (1 - y);
  return row;
}

static inline Row poisson_tail(int terms, double n, double lambda) {
  if (!(lambda >= 0 && lambda < INFINITY)) return refused();
  if (n < 0) return outside(terms, false);
  if (lambda == 0) return on_edge(terms, true, 1, n == 0 ? -1 : 0);
  const Row tail = incomplete_gamma(!(terms & UPPER), lambda, n + 1);
  const Row row = {tail.density, {0, tail.by[0] / lambda}};
  return row;
}

static inline Row binomial_tail(int terms, double n, double trials, double theta) {
  if (!(trials >= 0 && theta >= 0 && theta <= 1)) return refused();
  if (n < 0 || n >= trials) return outside(terms, n >= 0);
  if (theta == 0) return on_edge(terms, true, 2, n == 0 ? -trials : 0);
  if (theta == 1) return on_edge(terms, false, 2, n + 1 == trials ? trials : 0);
  const Row tail = incomplete_beta(!(terms & UPPER), odds_of_probability(theta), n + 1, trials - n);
  const Row row = {tail.density, {0, 0, tail.by[0] / (theta * (1 - theta))}};
  return row;
}

static inline Row neg_binomial_tail(int terms, double n, double alpha, double beta) {
  if (!(is_positive(alpha) && is_positive(beta))) return refused();
  if (n < 0) return outside(terms, false);
  const Row tail = incomplete_beta(terms & UPPER, odds_of_parts(beta, 1), alpha, n + 1);
  const Row row = {tail.density, {0, tail.by[1], tail.by[0] / beta}};
  return row;
}

static inline Row neg_binomial_2_tail(int terms, double n, double mu, double phi) {
  const double beta = phi / mu;
  const Row tail = neg_binomial_tail(terms, n, phi, beta);
  const Row row = {tail.density, {0, -tail.by[2] * beta / mu, tail.by[1] + tail.by[2] / mu}};
  return row;
}
