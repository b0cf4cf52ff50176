// Members of RowsOf: cdfs that have no kernel, and whose closed forms are differences that cancel.
// They are integrals of positive functions instead. tails.cl has the rules.

// An integral stops where its integrand has fallen by this much on the log scale.
static constexpr double NEGLIGIBLE = 40;

// Calls add(point, weight) for a Gauss-Legendre rule, which is exact to rounding over such a fall.
template <typename Add>
static void over_nodes(Real width, Add add) {
  using Rule = boost::math::quadrature::gauss<double, 30>;
  for (std::size_t i = 0; i < Rule::weights().size(); i++) {
    for (const double side : {-0.5, 0.5}) {
      add(width * (0.5 + side * Rule::abscissa()[i]), width * (0.5 * Rule::weights()[i]));
    }
  }
}

// The log of the normal's cdf over its density, and its derivative.
static Row log_mills(Real t) {
  const Real w = -t * M_SQRT1_2;
  if (w > ERFC_TAIL) {
    const Real remainder = erfc_remainder(w);
    return {-log(M_SQRT2 * (w + remainder)), {M_SQRT2 * remainder}};
  }
  const Row cdf = log_normal_cdf(t);
  return {cdf.density + 0.5 * t * t + log_sqrt_two_pi(), {cdf.by[0] + t}};
}

// For z <= 0 <= alpha, where the log density curves by at least 1 + 2 alpha^2 / pi.
static Row thin_skew_tail(Real z, Real alpha) {
  const Real stretch = 1 + alpha * alpha, curvature = 1 + M_2_PI * alpha * alpha;
  const Row mills = log_mills(alpha * z);
  const Real slope = alpha * mills.by[0] - stretch * z;
  Real area = 0;  // over the density at z
  over_nodes(2 * NEGLIGIBLE / (slope + sqrt(slope * slope + 2 * NEGLIGIBLE * curvature)),
             [&](Real t, Real weight) {
               const Real fall = mills.density - log_mills(alpha * (z - t)).density;
               area += weight * exp(stretch * t * (z - 0.5 * t) - fall);
             });
  return {log(M_1_PI * area) + mills.density - 0.5 * stretch * z * z,
          {1 / area, -exp(-mills.density) / (stretch * area)}};
}

// The derivatives are by z and by alpha.
static Row lower_skew_tail(Real z, Real alpha) {
  if (z <= 0 && alpha >= 0) return thin_skew_tail(z, alpha);
  Real density;
  if (z > 0) {
    density = log(erf(z * M_SQRT1_2) + exp(lower_skew_tail(-z, alpha).density));
  } else {
    const Real both = log_twice_normal_cdf(z).density;
    density = both + log1m_exp(thin_skew_tail(z, -alpha).density - both);
  }
  const Real bell = -0.5 * z * z - density, skew = alpha * z;
  return {density,
          {exp(bell + log_twice_normal_cdf(skew).density - log_sqrt_two_pi()),
           -M_1_PI * exp(bell - 0.5 * skew * skew) / (1 + alpha * alpha)}};
}

// Above this, the log of a tail is found from the other tail, so that its own digits are right.
static constexpr double NEARLY_ALL = -1e-3;

static Row skew_normal_tail(int terms, Real y, Real mu, Real sigma, Real alpha) {
  if (!(is_located(y, mu, sigma) && fabs(alpha) < INFINITY)) return refused();
  const Real z = standardised(y, mu, sigma);
  if (fabs(z) == INFINITY) return outside(terms, z > 0);
  Real side = side_of(terms);
  Row tail = lower_skew_tail(side * z, side * alpha);
  if (tail.density > NEARLY_ALL) {
    side = -side;
    tail = flipped(lower_skew_tail(side * z, side * alpha));
  }
  tail.by[1] *= side;
  return shaped_tail(terms, z, sigma, side, tail);
}

// The cdf is the normal's less an excess, which is the density over k. The derivatives are by z
// and by k.
static Row standard_exp_mod_tail(bool is_upper, Real z, Real k) {
  const Row mills = log_mills(z - k);
  const Real excess = z < k ? mills.density - 0.5 * z * z - log_sqrt_two_pi()
                            : k * (0.5 * k - z) + log_normal_cdf(z - k).density;
  if (is_upper) {
    const Real normal = log_normal_cdf(-z).density;
    const Odds odds = odds_of_logit(excess - normal);
    const Real density = excess > normal ? excess - odds.log_p : normal - odds.log_q;
    if (density > NEARLY_ALL) return flipped(standard_exp_mod_tail(false, z, k));
    return {density, {-k * odds.p, -mills.by[0] * odds.p}};
  }
  const Real normal = log_normal_cdf(z).density;
  Real gap = z < 0 ? log_mills(z).density - mills.density : normal - excess;
  if (gap < 0.05) {
    gap = 0;
    over_nodes(k, [&](Real t, Real weight) { gap += weight * log_mills(z - t).by[0]; });
  }
  const Row rest = flipped({-gap, {-k, -mills.by[0]}});
  return {normal + rest.density, {rest.by[0], rest.by[1]}};
}

static Row exp_mod_normal_tail(int terms, Real y, Real mu, Real sigma, Real lambda) {
  if (!(is_located(y, mu, sigma) && is_positive(lambda))) return refused();
  const Real z = standardised(y, mu, sigma);
  if (fabs(z) == INFINITY) return outside(terms, z > 0);
  Row row =
      shaped_tail(terms, z, sigma, 1, standard_exp_mod_tail(terms & UPPER, z, lambda * sigma));
  row.by[2] += lambda * row.by[3];
  row.by[3] *= sigma;
  return row;
}

// cos(t) - 1.
static Real circular_fall(Real t) {
  const Real sine = sin(0.5 * t);
  return -2 * sine * sine;
}

// The log of the integral of exp(kappa (cos(t) - 1)), and its derivatives by each argument.
static Row von_mises_arc(Real from, Real to, Real kappa) {
  Real top = circular_fall(circular_fall(from) > circular_fall(to) ? from : to);
  if ((from < 0 && to > 0) || from < -2 * M_PI || to > 2 * M_PI) top = 0;
  Real area = 0, by_kappa = 0;
  // Within a half turn the integrand is monotonic. It is followed from its higher end.
  for (int half = -2; half < 2; half++) {
    const Real low = from >= half * M_PI ? from : half * M_PI;
    const Real high = to <= (half + 1) * M_PI ? to : (half + 1) * M_PI;
    if (!(low < high)) continue;
    const Real start = half % 2 ? (half + 1) * M_PI - high : low - half * M_PI;
    const Real last = 0.5 * (NEGLIGIBLE / kappa - circular_fall(start));
    Real width = high - low;
    if (last < 1 && 2 * asin(sqrt(last)) - start < width) width = 2 * asin(sqrt(last)) - start;
    over_nodes(width, [&](Real t, Real weight) {
      const Real fall = circular_fall(start + t), part = weight * exp(kappa * (fall - top));
      area += part;
      by_kappa += part * fall;
    });
  }
  const auto height = [&](Real t) { return exp(kappa * (circular_fall(t) - top)) / area; };
  return {kappa * top + log(area), {-height(from), height(to), by_kappa / area}};
}

// Stan's outcome runs from -pi to pi, wherever mu is.
static Row von_mises_tail(int terms, Real y, Real mu, Real kappa) {
  if (!(fabs(y) <= M_PI && fabs(mu) < INFINITY && is_positive(kappa))) return refused();
  if (fabs(y) == M_PI) return outside(terms, y > 0);
  mu -= 2 * M_PI * round(mu / (2 * M_PI));
  const Row below = von_mises_arc(-M_PI - mu, y - mu, kappa);
  const Row above = von_mises_arc(y - mu, M_PI - mu, kappa);
  const Real side = side_of(terms), by_y = below.by[1] - above.by[0];
  const Odds odds = odds_of_logit(side * (below.density - above.density));
  const Real pull = side * odds.q;
  return {
      odds.log_p,
      {pull * by_y, pull * (above.by[1] - below.by[0] - by_y), pull * (below.by[2] - above.by[2])}};
}
