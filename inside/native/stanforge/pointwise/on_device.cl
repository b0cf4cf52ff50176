// What criteria.cl needs in a kernel. A GPU's neighbouring work-items take the rows of a tile, as
// they lie. A CPU's work-item takes each row of a tile in turn, and copies its draws together.
typedef global double* Draws;
#define DRAW(x, s) x[(long)(s) * (GROUP == 1 ? 1 : TILE)]

static inline void exp_each(Draws to, Draws from, double factor, double shift, int count) {
  for (int s = 0; s < count; s++) DRAW(to, s) = exp(factor * DRAW(from, s) + shift);
}
