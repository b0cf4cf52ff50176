// The kernel that goes once through what the data alone decide. It proves every index, and takes
// both sides of a branch that a parameter chooses. The compiler fills in each name that begins with
// a dollar sign.
//
// The host defines SURVEYORS, the most work-items that it launches. Each reports whether all is
// well, and the least and the greatest of each count. Run again, with the greatest counts and each
// read's first row of `places` in `table`, it writes there which of the parameters' values each row
// reads.

#define PASSES(n, count) (count)
#define GUARD(holds) \
  if (!(holds)) return
#define MEASURE(n, count)                                    \
  report[1 + 2 * n] = min(report[1 + 2 * n], max(count, 0)); \
  report[2 + 2 * n] = max(report[2 + 2 * n], count)
#define PLACE(n, input, pass, address) \
  if (FIRST_##n >= 0) places[(long)(FIRST_##n + (pass)) * rows + row] = at##input + address

kernel void fused_survey(uint rows, global const double* restrict known, global const int* table,
                         global int* reports, global int* places$data) {
  global int* report = reports + get_global_id(0) * (1 + 2 * $counts);
  report[0] = 0;
  for (int n = 0; n < $counts; n++) report[1 + 2 * n] = INT_MAX, report[2 + 2 * n] = 0;
  $before;
  for (uint row = get_global_id(0); row < rows; row += SURVEYORS) {
    $row;
  }
  report[0] = 1;
}
