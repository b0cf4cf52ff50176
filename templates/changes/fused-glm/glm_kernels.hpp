#pragma once

// OpenCL C. The host defines:
//   FAMILY      one of the names below
//   INTERCEPTS  how many intercepts, or cut points, stand before beta in `coefficients`
//   WIDTH       linear predictors in a row: 1, or CATEGORICAL's classes
//   COLUMNS     the columns of x whose gradient one work-item sums
//   SUMS        how many sums a work-group gives
//   GROUP       work-items in a group
// A group takes `chunk` adjacent rows. Every sum is made in a fixed order, so runs repeat exactly.
namespace stanforge::glm::source {

constexpr const char* COMMON = R"(
#define BERNOULLI 0
#define BINOMIAL 1
#define POISSON 2
#define NEGATIVE_BINOMIAL 3
#define NORMAL 4
#define ORDERED 5
#define CATEGORICAL 6

#define EACH(index, count) _Pragma("unroll") for (int index = 0; index < (count); index++)

// Adds up the group's `sums`, BATCH at a time. The odd stride spreads them over memory banks.
#define BATCH 8
#define SCRATCH (BATCH * (GROUP + 1))
#define ADD_UP(sums, scratch, out)                                             \
  EACH(batch, (SUMS + BATCH - 1) / BATCH) {                                    \
    const int item = get_local_id(0), first = batch * BATCH;                   \
    EACH(s, BATCH) if (first + s < SUMS) scratch[s * (GROUP + 1) + item] = sums[first + s]; \
    barrier(CLK_LOCAL_MEM_FENCE);                                              \
    for (int s = item; s < BATCH && first + s < SUMS; s += GROUP) {            \
      double parts[4] = {0, 0, 0, 0};                                          \
      for (int i = 0; i < GROUP; i += 4) EACH(p, 4) parts[p] += scratch[s * (GROUP + 1) + i + p]; \
      (out)[get_group_id(0) * SUMS + first + s] = (parts[0] + parts[1]) + (parts[2] + parts[3]); \
    }                                                                          \
    barrier(CLK_LOCAL_MEM_FENCE);                                              \
  }
)";

// Sums, in this order: the log density; predictors that are not finite; the derivatives by the
// scale, by each intercept and, if COLUMNS is not 0, by beta. Invalid data gives NaN.
constexpr const char* ROWS = R"(
#define DENSITY 0
#define NOT_FINITE 1
#define BY_SCALE 2
#define BY_INTERCEPT 3
#define BY_BETA (BY_INTERCEPT + INTERCEPTS)

// glm_device.cpp sets these bits.
#define HAS(bit) (flags >> bit & 1)
#define CONSTANTS HAS(0)
#define SCALE_TERMS HAS(1)
#define PREDICTOR_TERMS HAS(2)
#define ROW_Y HAS(3)
#define ROW_TRIALS HAS(4)
#define ROW_OFFSETS HAS(5)
#define ROW_SCALES HAS(6)
#define GIVE_SLOPES HAS(7)
#define GIVE_BY_SCALES HAS(8)

#if FAMILY == NORMAL
typedef double outcome;
#else
typedef int outcome;
#endif

// Gives log(1 + e^t) and 1 / (1 + e^-t) from one exponential.
double soft_plus(double t, double* logistic) {
  const double e = exp(-fabs(t));
  *logistic = (t > 0 ? 1 : e) / (1 + e);
  return (t > 0 ? t : 0) + log1p(e);
}

kernel void glm_rows(global const double* restrict x, int x_rows, int x_step, int columns,
                     int rows, int chunk, global const double* restrict coefficients, int flags,
                     global const outcome* ys, double one_y, global const int* trials,
                     int one_trials, global const double* offsets, global const double* scales,
                     double one_scale, global double* slopes, global double* by_scales,
                     global double* totals) {
  local double scratch[SCRATCH];
  global const double* beta = coefficients + INTERCEPTS;
  double sums[SUMS];
  EACH(s, SUMS) sums[s] = 0;
#if FAMILY == NEGATIVE_BINOMIAL
  const double phi = one_scale, log_phi = log(phi);
  const double phi_terms = SCALE_TERMS ? phi * log_phi - lgamma(phi) : 0;
  const double by_phi_terms = SCALE_TERMS ? 1 + log_phi - digamma(phi) : 0;
#endif

  const int start = get_group_id(0) * chunk, count = min(chunk, rows - start);
  for (int step = get_local_id(0); step < count; step += GROUP) {
    const int row = start + step;
    global const double* x_row = x + row * x_step;
    double eta[WIDTH], slope[WIDTH], density;
    EACH(c, WIDTH) eta[c] = 0;
#if COLUMNS
    double held[COLUMNS];
    EACH(j, COLUMNS) held[j] = x_row[(long)j * x_rows];
    EACH(j, COLUMNS) EACH(c, WIDTH) eta[c] += held[j] * beta[c * COLUMNS + j];
#else
#pragma unroll 8
    for (int j = 0; j < columns; j++) {
      const double value = x_row[(long)j * x_rows];
      EACH(c, WIDTH) eta[c] += value * beta[c * columns + j];
    }
#endif
#if FAMILY != ORDERED
    EACH(c, WIDTH) eta[c] += ROW_OFFSETS ? offsets[row] : coefficients[c];
#endif
    EACH(c, WIDTH) sums[NOT_FINITE] += isfinite(eta[c]) ? 0 : 1;
    const double theta = eta[0], y = ROW_Y ? ys[row] : one_y;

#if FAMILY == BERNOULLI
    // Beyond 20, Stan's CPU code keeps only the leading term.
    const double sign = 2 * y - 1, t = sign * theta, e = exp(-t);
    density = t > 20 ? -e : t < -20 ? t : -log1p(e);
    slope[0] = sign * (t > 20 ? e : t < -20 ? 1 : e / (1 + e));
    const bool valid = y == 0 || y == 1;
#elif FAMILY == BINOMIAL
    const double n = ROW_TRIALS ? trials[row] : one_trials;
    const double e = exp(-fabs(theta)), shared = log1p(e);
    density = y * ((theta > 0 ? 0 : theta) - shared) - (n - y) * ((theta > 0 ? theta : 0) + shared);
    if (CONSTANTS) density += binomial_coefficient_log(n, y);
    slope[0] = y - n * (theta > 0 ? 1 : e) / (1 + e);
    const bool valid = 0 <= y && y <= n;
#elif FAMILY == POISSON
    const double mean = exp(theta);
    density = y * theta - mean;
    if (CONSTANTS) density -= lgamma(y + 1);
    slope[0] = y - mean;
    const bool valid = y >= 0;
#elif FAMILY == NEGATIVE_BINOMIAL
    const double t = theta - log_phi, e = exp(-fabs(t));
    const double log_total = (t > 0 ? theta : log_phi) + log1p(e), weight = (y + phi) / (1 + e);
    density = -(y + phi) * log_total;
    if (PREDICTOR_TERMS) density += y * theta;
    if (CONSTANTS) density -= lgamma(y + 1);
    if (SCALE_TERMS) {
      density += phi_terms + lgamma(y + phi);
      sums[BY_SCALE] += by_phi_terms - weight * (t > 0 ? e : 1) / phi - log_total
                        + digamma(max(y, 0.0) + phi);
    }
    slope[0] = y - weight * (t > 0 ? 1 : e);
    const bool valid = y >= 0;
#elif FAMILY == NORMAL
    const double sigma = ROW_SCALES ? scales[row] : one_scale, precision = 1 / sigma;
    const double z = (y - theta) * precision, by_scale = (z * z - 1) * precision;
    density = -0.5 * z * z;
    if (SCALE_TERMS && ROW_SCALES) density -= log(sigma);
    sums[BY_SCALE] += by_scale;
    if (GIVE_BY_SCALES) by_scales[row] = by_scale;
    slope[0] = z * precision;
    const bool valid = sigma > 0 && isfinite(sigma);
#elif FAMILY == ORDERED
    const bool valid = 1 <= y && y <= INTERCEPTS + 1;
    const int above = valid ? (int)y - 1 : 0, below = above - 1;
    const double upper = above < INTERCEPTS ? coefficients[above] : (double)INFINITY;
    const double lower = below >= 0 ? coefficients[below] : -(double)INFINITY;
    const double gap = -expm1(lower - upper), by_gap = (1 - gap) / gap;
    double over, under;
    density = log(gap) - soft_plus(theta - upper, &over) - soft_plus(lower - theta, &under);
    EACH(c, INTERCEPTS) {
      sums[BY_INTERCEPT + c] += c == above ? over + by_gap : c == below ? -under - by_gap : 0;
    }
    slope[0] = under - over;
#elif FAMILY == CATEGORICAL
    double largest = theta, chosen = 0, total = 0;
    EACH(c, WIDTH) largest = eta[c] > largest ? eta[c] : largest;
    EACH(c, WIDTH) chosen = y == c + 1 ? eta[c] : chosen;
    EACH(c, WIDTH) total += slope[c] = exp(eta[c] - largest);
    density = chosen - largest - log(total);
    const double share = 1 / total;
    EACH(c, WIDTH) slope[c] = (y == c + 1 ? 1 : 0) - slope[c] * share;
    const bool valid = 1 <= y && y <= WIDTH;
#endif

    sums[DENSITY] += valid ? density : (double)NAN;
#if FAMILY != ORDERED
    EACH(c, WIDTH) sums[BY_INTERCEPT + c] += slope[c];
#endif
#if COLUMNS
    EACH(c, WIDTH) EACH(j, COLUMNS) sums[BY_BETA + c * COLUMNS + j] += slope[c] * held[j];
#endif
    if (GIVE_SLOPES) EACH(c, WIDTH) slopes[(long)c * rows + row] = slope[c];
  }
  ADD_UP(sums, scratch, totals)
}
)";

// The derivative by beta when it is too large for glm_rows: slopes' * x, with the rows split so
// that the whole GPU has work. A group takes one chunk of rows and one block of columns.
constexpr const char* COLUMNS = R"(
kernel void glm_columns(global const double* restrict x, int x_rows, int x_step, int columns,
                        int rows, int chunk, global const double* restrict slopes,
                        global double* totals, int skip) {
  local double scratch[SCRATCH];
  double sums[SUMS];
  EACH(s, SUMS) sums[s] = 0;
  const int blocks = (columns + COLUMNS - 1) / COLUMNS, block = get_group_id(0) % blocks;
  const int start = get_group_id(0) / blocks * chunk, count = min(chunk, rows - start);
  for (int step = get_local_id(0); step < count; step += GROUP) {
    const int row = start + step;
    double slope[WIDTH];
    EACH(c, WIDTH) slope[c] = slopes[(long)c * rows + row];
    EACH(j, COLUMNS) {
      const double value = x[(long)min(block * COLUMNS + j, columns - 1) * x_rows + row * x_step];
      EACH(c, WIDTH) sums[j * WIDTH + c] += slope[c] * value;
    }
  }
  ADD_UP(sums, scratch, totals + skip)
}
)";

}  // namespace stanforge::glm::source
