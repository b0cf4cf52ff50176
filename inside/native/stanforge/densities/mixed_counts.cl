// Counts whose probability has a beta distribution. row.cl and tails.cl have the rules.

// The derivative of beta_overlap by a. Its four digammas are paired so that the gaps are small.
static inline double overlap_slope(double a, double b, double c, double d) {
  return b < c ? digamma_gap(a, b) - digamma_gap(a + c, b + d)
               : digamma_gap(a, c) - digamma_gap(a + b, c + d);
}

// lbeta(a + c, b + d) - lbeta(a, b) - lbeta(c, d).
static inline Row beta_overlap(double a, double b, double c, double d) {
  const Odds odds = odds_of_parts(a + c, b + d);
  const Row row = {
      beta_saddle(a, b, odds) + beta_saddle(c, d, odds) - beta_saddle(a + c, b + d, odds),
      {overlap_slope(a, b, c, d), overlap_slope(b, a, d, c), overlap_slope(c, d, a, b),
       overlap_slope(d, c, b, a)}};
  return row;
}

// The log of the chance that a beta(a, b) exceeds a beta(c, d). Raising b by 1 lowers that chance
// by exp(overlap) / b, and likewise for c. So it is the sum of those steps, which are all positive,
// and which soon fall if the first has the lower mean.
static inline Row beta_exceeds(double a, double b, double c, double d) {
  double shapes[] = {a, b, c, d}, overlap = 1, sum = 0;
  double slopes[] = {0, 0, 0, 0}, moments[] = {0, 0, 0, 0};
  for (int m = 0; m < MOST_STEPS; m++) {
    const double before = overlap;
    double added = 0;
#pragma unroll
    for (int own = 1; own <= 2; own++) {
      // These are the places of the other shape of its beta, and of its like in the other beta.
      const int partner = own ^ 1, like = own ^ 2;
      const double shape = shapes[own], pair = shape + shapes[partner];
      const double likes = shape + shapes[like], total = pair + shapes[like] + shapes[3 - own];
      const double per_shape = 1 / shape, per_pair = 1 / pair, per_likes = 1 / likes;
      const double per_total = 1 / total, term = overlap * per_shape;
      added += term;
      slopes[own] -= per_shape;
      for (int i = 0; i < 4; i++) {
        moments[i] += term * slopes[i];
        slopes[i] -= per_total;
      }
      overlap = term * pair * (likes * per_total);
      slopes[own] += per_pair + per_likes;
      slopes[partner] += per_pair;
      slopes[like] += per_likes;
      shapes[own] += 1;
    }
    sum += added;
    if (overlap > before || added > 1e-19 * sum) continue;
    Row row = beta_overlap(a, b, c, d);
    row.density += log(sum);
    for (int i = 0; i < 4; i++) row.by[i] += moments[i] / sum;
    return row;
  }
  return refused();
}

// That chance, or else its complement, which is the same with the two betas exchanged.
static inline Row beta_wins(bool is_first, double a, double b, double c, double d) {
  const Row row =
      beta_exceeds(is_first ? a : c, is_first ? b : d, is_first ? c : a, is_first ? d : b);
  const Row exchanged = {row.density, {row.by[2], row.by[3], row.by[0], row.by[1]}};
  return is_first ? row : exchanged;
}

// The same, from whichever sum is short.
static inline Row beta_contest(bool first_wins, double a, double b, double c, double d) {
  const bool first_is_lower = a * d < b * c;
  const Row far = beta_wins(first_is_lower, a, b, c, d);
  // A tiny shape puts a mean far from the median, and then the other tail may be the small one.
  if (far.density > -1e-2) {
    const Row near = beta_wins(!first_is_lower, a, b, c, d);
    if (near.density < 0) return first_wins == first_is_lower ? flipped(near) : near;
  }
  return first_wins == first_is_lower ? far : other_tail(far);
}

// Up to this many trials, it is less work to add up every outcome.
enum { FEW_TRIALS = 128 };

// The outcomes' weights are relative to that of 0, so no gamma function is needed. It is NaN where
// they leave the range of a double.
static inline Row summed_beta_binomial(bool is_upper, double n, double trials, double a, double b) {
  Dual below = {1, 0, 0}, above = {0, 0, 0};
  double weight = 1, by_a = 0, by_b = 0;
  for (double k = 0; k < trials; k += 1) {
    const double left = trials - k, hits = k + a, misses = (left - 1) + b;
    const double shared = 1 / ((k + 1) * hits * misses), per_misses = shared * hits;
    weight *= left * hits * per_misses;
    by_a += (k + 1) * misses * shared;
    by_b -= (k + 1) * per_misses;
    const Dual term = {weight, weight * by_a, weight * by_b};
    if (k < n) {
      below = dual_sum(below, term);
    } else {
      above = dual_sum(above, term);
    }
  }
  const Dual own = is_upper ? above : below, other = is_upper ? below : above;
  const Odds odds = odds_of_parts(own.value, other.value);
  const Row row = {odds.log_p,
                   {0, 0, odds.q * (own.by_a / own.value - other.by_a / other.value),
                    odds.q * (own.by_b / own.value - other.by_b / other.value)}};
  return only_if(above.value > 1e-200 && above.value + below.value < 1e200, row);
}

static inline Row beta_binomial_tail(int terms, double n, double trials, double alpha,
                                     double beta) {
  if (!(trials >= 0 && is_positive(alpha) && is_positive(beta))) return refused();
  if (n < 0 || n >= trials) return outside(terms, n >= 0);
  if (trials <= FEW_TRIALS && can_be_squared(alpha) && can_be_squared(beta)) {
    const Row row = summed_beta_binomial(terms & UPPER, n, trials, alpha, beta);
    if (row.density == row.density) return row;
  }
  // There are at most n successes if the next of the trials' ordered uniforms exceeds the chance.
  return beta_contest(!(terms & UPPER), n + 1, trials - n, alpha, beta);
}

static inline Row beta_neg_binomial_tail(int terms, double n, double r, double alpha, double beta) {
  if (!(is_positive(r) && is_positive(alpha) && is_positive(beta))) return refused();
  if (n < 0) return outside(terms, false);
  const Row tail = beta_contest(terms & UPPER, r, n + 1, alpha, beta);
  const Row row = {tail.density, {0, tail.by[0], tail.by[2], tail.by[3]}};
  return row;
}

static inline bool beta_neg_binomial_lpmf_is_delicate(int terms, double n, double r, double alpha,
                                                      double beta) {
  return n + r + alpha + beta > LARGE;
}

static inline Row beta_neg_binomial_lpmf(int terms, double n, double r, double alpha, double beta) {
  // It is exp(overlap) / n, and the same at n + 1 gives a form that also holds at 0.
  const Row next = beta_overlap(r, n + 1, alpha, beta);
  const double total = n + r + alpha + beta, per_total = 1 / total;
  const double dropped = keeps(terms, 0) ? 0 : lgamma(n + 1);
  const Row row = {next.density + log(total / ((n + r) * (n + beta))) + dropped,
                   {0, next.by[0] + per_total - 1 / (n + r), next.by[2] + per_total,
                    next.by[3] + per_total - 1 / (n + beta)}};
  return only_if(n >= 0 && r > 0 && alpha > 0 && beta > 0, row);
}

static inline Row yule_simon_lpmf(int terms, double n, double alpha) {
  const Row row = {log(alpha) + log_beta(n, alpha + 1) - (keeps(terms, 0) ? 0 : lgamma(n)),
                   {0, 1 / alpha - digamma_gap(alpha + 1, n)}};
  return only_if(n >= 1 && alpha > 0, row);
}

static inline Row yule_simon_tail(int terms, double n, double alpha) {
  if (!is_positive(alpha)) return refused();
  if (n < 1) return outside(terms, false);
  const Row survival = {log(n) + log_beta(n, alpha + 1), {0, -digamma_gap(alpha + 1, n)}};
  return from_survival(terms, survival);
}
