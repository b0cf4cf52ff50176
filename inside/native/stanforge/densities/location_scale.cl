// Densities on the whole line. row.cl has the rules.

// From the density of z = (y - mu) / sigma, and its slope, for arguments in that order.
static inline Row located_prepared(int terms, double z, double sigma, double density, double slope,
                                   double normaliser, double log_sigma) {
  const double by_y = slope * (1 / sigma);
  Row row = {density, {by_y, -by_y, -by_y * z - 1 / sigma}};
  if (keeps(terms, THIRD)) row.density -= log_sigma;
  if (keeps(terms, 0)) row.density += normaliser;
  return only_if(sigma > 0, row);
}

static inline Row located(int terms, double z, double sigma, double density, double slope,
                          double normaliser) {
  return located_prepared(terms, z, sigma, density, slope, normaliser, log(sigma));
}

static inline double standardised(double y, double mu, double sigma) {
  return (y - mu) * (1 / sigma);
}

static inline Row std_normal_lpdf(int terms, double y) {
  const Row row = {-0.5 * y * y - (keeps(terms, 0) ? log_sqrt_two_pi() : 0), {-y}};
  return row;
}

static inline Row normal_lpdf_prepared(int terms, double y, double mu, double sigma,
                                       double log_sigma) {
  const double z = standardised(y, mu, sigma);
  return located_prepared(terms, z, sigma, -0.5 * z * z, -z, -log_sqrt_two_pi(), log_sigma);
}

static inline Row normal_lpdf(int terms, double y, double mu, double sigma) {
  return normal_lpdf_prepared(terms, y, mu, sigma, log(sigma));
}

static inline Row cauchy_lpdf(int terms, double y, double mu, double sigma) {
  const double z = standardised(y, mu, sigma);
  return only_if(can_be_squared(sigma),
                 located(terms, z, sigma, -log1p(z * z), -2 * z / (1 + z * z), -log(M_PI)));
}

static inline Row double_exponential_lpdf(int terms, double y, double mu, double sigma) {
  const double z = standardised(y, mu, sigma);
  return located(terms, z, sigma, -fabs(z), (y < mu) - (y > mu), -M_LN2);
}

static inline Row gumbel_lpdf(int terms, double y, double mu, double beta) {
  const double z = standardised(y, mu, beta), e = exp(-z);
  return located(terms, z, beta, -z - e, e - 1, 0);
}

static inline Row logistic_lpdf(int terms, double y, double mu, double sigma) {
  const double z = standardised(y, mu, sigma);
  const Odds odds = odds_of_logit(z);
  return located(terms, z, sigma, odds.log_p + odds.log_q, odds.q - odds.p, 0);
}

static inline bool student_t_lpdf_is_delicate(int terms, double y, double nu, double mu,
                                              double sigma) {
  return keeps(terms, SECOND) && nu > NEAR_LIMIT;
}

static inline Shape student_t_shape(double nu, bool is_kept) {
  const double h = 0.5 * nu;
  Shape shape = {nu, 0, 0, 0};
  if (is_kept && nu > NEAR_LIMIT) {
    shape.term =
        h * log1p_less_linear(1 / nu) - 0.5 * M_LN2 + (stirling_error(h + 0.5) - stirling_error(h));
    shape.by_value = 0.5 * (log1p(1 / nu) + (digamma_series(h) - digamma_series(h + 0.5)));
  } else if (is_kept) {
    shape.term = lgamma(h + 0.5) - lgamma(h) - 0.5 * log(nu);
    shape.by_value = 0.5 * (digamma(h + 0.5) - digamma(h));
  }
  return shape;
}

static inline Row student_t_lpdf_prepared(int terms, double y, Shape shape, double mu, double sigma,
                                          double log_sigma) {
  const double nu = shape.value, per_nu = 1 / nu, per_sigma = 1 / sigma;
  const double z = (y - mu) * per_sigma, ratio = z * z * per_nu, shrunk = 1 / (1 + ratio);
  // log1p(ratio). A GPU's own has two branches, and takes both.
  const double spread = log(1 + ratio) + (ratio - ((1 + ratio) - 1)) * shrunk;
  const double by_z = -(1 + per_nu) * z * shrunk, by_log_sigma = -by_z * z - 1;
  const double by_nu = 0.5 * (by_log_sigma * per_nu - spread) + shape.by_value;
  Row row = {shape.term - 0.5 * (nu + 1) * spread,
             {by_z * per_sigma, by_nu, -by_z * per_sigma, by_log_sigma * per_sigma}};
  if (keeps(terms, FOURTH)) row.density -= log_sigma;
  if (keeps(terms, 0)) row.density -= 0.5 * log(M_PI);
  return only_if(nu > 0 && can_be_squared(sigma), row);
}

static inline Row student_t_lpdf(int terms, double y, double nu, double mu, double sigma) {
  return student_t_lpdf_prepared(terms, y, student_t_shape(nu, keeps(terms, SECOND)), mu, sigma,
                                 log(sigma));
}

// log(2 Phi(t)), and its derivative.
static inline Row log_twice_normal_cdf(double t) {
  const double w = -t * M_SQRT1_2;
  if (w > ERFC_TAIL) {
    const double fraction = w + erfc_remainder(w);
    const Row tail = {-0.5 * t * t + log(0.5 * M_2_SQRTPI / fraction), {M_SQRT2 * fraction}};
    return tail;
  }
  const double area = erfc(w);
  const Row row = {log(area), {M_2_SQRTPI * M_SQRT1_2 * exp(-w * w) / area}};
  return row;
}

// Stan's log(erfc) is minus infinity beyond 38.
static inline bool skew_normal_lpdf_is_delicate(int terms, double y, double mu, double sigma,
                                                double alpha) {
  return alpha * (mu - y) > 30 * sigma;
}

static inline Row skew_normal_lpdf(int terms, double y, double mu, double sigma, double alpha) {
  const double z = standardised(y, mu, sigma);
  const Row skew = log_twice_normal_cdf(alpha * z);
  const double bell = keeps(terms, FIRST | SECOND | THIRD) ? -0.5 * z * z : 0;
  Row row =
      located(terms, z, sigma, bell + skew.density, alpha * skew.by[0] - z, -log_sqrt_two_pi());
  row.by[3] = z * skew.by[0];
  return row;
}

// On the way to the normal limit, the tail of erfc and the exponential cancel.
static inline bool exp_mod_normal_lpdf_is_delicate(int terms, double y, double mu, double sigma,
                                                   double lambda) {
  return (lambda * sigma - standardised(y, mu, sigma)) * M_SQRT1_2 > ERFC_TAIL;
}

static inline Row exp_mod_normal_lpdf(int terms, double y, double mu, double sigma, double lambda) {
  const double z = standardised(y, mu, sigma), k = lambda * sigma;
  double density, by_z, by_k;
  if (exp_mod_normal_lpdf_is_delicate(terms, y, mu, sigma, lambda)) {
    const double w = (k - z) * M_SQRT1_2, remainder = erfc_remainder(w);
    density = -0.5 * z * z + log(0.5 * M_2_SQRTPI / (w + remainder));
    by_k = -M_SQRT2 * remainder;
    by_z = -z - by_k;
  } else {
    const Row tail = log_twice_normal_cdf(z - k);
    density = k * (0.5 * k - z) + tail.density;
    by_k = k - z - tail.by[0];
    by_z = tail.by[0] - k;
  }
  Row row = {
      density,
      {by_z / sigma, -by_z / sigma, (k * by_k - z * by_z) / sigma, 1 / lambda + sigma * by_k}};
  if (keeps(terms, FOURTH)) row.density += log(lambda);
  if (keeps(terms, 0)) row.density -= M_LN2;
  return only_if(can_be_squared(sigma) && lambda > 0, row);
}
