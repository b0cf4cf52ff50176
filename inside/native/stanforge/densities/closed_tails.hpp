// Members of RowsOf: functions that have no kernel, and are elementary or a case of one that has.
// row.cl and tails.cl have the rules.

static Row chi_square_tail(int terms, Real y, Real nu) {
  const Row tail = gamma_tail(terms, y, 0.5 * nu, 0.5);
  return {tail.density, {tail.by[0], 0.5 * tail.by[1]}};
}

static Row inv_gamma_tail(int terms, Real y, Real alpha, Real beta) {
  Row row = gamma_tail(terms ^ UPPER, 1 / y, alpha, beta);
  if (y > 0) row.by[0] = -row.by[0] / y / y;
  return only_if(y >= 0, row);
}

static Row inv_chi_square_tail(int terms, Real y, Real nu) {
  const Row tail = inv_gamma_tail(terms, y, 0.5 * nu, 0.5);
  return {tail.density, {tail.by[0], 0.5 * tail.by[1]}};
}

static Row scaled_inv_chi_square_tail(int terms, Real y, Real nu, Real s) {
  const Row tail = inv_gamma_tail(terms, y, 0.5 * nu, 0.5 * nu * s * s);
  const Real by_nu = 0.5 * (tail.by[1] + s * s * tail.by[2]);
  return only_if(s > 0, {tail.density, {tail.by[0], by_nu, nu * s * tail.by[2]}});
}

static Row beta_proportion_tail(int terms, Real y, Real mu, Real kappa) {
  const Row tail = beta_tail(terms, y, mu * kappa, (1 - mu) * kappa);
  const Real by_kappa = mu * tail.by[1] + (1 - mu) * tail.by[2];
  return {tail.density, {tail.by[0], kappa * (tail.by[1] - tail.by[2]), by_kappa}};
}

static Row rayleigh_tail(int terms, Real y, Real sigma) {
  const Row tail = weibull_tail(terms, y, 2, M_SQRT2 * sigma);
  return {tail.density, {tail.by[0], M_SQRT2 * tail.by[2]}};
}

// Stan raises y and alpha to the power beta.
static bool loglogistic_lpdf_is_delicate(int terms, Real y, Real alpha, Real beta) {
  return beta * (fabs(log(y)) + fabs(log(alpha))) > 300;
}

static Row loglogistic_lpdf(int terms, Real y, Real alpha, Real beta) {
  const Row row = logistic_lpdf(CONSTANTS, log(y), log(alpha), 1 / beta);
  const Real dropped = keeps(terms, SECOND | THIRD) ? 0 : log(beta) - beta * log(alpha);
  return {row.density - log(y) - dropped,
          {(row.by[0] - 1) / y, row.by[1] / alpha, -row.by[2] / beta / beta}};
}

static Row loglogistic_tail(int terms, Real y, Real alpha, Real beta) {
  const Row tail = logistic_tail(terms, log(y), log(alpha), 1 / beta);
  return {tail.density, {times(tail.by[0], 1 / y), tail.by[1] / alpha, -tail.by[2] / beta / beta}};
}

// From an upper tail that keeps its digits near 1 too.
static Row from_survival(int terms, Row survival) {
  if (terms & UPPER) return survival;
  return survival.density == 0 ? outside(terms, false) : flipped(survival);
}

static Row pareto_type_2_tail(int terms, Real y, Real mu, Real lambda, Real alpha) {
  if (!(is_located(y, mu, lambda) && y >= mu && is_positive(alpha))) return refused();
  if (y == INFINITY) return outside(terms, true);
  const Real z = (y - mu) / lambda, spread = log1p(z), by_mu = alpha / (lambda + (y - mu));
  return from_survival(terms, {-alpha * spread, {-by_mu, by_mu, by_mu * z, -spread}});
}

static Row pareto_tail(int terms, Real y, Real y_min, Real alpha) {
  if (!(y >= 0 && is_positive(y_min) && is_positive(alpha))) return refused();
  if (y < y_min) return outside(terms, false);
  const Row tail = pareto_type_2_tail(terms, y, y_min, y_min, alpha);
  return {tail.density, {tail.by[0], tail.by[1] + tail.by[2], tail.by[3]}};
}

// From a tail with its derivatives by side * z and by a shape, for y, mu, sigma and that shape.
static Row shaped_tail(int terms, Real z, Real sigma, Real side, Row tail) {
  Row row = located_tail(terms, z, sigma, side, tail);
  row.by[3] = tail.by[1];
  return row;
}

static Row skew_double_exponential_tail(int terms, Real y, Real mu, Real sigma, Real tau) {
  if (!(is_located(y, mu, sigma) && tau > 0 && tau < 1)) return refused();
  const Real z = standardised(y, mu, sigma);
  if (fabs(z) == INFINITY) return outside(terms, z > 0);
  const Row far = z > 0 ? Row{log1p(-tau) - 2 * tau * z, {-2 * tau, 1 / (tau - 1) - 2 * z}}
                        : Row{log(tau) + 2 * (1 - tau) * z, {2 * (1 - tau), 1 / tau - 2 * z}};
  return shaped_tail(terms, z, sigma, 1, (z > 0) == bool(terms & UPPER) ? far : flipped(far));
}

static Row double_exponential_tail(int terms, Real y, Real mu, Real sigma) {
  return skew_double_exponential_tail(terms, y, mu, sigma, 0.5);
}

static Row yule_simon_tail(int terms, Real n, Real alpha) {
  if (!is_positive(alpha)) return refused();
  if (n < 1) return outside(terms, false);
  return from_survival(terms, {log(n) + log_beta(n, alpha + 1), {0, -digamma_gap(alpha + 1, n)}});
}
