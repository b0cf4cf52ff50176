// The categorical GLM. The host defines:
//   CLASSES  how many classes a work-item holds. Their intercepts stand first in `coefficients`
//   COLUMNS  the columns of x whose gradient one work-item sums
// The sums are the density, the derivatives by the intercepts, and those by beta.

#if defined(CLASSES) && !defined(WITH_ONES)
kernel void glm_rows(global const double* restrict x, int columns, uint rows, uint chunk,
                     global const double* restrict coefficients, int gives_slopes, ARGUMENT(y),
                     global double* slopes, global double* totals) {
  local double scratch[SCRATCH];
  global const double* beta = coefficients + CLASSES;
  double sums[SUMS];
  EACH(s, SUMS) sums[s] = 0;

  EACH_ROW(row, GROUP_NUMBER) {
    double eta[CLASSES], slope[CLASSES];
    EACH(c, CLASSES) eta[c] = 0;
#if COLUMNS
    double held[COLUMNS];
    EACH(j, COLUMNS) held[j] = x[(long)j * rows + row];
    EACH(j, COLUMNS)
      EACH(c, CLASSES) eta[c] += held[j] * beta[c * COLUMNS + j];
#else
#pragma unroll 8
    for (int j = 0; j < columns; j++) {
      const double value = x[(long)j * rows + row];
      EACH(c, CLASSES) eta[c] += value * beta[c * columns + j];
    }
#endif
    EACH(c, CLASSES) eta[c] += coefficients[c];
    const double y = AT(y, row);

    double largest = eta[0], chosen = NAN, total = 0;
    EACH(c, CLASSES) largest = eta[c] > largest ? eta[c] : largest;
    EACH(c, CLASSES) chosen = y == c + 1 ? eta[c] : chosen;
    EACH(c, CLASSES) chosen = isfinite(eta[c]) ? chosen : NAN;
    EACH(c, CLASSES) total += slope[c] = exp(eta[c] - largest);
    const double share = 1 / total;
    EACH(c, CLASSES) slope[c] = (y == c + 1 ? 1 : 0) - slope[c] * share;

    sums[0] += chosen - largest - log(total);
    EACH(c, CLASSES) sums[1 + c] += slope[c];
#if COLUMNS
    EACH(c, CLASSES)
      EACH(j, COLUMNS) sums[1 + CLASSES + c * COLUMNS + j] += slope[c] * held[j];
#endif
    if (gives_slopes)
      EACH(c, CLASSES) slopes[(long)c * rows + row] = slope[c];
  }
  ADD_UP(sums, SUMS, scratch, totals + GROUP_NUMBER * SUMS)
}

#elif !defined(CLASSES)
// For more classes than a work-item has registers. It sums the density alone.
kernel void glm_many_classes(global const double* restrict x, int columns, uint rows, uint chunk,
                             global const double* restrict coefficients, int classes, ARGUMENT(y),
                             global double* slopes, global double* totals) {
  local double scratch[SCRATCH];
  global const double* beta = coefficients + classes;
  double sums[SUMS] = {0};
  EACH_ROW(row, GROUP_NUMBER) {
    const double y = AT(y, row);
    global double* own = slopes + row;
    double largest = -(double)INFINITY, chosen = NAN, total = 0;
    for (long c = 0; c < classes; c++) {
      double eta = 0;
      for (long j = 0; j < columns; j++) eta += x[j * rows + row] * beta[c * columns + j];
      own[c * rows] = eta += coefficients[c];
      largest = fmax(largest, eta);
      if (y == c + 1) chosen = eta;
      if (!isfinite(eta)) total = NAN;
    }
    for (long c = 0; c < classes; c++) total += own[c * rows] = exp(own[c * rows] - largest);
    for (long c = 0; c < classes; c++) own[c * rows] = (y == c + 1) - own[c * rows] / total;
    sums[0] += chosen - largest - log(total);
  }
  ADD_UP(sums, SUMS, scratch, totals + GROUP_NUMBER * SUMS)
}

#else
// slopes' * x, for CLASSES of the slopes' `classes` from `first_class` on. WITH_ONES gives x a last
// column of ones. The rows are split so that the whole GPU has work: a group takes one chunk of
// rows and one of `blocks` of columns.
kernel void glm_columns(global const double* restrict x, int columns, uint rows, uint chunk,
                        int blocks, global const double* restrict slopes, int first_class,
                        int classes, global double* totals, int skip) {
  local double scratch[SCRATCH];
  double sums[SUMS];
  EACH(s, SUMS) sums[s] = 0;
  const int first_column = GROUP_NUMBER % blocks * COLUMNS;
  EACH_ROW(row, GROUP_NUMBER / blocks) {
    double slope[CLASSES];
    EACH(c, CLASSES) slope[c] = slopes[(long)min(first_class + c, classes - 1) * rows + row];
    EACH(j, COLUMNS) {
      // With no branch, a GPU has all the block's loads in flight at once.
      const long column = min(first_column + j, columns - 1 + WITH_ONES);
      const double value = WITH_ONES && column == columns ? 1 : x[column * rows + row];
      EACH(c, CLASSES) sums[j * CLASSES + c] += slope[c] * value;
    }
  }
  ADD_UP(sums, SUMS, scratch, totals + skip + GROUP_NUMBER * SUMS)
}
#endif
