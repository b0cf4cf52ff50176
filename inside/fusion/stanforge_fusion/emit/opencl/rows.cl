// The kernels that sum the rows. The compiler fills in each name that begins with a dollar sign.
//
// From the survey, the host defines for each loop MOST_n, its greatest count, and EXACT_n, whether
// the count is always that. For each parameter it defines HELD_n, where its derivatives stand among
// a work-item's `sums`, and SIZE_n. If it is too long for that, HELD_n is 0, and each read of it
// has rows of `slopes` from FIRST_n on. A product's derivative then has columns from WIDE_n on in
// each group's record, and the widest product has BLOCKS blocks of them.

#define PASSES(n, count) (EXACT_##n ? MOST_##n : min(count, MOST_##n))
#define SLOPE(n, pass) slopes[(long)(FIRST_##n + (pass)) * rows + row]
#define CHECK(holds) \
  if (!(holds)) sums[0] = NAN

// A Shape costs as much as several rows, so one work-item finds it for its group.
#define SHAPE(name, value)                        \
  local Shape name##_found;                       \
  if (get_local_id(0) == 0) name##_found = value; \
  barrier(CLK_LOCAL_MEM_FENCE);                   \
  const Shape name = name##_found;

#define CLEAR(n, input, passes) \
  for (int pass = 0; !HELD_##input && pass < (passes); pass++) SLOPE(n, pass) = 0

#define GIVE(n, input, pass, address, slope)                                       \
  if (HELD_##input) {                                                              \
    EACH(j, SIZE_##input) sums[HELD_##input + j] += j == (address) ? slope : -0.0; \
  } else {                                                                         \
    SLOPE(n, pass) = slope;                                                        \
  }

#define PRODUCT(sum, x, input, first, height, width)                         \
  double sum = -0.0;                                                         \
  if (SIZE_##input) {                                                        \
    EACH(j, SIZE_##input) sum += x[first + (long)j * height] * in##input[j]; \
  } else {                                                                   \
    _Pragma("unroll 8") for (int j = 0; j < width; j++) sum +=               \
        x[first + (long)j * height] * in##input[j];                          \
  }

// The second slope is the row of x, counted from 1, or 0 where the product was not reached.
#define GIVE_PRODUCT(n, x, input, first, height, slope)                                  \
  if (HELD_##input) {                                                                    \
    EACH(j, SIZE_##input) sums[HELD_##input + j] += slope * x[first + (long)j * height]; \
  } else {                                                                               \
    SLOPE(n, 0) = slope;                                                                 \
    SLOPE(n, 1) = first + 1;                                                             \
  }

// With no branch, a GPU has all of a block's loads in flight at once.
#define SUM_COLUMNS(n, x, input, height, width)                                   \
  if (!HELD_##input && left < width) {                                            \
    double block[WIDE_BLOCK];                                                     \
    EACH(j, WIDE_BLOCK) block[j] = 0;                                             \
    EACH_ROW(row, piece) {                                                        \
      const double slope = SLOPE(n, 0);                                           \
      const long first = SLOPE(n, 1) - 1;                                         \
      if (first >= 0)                                                             \
        EACH(j, WIDE_BLOCK)                                                       \
          block[j] += slope * x[first + (long)min(left + j, width - 1) * height]; \
    }                                                                             \
    ADD_UP(block, WIDE_BLOCK, scratch, parts + piece * RECORD + WIDE_##n + left)  \
  }

kernel void fused_rows(uint rows, uint chunk, int constants, global const double* restrict known,
                       global const double* restrict values, global double* restrict parts$data) {
  local double scratch[SCRATCH];
  global double* slopes = parts + (long)((rows - 1) / chunk + 1) * RECORD;
  double sums[SUMS];
  EACH(s, SUMS) sums[s] = 0;
  $inputs;
  $before;
  EACH_ROW(row, GROUP_NUMBER) {
    $row;
  }
  ADD_UP(sums, SUMS, scratch, parts + GROUP_NUMBER * RECORD)
}

// The derivatives of the products that are too wide to be held. So that the whole GPU has work, a
// group takes one piece of the rows and one block of columns. There are no more pieces than
// records.
#if BLOCKS
kernel void fused_columns(uint rows, uint chunk, int records, global const double* restrict known,
                          global const double* restrict values,
                          global double* restrict parts$data) {
  local double scratch[SCRATCH];
  global double* slopes = parts + (long)records * RECORD;
  const int piece = GROUP_NUMBER / BLOCKS, left = GROUP_NUMBER % BLOCKS * WIDE_BLOCK;
  $inputs;
  $columns;
}
#endif
