// On a CPU, whose groups have one work-item, PoCL's lgamma takes several times as long as C's.
// Stirling's series from 10 on has an absolute error of about 4e-15.
#if GROUP == 1
// These are in special.cl, which comes later so that its calls of lgamma are replaced too.
static inline double stirling(double x);
static inline double stirling_series(double x);

static inline double quick_lgamma(double x) {
  if (!(x > 0 && x < 1e300) || x == 1 || x == 2) return lgamma(x);
  double product = 1;
  for (; x < 10; x++) product *= x;
  return stirling(x) + stirling_series(x) - (product == 1 ? 0 : log(product));
}
#undef lgamma
#define lgamma quick_lgamma
#endif
