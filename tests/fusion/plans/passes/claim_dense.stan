// K need never be on the host. The host reads an element of L, and each row factorises its own S.
data {
  int N;
  array[N] real x;
  array[N] vector[2] pairs;
}
parameters {
  real a;
}
model {
  matrix[N, N] K = gp_exp_quad_cov(x, a, 1);
  for (n in 1 : N) {
    K[n, n] += 0.1;
  }
  matrix[N, N] L = cholesky_decompose(K);
  target += L[N, 1];
  for (n in 1 : N) {
    matrix[2, 2] S = [[a, x[n]], [x[n], a]];
    pairs[n] ~ multi_normal([0, 0]', S);
  }
}
