// The kernels that sum the rows. The compiler fills in each name that begins with a dollar sign,
// and macros.cl explains the others.

// A launch costs more than a prior's rows, so one kernel may carry other sweeps, in its last
// groups. Each of those is a function, named PASSENGER. CARRY calls them, and PASSENGERS are their
// arguments.
#ifndef CARRY
#define CARRY
#define PASSENGERS
#endif
#ifdef PASSENGER
static void PASSENGER(uint group, local double* scratch, int constants,
                      global const double* restrict values, global double* restrict parts,
                      uint rows, uint chunk, uint first_part,
                      global const double* restrict known$data) {
  global double* tape = 0;
#else
kernel void fused_rows(uint rows, uint chunk, int constants, uint first_part,
                       global const double* restrict known, global const double* restrict values,
                       global double* restrict parts,
                       global double* restrict tape$data PASSENGERS) {
  local double scratch[SCRATCH];
  const uint group = GROUP_NUMBER;
  CARRY;
#endif
  parts += first_part;
  global double* slopes = parts + (long)((rows - 1) / chunk + 1) * RECORD;
  double sums[SUMS], indexed[INDEXED + 1];
  EACH(s, SUMS) sums[s] = 0;
  for (int s = 0; s < INDEXED; s++) indexed[s] = 0;
  $inputs;
  $before;
  EACH_ROW(row, group) {
    $row;
  }
  ADD_UP(sums, SUMS, scratch, parts + group * RECORD)
  for (int done = 0; done < INDEXED; done += BATCH) {
    ADD_UP((indexed + done), BATCH, scratch, parts + group * RECORD + SUMS + done)
  }
}

// A group takes one slice of the columns, and `chunk` rows.
#if SLICES
kernel void fused_slices(uint rows, uint chunk, int unused, uint first_part,
                         global const double* restrict known, global const double* restrict values,
                         global double* restrict parts, global double* restrict tape$data) {
  const int slice = GROUP_NUMBER % SLICES, span = chunk / GROUP;
  const int first = GROUP_NUMBER / SLICES * chunk + get_local_id(0) * span;
  $inputs;
  $slices;
}
#endif

// The derivatives of the products that are too wide to be held. So that the whole GPU has work, a
// group takes one piece of the rows and one block of columns. There are no more pieces than
// records.
#if BLOCKS
kernel void fused_columns(uint rows, uint chunk, int records, uint first_part,
                          global const double* restrict known, global const double* restrict values,
                          global double* restrict parts, global double* restrict tape$data) {
  local double scratch[SCRATCH];
  parts += first_part;
  global double* slopes = parts + (long)records * RECORD;
  const int piece = GROUP_NUMBER / BLOCKS, own_block = GROUP_NUMBER % BLOCKS;
  $inputs;
  $columns;
}
#endif
