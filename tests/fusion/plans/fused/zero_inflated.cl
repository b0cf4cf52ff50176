// in0 is N
// in1 is y
// in2 is x
// in3 is b
// in4 is a
// in5 is a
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
  const int at5 = known[7];
  const int FIRST_0 = table[0];
  const int FIRST_1 = table[1];
  const int FIRST_2 = table[2];
  for (uint row = get_global_id(0); row < rows; row += get_global_size(0)) {
    const int v0 = (int)row + 1;
    const int v56 = v0 >= 1 && v0 <= in0;
    GUARD(v56);
    const int v57 = v0 >= 1 && v0 <= in1_0;
    GUARD(v57);
    const int v58 = v0 >= 1 && v0 <= in2_0;
    GUARD(v58);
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
  const double in5 = values[(int)known[7]];
  const int v10 = 2 | CONSTANTS;
  const double v26 = -0.0;
  const double v36 = -0.0;
  const double v45 = -0.0;
  EACH_ROW(row, get_group_id(0)) {
    double kept_v21[1];
    const int v0 = (int)row + 1;
    const long v1 = v0 - 1;
    const int v2 = in1[v1];
    const double v3 = in2[v1];
    const double v4 = in3 * v3;
    const double v5 = in4 + v4;
    const double v6 = in5 * v3;
    double v7 = 0;
    v7 = NAN;
    int v8 = 0;
    v8 = 0;
    const double v9 = -log1p_exp(v6);
    const double v11 = v2;
    const int v12 = isfinite(v5);
    CHECK(v12);
    const Row v13 = poisson_log_lpmf(v10, v11, v5);
    const double v14 = v13.density;
    const int v15 = !isnan(v14);
    CHECK(v15);
    const double v16 = v9 + v14;
    const int v17 = v2 > 0;
    const int v18 = v17 != 0;
    if (v18) {
      v7 = v16;
      v8 = 3;
    }
    const int v19 = v8;
    const int v20 = !v19;
    if (v20) {
      const double v21 = -log1p_exp(-v6);
      kept_v21[0] = v21;
      const double v22 = log_sum_exp(v21, v16);
      v7 = v22;
      v8 = 3;
    }
    const double v23 = v7;
    sums[0] += v23;
    double by_in3 = -0.0;
    double by_v4 = -0.0;
    double by_in4 = -0.0;
    double by_v5 = -0.0;
    double by_in5 = -0.0;
    double by_v6 = -0.0;
    double by_v7 = -0.0;
    double by_v9 = -0.0;
    double by_v14 = -0.0;
    double by_v16 = -0.0;
    double by_v23 = -0.0;
    by_v23 += 1.;
    const double v24 = by_v23;
    by_v7 += v24;
    if (v20) {
      const double v21 = kept_v21[0];
      double by_v21 = -0.0;
      double by_v22 = -0.0;
      const double v25 = by_v7;
      by_v22 += v25;
      by_v7 = v26;
      const double v27 = by_v22;
      const double v28 = inv_logit(v21 - v16);
      const double v29 = v27 * v28;
      by_v21 += v29;
      const double v30 = inv_logit(v16 - v21);
      const double v31 = v27 * v30;
      by_v16 += v31;
      const double v32 = by_v21;
      const double v33 = inv_logit(-v6);
      const double v34 = v32 * v33;
      by_v6 += v34;
    }
    if (v18) {
      const double v35 = by_v7;
      by_v16 += v35;
      by_v7 = v36;
    }
    const double v37 = by_v16;
    by_v9 += v37;
    by_v14 += v37;
    const double v38 = by_v14;
    const double v39 = v13.by[1];
    const double v40 = v38 * v39;
    by_v5 += v40;
    const double v41 = by_v9;
    const double v42 = -inv_logit(v6);
    const double v43 = v41 * v42;
    by_v6 += v43;
    const double v44 = by_v7;
    by_v7 = v45;
    const double v46 = by_v6;
    const double v47 = v3;
    const double v48 = v46 * v47;
    by_in5 += v48;
    const double v49 = by_in5;
    GIVE(2, 5, 0, 0, v49)
    const double v50 = by_v5;
    by_in4 += v50;
    by_v4 += v50;
    const double v51 = by_in4;
    GIVE(1, 4, 0, 0, v51)
    const double v52 = by_v4;
    const double v53 = v3;
    const double v54 = v52 * v53;
    by_in3 += v54;
    const double v55 = by_in3;
    GIVE(0, 3, 0, 0, v55)
  }
  ADD_UP(sums, SUMS, scratch, record)

}
