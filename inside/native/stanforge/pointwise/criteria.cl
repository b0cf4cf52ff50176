// One observation's part of Pareto-smoothed leave-one-out (arXiv 1507.02646), from its log
// likelihood in each draw. Every choice that the papers leave open is the loo package's.
//
// It is in the C that OpenCL and C++ share. The includer defines Draws, a pointer to an
// observation's numbers; DRAW(x, s), one of them; and exp_each(to, from, factor, shift, count).

// A CPU adds in several lanes at once only if it is allowed to.
#ifdef __x86_64__
#define ANY_ORDER _Pragma("clang fp reassociate(on)")
#else
#define ANY_ORDER
#endif

// Of each split chain, in place of the likelihoods. An odd chain's middle draw is left out.
static inline Draws half_of(Draws values, int size, int chains, int half_chain) {
  const int whole = size / chains;
  return &DRAW(values, half_chain / 2 * whole + half_chain % 2 * (whole - whole / 2));
}

static inline double lagged_covariance(Draws values, int size, int chains, int lag) {
  ANY_ORDER
  const int length = size / chains / 2;
  double sum = 0;
  for (int part = 0; part < 2 * chains; part++) {
    Draws own = half_of(values, size, chains, part);
    for (int s = 0; s < length - lag; s++) sum += DRAW(own, s) * DRAW(own, s + lag);
  }
  return sum / (2.0 * chains * length);
}

static inline double sum_of(Draws values, int count) {
  ANY_ORDER
  double sum = 0;
  for (int s = 0; s < count; s++) sum += DRAW(values, s);
  return sum;
}

static inline double squares_about(Draws values, int count, double centre) {
  ANY_ORDER
  double sum = 0;
  for (int s = 0; s < count; s++) sum += (DRAW(values, s) - centre) * (DRAW(values, s) - centre);
  return sum;
}

// The effective size of the mean, from split chains, for each draw (arXiv 1903.08008). It centres
// the values.
static inline double relative_efficiency(Draws values, int size, int chains) {
  const int length = size / chains / 2, parts = 2 * chains;
  if (length < 3) return NAN;
  double centre = 0, between = 0;
  for (int part = 0; part < parts; part++) {
    Draws own = half_of(values, size, chains, part);
    const double mean = sum_of(own, length) / length, gap = mean - centre;
    for (int s = 0; s < length; s++) DRAW(own, s) -= mean;
    centre += gap / (part + 1);
    between += gap * (mean - centre);
  }
  const double variance = lagged_covariance(values, size, chains, 0);
  const double within = variance * length / (length - 1), total = variance + between / (parts - 1);

  // Geyer's sum of pairs, while they are positive, and never rising.
  double even = 1, least = INFINITY, sum = 0;
  double pair = 2 - (within - lagged_covariance(values, size, chains, 1)) / total;
  int lag = 0;
  while (lag < length - 5 && pair > 0) {
    sum += least = fmin(least, pair);
    lag += 2;
    even = 1 - (within - lagged_covariance(values, size, chains, lag)) / total;
    pair = even + 1 - (within - lagged_covariance(values, size, chains, lag + 1)) / total;
  }
  const double time = lag ? 2 * sum - 1 + (even > 0 || pair >= 0 ? even : 0) : 2;
  const double used = (double)parts * length;
  return used / fmax(time, 1 / log10(used)) / size;
}

// The mean of log1p(a x), for sorted x >= 0. One logarithm serves a product, where that is exact.
static inline double mean_log1p(double a, Draws x, int size) {
  ANY_ORDER
  enum { FACTORS = 32 };
  const bool is_far = fabs(a * DRAW(x, size - 1)) > 1e-3;
  double sum = 0;
  for (int first = 0; first < size; first += FACTORS) {
    const int end = first + FACTORS < size ? first + FACTORS : size;
    double product = 1;
    for (int i = first; i < end; i++) product *= 1 + a * DRAW(x, i);
    if (is_far && isnormal(product)) {
      sum += log(product);
    } else {
      for (int i = first; i < end; i++) sum += log1p(a * DRAW(x, i));
    }
  }
  return sum / size;
}

typedef struct {
  double shape, scale;
} Pareto;

// Zhang and Stephens's estimate (2009), from sorted excesses. A prior pulls the shape to a half.
static inline Pareto fit_pareto(Draws x, int size) {
  const int points = 30 + (int)sqrt((double)size);
  const double quartile = DRAW(x, (int)(size / 4.0 + 0.5) - 1);
  Pareto fit = {INFINITY, NAN};
  double best = -DBL_MAX, weights = 0, weighted = 0;
  for (int point = 0; point < points; point++) {
    const double theta = 1 / DRAW(x, size - 1) + (1 - sqrt(points / (point + 0.5))) / 3 / quartile;
    const double shape = mean_log1p(-theta, x, size);
    const double profile = size * (log(-theta / shape) - shape - 1);
    if (isnan(profile)) return fit;
    const double ratio = exp(-fabs(profile - best));
    weights = profile > best ? weights * ratio + 1 : weights + ratio;
    weighted = profile > best ? weighted * ratio + theta : weighted + ratio * theta;
    best = fmax(best, profile);
  }
  const double theta = weighted / weights, shape = mean_log1p(-theta, x, size);
  fit.shape = isnan(shape) ? INFINITY : (shape * size + 5) / (size + 10);
  fit.scale = -shape / theta;
  return fit;
}

// Puts a value in a heap of the greatest, in the place of the one at `hole`.
static inline void sift(Draws heap, int count, int hole, double value) {
  for (int child; (child = 2 * hole + 1) < count; hole = child) {
    child += DRAW(heap, child + (child + 1 < count)) > DRAW(heap, child);
    if (DRAW(heap, child) <= value) break;
    DRAW(heap, hole) = DRAW(heap, child);
  }
  DRAW(heap, hole) = value;
}

// Sorts the `count` smallest to the front.
static inline void sort_smallest(Draws values, int size, int count) {
  for (int at = count / 2 - 1; at >= 0; at--) sift(values, count, at, DRAW(values, at));
  double bound = DRAW(values, 0);
  for (int s = count; s < size; s++) {
    const double value = DRAW(values, s);
    if (value >= bound) continue;
    DRAW(values, s) = bound;
    sift(values, count, 0, value);
    bound = DRAW(values, 0);
  }
  for (int last = count - 1; last > 0; last--) {
    const double value = DRAW(values, last);
    DRAW(values, last) = DRAW(values, 0);
    sift(values, last, 0, value);
  }
}

// `logs` gets the tail's log weights in rising order, as the fitted quantiles if there is a fit.
// A weight is the least likelihood over the draw's own. It gives the shape.
static inline double smooth_tail(Draws sorted, Draws logs, int length) {
  const double least = DRAW(sorted, 0);
  Pareto fit = {INFINITY, NAN};
  double cutoff = 0;
  if (length >= 5 && DRAW(sorted, length - 1) - least >= DBL_EPSILON / 100) {
    cutoff = exp(least - DRAW(sorted, length));
    for (int i = 0; i < length; i++)
      DRAW(logs, i) = exp(least - DRAW(sorted, length - 1 - i)) - cutoff;
    fit = fit_pareto(logs, length);
  }
  for (int i = 0; i < length; i++) {
    DRAW(logs, i) = least - DRAW(sorted, length - 1 - i);
    if (!isfinite(fit.shape)) continue;
    const double excess = expm1(-fit.shape * log((length - i - 0.5) / length)) / fit.shape;
    DRAW(logs, i) = log(fmin(fit.scale * excess + cutoff, 1.0));
  }
  return fit.scale > 0 || !isfinite(fit.shape) ? fit.shape : NAN;
}

typedef struct {
  double least, most, log_mean;
} Spread;

// It leaves the likelihoods, scaled, in `room`.
static inline Spread spread_of(Draws log_lik, Draws room, int size) {
  Spread found = {INFINITY, -INFINITY, 0};
  for (int s = 0; s < size; s++) {
    const double own = DRAW(log_lik, s);
    found.least = own < found.least ? own : found.least;
    found.most = own > found.most ? own : found.most;
  }
  exp_each(room, log_lik, 1, -found.most, size);
  found.log_mean = found.most + log(sum_of(room, size) / size);
  return found;
}

// r_eff is NaN where the likelihood hardly varies, and the others then take it as 1.
typedef struct {
  double elpd, error, p_loo, pareto_k, n_eff, r_eff;
} Loo;

// It reorders the draws. With no chains, they count as independent.
static inline Loo loo_of(Draws log_lik, Draws room, int size, int chains) {
  const Spread spread = spread_of(log_lik, room, size);
  const double least = spread.least, range = exp(spread.most) - exp(least);
  const bool varies = range >= DBL_EPSILON && range < INFINITY;
  Loo found;
  found.r_eff = !chains ? 1 : varies ? relative_efficiency(room, size, chains) : NAN;
  const double efficiency = isnan(found.r_eff) ? 1 : found.r_eff;
  const int length = ceil(fmin(0.2 * size, 3 * sqrt(size / efficiency))), others = size - length;
  sort_smallest(log_lik, size, length + (others > 0));
  found.pareto_k = smooth_tail(log_lik, room, length);

  const double peak = DRAW(room, length - 1);  // smoothing may leave them all too small to square
  Draws body = &DRAW(room, length);
  exp_each(body, &DRAW(log_lik, length), -1, least - peak, others);
  double top = 0;
  for (int i = 0; i < length; i++)
    top = fmax(top, DRAW(room, length - 1 - i) - least + DRAW(log_lik, i));

  // The tail's draws become weights times likelihoods. In the body those are all the same.
  for (int i = 0; i < length; i++) {
    const double own = DRAW(room, length - 1 - i);
    DRAW(log_lik, i) = exp(own - least + DRAW(log_lik, i) - top);
    DRAW(room, length - 1 - i) = exp(own - peak);
  }
  const double sum = sum_of(room, size), each = exp(-top);
  const double mean = (others * each + sum_of(log_lik, length)) / sum;
  double squares = squares_about(body, others, each / mean);
  for (int i = 0; i < length; i++) {
    const double gap = DRAW(log_lik, i) / mean - DRAW(room, length - 1 - i);
    squares += gap * gap;
  }
  found.elpd = least - peak + top + log(mean);
  found.error = sqrt(log1p(squares / (sum * sum) / efficiency));
  found.p_loo = spread.log_mean - found.elpd;
  found.n_eff = efficiency * sum * sum / squares_about(room, size, 0);
  return found;
}
