// in0 is max(P, 0)
// in1 is max(Q, 0)
// in2 is P
// in3 is ability
// in4 is Q
// in5 is y
// in6 is sharpness
// in7 is difficulty
kernel void fused_survey(uint rows, global const double* restrict known, global const int* table,
                         global int* reports, global int* places,
    global const int* restrict in5) {
  global int* report = reports + get_global_id(0) * (1 + 2 * 0);
  report[0] = 0;
  for (int n = 0; n < 0; n++) report[1 + 2 * n] = INT_MAX, report[2 + 2 * n] = 0;
  const int in0 = known[0];
  const int in1 = known[1];
  const int in2 = known[2];
  const int at3 = known[3];
  const int in3_0 = known[4];
  const int in4 = known[5];
  const int in5_0 = known[7];
  const int in5_1 = known[8];
  const int at6 = known[9];
  const int in6_0 = known[10];
  const int at7 = known[11];
  const int in7_0 = known[12];
  const int FIRST_0 = table[0];
  const int FIRST_1 = table[1];
  const int FIRST_2 = table[2];
  for (uint row = get_global_id(0); row < rows; row += get_global_size(0)) {
    const int v0 = (int)row % in0 + 1;
    const int v1 = (int)row / in0 + 1;
    const int v31 = v0 >= 1 && v0 <= in2;
    GUARD(v31);
    const int v32 = v0 >= 1 && v0 <= in3_0;
    GUARD(v32);
    const long v2 = v0 - 1;
    PLACE(0, 3, 0, v2);
    const int v33 = v1 >= 1 && v1 <= in4;
    GUARD(v33);
    const int v34 = v1 >= 1 && v1 <= in5_1;
    GUARD(v34);
    const long v4 = v1 - 1;
    const int v35 = v0 >= 1 && v0 <= in5_0;
    GUARD(v35);
    const int v36 = v1 >= 1 && v1 <= in6_0;
    GUARD(v36);
    PLACE(1, 6, 0, v4);
    const int v37 = v1 >= 1 && v1 <= in7_0;
    GUARD(v37);
    PLACE(2, 7, 0, v4);
  }
  report[0] = 1;
}

kernel void fused_rows(uint rows, uint chunk, int constants, global const double* restrict known,
                       global const double* restrict values, global double* restrict parts,
    global const int* restrict in5) {
  local double scratch[SCRATCH];
  global double *record = parts + get_group_id(0) * RECORD, *slopes = parts + get_num_groups(0) * RECORD;
  double sums[SUMS];
  EACH(s, SUMS) sums[s] = 0;
  const int in0 = known[0];
  const int in1 = known[1];
  const int in2 = known[2];
  global const double* in3 = values + (int)known[3];
  const int in3_0 = known[4];
  const int in4 = known[5];
  const int in5_0 = known[7];
  const int in5_1 = known[8];
  global const double* in6 = values + (int)known[9];
  const int in6_0 = known[10];
  global const double* in7 = values + (int)known[11];
  const int in7_0 = known[12];
  const int v11 = 2 | constants;
  const double v26 = -1;
  EACH_ROW(row, get_group_id(0)) {
    const int v0 = (int)row % in0 + 1;
    const int v1 = (int)row / in0 + 1;
    const long v2 = v0 - 1;
    const double v3 = in3[v2];
    const long v4 = v1 - 1;
    const long v5 = v2 + in5_0 * v4;
    const int v6 = in5[v5];
    const double v7 = in6[v4];
    const double v8 = in7[v4];
    const double v9 = v3 - v8;
    const double v10 = v7 * v9;
    const double v12 = v6;
    const int v13 = isfinite(v10);
    CHECK(v13);
    const Row v14 = bernoulli_logit_lpmf(v11, v12, v10);
    const double v15 = v14.density;
    const int v16 = !isnan(v15);
    CHECK(v16);
    sums[0] += v15;
    double by_v3 = -0.0;
    double by_v7 = -0.0;
    double by_v8 = -0.0;
    double by_v9 = -0.0;
    double by_v10 = -0.0;
    double by_v15 = -0.0;
    by_v15 += 1.;
    const double v17 = by_v15;
    const double v18 = v14.by[1];
    const double v19 = v17 * v18;
    by_v10 += v19;
    const double v20 = by_v10;
    const double v21 = v9;
    const double v22 = v20 * v21;
    by_v7 += v22;
    const double v23 = v7;
    const double v24 = v20 * v23;
    by_v9 += v24;
    const double v25 = by_v9;
    by_v3 += v25;
    const double v27 = v25 * v26;
    by_v8 += v27;
    const double v28 = by_v8;
    GIVE(2, 7, 0, v4, v28)
    const double v29 = by_v7;
    GIVE(1, 6, 0, v4, v29)
    const double v30 = by_v3;
    GIVE(0, 3, 0, v2, v30)
  }
  ADD_UP(sums, SUMS, scratch, record)

}
