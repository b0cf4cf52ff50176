// `terms` is as the row compiler's terms.cl leaves it, and `room` as large.
kernel void smooth_rows(int rows, int draws, int chains, global double* terms, global double* room,
                        global Loo* found) {
  const int first = get_global_id(0) * (GROUP == 1 ? TILE : 1);
  const long tile = (long)(first / TILE) * draws * TILE;
  for (int row = first; row < min(rows, first + (GROUP == 1 ? TILE : 1)); row++) {
    Draws own = terms + tile + row % TILE;
    if (GROUP == 1) {
      for (int s = 0; s < draws; s++) room[tile + draws + s] = own[(long)s * TILE];
      own = room + tile + draws;
    }
    found[row] = loo_of(own, room + tile + first % TILE, draws, chains);
  }
}
