// The macros that a survey has on the device and on the CPU alike.
#define PASSES(n, count) (count)
#define CHECK(holds) \
  if (!(holds)) return
#define MEASURE(n, count)                                    \
  report[1 + 2 * n] = min(report[1 + 2 * n], max(count, 0)); \
  report[2 + 2 * n] = max(report[2 + 2 * n], count)
#define AT(n, name, address) name[address]
#define PRODUCT(sum, x, input, row, terms, column) \
  double sum = 0;                                  \
  for (long j = 0; j < terms; j++)                 \
    sum += x[row - 1 + j * x##_0] * in##input[(long)(column - 1) * in##input##_0 + j];
