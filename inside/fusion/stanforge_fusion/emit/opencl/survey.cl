// The kernel that goes once through what the data alone decide. The compiler fills in each name
// that begins with a dollar sign.
//
// Each of its `surveyors` work-items reports whether all is well, the least and the greatest of
// each count, and which reads of parameters it reached. Each of its arrays has room for `longest`
// elements on the tape. Run again, with the greatest counts and each read's first row of `places`
// in `table`, it writes there which of the parameters' values each row reads.

#define REACH(n) report[1 + 2 * $counts + n] = 1
#define PLACE(n, input, pass, address) \
  if (FIRST_##n >= 0) places[(long)(FIRST_##n + (pass)) * rows + row] = at##input + address

#define ARRAY(n, type, name, size) \
  CHECK(size <= longest);          \
  global type* name = (global type*)(tape + (n * surveyors + get_global_id(0)) * longest)

kernel void fused_survey(uint rows, uint surveyors, int longest,
                         global const double* restrict known, global const int* table,
                         global int* reports, global int* places, global double* tape$data) {
  global int* report = reports + get_global_id(0) * (1 + 2 * $counts + $reads);
  for (int n = 0; n < 1 + 2 * $counts + $reads; n++)
    report[n] = n % 2 && n < 2 * $counts ? INT_MAX : 0;
  $before;
  for (uint row = get_global_id(0); row < rows; row += surveyors) {
    $row;
  }
  report[0] = 1;
}
