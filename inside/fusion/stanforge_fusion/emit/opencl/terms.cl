// The kernel that gives each row's term, from `first_row` to before `rows`, for some draws. A group
// takes `chunk` rows of one draw, whose values are `stride` numbers. It is filled in as rows.cl is.
//
// `terms` has room for all the `draws`, in tiles of rows. `failed` is set unless all are finite.
kernel void fused_terms(uint first_row, uint rows, uint chunk, uint first_draw, uint draws,
                        uint stride, global const double* restrict known,
                        global const double* restrict values, global double* restrict terms,
                        global int* failed, global double* restrict tape$data) {
  local double scratch[SCRATCH];
  const uint pieces = (rows - first_row - 1) / chunk + 1, draw = first_draw + GROUP_NUMBER / pieces;
  const uint first = first_row + GROUP_NUMBER % pieces * chunk, end = min(first + chunk, rows);
  values += (long)draw * stride;
  terms += draw * TILE;
  double sums[1] = {0};
  $inputs;
  $before;
  for (uint row = first + get_local_id(0); row < end; row += GROUP) {
    double term;
    $row;
    terms[(long)((row - first_row) / TILE) * draws * TILE + (row - first_row) % TILE] = term;
    if (!isfinite(term + sums[0])) *failed = 1;
  }
}
