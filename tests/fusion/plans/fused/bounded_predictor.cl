// in0 is N
// in1 is y
// in2 is x
// in3 is b
// in4 is a
kernel void fused_survey(uint rows, global const double* restrict known, global const int* table,
                         global int* reports, global int* places,
    global const int* restrict in1,
    global const double* restrict in2) {
  global int* report = reports + get_global_id(0) * (1 + 2 * 0);
  report[0] = 0;
  for (int n = 0; n < 0; n++) report[1 + 2 * n] = INT_MAX, report[2 + 2 * n] = 0;
  const int in0 = known[0];
  const int in1_0 = known[2];
  const int in2_0 = known[4];
  const int at3 = known[5];
  const int at4 = known[6];
  const int FIRST_0 = table[0];
  const int FIRST_1 = table[1];
  for (uint row = get_global_id(0); row < rows; row += get_global_size(0)) {
    const int v0 = (int)row + 1;
    const int v24 = v0 >= 1 && v0 <= in1_0;
    GUARD(v24);
    const int v25 = v0 >= 1 && v0 <= in2_0;
    GUARD(v25);
  }
  report[0] = 1;
}

kernel void fused_rows(uint rows, uint chunk, int constants, global const double* restrict known,
                       global const double* restrict values, global double* restrict parts,
    global const int* restrict in1,
    global const double* restrict in2) {
  local double scratch[SCRATCH];
  global double *record = parts + get_group_id(0) * RECORD, *slopes = parts + get_num_groups(0) * RECORD;
  double sums[SUMS];
  EACH(s, SUMS) sums[s] = 0;
  const int in0 = known[0];
  const int in1_0 = known[2];
  const int in2_0 = known[4];
  const double in3 = values[(int)known[5]];
  const double in4 = values[(int)known[6]];
  const int v8 = 2 | constants;
  EACH_ROW(row, get_group_id(0)) {
    const int v0 = (int)row + 1;
    const long v1 = v0 - 1;
    const int v2 = in1[v1];
    const double v3 = in2[v1];
    const double v4 = in3 * v3;
    const double v5 = in4 + v4;
    const int v6 = v5 >= 0.0;
    CHECK(v6);
    const double v7 = v5;
    const double v9 = v2;
    const int v10 = isfinite(v7);
    CHECK(v10);
    const Row v11 = poisson_lpmf(v8, v9, v7);
    const double v12 = v11.density;
    const int v13 = !isnan(v12);
    CHECK(v13);
    sums[0] += v12;
    double by_in3 = -0.0;
    double by_v4 = -0.0;
    double by_in4 = -0.0;
    double by_v5 = -0.0;
    double by_v7 = -0.0;
    double by_v12 = -0.0;
    by_v12 += 1.;
    const double v14 = by_v12;
    const double v15 = v11.by[1];
    const double v16 = v14 * v15;
    by_v7 += v16;
    const double v17 = by_v7;
    by_v5 += v17;
    const double v18 = by_v5;
    by_in4 += v18;
    by_v4 += v18;
    const double v19 = by_in4;
    GIVE(1, 4, 0, 0, v19)
    const double v20 = by_v4;
    const double v21 = v3;
    const double v22 = v20 * v21;
    by_in3 += v22;
    const double v23 = by_in3;
    GIVE(0, 3, 0, 0, v23)
  }
  ADD_UP(sums, SUMS, scratch, record)

}
