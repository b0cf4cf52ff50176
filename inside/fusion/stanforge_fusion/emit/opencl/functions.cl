// The primitives of library/ that neither OpenCL nor the densities have.

// Both sides of a choice are computed, so a division by 0 must not stop the kernel.
static inline int quotient(int a, int b) { return b ? a / b : 0; }
static inline int modulus(int a, int b) { return b ? a % b : 0; }

// These two look at the bits, because a consumer card is slow to compare doubles.
static inline bool is_negative(double x) { return as_long(x) < 0; }

// A step of the chain rule. A value on which nothing depends passes nothing on, however steep.
static inline double passed_on(double adjoint, double partial) {
  return adjoint * (as_ulong(adjoint) << 1 ? partial : 0);
}

static inline double inv_logit(double x) { return odds_of_logit(x).p; }

static inline double log1p_exp(double x) { return -odds_of_logit(x).log_q; }

static inline double log_sum_exp(double a, double b) {
  if (a == b && isinf(a)) return a;
  return (a > b ? a : b) + log1p(exp(-fabs(a - b)));
}

static inline double log_diff_exp(double a, double b) {
  return a == b && a < INFINITY ? -INFINITY : a + log1m_exp(b - a);
}

// Stan takes an infinite slope at 0 to be 0.
static inline double power_slope(double base, double exponent, double power) {
  return base == 0 ? exponent == 1 : exponent * power / base;
}

// Above 0 it rounds as Stan's Phi does, which shows in 1 - Phi(x).
static inline double normal_area(double x) {
  const double far = x < -37.5 ? 0 : erfc(M_SQRT1_2 * fabs(x));
  return 0.5 * (x > 0 ? 1 + (1 - far) : far);
}

static inline double normal_height(double x) { return exp(-0.5 * x * x - log_sqrt_two_pi()); }

static inline double any_digamma(double x) {
  return x > 0 ? digamma(x) : digamma(1 - x) - M_PI / tan(M_PI * (x - rint(x)));
}

// The class between two cut points, of which the outermost are infinite. One that is above the
// location is seen in a mirror, so that its cdfs are small and not near 1.
static inline Row ordered_probit_row(double eta, double lower, double upper) {
  const bool is_mirrored = lower > eta || upper == INFINITY;
  const double far_end = is_mirrored ? eta - upper : lower - eta;
  const Row near = log_normal_cdf(is_mirrored ? eta - lower : upper - eta);
  double density = near.density, by_near = near.by[0], by_far = 0;
  if (far_end > -INFINITY) {
    const Row far = log_normal_cdf(far_end);
    const double gap = far.density - near.density;
    density += log1m_exp(gap);
    by_far = -far.by[0] / expm1(-gap);
    by_near /= -expm1(gap);
  }
  const double by_lower = is_mirrored ? -by_near : by_far;
  const double by_upper = is_mirrored ? -by_far : by_near;
  const Row row = {density, {-by_lower - by_upper, by_lower, by_upper}};
  return row;
}
