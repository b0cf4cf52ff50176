// Members of RowsOf: counts whose probability has a beta distribution. These have no kernel.
// row.cl and tails.cl have the rules.

// The derivative of beta_overlap by a. Its four digammas are paired so that the gaps are small.
static Real overlap_slope(Real a, Real b, Real c, Real d) {
  return b < c ? digamma_gap(a, b) - digamma_gap(a + c, b + d)
               : digamma_gap(a, c) - digamma_gap(a + b, c + d);
}

// lbeta(a + c, b + d) - lbeta(a, b) - lbeta(c, d).
static Row beta_overlap(Real a, Real b, Real c, Real d) {
  const Odds odds = odds_of_parts(a + c, b + d);
  return {beta_saddle(a, b, odds) + beta_saddle(c, d, odds) - beta_saddle(a + c, b + d, odds),
          {overlap_slope(a, b, c, d), overlap_slope(b, a, d, c), overlap_slope(c, d, a, b),
           overlap_slope(d, c, b, a)}};
}

// The log of the chance that a beta(a, b) exceeds a beta(c, d). Raising b by 1 lowers that chance
// by exp(overlap) / b, and likewise for c. So it is the sum of those steps, which are all positive,
// and which soon fall if the first has the lower mean.
static Row beta_exceeds(Real a, Real b, Real c, Real d) {
  const Row first = beta_overlap(a, b, c, d);
  Real shapes[] = {a, b, c, d}, overlap = 1, sum = 0;
  Real slopes[] = {0, 0, 0, 0}, moments[] = {0, 0, 0, 0};
  // These are the places of the shape to raise, of the other shape of its beta, and of its like in
  // the other beta.
  const auto raise = [&](int own, int partner, int like) {
    const Real shape = shapes[own], pair = shape + shapes[partner], likes = shape + shapes[like];
    const Real per_shape = 1 / shape, per_all = 1 / (pair + shapes[like] + shapes[3 - own]);
    const Real term = overlap * per_shape, per_pair = 1 / pair, per_likes = 1 / likes;
    sum += term;
    slopes[own] -= per_shape;
    for (int i = 0; i < 4; i++) moments[i] += term * slopes[i];
    overlap = term * pair * (likes * per_all);
    for (Real& each : slopes) each -= per_all;
    slopes[own] += per_pair + per_likes;
    slopes[partner] += per_pair;
    slopes[like] += per_likes;
    shapes[own] += 1;
    return term;
  };
  for (int m = 0; m < MOST_STEPS; m++) {
    const Real before = overlap, of_b = raise(1, 0, 3), of_c = raise(2, 3, 0);
    if (overlap > before || of_b + of_c > 1e-19 * sum) continue;
    Row row = {first.density + log(sum), {0}};
    for (int i = 0; i < 4; i++) row.by[i] = first.by[i] + moments[i] / sum;
    return row;
  }
  return refused();
}

// That chance, or its complement, from whichever sum is short.
static Row beta_contest(bool first_wins, Real a, Real b, Real c, Real d) {
  const auto chance = [&](bool of_first) -> Row {
    if (of_first) return beta_exceeds(a, b, c, d);
    const Row row = beta_exceeds(c, d, a, b);
    return {row.density, {row.by[2], row.by[3], row.by[0], row.by[1]}};
  };
  const bool first_is_lower = a * d < b * c;
  const Row far = chance(first_is_lower);
  // A tiny shape puts a mean far from the median, and then the other tail may be the small one.
  if (far.density > -1e-2) {
    const Row near = chance(!first_is_lower);
    if (near.density < 0) return first_wins == first_is_lower ? flipped(near) : near;
  }
  return first_wins == first_is_lower ? far : other_tail(far);
}

// There are at most n successes if the next of the trials' ordered uniforms exceeds the chance.
static Row beta_binomial_tail(int terms, Real n, Real trials, Real alpha, Real beta) {
  if (!(trials >= 0 && is_positive(alpha) && is_positive(beta))) return refused();
  if (n < 0 || n >= trials) return outside(terms, n >= 0);
  return beta_contest(!(terms & UPPER), n + 1, trials - n, alpha, beta);
}

static Row beta_neg_binomial_tail(int terms, Real n, Real r, Real alpha, Real beta) {
  if (!(is_positive(r) && is_positive(alpha) && is_positive(beta))) return refused();
  if (n < 0) return outside(terms, false);
  const Row tail = beta_contest(terms & UPPER, r, n + 1, alpha, beta);
  return {tail.density, {0, tail.by[0], tail.by[2], tail.by[3]}};
}

static bool beta_neg_binomial_lpmf_is_delicate(int terms, Real n, Real r, Real alpha, Real beta) {
  return n + r + alpha + beta > LARGE;
}

static Row beta_neg_binomial_lpmf(int terms, Real n, Real r, Real alpha, Real beta) {
  // It is exp(overlap) / n, and the same at n + 1 gives a form that also holds at 0.
  const Row next = beta_overlap(r, n + 1, alpha, beta);
  const Real all = n + r + alpha + beta, per_all = 1 / all;
  const Real constant = keeps(terms, 0) ? 0 : lgamma(n + 1);
  return {next.density + log(all / ((n + r) * (n + beta))) + constant,
          {0, next.by[0] + per_all - 1 / (n + r), next.by[2] + per_all,
           next.by[3] + per_all - 1 / (n + beta)}};
}
