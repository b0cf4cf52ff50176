// Cdfs whose closed forms are differences that cancel. They are integrals of positive functions
// instead. tails.cl has the rules.

// An integral stops where its integrand has fallen by this much on the log scale.
enum { NEGLIGIBLE = 36 };

// A Gauss-Legendre rule, which is exact to rounding over such a fall. The table has its points in
// (0, 1), and then their weights.
enum { GAUSS_PAIRS = 12 };
#ifdef __cplusplus
static constexpr auto GAUSS_RULE = std::array
#else
__constant double GAUSS_RULE[] =
#endif
    {0.06405689286260563, 0.1911188674736163,  0.3150426796961634,   0.4337935076260451,
     0.5454214713888396,  0.6480936519369755,  0.7401241915785544,   0.820001985973903,
     0.8864155270044011,  0.9382745520027328,  0.9747285559713095,   0.9951872199970213,
     0.12793819534675216, 0.1258374563468283,  0.12167047292780339,  0.1155056680537256,
     0.10744427011596563, 0.09761865210411388, 0.08619016153195327,  0.0733464814110803,
     0.05929858491543678, 0.04427743881741981, 0.028531388628933663, 0.0123412297999872};

typedef struct {
  double point, weight;
} GaussNode;

// One of the rule's 2 * GAUSS_PAIRS, between 0 and width.
static inline GaussNode gauss_node(int i, double width) {
  const double middle = 0.5 * width, offset = middle * GAUSS_RULE[i / 2];
  const GaussNode node = {i % 2 ? middle + offset : middle - offset,
                          middle * GAUSS_RULE[GAUSS_PAIRS + i / 2]};
  return node;
}

// Above this, the log of a tail is found from the other tail, so that its own digits are right.
static inline bool is_nearly_all(Row tail) { return tail.density > -1e-3; }

static inline double root_half_pi() { return 1.25331413731550025121; }

// The normal's upper tail over its density, for u >= 0.
static inline double mills_ratio(double u) {
  const double w = u * M_SQRT1_2;
  return w > ERFC_TAIL ? M_SQRT1_2 / (w + erfc_remainder(w))
                       : root_half_pi() * erfc(w) * exp(w * w);
}

// The greatest h * a for which owen_head serves.
enum { OWEN_REACH = 3 };

// The integral of exp(-h^2 x^2 / 2) / (1 + x^2) from 0 to a <= 1. The integrand is even, so half of
// the rule is enough. The terms are summed as one fraction, because division is slow.
static inline double owen_head(double h, double a) {
  double numerator = 0, denominator = 1;
  for (int i = 0; i < GAUSS_PAIRS; i++) {
    const double x = a * GAUSS_RULE[i], square = x * x;
    const double term = GAUSS_RULE[GAUSS_PAIRS + i] * exp(-0.5 * h * h * square);
    numerator = numerator * (1 + square) + term * denominator;
    denominator *= 1 + square;
  }
  return a * numerator / denominator;
}

// The same integral from any a >= 0 to infinity, over exp(-h^2 a^2 / 2). `mills` is of h * a.
static inline double owen_rest(double h, double a, double mills) {
  const double u = h * a;
  if (u <= OWEN_REACH) {
    // Owen's identity trades a for 1 / a. The differences lose under three digits.
    const bool is_steep = a > 1;
    const double head = owen_head(is_steep ? u : h, is_steep ? 1 / a : a);
    return is_steep ? (head - root_half_pi() * mills * erf(h * M_SQRT1_2)) * exp(0.5 * h * h)
                    : (root_half_pi() * mills_ratio(h) - head) * exp(0.5 * u * u);
  }
  // Here x is a + t / h.
  const double width = 2 * NEGLIGIBLE / (u + sqrt(u * u + 2 * NEGLIGIBLE));
  const double per_h = 1 / h, per_first = 1 / (1 + a * a);
  double numerator = 0, denominator = 1;
  for (int i = 0; i < 2 * GAUSS_PAIRS; i++) {
    const GaussNode node = gauss_node(i, width);
    const double t = node.point, x = a + t * per_h, below = (1 + x * x) * per_first;
    numerator = numerator * below + node.weight * exp(-t * (u + 0.5 * t)) * denominator;
    denominator *= below;
  }
  return numerator / denominator * per_h * per_first;
}

// At z = -h <= 0. The derivatives are by z and by alpha. The area, the height and the slope by
// alpha all lack a factor of exp(log_scale) / pi, which may underflow.
static inline Row left_skew_tail(bool is_upper, double h, double alpha) {
  const bool is_thin = alpha >= 0;
  const double a = is_thin ? alpha : -alpha, u = h * a, mills = mills_ratio(u);
  double area = owen_rest(h, a, mills), height = mills, by_alpha = -1 / (1 + a * a);
  double log_scale = -0.5 * h * h, side = 1;
  if (is_thin) {
    log_scale -= 0.5 * u * u;
  } else {
    // The densities at alpha and at -alpha add up to twice the normal's.
    const double fall = exp(-0.5 * u * u);
    height = 2 * root_half_pi() - fall * mills;
    by_alpha *= fall;
    // Near 0, a steep skew leaves the upper tail the smaller.
    if (h < 0.5) side = -1;
    area = side < 0 ? M_PI * erf(h * M_SQRT1_2) * exp(-log_scale) + fall * area
                    : 2 * root_half_pi() * mills_ratio(h) - fall * area;
  }
  const double per_area = side / area;
  const Row far = {log_scale + log(M_1_PI * area), {height * per_area, by_alpha * per_area}};
  return only_if(area > 0, is_upper == (side < 0) ? far : flipped(far));
}

static inline Row skew_normal_tail(int terms, double y, double mu, double sigma, double alpha) {
  if (!(is_located(y, mu, sigma) && fabs(alpha) < INFINITY)) return refused();
  const double z = standardised(y, mu, sigma), side = z > 0 ? -1 : 1;
  if (fabs(z) == INFINITY) return outside(terms, z > 0);
  Row tail = left_skew_tail(side != side_of(terms), -side * z, side * alpha);
  tail.by[1] *= side;
  return shaped_tail(terms, z, sigma, side, tail);
}

// The log of the normal's cdf over its density, and its derivative. `cdf` is log_normal_cdf(t).
static inline Row log_mills(double t, Row cdf) {
  const double w = -t * M_SQRT1_2;
  if (w > ERFC_TAIL) {
    const Row far = {-log(cdf.by[0]), {M_SQRT2 * erfc_remainder(w)}};
    return far;
  }
  const Row near = {cdf.density + 0.5 * t * t + log_sqrt_two_pi(), {cdf.by[0] + t}};
  return near;
}

// What log_mills gains from z - k to z, where that is small, by Gauss's rule of three points.
static inline double small_mills_gap(double z, double k) {
  double sum = 0;
  for (int i = -1; i <= 1; i++) {
    const double t = z - k * (0.5 + i * sqrt(0.15));
    sum += (i ? 5 : 8) * log_mills(t, log_normal_cdf(t)).by[0];
  }
  return k * sum / 18;
}

// The cdf is the normal's less an excess, which is the density over k. The derivatives are by z
// and by k.
static inline Row standard_exp_mod_tail(bool is_upper, double z, double k) {
  const Row shifted = log_normal_cdf(z - k), mills = log_mills(z - k, shifted);
  const double excess =
      z < k ? mills.density - 0.5 * z * z - log_sqrt_two_pi() : k * (0.5 * k - z) + shifted.density;
  if (is_upper) {
    const double above = log_normal_cdf(-z).density;
    const Odds odds = odds_of_logit(excess - above);
    const Row upper = {excess > above ? excess - odds.log_p : above - odds.log_q,
                       {-k * odds.p, -mills.by[0] * odds.p}};
    if (!is_nearly_all(upper)) return upper;
  }
  const Row normal = log_normal_cdf(z);
  const double gap = z < 0 ? log_mills(z, normal).density - mills.density : normal.density - excess;
  const Row share = {gap < 0.01 ? -small_mills_gap(z, k) : -gap, {-k, -mills.by[0]}};
  Row lower = flipped(share);
  lower.density += normal.density;
  return is_upper ? flipped(lower) : lower;
}

static inline Row exp_mod_normal_tail(int terms, double y, double mu, double sigma, double lambda) {
  if (!(is_located(y, mu, sigma) && is_positive(lambda))) return refused();
  const double z = standardised(y, mu, sigma);
  if (fabs(z) == INFINITY) return outside(terms, z > 0);
  Row row =
      shaped_tail(terms, z, sigma, 1, standard_exp_mod_tail(terms & UPPER, z, lambda * sigma));
  row.by[2] += lambda * row.by[3];
  row.by[3] *= sigma;
  return row;
}

// cos(t) - 1.
static inline double circular_fall(double t) {
  const double sine = sin(0.5 * t);
  return -2 * sine * sine;
}

// The log of the integral of exp(kappa (cos(t) - 1)), and its derivatives by each argument.
static inline Row von_mises_arc(double from, double to, double kappa) {
  const double first = circular_fall(from), last = circular_fall(to);
  const bool has_mode = (from < 0 && to > 0) || from < -2 * M_PI || to > 2 * M_PI;
  const double top = has_mode ? 0 : first > last ? first : last;
  double area = 0, by_kappa = 0;
  // Within a half turn the integrand is monotonic. It is followed from its higher end.
  for (int turn = -2; turn < 2; turn++) {
    const double low = from >= turn * M_PI ? from : turn * M_PI;
    const double high = to <= (turn + 1) * M_PI ? to : (turn + 1) * M_PI;
    if (!(low < high)) continue;
    const double start = turn % 2 ? (turn + 1) * M_PI - high : low - turn * M_PI;
    const double reach = 0.5 * ((int)NEGLIGIBLE / kappa - circular_fall(start));
    double width = high - low;
    if (reach < 1 && 2 * asin(sqrt(reach)) - start < width) width = 2 * asin(sqrt(reach)) - start;
    // Over most of a half turn, the rule would lose five digits, so it is used twice.
    const int nodes = 2 * GAUSS_PAIRS, pieces = width > 1.5 ? 2 : 1;
    if (pieces == 2) width *= 0.5;
    for (int i = 0; i < pieces * nodes; i++) {
      const GaussNode node = gauss_node(i % nodes, width);
      const double fall = circular_fall(start + (i < nodes ? node.point : node.point + width));
      const double part = node.weight * exp(kappa * (fall - top));
      area += part;
      by_kappa += part * fall;
    }
  }
  const Row row = {
      kappa * top + log(area),
      {-exp(kappa * (first - top)) / area, exp(kappa * (last - top)) / area, by_kappa / area}};
  return row;
}

static inline Row von_mises_side(bool is_upper, double y, double mu, Shape kappa) {
  const Row arc =
      von_mises_arc((is_upper ? y : -M_PI) - mu, (is_upper ? M_PI : y) - mu, kappa.value);
  const Row row = {
      arc.density - kappa.term - 2 * log_sqrt_two_pi(),
      {is_upper ? arc.by[0] : arc.by[1], -arc.by[0] - arc.by[1], arc.by[2] - kappa.by_value}};
  return row;
}

// Stan's outcome runs from -pi to pi, wherever mu is.
static inline Row von_mises_tail(int terms, double y, double mu, double kappa) {
  if (!(fabs(y) <= M_PI && fabs(mu) < INFINITY && is_positive(kappa))) return refused();
  if (fabs(y) == M_PI) return outside(terms, y > 0);
  mu -= 2 * M_PI * round(mu / (2 * M_PI));
  const Shape shape = von_mises_shape(kappa, true);
  const Row tail = von_mises_side(terms & UPPER, y, mu, shape);
  return is_nearly_all(tail) ? flipped(von_mises_side(!(terms & UPPER), y, mu, shape)) : tail;
}
