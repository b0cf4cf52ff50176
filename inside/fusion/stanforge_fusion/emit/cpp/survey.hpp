// A survey for the CPU. ../opencl/survey.cl explains it, but here no place is noted.
#define REACH(n)
#define PLACE(n, input, pass, address)
#define ARRAY(n, type, name, size) \
  CHECK(size <= call.longest);     \
  type* name = (type*)(call.tape + long(n) * call.longest)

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
