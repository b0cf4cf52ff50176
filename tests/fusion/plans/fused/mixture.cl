// in0 is max(N, 0)
// in1 is K
// in2 is share
// in3 is N
// in4 is y
// in5 is centre
kernel void fused_survey(uint rows, global const double* restrict known, global const int* table,
                         global int* reports, global int* places,
    global const double* restrict in4) {
  global int* report = reports + get_global_id(0) * (1 + 2 * 1);
  report[0] = 0;
  for (int n = 0; n < 1; n++) report[1 + 2 * n] = INT_MAX, report[2 + 2 * n] = 0;
  const int in0 = known[0];
  const int in1 = known[1];
  const int at2 = known[2];
  const int in2_0 = known[3];
  const int in3 = known[4];
  const int in4_0 = known[6];
  const int at5 = known[7];
  const int in5_0 = known[8];
  const int MOST_0 = table[0];
  const int FIRST_0 = table[1];
  const int FIRST_1 = table[2];
  for (uint row = get_global_id(0); row < rows; row += get_global_size(0)) {
    const int v0 = (int)row + 1;
    const int v91 = in1 >= 0;
    GUARD(v91);
    const int v92 = in1 <= LONGEST;
    GUARD(v92);
    MEASURE(0, in1);
    for (int v3 = 0; v3 < PASSES(0, in1); v3++) {
      const int v2 = v3 + 1;
      const int v93 = v2 >= 1 && v2 <= in1;
      GUARD(v93);
    }
    for (int v6 = 0; v6 < PASSES(0, in1); v6++) {
      const int v5 = v6 + 1;
      const int v94 = v5 >= 1 && v5 <= in1;
      GUARD(v94);
      const long v7 = v5 - 1;
      const int v95 = v5 >= 1 && v5 <= in2_0;
      GUARD(v95);
      PLACE(0, 2, v6, v7);
    }
    for (int v11 = 0; v11 < PASSES(0, in1); v11++) {
      const int v10 = v11 + 1;
      const int v96 = v10 >= 1 && v10 <= in1;
      GUARD(v96);
      const long v12 = v10 - 1;
      const int v97 = v0 >= 1 && v0 <= in3;
      GUARD(v97);
      const int v98 = v0 >= 1 && v0 <= in4_0;
      GUARD(v98);
      const int v99 = v10 >= 1 && v10 <= in5_0;
      GUARD(v99);
      PLACE(1, 5, v11, v12);
    }
    for (int v25 = 0; v25 < PASSES(0, in1); v25++) {
      const int v24 = v25 + 1;
      const int v100 = v24 >= 1 && v24 <= in1;
      GUARD(v100);
    }
    for (int v31 = 0; v31 < PASSES(0, in1); v31++) {
      const int v30 = v31 + 1;
      const int v101 = v30 >= 1 && v30 <= in1;
      GUARD(v101);
    }
    for (int v40 = 0; v40 < PASSES(0, in1); v40++) {
      const int v39 = v40 + 1;
      const int v102 = v39 >= 1 && v39 <= in1;
      GUARD(v102);
    }
  }
  report[0] = 1;
}

kernel void fused_rows(uint rows, uint chunk, int constants, global const double* restrict known,
                       global const double* restrict values, global double* restrict parts,
    global const double* restrict in4) {
  local double scratch[SCRATCH];
  global double *record = parts + get_group_id(0) * RECORD, *slopes = parts + get_num_groups(0) * RECORD;
  double sums[SUMS];
  EACH(s, SUMS) sums[s] = 0;
  const int in0 = known[0];
  const int in1 = known[1];
  global const double* in2 = values + (int)known[2];
  const int in2_0 = known[3];
  const int in3 = known[4];
  const int in4_0 = known[6];
  global const double* in5 = values + (int)known[7];
  const int in5_0 = known[8];
  const int v17 = 2 | CONSTANTS;
  const double v29 = -INFINITY;
  const double v60 = -0.0;
  const double v62 = -0.0;
  const double v71 = -0.0;
  const double v73 = -0.0;
  const double v76 = -0.0;
  const double v84 = -0.0;
  const double v90 = -0.0;
  EACH_ROW(row, get_group_id(0)) {
    Row kept_v19[MOST_0];
    double kept_v34[MOST_0];
    double kept_v35[MOST_0];
    double kept_v44[MOST_0];
    const int v0 = (int)row + 1;
    double v1[MOST_0];
    for (int v3 = 0; v3 < PASSES(0, in1); v3++) {
      const int v2 = v3 + 1;
      const long v4 = v2 - 1;
      v1[v4] = NAN;
    }
    for (int v6 = 0; v6 < PASSES(0, in1); v6++) {
      const int v5 = v6 + 1;
      const long v7 = v5 - 1;
      const double v8 = in2[v7];
      const double v9 = log(v8);
      v1[v7] = v9;
    }
    for (int v11 = 0; v11 < PASSES(0, in1); v11++) {
      const int v10 = v11 + 1;
      const long v12 = v10 - 1;
      const double v13 = v1[v12];
      const long v14 = v0 - 1;
      const double v15 = in4[v14];
      const double v16 = in5[v12];
      const int v18 = isfinite(v16);
      CHECK(v18);
      const Row v19 = normal_lpdf(v17, v15, v16, 1.0);
      kept_v19[v11] = v19;
      const double v20 = v19.density;
      const int v21 = !isnan(v20);
      CHECK(v21);
      const double v22 = v13 + v20;
      v1[v12] = v22;
    }
    double v23[MOST_0];
    for (int v25 = 0; v25 < PASSES(0, in1); v25++) {
      const int v24 = v25 + 1;
      const long v26 = v24 - 1;
      const double v27 = v1[v26];
      v23[v26] = v27;
    }
    double v28 = 0;
    v28 = v29;
    for (int v31 = 0; v31 < PASSES(0, in1); v31++) {
      const int v30 = v31 + 1;
      const long v32 = v30 - 1;
      const double v33 = v23[v32];
      const double v34 = v28;
      kept_v34[v31] = v34;
      const double v35 = fmax(v33, v34);
      kept_v35[v31] = v35;
      v28 = v35;
    }
    const double v36 = v28;
    const double v37 = isinf(v36) ? 0 : v36;
    double v38 = 0;
    v38 = 0.0;
    for (int v40 = 0; v40 < PASSES(0, in1); v40++) {
      const int v39 = v40 + 1;
      const long v41 = v39 - 1;
      const double v42 = v23[v41];
      const double v43 = v42 - v37;
      const double v44 = exp(v43);
      kept_v44[v40] = v44;
      v38 += v44;
    }
    const double v45 = v38;
    const double v46 = log(v45);
    const double v47 = v37 + v46;
    sums[0] += v47;
    double by_v1[MOST_0];
    for (int j = 0; j < MOST_0; j++) by_v1[j] = -0.0;
    double by_v23[MOST_0];
    for (int j = 0; j < MOST_0; j++) by_v23[j] = -0.0;
    double by_v28 = -0.0;
    double by_v38 = -0.0;
    double by_v45 = -0.0;
    double by_v46 = -0.0;
    double by_v47 = -0.0;
    by_v47 += 1.;
    const double v48 = by_v47;
    by_v46 += v48;
    const double v49 = by_v46;
    const double v50 = 1 / v45;
    const double v51 = v49 * v50;
    by_v45 += v51;
    const double v52 = by_v45;
    by_v38 += v52;
    for (int v40 = PASSES(0, in1) - 1; v40 >= 0; v40--) {
      const int v39 = v40 + 1;
      const long v41 = v39 - 1;
      const double v44 = kept_v44[v40];
      double by_v42 = -0.0;
      double by_v43 = -0.0;
      double by_v44 = -0.0;
      const double v53 = by_v38;
      by_v44 += v53;
      const double v54 = by_v44;
      const double v55 = v44;
      const double v56 = v54 * v55;
      by_v43 += v56;
      const double v57 = by_v43;
      by_v42 += v57;
      const double v58 = by_v42;
      by_v23[v41] += v58;
    }
    const double v59 = by_v38;
    by_v38 = v60;
    for (int v31 = PASSES(0, in1) - 1; v31 >= 0; v31--) {
      const int v30 = v31 + 1;
      const long v32 = v30 - 1;
      const double v34 = kept_v34[v31];
      const double v35 = kept_v35[v31];
      double by_v33 = -0.0;
      double by_v34 = -0.0;
      double by_v35 = -0.0;
      const double v61 = by_v28;
      by_v35 += v61;
      by_v28 = v62;
      const double v63 = by_v35;
      const double v64 = v35 != v34;
      const double v65 = v63 * v64;
      by_v33 += v65;
      const double v66 = v35 == v34;
      const double v67 = v63 * v66;
      by_v34 += v67;
      const double v68 = by_v34;
      by_v28 += v68;
      const double v69 = by_v33;
      by_v23[v32] += v69;
    }
    const double v70 = by_v28;
    by_v28 = v71;
    for (int v25 = PASSES(0, in1) - 1; v25 >= 0; v25--) {
      const int v24 = v25 + 1;
      const long v26 = v24 - 1;
      double by_v27 = -0.0;
      const double v72 = by_v23[v26];
      by_v27 += v72;
      by_v23[v26] = v73;
      const double v74 = by_v27;
      by_v1[v26] += v74;
    }
    for (int v11 = PASSES(0, in1) - 1; v11 >= 0; v11--) {
      const int v10 = v11 + 1;
      const long v12 = v10 - 1;
      const Row v19 = kept_v19[v11];
      double by_v13 = -0.0;
      double by_v16 = -0.0;
      double by_v20 = -0.0;
      double by_v22 = -0.0;
      const double v75 = by_v1[v12];
      by_v22 += v75;
      by_v1[v12] = v76;
      const double v77 = by_v22;
      by_v13 += v77;
      by_v20 += v77;
      const double v78 = by_v20;
      const double v79 = v19.by[1];
      const double v80 = v78 * v79;
      by_v16 += v80;
      const double v81 = by_v16;
      GIVE(1, 5, v11, v12, v81)
      const double v82 = by_v13;
      by_v1[v12] += v82;
    }
    for (int v6 = PASSES(0, in1) - 1; v6 >= 0; v6--) {
      const int v5 = v6 + 1;
      const long v7 = v5 - 1;
      const double v8 = in2[v7];
      double by_v8 = -0.0;
      double by_v9 = -0.0;
      const double v83 = by_v1[v7];
      by_v9 += v83;
      by_v1[v7] = v84;
      const double v85 = by_v9;
      const double v86 = 1 / v8;
      const double v87 = v85 * v86;
      by_v8 += v87;
      const double v88 = by_v8;
      GIVE(0, 2, v6, v7, v88)
    }
    for (int v3 = PASSES(0, in1) - 1; v3 >= 0; v3--) {
      const int v2 = v3 + 1;
      const long v4 = v2 - 1;
      const double v89 = by_v1[v4];
      by_v1[v4] = v90;
    }
  }
  ADD_UP(sums, SUMS, scratch, record)

}
