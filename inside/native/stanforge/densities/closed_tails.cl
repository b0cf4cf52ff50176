// Tails that are elementary, or a case of one in tails.cl, which has the rules.

static inline Row chi_square_tail(int terms, double y, double nu) {
  const Row tail = gamma_tail(terms, y, 0.5 * nu, 0.5);
  const Row row = {tail.density, {tail.by[0], 0.5 * tail.by[1]}};
  return row;
}

static inline Row inv_gamma_tail(int terms, double y, double alpha, double beta) {
  Row row = gamma_tail(terms ^ UPPER, 1 / y, alpha, beta);
  if (y > 0) row.by[0] = -row.by[0] / y / y;
  return only_if(y >= 0, row);
}

static inline Row inv_chi_square_tail(int terms, double y, double nu) {
  const Row tail = inv_gamma_tail(terms, y, 0.5 * nu, 0.5);
  const Row row = {tail.density, {tail.by[0], 0.5 * tail.by[1]}};
  return row;
}

static inline Row scaled_inv_chi_square_tail(int terms, double y, double nu, double s) {
  const Row tail = inv_gamma_tail(terms, y, 0.5 * nu, 0.5 * nu * s * s);
  const double by_nu = 0.5 * (tail.by[1] + s * s * tail.by[2]);
  const Row row = {tail.density, {tail.by[0], by_nu, nu * s * tail.by[2]}};
  return only_if(s > 0, row);
}

static inline Row beta_proportion_tail(int terms, double y, double mu, double kappa) {
  const Row tail = beta_tail(terms, y, mu * kappa, (1 - mu) * kappa);
  const double by_kappa = mu * tail.by[1] + (1 - mu) * tail.by[2];
  const Row row = {tail.density, {tail.by[0], kappa * (tail.by[1] - tail.by[2]), by_kappa}};
  return row;
}

static inline Row rayleigh_tail(int terms, double y, double sigma) {
  const Row tail = weibull_tail(terms, y, 2, M_SQRT2 * sigma);
  const Row row = {tail.density, {tail.by[0], M_SQRT2 * tail.by[2]}};
  return row;
}

static inline Row loglogistic_tail(int terms, double y, double alpha, double beta) {
  const Row tail = logistic_tail(terms, log(y), log(alpha), 1 / beta);
  const Row row = {tail.density,
                   {times(tail.by[0], 1 / y), tail.by[1] / alpha, -tail.by[2] / beta / beta}};
  return row;
}

// From an upper tail that keeps its digits near 1 too.
static inline Row from_survival(int terms, Row survival) {
  if (terms & UPPER) return survival;
  return survival.density == 0 ? outside(terms, false) : flipped(survival);
}

static inline Row pareto_type_2_tail(int terms, double y, double mu, double lambda, double alpha) {
  if (!(is_located(y, mu, lambda) && y >= mu && is_positive(alpha))) return refused();
  if (y == INFINITY) return outside(terms, true);
  const double z = (y - mu) / lambda, spread = log1p(z), by_mu = alpha / (lambda + (y - mu));
  const Row survival = {-alpha * spread, {-by_mu, by_mu, by_mu * z, -spread}};
  return from_survival(terms, survival);
}

static inline Row pareto_tail(int terms, double y, double y_min, double alpha) {
  if (!(y >= 0 && is_positive(y_min) && is_positive(alpha))) return refused();
  if (y < y_min) return outside(terms, false);
  const Row tail = pareto_type_2_tail(terms, y, y_min, y_min, alpha);
  const Row row = {tail.density, {tail.by[0], tail.by[1] + tail.by[2], tail.by[3]}};
  return row;
}

// From a tail with its derivatives by side * z and by a shape, for y, mu, sigma and that shape.
static inline Row shaped_tail(int terms, double z, double sigma, double side, Row tail) {
  Row row = located_tail(terms, z, sigma, side, tail);
  row.by[3] = tail.by[1];
  return row;
}

static inline Row skew_double_exponential_tail(int terms, double y, double mu, double sigma,
                                               double tau) {
  if (!(is_located(y, mu, sigma) && tau > 0 && tau < 1)) return refused();
  const double z = standardised(y, mu, sigma);
  if (fabs(z) == INFINITY) return outside(terms, z > 0);
  const Row above = {log1p(-tau) - 2 * tau * z, {-2 * tau, 1 / (tau - 1) - 2 * z}};
  const Row below = {log(tau) + 2 * (1 - tau) * z, {2 * (1 - tau), 1 / tau - 2 * z}};
  const Row far = z > 0 ? above : below;
  return shaped_tail(terms, z, sigma, 1, (z > 0) == ((terms & UPPER) != 0) ? far : flipped(far));
}

static inline Row double_exponential_tail(int terms, double y, double mu, double sigma) {
  return skew_double_exponential_tail(terms, y, mu, sigma, 0.5);
}
