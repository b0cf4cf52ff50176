// in0 is N
// in1 is y
// in2 is g
// in3 is G
// in4 is u
// in5 is s
kernel void fused_survey(uint rows, global const double* restrict known, global const int* table,
                         global int* reports, global int* places,
    global const double* restrict in1,
    global const int* restrict in2) {
  global int* report = reports + get_global_id(0) * (1 + 2 * 0);
  report[0] = 0;
  for (int n = 0; n < 0; n++) report[1 + 2 * n] = INT_MAX, report[2 + 2 * n] = 0;
  const int in0 = known[0];
  const int in1_0 = known[2];
  const int in2_0 = known[4];
  const int in3 = known[5];
  const int at4 = known[6];
  const int in4_0 = known[7];
  const int at5 = known[8];
  const int FIRST_0 = table[0];
  const int FIRST_1 = table[1];
  for (uint row = get_global_id(0); row < rows; row += get_global_size(0)) {
    const int v0 = (int)row + 1;
    const int v19 = v0 >= 1 && v0 <= in1_0;
    GUARD(v19);
    const long v1 = v0 - 1;
    const int v20 = v0 >= 1 && v0 <= in0;
    GUARD(v20);
    const int v21 = v0 >= 1 && v0 <= in2_0;
    GUARD(v21);
    const int v3 = in2[v1];
    const int v22 = v3 >= 1 && v3 <= in3;
    GUARD(v22);
    const int v23 = v3 >= 1 && v3 <= in4_0;
    GUARD(v23);
    const long v4 = v3 - 1;
    PLACE(0, 4, 0, v4);
  }
  report[0] = 1;
}

kernel void fused_rows(uint rows, uint chunk, int constants, global const double* restrict known,
                       global const double* restrict values, global double* restrict parts,
    global const double* restrict in1,
    global const int* restrict in2) {
  local double scratch[SCRATCH];
  global double *record = parts + get_group_id(0) * RECORD, *slopes = parts + get_num_groups(0) * RECORD;
  double sums[SUMS];
  EACH(s, SUMS) sums[s] = 0;
  const int in0 = known[0];
  const int in1_0 = known[2];
  const int in2_0 = known[4];
  const int in3 = known[5];
  global const double* in4 = values + (int)known[6];
  const int in4_0 = known[7];
  const double in5 = values[(int)known[8]];
  const int v6 = 6 | constants;
  const int v8 = isfinite(in5);
  EACH_ROW(row, get_group_id(0)) {
    const int v0 = (int)row + 1;
    const long v1 = v0 - 1;
    const double v2 = in1[v1];
    const int v3 = in2[v1];
    const long v4 = v3 - 1;
    const double v5 = in4[v4];
    const int v7 = isfinite(v5);
    CHECK(v7);
    CHECK(v8);
    const Row v9 = normal_lpdf(v6, v2, v5, in5);
    const double v10 = v9.density;
    const int v11 = !isnan(v10);
    CHECK(v11);
    sums[0] += v10;
    double by_v5 = -0.0;
    double by_in5 = -0.0;
    double by_v10 = -0.0;
    by_v10 += 1.;
    const double v12 = by_v10;
    const double v13 = v9.by[1];
    const double v14 = v12 * v13;
    by_v5 += v14;
    const double v15 = v9.by[2];
    const double v16 = v12 * v15;
    by_in5 += v16;
    const double v17 = by_in5;
    GIVE(1, 5, 0, 0, v17)
    const double v18 = by_v5;
    GIVE(0, 4, 0, v4, v18)
  }
  ADD_UP(sums, SUMS, scratch, record)

}
