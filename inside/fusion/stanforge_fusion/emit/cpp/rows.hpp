// The rows for the CPU. ../opencl/macros.cl explains them. Here each array is on the tape, from its
// place in `starts` on, and each derivative is added to its input's `totals` as it is found.
#define VALUES(n, at)                              \
  const double* __restrict in##n = call.values[n]; \
  double* __restrict by##n = call.totals[n];
#define VALUE(type, n, at)            \
  const type in##n = *call.values[n]; \
  double* __restrict by##n = call.totals[n];
#define PASSES(n, count) min(count, MOST_##n)
#define CHECK(holds) \
  if (!(holds)) sums[0] = NAN
#define ARRAY(n, type, name, size) type* __restrict name = (type*)(call.tape + call.starts[n])
#define CARRIED(n, name) Carried name = {call.tape + call.starts[n]}
#define AT(n, name, address) name[address]
#define FETCH_EARLIER(n, name, address)
#define SHAPE(name, value) const Shape name = value;
#define CLEAR(n, passes, slopes)
#define GIVE(n, input, pass, slope, address) by##input[address] += slope;
#define ELEMENT(x, row, j) x[row - 1 + (long)(j) * x##_0]
#define WEIGHT(input, column, j) ((long)(column - 1) * in##input##_0 + (j))
#define PRODUCT(sum, known_terms, x, input, row, terms, column) \
  double sum = -0.0;                                            \
  for (int j = 0; j < terms; j++) sum += ELEMENT(x, row, j) * in##input[WEIGHT(input, column, j)];
#define PREPARE_PRODUCT(sum)
#define OWN_PRODUCT PRODUCT
#define SLICED_PRODUCT(n, ...) PRODUCT(__VA_ARGS__)
#define PREPARE_LINE(n, most)
#define LINED_PRODUCT SLICED_PRODUCT
#define GIVE_LINED_PRODUCT GIVE_PRODUCT
#define GIVE_PRODUCT(n, input, pass, slope, x, terms, row, column, is_own) \
  for (int j = 0; j < terms; j++) by##input[WEIGHT(input, column, j)] += slope * ELEMENT(x, row, j);

static double $name(const HostCall& call) {
  const double* known = call.known;
  const int constants = call.constants;
  double sums[1] = {0};
  $inputs;
  $before;
  for (int row = call.first, rows = call.rows; row < rows; row++) {
    $row;
  }
  return sums[0];
}
