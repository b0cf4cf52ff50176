// The GLMs. The host defines:
//   FAMILY      a Family
//   INTERCEPTS  how many intercepts, or cut points, stand before beta in `coefficients`
//   WIDTH       linear predictors in a row: 1, or CATEGORICAL's classes
//   COLUMNS     the columns of x whose gradient one work-item sums
// In `terms`, SECOND is the linear predictor and THIRD the scale. Where one row of x stands for
// every row, x_step is 0.

#define PREDICTORS global const double *restrict x, int x_rows, int x_step, int columns

static inline double dot_row(global const double* x_row, int x_rows, int columns,
                             global const double* beta) {
  double sum = 0;
  for (int j = 0; j < columns; j++) sum += x_row[(long)j * x_rows] * beta[j];
  return sum;
}

static inline Row ordered_class(double y, double eta, global const double* cuts, int count) {
  const bool known = y >= 1 && y <= count + 1;
  const int above = known ? (int)y - 1 : 0;
  return only_if(known && isfinite(eta),
                 ordered_logistic_row(eta, above > 0 ? cuts[above - 1] : -(double)INFINITY,
                                      above < count ? cuts[above] : (double)INFINITY));
}

#ifdef INTERCEPTS
#define BY_BETA (BY_INTERCEPT + INTERCEPTS)

kernel void glm_rows(PREDICTORS, uint rows, uint chunk, global const double* restrict coefficients,
                     int terms, int wanted, ARGUMENT(y), ARGUMENT(trials), ARGUMENT(offset),
                     ARGUMENT(scale), global double* slopes, global double* by_scales,
                     global double* totals) {
  local double scratch[SCRATCH];
  global const double* beta = coefficients + INTERCEPTS;
  double sums[SUMS];
  EACH(s, SUMS) sums[s] = 0;
  Shape phi;
  if (FAMILY == NEGATIVE_BINOMIAL) phi = shape_of(scale_value, keeps(terms, THIRD));

  EACH_ROW(row, get_group_id(0)) {
    global const double* x_row = x + row * x_step;
    double eta[WIDTH], slope[WIDTH];
    EACH(c, WIDTH) eta[c] = 0;
#if COLUMNS
    double held[COLUMNS];
    EACH(j, COLUMNS) held[j] = x_row[(long)j * x_rows];
    EACH(j, COLUMNS)
      EACH(c, WIDTH) eta[c] += held[j] * beta[c * COLUMNS + j];
#else
#pragma unroll 8
    for (int j = 0; j < columns; j++) {
      const double value = x_row[(long)j * x_rows];
      EACH(c, WIDTH) eta[c] += value * beta[c * columns + j];
    }
#endif
    EACH(c, WIDTH) eta[c] += FAMILY == CATEGORICAL ? coefficients[c] : AT(offset, row);
    const double y = AT(y, row);

    Row found;
    if (FAMILY == BERNOULLI) {
      found = bernoulli_logit_lpmf(terms, y, eta[0]);
      slope[0] = found.by[1];
    } else if (FAMILY == BINOMIAL) {
      found = binomial_logit_lpmf(terms, y, AT(trials, row), eta[0]);
      slope[0] = found.by[2];
    } else if (FAMILY == POISSON) {
      found = poisson_log_lpmf(terms, y, eta[0]);
      slope[0] = found.by[1];
    } else if (FAMILY == NEGATIVE_BINOMIAL || FAMILY == NORMAL) {
      const double scale = AT(scale, row);
      if (FAMILY == NEGATIVE_BINOMIAL && scale_kind != ONE_VALUE) {
        phi = shape_of(scale, keeps(terms, THIRD));
      }
      found = only_if(isfinite(scale),
                      FAMILY == NORMAL ? normal_lpdf(terms, y, eta[0], scale)
                                       : neg_binomial_2_log_glm_prepared(terms, y, eta[0], phi));
      slope[0] = found.by[1];
      sums[BY_SCALE] += found.by[2];
      if (wanted & GIVE_BY_SCALES) by_scales[row] = found.by[2];
    } else if (FAMILY == ORDERED) {
      found = ordered_class(y, eta[0], coefficients, INTERCEPTS);
      slope[0] = found.by[0];
      EACH(c, INTERCEPTS) {
        sums[BY_INTERCEPT + c] += c + 1 == y ? found.by[2] : (c + 2 == y ? found.by[1] : 0);
      }
    } else {
      double largest = eta[0], chosen = NAN, total = 0;
      EACH(c, WIDTH) largest = eta[c] > largest ? eta[c] : largest;
      EACH(c, WIDTH) chosen = y == c + 1 ? eta[c] : chosen;
      EACH(c, WIDTH) total += slope[c] = exp(eta[c] - largest);
      found.density = chosen - largest - log(total);
      const double share = 1 / total;
      EACH(c, WIDTH) slope[c] = (y == c + 1 ? 1 : 0) - slope[c] * share;
    }

    EACH(c, WIDTH) found = only_if(isfinite(eta[c]), found);
    sums[DENSITY] += found.density;
    if (FAMILY != ORDERED)
      EACH(c, WIDTH) sums[BY_INTERCEPT + c] += slope[c];
#if COLUMNS
    EACH(c, WIDTH)
      EACH(j, COLUMNS) sums[BY_BETA + c * COLUMNS + j] += slope[c] * held[j];
#endif
    if (wanted & GIVE_SLOPES)
      EACH(c, WIDTH) slopes[(long)c * rows + row] = slope[c];
  }
  ADD_UP(sums, SUMS, scratch, totals + get_group_id(0) * SUMS)
}

#elif defined(FAMILY)
// For more classes than a work-item has registers. It sums the density alone.
kernel void glm_many_classes(PREDICTORS, uint rows, uint chunk,
                             global const double* restrict coefficients, int intercepts,
                             ARGUMENT(y), global double* slopes, global double* by_cuts,
                             global double* totals) {
  local double scratch[SCRATCH];
  global const double* beta = coefficients + intercepts;
  double sums[SUMS];
  EACH(s, SUMS) sums[s] = 0;
  EACH_ROW(row, get_group_id(0)) {
    const double y = AT(y, row);
    if (FAMILY == ORDERED) {
      const Row found =
          ordered_class(y, dot_row(x + row, x_rows, columns, beta), coefficients, intercepts);
      sums[DENSITY] += found.density;
      slopes[row] = found.by[0];
      by_cuts[(long)CLASS * rows + row] = y;
      by_cuts[(long)BY_LOWER * rows + row] = found.by[1];
      by_cuts[(long)BY_UPPER * rows + row] = found.by[2];
    } else {
      global double* own = slopes + row;
      double largest = -(double)INFINITY, chosen = NAN, total = 0;
      for (long c = 0; c < intercepts; c++) {
        const double eta = coefficients[c] + dot_row(x + row, x_rows, columns, beta + c * columns);
        own[c * rows] = eta;
        largest = fmax(largest, eta);
        if (y == c + 1) chosen = eta;
        if (!isfinite(eta)) total = NAN;
      }
      for (long c = 0; c < intercepts; c++) total += own[c * rows] = exp(own[c * rows] - largest);
      for (long c = 0; c < intercepts; c++) own[c * rows] = (y == c + 1) - own[c * rows] / total;
      sums[DENSITY] += chosen - largest - log(total);
    }
  }
  ADD_UP(sums, SUMS, scratch, totals + get_group_id(0) * SUMS)
}

#else
// slopes' * x, for WIDTH of the slopes' `classes` from `first_class` on. WITH_ONES gives x a last
// column of ones. The rows are split so that the whole GPU has work: a group takes one chunk of
// rows and one of `blocks` of columns.
kernel void glm_columns(PREDICTORS, uint rows, uint chunk, int blocks,
                        global const double* restrict slopes, int first_class, int classes,
                        global double* totals, int skip) {
  local double scratch[SCRATCH];
  double sums[SUMS];
  EACH(s, SUMS) sums[s] = 0;
  const int first_column = get_group_id(0) % blocks * COLUMNS;
  EACH_ROW(row, get_group_id(0) / blocks) {
    double slope[WIDTH];
    EACH(c, WIDTH) slope[c] = slopes[(long)min(first_class + c, classes - 1) * rows + row];
    EACH(j, COLUMNS) {
      // With no branch, a GPU has all the block's loads in flight at once.
      const long column = min(first_column + j, columns - 1 + WITH_ONES);
      const double value = WITH_ONES && column == columns ? 1 : x[column * x_rows + row * x_step];
      EACH(c, WIDTH) sums[j * WIDTH + c] += slope[c] * value;
    }
  }
  ADD_UP(sums, SUMS, scratch, totals + skip + get_group_id(0) * SUMS)
}
#endif
