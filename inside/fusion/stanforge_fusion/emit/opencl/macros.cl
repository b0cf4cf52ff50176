// What the code of a row is written in. The native library's layout.cpp defines these names, from
// what the survey found:
//
// For each count
//   MOST_n     its greatest value, but at least 1. TERMS_n is that value itself
//   EXACT_n    whether it always has that value
// For each input
//   HELD_n     where its derivatives stand among a work-item's `sums`, which are registers, or 0.
//              SIZE_n and HEIGHT_n are then its number of elements, and of rows
//   INDEXED_n  where they stand in a work-item's `indexed`, counted from 1, or 0
//   SWITCH_n   the value of one that says whether a region is on, or a branch was reached
// For each read of a parameter
//   SLOPES_n   whether it writes rows of `slopes` instead, from FIRST_n on. A product's derivative
//              then has BLOCKS_n blocks of columns in each group's record, from WIDE_n on.
//              A block serves TOGETHER_n of the weights' COLUMNS_n
//   SLICES_n   of a wide product: in how many slices fused_slices leaves it. These stand on
//              the tape after the ARRAYS numbers of the rows, and AHEAD_n other slices
// For each array of a row
//   KIND_n     PRIVATE, or ON_TAPE, where it begins at START_n for each of ITEMS work-items
//   STEP_n     how far apart its elements are. On a GPU, neighbouring work-items' lie between them

#define VALUES(n, at) global const double* in##n = values + (int)known[at];
#define VALUE(type, n, at) const type in##n = values[(int)known[at]];
#define PASSES(n, count) (EXACT_##n ? MOST_##n : min(count, MOST_##n))
#define SLOPE(n, pass) slopes[(long)(FIRST_##n + (pass)) * rows + row]
#define CHECK(holds) \
  if (!(holds)) sums[0] = NAN

#define ARRAY(n, type, name, size) KIND_##n(n, type, name, size)
#define PRIVATE(n, type, name, size) type name[size]
#define ON_TAPE(n, type, name, size)                                   \
  global type* name = (global type*)(tape + (long)START_##n * ITEMS) + \
                      get_global_id(0) * (STEP_##n == 1 ? size : 1)
#define AT(n, name, address) name[(long)(address) * STEP_##n]

// A backward pass would wait for each number that it takes from a GPU's tape. This is NVIDIA's
// instruction, which does no harm at an address before the tape.
#if defined(__NV_CL_C_VERSION) || defined(__NVPTX__)
#define FETCH_EARLIER(n, name, address) \
  if (STEP_##n > 1) __asm__("prefetch.global.L1 [%0];" ::"l"((ulong) & AT(n, name, address - 16)))
#else
#define FETCH_EARLIER(n, name, address)
#endif

// A Shape costs as much as several rows, so one work-item finds it for its group.
#define SHAPE(name, value)                                  \
  if (get_local_id(0) == 0) *(local Shape*)scratch = value; \
  barrier(CLK_LOCAL_MEM_FENCE);                             \
  const Shape name = *(local Shape*)scratch;                \
  barrier(CLK_LOCAL_MEM_FENCE);

// Of a product's two slopes, only the second need be cleared.
#define CLEAR(n, passes, step) \
  for (int pass = 1; SLOPES_##n && pass <= (passes); pass++) SLOPE(n, step* pass - 1) = 0

#define GIVE(n, input, pass, slope, address)                                       \
  if (HELD_##input) {                                                              \
    EACH(j, SIZE_##input) sums[HELD_##input + j] += j == (address) ? slope : -0.0; \
  } else if (INDEXED_##input) {                                                    \
    indexed[INDEXED_##input - 1 + (address)] += slope;                             \
  } else if (SLOPES_##n) {                                                         \
    SLOPE(n, pass) = slope;                                                        \
  }

#define ELEMENT(x, row, j) x[row - 1 + (long)(j) * x##_0]
#define WEIGHT(input, column, j) in##input[(long)(column - 1) * in##input##_0 + (j)]
#define TERM(x, input, row, column, j) ELEMENT(x, row, j) * WEIGHT(input, column, j)
// A CPU, whose groups have one work-item, would wait for each addition if they were one chain.
#define PRODUCT(sum, known_terms, x, input, row, terms, column)                                \
  double sum = -0.0;                                                                           \
  if (SIZE_##input) {                                                                          \
    EACH(j, known_terms) sum += TERM(x, input, row, column, j);                                \
  } else if (GROUP == 1) {                                                                     \
    double lanes[BATCH] = {0};                                                                 \
    for (int j = 0; j + BATCH <= terms; j += BATCH)                                            \
      EACH(lane, BATCH) lanes[lane] += TERM(x, input, row, column, j + lane);                  \
    for (int j = terms / BATCH * BATCH; j < terms; j++) sum += TERM(x, input, row, column, j); \
    EACH(lane, BATCH) sum += lanes[lane];                                                      \
  } else {                                                                                     \
    _Pragma("unroll 8") for (int j = 0; j < terms; j++) sum += TERM(x, input, row, column, j); \
  }

// Where the rows of x are the sweep's own, a CPU takes many at once, and so goes down its columns.
#define AHEAD (GROUP == 1 ? 128 : 1)
#define PREPARE_PRODUCT(sum) \
  double sum##_ahead[AHEAD]; \
  int sum##_first = -AHEAD
#define OWN_PRODUCT(sum, known_terms, x, input, row, terms, column)                         \
  if (GROUP == 1 && !SIZE_##input && row - AHEAD >= sum##_first) {                          \
    const int count = min(AHEAD, x##_0 - row + 1);                                          \
    sum##_first = row;                                                                      \
    for (int i = 0; i < count; i++) sum##_ahead[i] = 0;                                     \
    for (int j = 0; j < terms; j++)                                                         \
      for (int i = 0; i < count; i++) sum##_ahead[i] += TERM(x, input, row + i, column, j); \
  }                                                                                         \
  PRODUCT(sum, known_terms, x, input, row, (GROUP == 1 ? 0 : terms), column)                \
  if (GROUP == 1 && !SIZE_##input) sum = sum##_ahead[row - sum##_first];

// Few rows of many columns would leave most of a GPU idle, and a CPU waiting for its memory.
// The number of slices is a power of 2.
#define SLICES_AT_ONCE 32
#define SLICED_PRODUCT(n, sum, known_terms, x, input, row, terms, column)                  \
  OWN_PRODUCT(sum, known_terms, x, input, row, (SLICES_##n ? 0 : terms), column)           \
  for (int slice = 0; slice < SLICES_##n; slice += SLICES_AT_ONCE) {                       \
    global const double* own = tape + ARRAYS + (long)(AHEAD_##n + slice) * rows + row - 1; \
    double found[SLICES_AT_ONCE];                                                          \
    EACH(s, SLICES_AT_ONCE) found[s] = s < SLICES_##n ? own[(long)s * rows] : 0;           \
    EACH(s, SLICES_AT_ONCE / 2) found[s] += found[s + SLICES_AT_ONCE / 2];                 \
    EACH(s, SLICES_AT_ONCE / 2) sum += found[s];                                           \
  }
#define SLICE(n, x, input, terms)                                                            \
  if (slice < SLICES_##n) {                                                                  \
    global double* restrict out = tape + ARRAYS + (long)(AHEAD_##n + slice) * rows;          \
    const int width = (terms + SLICES_##n - 1) / max(1, SLICES_##n), left = slice * width;   \
    const int right = min(left + width, terms), end = min(first + span, (int)rows);          \
    if (GROUP == 1) {                                                                        \
      for (int i = first; i < end; i++) out[i] = 0;                                          \
      int j = left;                                                                          \
      for (; j + 4 <= right; j += 4)                                                         \
        for (int i = first; i < min(end, x##_0); i++) {                                      \
          double sum = out[i];                                                               \
          EACH(k, 4) sum += TERM(x, input, i + 1, 1, j + k);                                 \
          out[i] = sum;                                                                      \
        }                                                                                    \
      for (; j < right; j++)                                                                 \
        for (int i = first; i < min(end, x##_0); i++) out[i] += TERM(x, input, i + 1, 1, j); \
    } else if (first < min(end, x##_0)) {                                                    \
      double sum = 0;                                                                        \
      _Pragma("unroll 8") for (int j = left; j < right; j++) sum +=                          \
          TERM(x, input, first + 1, 1, j);                                                   \
      out[first] = sum;                                                                      \
    }                                                                                        \
  }

// The second slope is 0 where the product was not reached. It is the row of x, unless that `is_own`
// and so is the sweep's row: then it is the slope itself, and the first is not used.
#define GIVE_PRODUCT(n, input, pass, slope, x, terms, own_row, column, is_own)                    \
  if (HELD_##input) {                                                                             \
    EACH(j, SIZE_##input)                                                                         \
      if (j % HEIGHT_##input < terms && j / HEIGHT_##input == column - 1)                         \
        sums[HELD_##input + j] += slope * ELEMENT(x, own_row, j % HEIGHT_##input);                \
  } else if (INDEXED_##input) {                                                                   \
    double* own = indexed + INDEXED_##input - 1 + (column - 1) * in##input##_0;                   \
    _Pragma("unroll 8") for (int j = 0; j < terms; j++) own[j] += slope * ELEMENT(x, own_row, j); \
  } else if (SLOPES_##n) {                                                                        \
    if (!is_own) SLOPE(n, 2 * (pass)) = slope;                                                    \
    SLOPE(n, 2 * (pass) + 1) = is_own ? slope : own_row;                                          \
  }

// Where the weights have columns, a CPU first gathers the row of x into a line, for all of them.
#define IS_LINED(most) (GROUP == 1 && most <= 4096)
#define PREPARE_LINE(n, most)                    \
  double line##n[IS_LINED(most) ? most + 1 : 1]; \
  const int line##n##_0 = 1;                     \
  int line##n##_row = 0
#define LOAD_LINE(n, most, x, row)                                  \
  if (IS_LINED(most) && line##n##_row != row) {                     \
    line##n##_row = row;                                            \
    for (int j = 0; j < most; j++) line##n[j] = ELEMENT(x, row, j); \
  }
#define LINED_PRODUCT(n, sum, most, x, input, row, terms, column)                                \
  LOAD_LINE(n, most, x, row)                                                                     \
  PRODUCT(sum##_lined, IS_LINED(most) * most, line##n, input, 1, IS_LINED(most) * terms, column) \
  PRODUCT(sum##_plain, !IS_LINED(most) * most, x, input, row, !IS_LINED(most) * terms, column)   \
  const double sum = IS_LINED(most) ? sum##_lined : sum##_plain;
#define GIVE_LINED_PRODUCT(n, input, pass, slope, x, terms, own_row, column, is_own) \
  if (IS_LINED(terms) && INDEXED_##input) {                                          \
    LOAD_LINE(n, terms, x, own_row)                                                  \
    double* own = indexed + INDEXED_##input - 1 + (column - 1) * in##input##_0;      \
    for (int j = 0; j < terms; j++) own[j] += slope * line##n[j];                    \
  } else {                                                                           \
    GIVE_PRODUCT(n, input, pass, slope, x, terms, own_row, column, is_own)           \
  }

// If the weights have columns, each is one pass's. With no branch, a GPU has all of a block's loads
// in flight at once.
#define SUM_COLUMNS(n, x, terms, has_columns, passes, is_own)                                     \
  if (own_block < BLOCKS_##n) {                                                                   \
    const int across = max(1, (terms + WIDE_BLOCK - 1) / WIDE_BLOCK);                             \
    const int column = own_block / across * TOGETHER_##n, left = own_block % across * WIDE_BLOCK; \
    double block[TOGETHER_##n][WIDE_BLOCK], line[WIDE_BLOCK];                                     \
    EACH(c, TOGETHER_##n)                                                                         \
      EACH(j, WIDE_BLOCK) block[c][j] = 0;                                                        \
    EACH_ROW(row, piece) {                                                                        \
      long last_row = 0;                                                                          \
      for (int turn = 0; turn < (has_columns ? 1 : passes); turn++) {                             \
        double slope[TOGETHER_##n], own_row[TOGETHER_##n];                                        \
        EACH(c, TOGETHER_##n) {                                                                   \
          slope[c] = SLOPE(n, 2 * (min(column + c, COLUMNS_##n - 1) + turn) + is_own);            \
          own_row[c] = SLOPE(n, 2 * (min(column + c, COLUMNS_##n - 1) + turn) + 1);               \
        }                                                                                         \
        EACH(c, TOGETHER_##n) {                                                                   \
          const long own = !is_own ? (long)own_row[c] : as_ulong(slope[c]) << 1 ? row + 1 : 0;    \
          if (own <= 0) continue;                                                                 \
          if (own != last_row)                                                                    \
            EACH(j, WIDE_BLOCK) line[j] = ELEMENT(x, own, min(left + j, terms - 1));              \
          last_row = own;                                                                         \
          EACH(j, WIDE_BLOCK) block[c][j] += slope[c] * line[j];                                  \
        }                                                                                         \
      }                                                                                           \
    }                                                                                             \
    global double* out = parts + piece * RECORD + WIDE_##n + left;                                \
    EACH(c, TOGETHER_##n) {                                                                       \
      if (column + c >= COLUMNS_##n) break;                                                       \
      ADD_UP(block[c], WIDE_BLOCK, scratch, out + (column + c) * across * WIDE_BLOCK)             \
    }                                                                                             \
  }
