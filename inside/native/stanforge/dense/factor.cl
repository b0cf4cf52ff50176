// `factor` holds L, and above it U, the inverse of L'. U comes from factorising the matrix with the
// identity beneath it, so it takes no more launches, and is found by substitution.

// Column p of both, from what is left in `work`. A group has a row of tiles.
kernel WIDE void dense_column(int tiles, int p, global const double* work, global double* factor) {
  local double shared[SHARED];
  const int I = OWN_GROUP;
  const long own = I <= p ? UPPER(I, p) : LOWER(I, p);
  solve_tile(factor + own, factor + LOWER(p, p), work + own, work + LOWER(p, p), I == p, shared);
}

// Takes column p from the later ones. A group has a tile.
kernel WIDE void dense_update(int tiles, int p, global double* work, global const double* factor) {
  local double shared[SHARED];
  const int I = OWN_GROUP % tiles, J = p + 1 + OWN_GROUP / tiles;
  if (p < I && I < J) return;
  multiply_tiles(work + EITHER(I, J), factor + (I <= p ? UPPER(I, p) : LOWER(I, p)),
                 factor + LOWER(J, p), TILE, -1, I != p, shared);
}

kernel void dense_diagonal(int tiles, global const double* factor, global double* found) {
  found[get_global_id(0)] = factor[LOWER(OWN_GROUP, OWN_GROUP) + OWN_ITEM * (TILE + 1)];
}

// One triangle, or its transpose, times x. A group has a row of tiles.
kernel void dense_times(int tiles, int is_upper, int is_transposed, global const double* factor,
                        global const double* x, global double* found) {
  enum { PARTS = 4, LENGTH = TILE / PARTS };
  local double sums[PARTS * TILE];
  const int I = OWN_GROUP, down = is_transposed ? TILE : 1, across = TILE / down;
  const bool is_right = is_upper != is_transposed;
  for (int at = OWN_ITEM; at < PARTS * TILE; at += GROUP) sums[at] = 0;
  for (int J = is_right ? I : 0; J < (is_right ? tiles : I + 1); J++) {
    global const double* tile =
        factor + (is_transposed ? LOWER(J, I) : LOWER(I, J)) + is_upper * AREA;
    for (int at = OWN_ITEM; at < PARTS * TILE; at += GROUP) {
      double sum = 0;
      UNROLLED(int step = 0; step < LENGTH; step++) {
        const int k = at / TILE * LENGTH + step;
        sum += tile[at % TILE * down + k * across] * x[J * TILE + k];
      }
      sums[at] += sum;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = OWN_ITEM; i < TILE; i += GROUP) {
    found[I * TILE + i] = sums[i] + sums[TILE + i] + sums[2 * TILE + i] + sums[3 * TILE + i];
  }
}

// The upper triangle of `work` gains that of U S, where S is symmetric, and has w e' on and below
// its diagonal. Each row is two running sums. The first term also brings a diagonal matrix, c.
kernel void dense_spread(int tiles, int term, global const double* restrict factor,
                         global const double* restrict c, global double* restrict work) {
  enum { AHEAD = 16 };  // loads that a GPU waits for together
  const int I = OWN_GROUP, size = tiles * TILE;
  global const double *w = c + (1 + 2L * term) * size, *e = w + size;
  const long row = UPPER(I, 0) + OWN_ITEM * LANES;
  Lanes u[AHEAD], old[AHEAD], sum = 0;
  for (int first = size - AHEAD; first >= I * TILE; first -= AHEAD) {
    UNROLLED(int at = 0; at < AHEAD; at++) {
      u[at] = LOAD(factor + row + (first + at) * TILE);
      old[at] = term ? LOAD(work + row + (first + at) * TILE) : c[first + at] * u[at];
    }
    UNROLLED(int at = AHEAD - 1; at >= 0; at--) {
      old[at] += e[first + at] * sum;
      sum += w[first + at] * u[at];
    }
    UNROLLED(int at = 0; at < AHEAD; at++) STORE(old[at], work + row + (first + at) * TILE);
  }
  sum = 0;
  for (int first = I * TILE; first < size; first += AHEAD) {
    UNROLLED(int at = 0; at < AHEAD; at++) {
      sum += e[first + at] * LOAD(factor + row + (first + at) * TILE);
      old[at] = LOAD(work + row + (first + at) * TILE) + w[first + at] * sum;
    }
    UNROLLED(int at = 0; at < AHEAD; at++) STORE(old[at], work + row + (first + at) * TILE);
  }
}

// The lower triangle of `work` becomes that of weight * A B', for the upper triangles A and B.
kernel WIDE void dense_product(int tiles, double weight, global const double* a,
                               global double* work) {
  local double shared[SHARED];
  const int I = OWN_GROUP / tiles, J = OWN_GROUP % tiles;
  if (I < J) return;
  multiply_tiles(work + LOWER(I, J), a + UPPER(I, I), work + UPPER(J, I), (tiles - I) * TILE,
                 weight, false, shared);
}

// The upper triangle of `to` becomes the transpose of the lower one of `from`.
kernel void dense_transpose(int tiles, global const double* from, global double* to) {
  const int I = OWN_GROUP / tiles, J = OWN_GROUP % tiles;
  for (int at = OWN_ITEM; I >= J && at < AREA; at += GROUP) {
    to[UPPER(J, I) + at] = from[LOWER(I, J) + at % TILE * TILE + at / TILE];
  }
}

// An element that differs from its mirror image becomes NaN, and so the factorisation fails.
kernel void dense_compare(int tiles, double tolerance, global double* work) {
  const int I = OWN_GROUP / tiles, J = OWN_GROUP % tiles;
  for (int at = OWN_ITEM; I >= J && at < AREA; at += GROUP) {
    const int i = at % TILE, j = at / TILE;
    if (I == J && i <= j) continue;
    const double gap = work[LOWER(I, J) + at] - work[EITHER(J, I) + i * TILE + j];
    if (!(fabs(gap) <= tolerance)) work[LOWER(I, J) + at] = NAN;
  }
}

// Makes a whole symmetric matrix, in rows of `tiles` tiles, from the lower triangle of `from`.
kernel void dense_mirror(int tiles, global const double* from, global double* to) {
  const int I = OWN_GROUP / tiles, J = OWN_GROUP % tiles;
  for (int at = OWN_ITEM; at < AREA; at += GROUP) {
    const int i = at % TILE, j = at / TILE;
    const bool is_lower = I * TILE + i >= J * TILE + j;
    to[LOWER(I, J) + at] = from[is_lower ? LOWER(I, J) + at : LOWER(J, I) + i * TILE + j];
  }
}

// As dense_spread, for any S that dense_mirror has made.
kernel WIDE void dense_spread_whole(int tiles, global const double* factor, global const double* s,
                                    global double* work) {
  local double shared[SHARED];
  const int I = OWN_GROUP / tiles, J = OWN_GROUP % tiles;
  if (I > J) return;
  multiply_tiles(work + UPPER(I, J), factor + UPPER(I, I), s + LOWER(J, I), (tiles - I) * TILE, 1,
                 true, shared);
}
