// Densities on a half line or an interval. row.cl has the rules.

// shape log(mean) - lgamma(shape), less the mean if that term is kept. by[0] is by the shape.
static inline Row gamma_terms(bool with_slope, bool with_mean, double shape, double mean,
                              double log_mean) {
  Row row = {0, {0}};
  if (with_mean && shape > LARGE) {
    const Gap gap = {shape, mean - shape, log_mean - log(shape)};
    row.density = gamma_saddle(gap);
    row.by[0] = log_ratio(gap) + digamma_series(shape);
  } else {
    row.density = shape * log_mean - lgamma(shape) - (with_mean ? mean : 0);
    if (with_slope) row.by[0] = log_mean - digamma(shape);
  }
  return row;
}

// The gamma (power 1) and the inverse gamma (power -1), whose y^power is a gamma.
static inline Row gamma_of_power(int terms, double y, double alpha, double beta, double power) {
  const double x = power > 0 ? y : 1 / y, log_y = log(y), mean = beta * x;
  Row row = {-mean, {(power * (alpha - mean) - 1) / y, 0, (alpha - mean) / beta}};
  if (keeps(terms, SECOND)) {
    const Row whole = gamma_terms(terms & SECOND, keeps(terms, FIRST | THIRD), alpha, mean,
                                  log(beta) + power * log_y);
    row.density = whole.density - log_y;
    row.by[1] = whole.by[0];
  } else {
    if (terms & THIRD) row.density += alpha * log(beta);
    if (terms & FIRST) row.density += (power * alpha - 1) * log_y;
  }
  return only_if(y > 0 && alpha > 0 && beta > 0, row);
}

static inline bool gamma_lpdf_is_delicate(int terms, double y, double alpha, double beta) {
  return keeps(terms, SECOND) && alpha > LARGE;
}

static inline Row gamma_lpdf(int terms, double y, double alpha, double beta) {
  return gamma_of_power(terms, y, alpha, beta, 1);
}

static inline bool inv_gamma_lpdf_is_delicate(int terms, double y, double alpha, double beta) {
  return gamma_lpdf_is_delicate(terms, y, alpha, beta);
}

static inline Row inv_gamma_lpdf(int terms, double y, double alpha, double beta) {
  return gamma_of_power(terms, y, alpha, beta, -1);
}

static inline Row chi_square_of_power(int terms, double y, double nu, double power) {
  Row row = gamma_of_power(terms, y, 0.5 * nu, 0.5, power);
  row.by[1] *= 0.5;
  return row;
}

static inline bool chi_square_lpdf_is_delicate(int terms, double y, double nu) {
  return gamma_lpdf_is_delicate(terms, y, 0.5 * nu, 0.5) || y == 0;
}

static inline Row chi_square_lpdf(int terms, double y, double nu) {
  const Row at_zero = {keeps(terms, SECOND) ? -M_LN2 : 0, {-0.5, -INFINITY}};
  return y == 0 && nu == 2 ? at_zero : chi_square_of_power(terms, y, nu, 1);
}

static inline bool inv_chi_square_lpdf_is_delicate(int terms, double y, double nu) {
  return chi_square_lpdf_is_delicate(terms, y, nu);
}

static inline Row inv_chi_square_lpdf(int terms, double y, double nu) {
  return chi_square_of_power(terms, y, nu, -1);
}

static inline bool scaled_inv_chi_square_lpdf_is_delicate(int terms, double y, double nu,
                                                          double s) {
  return chi_square_lpdf_is_delicate(terms, y, nu);
}

static inline Row scaled_inv_chi_square_lpdf(int terms, double y, double nu, double s) {
  const double h = 0.5 * nu, mean = h * s * s / y, log_y = log(y);
  Row row = {-mean, {(mean - h - 1) / y, 0, 2 * (h - mean) / s}};
  if (keeps(terms, SECOND)) {
    const Row whole = gamma_terms(terms & SECOND, true, h, mean, log(h) + 2 * log(s) - log_y);
    row.density = whole.density - log_y;
    row.by[1] = 0.5 * (whole.by[0] + (h - mean) / h);
  } else {
    if (terms & THIRD) row.density += nu * log(s);
    if (terms & FIRST) row.density -= (h + 1) * log_y;
  }
  return only_if(y > 0 && nu > 0 && s > 0, row);
}

static inline bool beta_lpdf_is_delicate(int terms, double y, double a, double b) {
  return (keeps(terms, SECOND | THIRD) && a + b > LARGE) || y == 0 || y == 1;
}

static inline Row beta_lpdf(int terms, double y, double a, double b) {
  const Odds odds = odds_of_probability(y);
  const double of_a = times(a - 1, odds.log_p), of_b = times(b - 1, odds.log_q);
  const bool is_inside = y > 0 && y < 1;
  Row row = {0, {(a == 1 ? 0 : (a - 1) / y) - (b == 1 ? 0 : (b - 1) / odds.q)}};
  if (is_inside && beta_lpdf_is_delicate(terms, y, a, b)) {
    row.density = beta_saddle(a, b, odds) - odds.log_p - odds.log_q;
    if (!keeps(terms, SECOND)) row.density += lgamma(a) - (terms & FIRST ? 0 : of_a);
    if (!keeps(terms, THIRD)) row.density += lgamma(b) - (terms & FIRST ? 0 : of_b);
    row.by[1] = beta_saddle_slope(a, b, odds);
    row.by[2] = beta_saddle_slope(b, a, complement(odds));
  } else {
    if (keeps(terms, FIRST | SECOND)) row.density += of_a;
    if (keeps(terms, FIRST | THIRD)) row.density += of_b;
    if (keeps(terms, SECOND)) row.density -= lgamma(a);
    if (keeps(terms, THIRD)) row.density -= lgamma(b);
    if (keeps(terms, SECOND | THIRD)) row.density += lgamma(a + b);
    const double of_sum = terms & (SECOND | THIRD) ? digamma(a + b) : 0;
    if (terms & SECOND) row.by[1] = odds.log_p + of_sum - digamma(a);
    if (terms & THIRD) row.by[2] = odds.log_q + of_sum - digamma(b);
  }
  return only_if((is_inside || (y == 0 && a == 1) || (y == 1 && b == 1)) && a > 0 && b > 0, row);
}

// Stan finds the second shape by subtracting the first from kappa.
static inline bool beta_proportion_lpdf_is_delicate(int terms, double y, double mu, double kappa) {
  return keeps(terms, SECOND | THIRD) && (kappa > LARGE || (1 - mu) * LARGE < 1);
}

static inline Row beta_proportion_lpdf(int terms, double y, double mu, double kappa) {
  const int shapes = terms & (SECOND | THIRD) ? SECOND | THIRD : 0;
  const Row beta = beta_lpdf(terms | shapes, y, mu * kappa, (1 - mu) * kappa);
  Row row = {
      beta.density,
      {beta.by[0], kappa * (beta.by[1] - beta.by[2]), mu * beta.by[1] + (1 - mu) * beta.by[2]}};
  if (shapes && !keeps(terms, THIRD)) row.density -= lgamma(kappa);
  return row;
}

static inline Row exponential_lpdf(int terms, double y, double beta) {
  const Row row = {(keeps(terms, SECOND) ? log(beta) : 0) - beta * y, {-beta, 1 / beta - y}};
  return only_if(y >= 0 && beta > 0, row);
}

// The Weibull (power 1) and the Frechet (power -1).
static inline Row weibull_of_power(int terms, double y, double alpha, double sigma, double power) {
  const double log_y = log(y), log_sigma = log(sigma), gap = log_y - log_sigma;
  const double t = exp(power * alpha * gap), pull = power * (1 - t);
  Row row = {-t, {(alpha * pull - 1) / y, 1 / alpha + pull * gap, -alpha * pull / sigma}};
  if (keeps(terms, SECOND)) row.density += log(alpha);
  if (keeps(terms, FIRST | SECOND)) row.density += (power * alpha - 1) * log_y;
  if (keeps(terms, SECOND | THIRD)) row.density -= power * alpha * log_sigma;
  return only_if(y > 0 && alpha > 0 && sigma > 0, row);
}

static inline bool weibull_lpdf_is_delicate(int terms, double y, double alpha, double sigma) {
  return y == 0;
}

static inline Row weibull_lpdf(int terms, double y, double alpha, double sigma) {
  if (y == 0 && alpha == 1 && sigma > 0) {
    const Row at_zero = {keeps(terms, SECOND | THIRD) ? -log(sigma) : 0,
                         {-1 / sigma, -INFINITY, -1 / sigma}};
    return at_zero;
  }
  return weibull_of_power(terms, y, alpha, sigma, 1);
}

static inline Row frechet_lpdf(int terms, double y, double alpha, double sigma) {
  return weibull_of_power(terms, y, alpha, sigma, -1);
}

// Stan keeps the constant here even in a `~`.
static inline Row lognormal_lpdf(int terms, double y, double mu, double sigma) {
  const double log_y = log(y);
  Row row = normal_lpdf(terms, log_y, mu, sigma);
  row.by[0] = (row.by[0] - 1) / y;
  if (!keeps(terms, 0)) row.density -= log_sqrt_two_pi();
  if (keeps(terms, FIRST)) row.density -= log_y;
  return only_if(y > 0 && can_be_squared(sigma), row);
}

static inline Row pareto_lpdf(int terms, double y, double y_min, double alpha) {
  const double log_y = log(y), log_min = log(y_min);
  Row row = {0, {-(alpha + 1) / y, alpha / y_min, 1 / alpha + log_min - log_y}};
  if (keeps(terms, THIRD)) row.density += log(alpha);
  if (keeps(terms, FIRST | THIRD)) row.density -= (alpha + 1) * log_y;
  if (keeps(terms, SECOND | THIRD)) row.density += alpha * log_min;
  return only_if(y >= y_min && y_min > 0 && alpha > 0, row);
}

static inline Row pareto_type_2_lpdf(int terms, double y, double mu, double lambda, double alpha) {
  const double z = (y - mu) / lambda, spread = log1p(z);
  Row row = located(terms, z, lambda, -(alpha + 1) * spread, -(alpha + 1) / (1 + z), 0);
  row.by[3] = 1 / alpha - spread;
  if (keeps(terms, FOURTH)) row.density += log(alpha);
  return only_if(y >= mu && alpha > 0, row);
}

static inline Row rayleigh_lpdf(int terms, double y, double sigma) {
  const double z = y / sigma;
  Row row = {-0.5 * z * z, {1 / y - z / sigma, (z * z - 2) / sigma}};
  if (keeps(terms, FIRST)) row.density += log(y);
  if (keeps(terms, SECOND)) row.density -= 2 * log(sigma);
  return only_if(y > 0 && sigma > 0, row);
}

static inline Row uniform_lpdf(int terms, double y, double low, double high) {
  const double width = high - low;
  const Row row = {keeps(terms, SECOND | THIRD) ? -log(width) : 0, {0, 1 / width, -1 / width}};
  const Row outside = {-INFINITY, {0}};
  return only_if(low < high, low <= y && y <= high ? row : outside);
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

static inline bool von_mises_lpdf_is_delicate(int terms, double y, double mu, double kappa) {
  return keeps(terms, THIRD) && kappa > NEAR_LIMIT;
}

static inline Row von_mises_lpdf(int terms, double y, double mu, double kappa) {
  return von_mises_lpdf_prepared(terms, y, mu, von_mises_shape(kappa, keeps(terms, THIRD)));
}

// Stan raises y and alpha to the power beta.
static inline bool loglogistic_lpdf_is_delicate(int terms, double y, double alpha, double beta) {
  return beta * (fabs(log(y)) + fabs(log(alpha))) > 300;
}

static inline Row loglogistic_lpdf(int terms, double y, double alpha, double beta) {
  const Row of_log = logistic_lpdf(CONSTANTS, log(y), log(alpha), 1 / beta);
  const double dropped = keeps(terms, SECOND | THIRD) ? 0 : log(beta) - beta * log(alpha);
  const Row row = {of_log.density - log(y) - dropped,
                   {(of_log.by[0] - 1) / y, of_log.by[1] / alpha, -of_log.by[2] / beta / beta}};
  return only_if(y > 0 && alpha > 0 && beta > 0, row);
}
