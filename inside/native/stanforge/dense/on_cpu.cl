// The two steps of on_gpu.cl, for groups of one work-item that computes with vectors.
#if GROUP == 1
enum { SHARED = 1, HEIGHT = TILE / LANES, WIDTH = LANES == 8 ? 8 : 4 };

static inline void multiply_tiles(global double* c, global const double* a, global const double* b,
                                  int depth, double weight, bool adds, local double* shared) {
  for (int done = 0; done < depth; done += TILE, a += AREA, b += AREA, adds = true) {
    for (int i = 0; i < TILE; i += 2 * LANES) {
      for (int j = 0; j < TILE; j += WIDTH) {
        Lanes sums[WIDTH][2];
        UNROLLED(int s = 0; s < WIDTH; s++) sums[s][0] = sums[s][1] = 0;
        for (int k = 0; k < AREA; k += TILE) {
          const Lanes top = LOAD(a + k + i), bottom = LOAD(a + k + i + LANES);
          UNROLLED(int s = 0; s < WIDTH; s++) {
            sums[s][0] += top * b[k + j + s];
            sums[s][1] += bottom * b[k + j + s];
          }
        }
        UNROLLED(int at = 0; at < 2 * WIDTH; at++) {
          global double* to = c + (j + at / 2) * TILE + i + at % 2 * LANES;
          STORE(weight * sums[at / 2][at % 2] + (adds ? LOAD(to) : (Lanes)0), to);
        }
      }
    }
  }
}

static inline void solve_tile(global double* solved, global double* l, global const double* given,
                              global const double* corner, bool is_corner, local double* shared) {
  union {
    Lanes lanes[2 * HEIGHT];  // the corner's rows, and then the others
    double numbers[2 * TILE];
  } columns[TILE];
  for (int j = 0; j < TILE; j++) {
    Lanes own[2 * HEIGHT];
    UNROLLED(int r = 0; r < HEIGHT; r++) {
      const Lanes identity = LANE_NUMBERS + r * LANES == j ? (Lanes)1 : (Lanes)0;
      own[r] = LOAD(corner + j * TILE + r * LANES);
      own[HEIGHT + r] = is_corner ? identity : LOAD(given + j * TILE + r * LANES);
    }
    for (int k = 0; k < j; k++) {
      UNROLLED(int r = 0; r < 2 * HEIGHT; r++)
      own[r] -= columns[k].numbers[j] * columns[k].lanes[r];
    }
    UNROLLED(int r = 0; r < HEIGHT; r++) columns[j].lanes[r] = own[r];
    const double scale = 1 / sqrt(columns[j].numbers[j]);
    UNROLLED(int r = 0; r < HEIGHT; r++) {
      columns[j].lanes[r] = LANE_NUMBERS + r * LANES < j ? (Lanes)0 : own[r] * scale;
      columns[j].lanes[HEIGHT + r] = own[HEIGHT + r] * scale;
      if (is_corner) STORE(columns[j].lanes[r], l + j * TILE + r * LANES);
      STORE(columns[j].lanes[HEIGHT + r], solved + j * TILE + r * LANES);
    }
  }
}
#endif
