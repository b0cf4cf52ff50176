// Members of RowsOf: elementary functions that have no kernel. row.cl and tails.cl have the rules.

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

static Row yule_simon_tail(int terms, Real n, Real alpha) {
  if (!is_positive(alpha)) return refused();
  if (n < 1) return outside(terms, false);
  return from_survival(terms, {log(n) + log_beta(n, alpha + 1), {0, -digamma_gap(alpha + 1, n)}});
}
