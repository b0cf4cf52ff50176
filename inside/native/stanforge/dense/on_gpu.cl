// The two cubic steps, for groups of SIDE by SIDE work-items. Each keeps OWN by OWN elements of
// a tile in registers.
#if GROUP > 1
enum { SIDE = 16, OWN = TILE / SIDE, SLAB = OWN * GROUP / TILE, SHARED = 2 * SLAB * TILE };

// c = weight * a * b', plus c if it `adds`. Each of a and b has TILE rows and `depth` columns.
static inline void multiply_tiles(global double* c, global const double* a, global const double* b,
                                  int depth, double weight, bool adds, local double* shared) {
  const int x = OWN_ITEM % SIDE, y = OWN_ITEM / SIDE;
  local double *left = shared, *right = shared + SLAB * TILE;
  double sums[OWN][OWN] = {{0}}, next_a[OWN], next_b[OWN];
  UNROLLED(int r = 0; r < OWN; r++) {
    next_a[r] = a[OWN_ITEM + r * GROUP];
    next_b[r] = b[OWN_ITEM + r * GROUP];
  }
  for (int done = SLAB; done <= depth; done += SLAB) {
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED(int r = 0; r < OWN; r++) {
      left[OWN_ITEM + r * GROUP] = next_a[r];
      right[OWN_ITEM + r * GROUP] = next_b[r];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const int next = min(done, depth - SLAB) * TILE + OWN_ITEM;
    UNROLLED(int r = 0; r < OWN; r++) {
      next_a[r] = a[next + r * GROUP];
      next_b[r] = b[next + r * GROUP];
    }
    UNROLLED(int k = 0; k < SLAB * TILE; k += TILE) {
      UNROLLED(int s = 0; s < OWN; s++) {
        UNROLLED(int r = 0; r < OWN; r++) {
          sums[s][r] += left[k + x + r * SIDE] * right[k + y + s * SIDE];
        }
      }
    }
  }
  c += y * TILE + x;
  UNROLLED(int s = 0; s < OWN; s++) {
    UNROLLED(int r = 0; r < OWN; r++) {
      sums[s][r] = weight * sums[s][r] + (adds ? c[(s * TILE + r) * SIDE] : 0);
    }
  }
  UNROLLED(int s = 0; s < OWN; s++) {
    UNROLLED(int r = 0; r < OWN; r++) c[(s * TILE + r) * SIDE] = sums[s][r];
  }
}

// With l l' = corner, solved = given / l'. If `is_corner`, the identity is given, and l is stored.
static inline void solve_tile(global double* solved, global double* l, global const double* given,
                              global const double* corner, bool is_corner, local double* shared) {
  const int x = OWN_ITEM % SIDE, y = OWN_ITEM / SIDE;
  local double* pivots = shared + 4 * TILE;
  double own[OWN][2 * OWN];  // the corner's rows, and then the others
  UNROLLED(int s = 0; s < OWN; s++) {
    UNROLLED(int r = 0; r < OWN; r++) {
      const int i = x + r * SIDE, j = y + s * SIDE;
      own[s][r] = corner[j * TILE + i];
      own[s][OWN + r] = is_corner ? i == j : given[j * TILE + i];
    }
  }
  UNROLLED(int block = 0; block < OWN; block++) {
    for (int k = 0; k < SIDE; k++) {
      local double* column = shared + k % 2 * 2 * TILE;  // two in turn, which saves a barrier
      if (y == k) {
        UNROLLED(int r = block; r < 2 * OWN; r++) column[x + r * SIDE] = own[block][r];
        if (x == k) pivots[block * SIDE + k] = own[block][block];
      }
      barrier(CLK_LOCAL_MEM_FENCE);
      const double inverse = 1 / column[block * SIDE + k];
      UNROLLED(int s = block; s < OWN; s++) {
        if (s == block && y <= k) continue;
        const double times = column[y + s * SIDE] * inverse;
        UNROLLED(int r = s; r < 2 * OWN; r++) own[s][r] -= times * column[x + r * SIDE];
      }
    }
  }
  UNROLLED(int s = 0; s < OWN; s++) {
    const double scale = 1 / sqrt(pivots[y + s * SIDE]);
    UNROLLED(int r = 0; r < OWN; r++) {
      const int i = x + r * SIDE, j = y + s * SIDE;
      if (is_corner) l[j * TILE + i] = i < j ? 0 : own[s][r] * scale;
      solved[j * TILE + i] = own[s][OWN + r] * scale;
    }
  }
}
#endif
