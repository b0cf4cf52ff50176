// On a CPU, whose groups have one work-item, PoCL's lgamma takes several times as long as C's.
// Stirling's series from 10 on has an absolute error of about 4e-15.
#if GROUP == 1
static inline double quick_lgamma(double x) {
  if (!(x > 0 && x < 1e300) || x == 1 || x == 2) return lgamma(x);
  double product = 1;
  for (; x < 10; x++) product *= x;
  const double r = 1 / x, s = r * r;
  const double far = 1.0 / 1188 - s * (691.0 / 360360 - s / 156);
  const double series = 1.0 / 12 - s * (1.0 / 360 - s * (1.0 / 1260 - s * (1.0 / 1680 - s * far)));
  const double shift = product == 1 ? 0 : log(product);
  return (x - 0.5) * log(x) - x + 0.91893853320467274178 + r * series - shift;
}
#undef lgamma
#define lgamma quick_lgamma
#endif
