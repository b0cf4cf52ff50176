// A formula's kernels. A group has a tile, and a work-item goes along LANES rows of it. The macros
// in capitals that tiles.cl lacks are written by elements.cpp.
#define AT_ROW(first) LOAD(numbers + (first) * size + i)
#define AT_COLUMN(first) ((Lanes)numbers[(first) * size + j])
#define SCALAR(at) ((Lanes)numbers[LISTS * size + (at)])
#define ELEMENT(matrix) (matrix + j * size + i)
#define ABOVE(value, other) (LANE_NUMBERS + i < j ? (Lanes)(value) : (Lanes)(other))
#define ON_DIAGONAL_ELSE(value, other) (LANE_NUMBERS + i == j ? (Lanes)(value) : (Lanes)(other))
#define ON_DIAGONAL(value) ON_DIAGONAL_ELSE(value, 0)
#define UNLESS(test, value) ((test) ? (Lanes)0 : (Lanes)(value))
// An element that is not used may have a slope that is not finite.
#define PASS(adjoint, slope) UNLESS(adjoint == 0, adjoint * slope)
#define SUM(number) (sums + (J * SUMS + (number)) * size + i)
#define FIND_TILE                                         \
  const int I = OWN_GROUP / tiles, J = OWN_GROUP % tiles; \
  const int i = I * TILE + OWN_ITEM * LANES;              \
  const long size = tiles * TILE;                         \
  work += EITHER(I, J) + OWN_ITEM * LANES

// Beyond its n rows, the matrix is the identity.
kernel void dense_fill(int tiles, int n, global const double* numbers,
                       global double* work MATRICES) {
  FIND_TILE;
  if (I < J && !HAS_MATRICES) return;
  ONCE;
  for (int j = J * TILE; j < (J + 1) * TILE; j++, work += TILE) {
    FORWARD;
    STORE(fmax(LANE_NUMBERS + i, (double)j) < n ? RESULT : ON_DIAGONAL(1), work);
  }
}

// `work` holds the adjoint, which is symmetric. Each row of a tile leaves its own sums.
kernel void dense_pull(int tiles, int n, global const double* numbers, global const double* work,
                       global double* sums MATRICES) {
  FIND_TILE;
  ONCE;
  START_SUMS;
  for (int j = J * TILE; j < min(n, (J + 1) * TILE); j++, work += TILE) {
    FORWARD;
    BACKWARD;
  }
  END_SUMS;
}

kernel void dense_add_up(int tiles, global double* sums) {
  double sum = 0;
  for (long J = 0; J < tiles; J++) sum += sums[J * SUMS * tiles * TILE + get_global_id(0)];
  sums[get_global_id(0)] = sum;
}
