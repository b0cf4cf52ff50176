// A survey for the CPU. ../opencl/survey.cl explains it, but here no place is noted.
#define PASSES(n, count) (count)
#define CHECK(holds) \
  if (!(holds)) return
#define MEASURE(n, count)                                    \
  report[1 + 2 * n] = min(report[1 + 2 * n], max(count, 0)); \
  report[2 + 2 * n] = max(report[2 + 2 * n], count)
#define REACH(n)
#define PLACE(n, input, pass, address)
#define ARRAY(n, type, name, size) \
  CHECK(size <= call.longest);     \
  type* name = (type*)(call.tape + long(n) * call.longest)
#define AT(n, name, address) name[address]
#define PRODUCT(sum, x, input, row, terms, column) \
  double sum = 0;                                  \
  for (long j = 0; j < terms; j++)                 \
    sum += x[row - 1 + j * x##_0] * in##input[(long)(column - 1) * in##input##_0 + j];

[[gnu::cold, clang::optnone]] static void $name(const HostCall& call) {
  const double* known = call.known;
  int* report = call.report;
  for (int n = 0; n < 1 + 2 * $counts + $reads; n++)
    report[n] = n % 2 && n < 2 * $counts ? INT_MAX : 0;
  $before;
  for (int row = 0; row < call.rows; row++) {
    $row;
  }
  report[0] = 1;
}
