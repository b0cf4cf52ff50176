// in0 is N
// in1 is y
// in2 is a
kernel void fused_survey(uint rows, global const double* restrict known, global const int* table,
                         global int* reports, global int* places,
    global const double* restrict in1) {
  global int* report = reports + get_global_id(0) * (1 + 2 * 0);
  report[0] = 0;
  for (int n = 0; n < 0; n++) report[1 + 2 * n] = INT_MAX, report[2 + 2 * n] = 0;
  const int in0 = known[0];
  const int in1_0 = known[2];
  const int at2 = known[3];
  const int FIRST_0 = table[0];
  for (uint row = get_global_id(0); row < rows; row += get_global_size(0)) {
    const int v0 = (int)row + 1;
    const int v12 = v0 >= 1 && v0 <= in0;
    GUARD(v12);
    const int v13 = v0 >= 1 && v0 <= in1_0;
    GUARD(v13);
  }
  report[0] = 1;
}

kernel void fused_rows(uint rows, uint chunk, int constants, global const double* restrict known,
                       global const double* restrict values, global double* restrict parts,
    global const double* restrict in1) {
  local double scratch[SCRATCH];
  global double *record = parts + get_group_id(0) * RECORD, *slopes = parts + get_num_groups(0) * RECORD;
  double sums[SUMS];
  EACH(s, SUMS) sums[s] = 0;
  const int in0 = known[0];
  const int in1_0 = known[2];
  const double in2 = values[(int)known[3]];
  const double v9 = -1;
  EACH_ROW(row, get_group_id(0)) {
    const int v0 = (int)row + 1;
    const long v1 = v0 - 1;
    const double v2 = in1[v1];
    const double v3 = v2 - in2;
    const double v4 = v3 * v3;
    sums[0] += v4;
    double by_in2 = -0.0;
    double by_v3 = -0.0;
    double by_v4 = -0.0;
    by_v4 += 1.;
    const double v5 = by_v4;
    const double v6 = 2 * v3;
    const double v7 = v5 * v6;
    by_v3 += v7;
    const double v8 = by_v3;
    const double v10 = v8 * v9;
    by_in2 += v10;
    const double v11 = by_in2;
    GIVE(0, 2, 0, 0, v11)
  }
  ADD_UP(sums, SUMS, scratch, record)

}
