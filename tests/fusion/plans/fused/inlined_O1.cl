// in0 is max(N, 0)
// in1 is N
// in2 is x
// in3 is knot
// in4 is y
// in5 is b
// in6 is a
kernel void fused_survey(uint rows, global const double* restrict known, global const int* table,
                         global int* reports, global int* places,
    global const double* restrict in2,
    global const double* restrict in4) {
  global int* report = reports + get_global_id(0) * (1 + 2 * 0);
  report[0] = 0;
  for (int n = 0; n < 0; n++) report[1 + 2 * n] = INT_MAX, report[2 + 2 * n] = 0;
  const int in0 = known[0];
  const int in1 = known[1];
  const int in2_0 = known[3];
  const int at3 = known[4];
  const int in4_0 = known[6];
  const int at5 = known[7];
  const int at6 = known[8];
  const int FIRST_0 = table[0];
  const int FIRST_1 = table[1];
  const int FIRST_2 = table[2];
  for (uint row = get_global_id(0); row < rows; row += get_global_size(0)) {
    const int v0 = (int)row + 1;
    const int v43 = v0 >= 1 && v0 <= in1;
    GUARD(v43);
    const int v44 = v0 >= 1 && v0 <= in2_0;
    GUARD(v44);
    const int v45 = v0 >= 1 && v0 <= in4_0;
    GUARD(v45);
  }
  report[0] = 1;
}

kernel void fused_rows(uint rows, uint chunk, int constants, global const double* restrict known,
                       global const double* restrict values, global double* restrict parts,
    global const double* restrict in2,
    global const double* restrict in4) {
  local double scratch[SCRATCH];
  global double *record = parts + get_group_id(0) * RECORD, *slopes = parts + get_num_groups(0) * RECORD;
  double sums[SUMS];
  EACH(s, SUMS) sums[s] = 0;
  const int in0 = known[0];
  const int in1 = known[1];
  const int in2_0 = known[3];
  const double in3 = values[(int)known[4]];
  const int in4_0 = known[6];
  const double in5 = values[(int)known[7]];
  const double in6 = values[(int)known[8]];
  const int v17 = 2 | constants;
  const double v28 = in5;
  const double v34 = -0.0;
  const double v36 = -1;
  const double v39 = -0.0;
  const double v42 = -0.0;
  EACH_ROW(row, get_group_id(0)) {
    const int v0 = (int)row + 1;
    double v1 = 0;
    v1 = NAN;
    int v2 = 0;
    v2 = 0;
    const long v3 = v0 - 1;
    const double v4 = in2[v3];
    const int v5 = v4 < in3;
    const int v6 = v5 != 0;
    if (v6) {
      v1 = 0.0;
      v2 = 2;
    }
    const int v7 = v2;
    const int v8 = !v7;
    if (v8) {
      const double v9 = v4 - in3;
      v1 = v9;
      v2 = 2;
    }
    const int v10 = v2;
    const int v11 = v10 == 1 ? 0 : v10;
    v2 = v11;
    const int v12 = v2;
    const int v13 = v12 == 2 ? 0 : v12;
    v2 = v13;
    const double v14 = v1;
    const double v15 = in4[v3];
    const double v16 = in5 * v14 + in6;
    const int v18 = isfinite(v16);
    CHECK(v18);
    const Row v19 = normal_lpdf(v17, v15, v16, 1.0);
    const double v20 = v19.density;
    const int v21 = !isnan(v20);
    CHECK(v21);
    sums[0] += v20;
    double by_v1 = -0.0;
    double by_in3 = -0.0;
    double by_v14 = -0.0;
    double by_in5 = -0.0;
    double by_in6 = -0.0;
    double by_v16 = -0.0;
    double by_v20 = -0.0;
    by_v20 += 1.;
    const double v22 = by_v20;
    const double v23 = v19.by[1];
    const double v24 = v22 * v23;
    by_v16 += v24;
    const double v25 = by_v16;
    const double v26 = v14;
    const double v27 = v25 * v26;
    by_in5 += v27;
    const double v29 = v25 * v28;
    by_v14 += v29;
    by_in6 += v25;
    const double v30 = by_in6;
    GIVE(2, 6, 0, 0, v30)
    const double v31 = by_in5;
    GIVE(1, 5, 0, 0, v31)
    const double v32 = by_v14;
    by_v1 += v32;
    if (v8) {
      double by_v9 = -0.0;
      const double v33 = by_v1;
      by_v9 += v33;
      by_v1 = v34;
      const double v35 = by_v9;
      const double v37 = v35 * v36;
      by_in3 += v37;
    }
    if (v6) {
      const double v38 = by_v1;
      by_v1 = v39;
    }
    const double v40 = by_in3;
    GIVE(0, 3, 0, 0, v40)
    const double v41 = by_v1;
    by_v1 = v42;
  }
  ADD_UP(sums, SUMS, scratch, record)

}
