// On a CPU, whose groups have one work-item, PoCL's functions take up to ten times as long as C's.
#if GROUP == 1 && defined(POCL_DEVICE_ADDRESS_BITS)
// LLVM turns these three into calls of the C library.
#undef exp
#undef log
#undef pow
#define exp(x) __builtin_exp(x)
#define log(x) __builtin_log(x)
#define pow(x, y) __builtin_pow(x, y)

// Each undoes the rounding of a number near 1.
static inline double quick_log1p(double x) {
  const double sum = 1 + x;
  return sum > 0 && sum < 1e300 ? log(sum) - (sum - 1 - x) / sum : log(sum);
}

static inline double quick_expm1(double x) {
  const double whole = exp(x);
  return whole == 1 ? x : fabs(x) < 1 ? (whole - 1) * x / log(whole) : whole - 1;
}
#undef log1p
#undef expm1
#define log1p quick_log1p
#define expm1 quick_expm1

// Stirling's series from 10 on has an absolute error of about 4e-15. Its two parts are in
// special.cl, which comes later so that its calls are replaced too.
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
