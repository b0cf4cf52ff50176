// The incomplete gamma and beta functions, as logarithms with their derivatives, in the C that
// OpenCL and C++ share. Each finds the tail on the far side of the mean, and the other from that.

// Near the mean, a shape takes about ten times its square root. Over this many, the answer is NaN.
// A kernel then leaves its rows to the CPU, which has no limit on the time of a launch.
#ifdef __cplusplus
enum { MOST_STEPS = 1000000 };
#else
enum { MOST_STEPS = 10000 };
#endif

static inline double log1m_exp(double x) { return x > -M_LN2 ? log(-expm1(x)) : log1p(-exp(x)); }

// From the log of a probability to that of its complement.
static inline Row flipped(Row tail) {
  const double rest = log1m_exp(tail.density), factor = -exp(tail.density - rest);
  const Row row = {
      rest, {factor * tail.by[0], factor * tail.by[1], factor * tail.by[2], factor * tail.by[3]}};
  return row;
}

// It is NaN where a tiny shape leaves it too few digits.
static inline Row other_tail(Row tail) { return only_if(tail.density < -1e-4, flipped(tail)); }

// A number, and its derivatives by two shapes.
typedef struct {
  double value, by_a, by_b;
} Dual;

static inline Dual dual_sum(Dual x, Dual y) {
  const Dual sum = {x.value + y.value, x.by_a + y.by_a, x.by_b + y.by_b};
  return sum;
}

static inline Dual dual_product(Dual x, Dual y) {
  const Dual product = {x.value * y.value, x.by_a * y.value + x.value * y.by_a,
                        x.by_b * y.value + x.value * y.by_b};
  return product;
}

static inline Dual dual_inverse(Dual x) {
  const double r = 1 / x.value;
  const Dual inverse = {r, -r * r * x.by_a, -r * r * x.by_b};
  return inverse;
}

// A continued fraction, by Steed's method. Its steps are products, so they fall to 0 with no noise.
typedef struct {
  Dual sum, ratio, carried;
  bool is_moving;
} Fraction;

static inline Fraction fraction_from(Dual first) {
  const Fraction fraction = {first, {0, 0, 0}, {1, 0, 0}, true};
  return fraction;
}

// The derivatives move on where a whole shape has ended the fraction itself.
static inline Fraction deeper(Fraction so_far, Dual numerator, Dual denominator) {
  const Dual ratio = dual_inverse(dual_sum(denominator, dual_product(numerator, so_far.ratio)));
  const Dual step = dual_product(dual_product(numerator, ratio), so_far.carried);
  const Dual sum = dual_sum(so_far.sum, step), carried = dual_product(step, ratio);
  const bool is_moving = fabs(step.value) > 1e-16 * fabs(sum.value) ||
                         fabs(step.by_a) > 1e-15 * fabs(sum.by_a) ||
                         fabs(step.by_b) > 1e-15 * fabs(sum.by_b);
  const Fraction next = {sum, ratio, {-carried.value, -carried.by_a, -carried.by_b}, is_moving};
  return next;
}

// DLMF 8.7.1.
static inline Row lower_gamma(Gap gap, double x) {
  const double a = gap.x;
  double term = 1, sum = 1, harmonic = 0, by_a = 0;
  for (int m = 1; m < MOST_STEPS && term > 1e-18 * sum; m++) {
    const double r = 1 / (a + m);
    term *= x * r;
    harmonic += r;
    sum += term;
    by_a -= term * harmonic;
  }
  const double by_front = log_ratio(gap) - log1p(1 / a) + log_less_digamma(a + 1);
  const Row row = {gamma_saddle(gap) + log(sum / a), {a / sum, by_front + by_a / sum}};
  return only_if(term <= 1e-18 * sum, row);
}

// Legendre's fraction.
static inline Row upper_gamma(Gap gap) {
  const Dual first = {gap.difference + 1, -1, 0};
  Fraction f = fraction_from(first);
  for (int m = 1; m < MOST_STEPS && f.is_moving; m++) {
    const Dual numerator = {m * (gap.x - m), (double)m, 0};
    const Dual denominator = {first.value + 2 * m, -1, 0};
    f = deeper(f, numerator, denominator);
  }
  const double by_front = log_ratio(gap) + log_less_digamma(gap.x);
  const Row row = {gamma_saddle(gap) - log(f.sum.value),
                   {-f.sum.value, by_front - f.sum.by_a / f.sum.value}};
  return only_if(!f.is_moving, row);
}

// The derivatives are by log(x), and by a.
static inline Row incomplete_gamma(bool is_upper, double x, double a) {
  const Gap gap = {a, x - a, log(x / a)};
  const bool is_above = x > a + 1;
  const Row far = is_above ? upper_gamma(gap) : lower_gamma(gap, x);
  return is_upper == is_above ? far : other_tail(far);
}

// DiDonato and Morris's fraction, which keeps its digits where one shape is large.
static inline Row lower_beta(Odds odds, double a, double b) {
  const double p = odds.p, q = odds.q, lead = a * q - b * p + 1, share = a / (a + 1);
  const Dual first = {share * lead, lead / ((a + 1) * (a + 1)) + share * q, -share * p};
  Fraction f = fraction_from(first);
  for (int m = 1; m < MOST_STEPS && f.is_moving; m++) {
    const double u = a + (m - 1), w = u + b, per_s = 1 / (u + m), per_t = 1 / (u + m + 2);
    const double by_b = m * p * per_s, part = by_b * (b - m), scale = p * per_s * part;
    const Dual numerator = {u * w * scale, (u + w - 2 * u * w * per_s) * scale,
                            u * (scale + w * p * per_s * by_b)};
    const double r = (a + m) * per_t, g = lead + m * (1 + q);
    const Dual denominator = {m + part + r * g, r * q + g * (m + 1) * per_t * per_t - part * per_s,
                              by_b - r * p};
    f = deeper(f, numerator, denominator);
  }
  const Row row = {beta_saddle(a, b, odds) - log(f.sum.value),
                   {f.sum.value, beta_saddle_slope(a, b, odds) - f.sum.by_a / f.sum.value,
                    beta_saddle_slope(b, a, complement(odds)) - f.sum.by_b / f.sum.value}};
  return only_if(!f.is_moving, row);
}

// The derivatives are by the logit, by a and by b.
static inline Row incomplete_beta(bool is_upper, Odds odds, double a, double b) {
  const bool is_above = (a + 1) * odds.q < (b + 1) * odds.p;
  const Row low =
      lower_beta(is_above ? complement(odds) : odds, is_above ? b : a, is_above ? a : b);
  const Row mirrored = {low.density, {-low.by[0], low.by[2], low.by[1]}};
  const Row far = is_above ? mirrored : low;
  return is_upper == is_above ? far : other_tail(far);
}
