functions {
  real part_lpdf(array[] real slice, int first, int last, array[] int g, vector u, real s) {
    vector[last - first + 1] mu;
    for (i in 1 : last - first + 1) mu[i] = u[g[first + i - 1]];
    return normal_lupdf(slice | mu, s);
  }
}
data {
  int N, G;
  array[N] real y;
  array[N] int g;
}
parameters {
  vector[G] u;
  real<lower=0> s;
}
model {
  target += reduce_sum(part_lupdf, y, 1, g, u, s);
}
