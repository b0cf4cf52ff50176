// in0 is N
// in1 is y
// in2 is X
// in3 is b
// in4 is a
// in5 is g
// in6 is G
// in7 is level
// in8 is slope
// in9 is x
// in10 is h
// in11 is H
// in12 is u
kernel void fused_survey(uint rows, global const double* restrict known, global const int* table,
                         global int* reports, global int* places,
    global const int* restrict in1,
    global const double* restrict in2,
    global const int* restrict in5,
    global const double* restrict in9,
    global const int* restrict in10) {
  global int* report = reports + get_global_id(0) * (1 + 2 * 0);
  report[0] = 0;
  for (int n = 0; n < 0; n++) report[1 + 2 * n] = INT_MAX, report[2 + 2 * n] = 0;
  const int in0 = known[0];
  const int in1_0 = known[2];
  const int in2_0 = known[4];
  const int in2_1 = known[5];
  const int at3 = known[6];
  const int in3_0 = known[7];
  const int at4 = known[8];
  const int in5_0 = known[10];
  const int in6 = known[11];
  const int at7 = known[12];
  const int in7_0 = known[13];
  const int at8 = known[14];
  const int in8_0 = known[15];
  const int in9_0 = known[17];
  const int in10_0 = known[19];
  const int in11 = known[20];
  const int at12 = known[21];
  const int in12_0 = known[22];
  const int FIRST_0 = table[0];
  const int FIRST_1 = table[1];
  const int FIRST_2 = table[2];
  const int FIRST_3 = table[3];
  const int FIRST_4 = table[4];
  for (uint row = get_global_id(0); row < rows; row += get_global_size(0)) {
    const int v0 = (int)row + 1;
    const int v40 = v0 >= 1 && v0 <= in1_0;
    GUARD(v40);
    const long v1 = v0 - 1;
    const int v41 = in2_1 == in3_0;
    GUARD(v41);
    const int v42 = v0 >= 1 && v0 <= in0;
    GUARD(v42);
    const int v43 = v0 >= 1 && v0 <= in2_0;
    GUARD(v43);
    const int v44 = v0 >= 1 && v0 <= in5_0;
    GUARD(v44);
    const int v5 = in5[v1];
    const int v45 = v5 >= 1 && v5 <= in6;
    GUARD(v45);
    const int v46 = v5 >= 1 && v5 <= in7_0;
    GUARD(v46);
    const long v6 = v5 - 1;
    PLACE(2, 7, 0, v6);
    const int v47 = v5 >= 1 && v5 <= in8_0;
    GUARD(v47);
    PLACE(3, 8, 0, v6);
    const int v48 = v0 >= 1 && v0 <= in9_0;
    GUARD(v48);
    const int v49 = v0 >= 1 && v0 <= in10_0;
    GUARD(v49);
    const int v12 = in10[v1];
    const int v50 = v12 >= 1 && v12 <= in11;
    GUARD(v50);
    const int v51 = v12 >= 1 && v12 <= in12_0;
    GUARD(v51);
    const long v13 = v12 - 1;
    PLACE(4, 12, 0, v13);
  }
  report[0] = 1;
}

kernel void fused_rows(uint rows, uint chunk, int constants, global const double* restrict known,
                       global const double* restrict values, global double* restrict parts,
    global const int* restrict in1,
    global const double* restrict in2,
    global const int* restrict in5,
    global const double* restrict in9,
    global const int* restrict in10) {
  local double scratch[SCRATCH];
  global double *record = parts + get_group_id(0) * RECORD, *slopes = parts + get_num_groups(0) * RECORD;
  double sums[SUMS];
  EACH(s, SUMS) sums[s] = 0;
  const int in0 = known[0];
  const int in1_0 = known[2];
  const int in2_0 = known[4];
  const int in2_1 = known[5];
  global const double* in3 = values + (int)known[6];
  const int in3_0 = known[7];
  const double in4 = values[(int)known[8]];
  const int in5_0 = known[10];
  const int in6 = known[11];
  global const double* in7 = values + (int)known[12];
  const int in7_0 = known[13];
  global const double* in8 = values + (int)known[14];
  const int in8_0 = known[15];
  const int in9_0 = known[17];
  const int in10_0 = known[19];
  const int in11 = known[20];
  global const double* in12 = values + (int)known[21];
  const int in12_0 = known[22];
  const double v4 = 0.0 + in4;
  const int v18 = 2 | CONSTANTS;
  EACH_ROW(row, get_group_id(0)) {
    const int v0 = (int)row + 1;
    const long v1 = v0 - 1;
    const int v2 = in1[v1];
    PRODUCT(v3, in2, 3, v1, in2_0, in2_1)
    const int v5 = in5[v1];
    const long v6 = v5 - 1;
    const double v7 = in7[v6];
    const double v8 = in8[v6];
    const double v9 = in9[v1];
    const double v10 = v8 * v9;
    const double v11 = v7 + v10;
    const int v12 = in10[v1];
    const long v13 = v12 - 1;
    const double v14 = in12[v13];
    const double v15 = v11 + v14;
    const double v16 = v4 + v15;
    const double v17 = v3 + v16;
    const double v19 = v2;
    const int v20 = isfinite(v17);
    CHECK(v20);
    const Row v21 = bernoulli_logit_lpmf(v18, v19, v17);
    const double v22 = v21.density;
    const int v23 = !isnan(v22);
    CHECK(v23);
    sums[0] += v22;
    double by_v3 = -0.0;
    double by_in4 = -0.0;
    double by_v4 = -0.0;
    double by_v7 = -0.0;
    double by_v8 = -0.0;
    double by_v10 = -0.0;
    double by_v11 = -0.0;
    double by_v14 = -0.0;
    double by_v15 = -0.0;
    double by_v16 = -0.0;
    double by_v17 = -0.0;
    double by_v22 = -0.0;
    by_v22 += 1.;
    const double v24 = by_v22;
    const double v25 = v21.by[1];
    const double v26 = v24 * v25;
    by_v17 += v26;
    const double v27 = by_v17;
    by_v3 += v27;
    by_v16 += v27;
    const double v28 = by_v16;
    by_v4 += v28;
    by_v15 += v28;
    const double v29 = by_v15;
    by_v11 += v29;
    by_v14 += v29;
    const double v30 = by_v14;
    GIVE(4, 12, 0, v13, v30)
    const double v31 = by_v11;
    by_v7 += v31;
    by_v10 += v31;
    const double v32 = by_v10;
    const double v33 = v9;
    const double v34 = v32 * v33;
    by_v8 += v34;
    const double v35 = by_v8;
    GIVE(3, 8, 0, v6, v35)
    const double v36 = by_v7;
    GIVE(2, 7, 0, v6, v36)
    const double v37 = by_v4;
    by_in4 += v37;
    const double v38 = by_in4;
    GIVE(1, 4, 0, 0, v38)
    const double v39 = by_v3;
    GIVE_PRODUCT(0, in2, 3, v1, in2_0, v39)
  }
  ADD_UP(sums, SUMS, scratch, record)
  SUM_COLUMNS(0, in2, 3, in2_0, in2_1)
}
