// Densities of counts and classes. row.cl has the rules.

// Below this count, a product of that many factors is quicker than lgamma.
enum { FEW = 32 };

static inline double log_factorial(double n) {
  if (n >= FEW) return lgamma(n + 1);
  double product = 1;
  for (double k = 2; k <= n; k++) product *= k;
  return log(product);
}

static inline Row bernoulli_lpmf(int terms, double n, double theta) {
  const Row row = {n == 1 ? log(theta) : log1p(-theta), {0, 1 / (n == 1 ? theta : theta - 1)}};
  return only_if((n == 0 || n == 1) && theta >= 0 && theta <= 1, row);
}

// Below -20, Stan keeps only the leading term.
static inline Row bernoulli_logit_lpmf_prepared(int terms, double n, double alpha, Odds odds) {
  const double side = 2 * n - 1, t = side * alpha;
  const Row row = {t < -20 ? t : (n == 1 ? odds.log_p : odds.log_q),
                   {0, t < -20 ? side : (n == 1 ? odds.q : -odds.p)}};
  return only_if(n == 0 || n == 1, row);
}

static inline Row bernoulli_logit_lpmf(int terms, double n, double alpha) {
  return bernoulli_logit_lpmf_prepared(terms, n, alpha, odds_of_logit(alpha));
}

static inline double binomial_density(int terms, double n, double trials, Odds odds) {
  const double misses = trials - n, plain = times(n, odds.log_p) + times(misses, odds.log_q);
  if (n < 0 || misses < 0) return NAN;
  if (!keeps(terms, 0) || n == 0 || misses == 0) return plain;
  return trials > LARGE
             ? beta_saddle(n, misses, odds) + log(trials / (n * misses))
             : plain + (log_factorial(trials) - log_factorial(n) - log_factorial(misses));
}

static inline bool binomial_lpmf_is_delicate(int terms, double n, double trials, double theta) {
  return keeps(terms, 0) && trials > LARGE;
}

static inline Row binomial_lpmf(int terms, double n, double trials, double theta) {
  const Row row = {binomial_density(terms, n, trials, odds_of_probability(theta)),
                   {0, 0, times(n, 1 / theta) - times(trials - n, 1 / (1 - theta))}};
  return only_if(theta >= 0 && theta <= 1, row);
}

static inline bool binomial_logit_lpmf_is_delicate(int terms, double n, double trials,
                                                   double alpha) {
  return trials > LARGE;
}

static inline Row binomial_logit_lpmf(int terms, double n, double trials, double alpha) {
  const Odds odds = odds_of_logit(alpha);
  const Row row = {binomial_density(terms, n, trials, odds),
                   {0, 0, n * odds.q - (trials - n) * odds.p}};
  return row;
}

static inline bool beta_binomial_lpmf_is_delicate(int terms, double n, double trials, double a,
                                                  double b) {
  return trials + a + b > LARGE;
}

static inline Row beta_binomial_lpmf(int terms, double n, double trials, double a, double b) {
  const double misses = trials - n, by_both = digamma_gap(a + b, trials);
  Row row = {0, {0, 0, digamma_gap(a, n) - by_both, digamma_gap(b, misses) - by_both}};
  if (beta_binomial_lpmf_is_delicate(terms, n, trials, a, b)) {
    // At any probability, it is the likelihood times the prior over the posterior.
    const Odds odds = odds_of_parts(n + a, misses + b);
    row.density = binomial_density(terms, n, trials, odds) + beta_saddle(a, b, odds) -
                  beta_saddle(n + a, misses + b, odds);
  } else {
    row.density = log_beta(n + a, misses + b) - log_beta(a, b);
    if (keeps(terms, 0) && n > 0 && misses > 0) {
      row.density -= log_beta(n + 1, misses + 1) + log1p(trials);
    }
  }
  return only_if(n >= 0 && misses >= 0 && a > 0 && b > 0, row);
}

static inline bool poisson_lpmf_is_delicate(int terms, double n, double lambda) {
  return keeps(terms, 0) && n > LARGE;
}

static inline bool poisson_log_lpmf_is_delicate(int terms, double n, double alpha) {
  return poisson_lpmf_is_delicate(terms, n, alpha);
}

static inline double poisson_density(int terms, double n, double mean, double log_mean) {
  if (n < 0) return NAN;
  if (poisson_lpmf_is_delicate(terms, n, mean)) {
    const Gap gap = {n, mean - n, log_mean - log(n)};
    return gamma_saddle(gap) - log(n);
  }
  return times(n, log_mean) - mean - (keeps(terms, 0) ? log_factorial(n) : 0);
}

static inline Row poisson_lpmf(int terms, double n, double lambda) {
  const Row row = {poisson_density(terms, n, lambda, log(lambda)),
                   {0, n == 0 ? -1 : (n - lambda) / lambda}};
  return only_if(lambda >= 0, row);
}

static inline Row poisson_log_lpmf(int terms, double n, double alpha) {
  const double mean = exp(alpha);
  const Row row = {poisson_density(terms, n, mean, alpha), {0, n - mean}};
  return row;
}

// Of a negative binomial.
static inline Shape shape_of(double value, bool is_kept) {
  const Shape shape = {value, log(value), is_kept ? lgamma(value) : 0,
                       is_kept ? digamma(value) : 0};
  return shape;
}

// Stan adds a shape to n - 1, which rounds a small one away.
static inline bool is_delicate_shape(double n, double shape) {
  return shape > NEAR_LIMIT || n + 1 > LARGE * fmin(shape, 1.0);
}

// The odds are mean / shape. by[1] is by the log of the mean, and by[2] by the shape with the odds
// held. `terms` says whether the shape's terms are kept (THIRD), and the factorial (CONSTANTS).
static inline Row neg_binomial_row(int terms, double n, Shape shape, Odds odds) {
  const double phi = shape.value;
  Row row = {times(n, odds.log_p) + phi * odds.log_q, {0, n * odds.q - phi * odds.p, odds.log_q}};
  if (keeps(terms, THIRD) && n > 0) {
    if (is_delicate_shape(n, phi)) {
      row.density = beta_saddle(n, phi, odds) + (keeps(terms, 0) ? -log(n) : lgamma(n));
      row.by[2] = beta_saddle_slope(phi, n, complement(odds));
    } else if (n < FEW) {
      double rising = 1, slope = 0, factorial = 1;
      for (double k = 0; k < n; k++) {
        slope = slope * (phi + k) + rising;
        rising *= phi + k;
        factorial *= k + 1;
      }
      const double per_rising = 1 / rising;
      row.density -= log(keeps(terms, 0) ? factorial * per_rising : per_rising);
      row.by[2] += slope * per_rising;
    } else {
      row.density += lgamma(n + phi) - shape.term - (keeps(terms, 0) ? lgamma(n + 1) : 0);
      if (terms & THIRD) row.by[2] += digamma(n + phi) - shape.by_value;
    }
  }
  return only_if(n >= 0 && phi > 0, row);
}

// Outside the GLM, Stan keeps the factorial with the shape's terms.
static inline Row neg_binomial_with_factorial(int terms, int shape_bit, double n, Shape shape,
                                              Odds odds) {
  const int own = (keeps(terms, shape_bit) ? CONSTANTS : 0) | (terms & shape_bit ? THIRD : 0);
  return neg_binomial_row(own, n, shape, odds);
}

static inline bool neg_binomial_lpmf_is_delicate(int terms, double n, double alpha, double beta) {
  return is_delicate_shape(n, alpha);
}

static inline Row neg_binomial_lpmf(int terms, double n, double alpha, double beta) {
  const Shape shape = shape_of(alpha, keeps(terms, SECOND));
  const Row by_odds = neg_binomial_with_factorial(terms, SECOND, n, shape, odds_of_parts(1, beta));
  const Row row = {by_odds.density, {0, by_odds.by[2], -by_odds.by[1] / beta}};
  return only_if(beta > 0, row);
}

// From the odds held to the mean held.
static inline Row with_mean_held(int terms, double n, double log_mean, double phi, Row row) {
  row.by[2] -= row.by[1] * (1 / phi);
  if (!keeps(terms, SECOND)) row.density -= n * log_mean;
  return row;
}

static inline bool neg_binomial_2_lpmf_is_delicate(int terms, double n, double mu, double phi) {
  return is_delicate_shape(n, phi);
}

static inline Row neg_binomial_2_lpmf_prepared(int terms, double n, double mu, Shape phi) {
  Row row = neg_binomial_with_factorial(terms, THIRD, n, phi, odds_of_parts(mu, phi.value));
  row = with_mean_held(terms, n, log(mu), phi.value, row);
  row.by[1] /= mu;
  return only_if(mu > 0, row);
}

static inline Row neg_binomial_2_lpmf(int terms, double n, double mu, double phi) {
  return neg_binomial_2_lpmf_prepared(terms, n, mu, shape_of(phi, keeps(terms, THIRD)));
}

static inline bool neg_binomial_2_log_lpmf_is_delicate(int terms, double n, double eta,
                                                       double phi) {
  return is_delicate_shape(n, phi);
}

static inline Row neg_binomial_2_log_lpmf_prepared(int terms, double n, double eta, Shape phi,
                                                   Odds odds) {
  return with_mean_held(terms, n, eta, phi.value,
                        neg_binomial_with_factorial(terms, THIRD, n, phi, odds));
}

static inline Row neg_binomial_2_log_lpmf(int terms, double n, double eta, double phi) {
  const Shape shape = shape_of(phi, keeps(terms, THIRD));
  return neg_binomial_2_log_lpmf_prepared(terms, n, eta, shape,
                                          odds_of_logit(eta - shape.log_value));
}

// Where phi is data, Stan's GLM leaves -phi log(phi) in a `~`. For a large phi that constant
// would take the digits that the sampler needs, so it is dropped.
static inline Row neg_binomial_2_log_glm_prepared(int terms, double n, double eta, Shape phi) {
  Row row = neg_binomial_row(terms, n, phi, odds_of_logit(eta - phi.log_value));
  if (!keeps(terms, THIRD) && phi.value <= 1e6) row.density -= phi.value * phi.log_value;
  return with_mean_held(terms, n, eta, phi.value, row);
}

// Stan's derivative is NaN once the mean overflows.
static inline bool neg_binomial_2_log_glm_is_delicate(int terms, double n, double eta, double phi) {
  return is_delicate_shape(n, phi) || eta > 600;
}

static inline Row neg_binomial_2_log_glm(int terms, double n, double eta, double phi) {
  return neg_binomial_2_log_glm_prepared(terms, n, eta, shape_of(phi, keeps(terms, THIRD)));
}

// The class between two cut points, of which the outermost are infinite.
static inline Row ordered_logistic_row(double eta, double lower, double upper) {
  const double over = eta - upper, under = lower - eta, width = -expm1(lower - upper);
  const double a = exp(-fabs(over)), b = exp(-fabs(under));
  // One division and one logarithm serve all three factors.
  const double shared = 1 / ((1 + a) * (1 + b) * width), per_ends = shared * width;
  const double p_over = (over > 0 ? 1 : a) * (1 + b) * per_ends;
  const double p_under = (under > 0 ? 1 : b) * (1 + a) * per_ends;
  const double by_width = (1 - width) * (1 + a) * (1 + b) * shared;
  const Row row = {log(width * per_ends) - (over > 0 ? over : 0) - (under > 0 ? under : 0),
                   {p_under - p_over, -p_under - by_width, p_over + by_width}};
  return row;
}
