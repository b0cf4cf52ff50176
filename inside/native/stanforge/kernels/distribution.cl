// Sums ROW_DENSITY, a function of ARITY arguments, and then its derivative by each. A parameter
// that is a vector also gets its derivative in each row.

#define GIVE(name, position) \
  if (name##_kind != ONE_VALUE && terms >> position & 1) by_##name[row] = found.by[position]

kernel void density_rows(uint rows, uint chunk, int terms, ARGUMENT(a), ARGUMENT(b), ARGUMENT(c),
                         ARGUMENT(d), global double* by_a, global double* by_b, global double* by_c,
                         global double* by_d, global double* totals) {
  local double scratch[SCRATCH];
  double sums[SUMS];
  EACH(s, SUMS) sums[s] = 0;
  EACH_ROW(row, GROUP_NUMBER) {
    const double x[] = {AT(a, row), AT(b, row), AT(c, row), AT(d, row)};
#if ARITY == 1
    const Row found = ROW_DENSITY(terms, x[0]);
#elif ARITY == 2
    const Row found = ROW_DENSITY(terms, x[0], x[1]);
#elif ARITY == 3
    const Row found = ROW_DENSITY(terms, x[0], x[1], x[2]);
#else
    const Row found = ROW_DENSITY(terms, x[0], x[1], x[2], x[3]);
#endif
    sums[0] += found.density;
    EACH(i, ARITY) {
      if (!isfinite(x[i])) sums[0] = NAN;
      if (terms >> i & 1) sums[1 + i] += found.by[i];
    }
    GIVE(a, 0);
    GIVE(b, 1);
    GIVE(c, 2);
    GIVE(d, 3);
  }
  ADD_UP(sums, SUMS, scratch, totals + GROUP_NUMBER * SUMS)
}
