// A process in a function, and one in the model. The prior's matrix is small, whatever the data.
functions {
  vector latent(array[] vector x, real a, vector z) {
    return cholesky_decompose(add_diag(gp_matern32_cov(x, a, 1), 1e-9)) * z;
  }
}
data {
  int N, D;
  array[N] vector[D] x;
  vector[N] y;
  matrix[N, N] distance;
  matrix[3, 3] prior;
}
parameters {
  vector[3] a;
  vector[N] z;
}
model {
  a ~ multi_normal(zeros_vector(3), prior);
  vector[N] f = latent(x, a[1], z);
  matrix[N, N] K = a[2] * exp(-distance / a[3]);
  y ~ multi_normal(f, K);
}
