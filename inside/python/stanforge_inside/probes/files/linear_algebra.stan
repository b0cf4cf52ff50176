// A matrix product and a Cholesky factor. stanc would leave both on the CPU, so
// device_functions.hpp calls Stan Math's OpenCL versions in the OpenCL build.
functions {
  matrix device_product(matrix a, matrix b);
  matrix device_cholesky(matrix a);
}
data {
  int<lower=1> n;
  int<lower=1> k;
  matrix[n, k] X;
  array[n] int y;
}
parameters {
  real alpha;
  vector[k] beta;
}
model {
  matrix[n, n] covariance = add_diag(device_product(diag_post_multiply(X, exp(beta)), X'), 5);
  matrix[n, n] L = device_cholesky(0.5 * (covariance + covariance'));
  target += -sum(log(diagonal(L))) - 0.5 * dot_self(L * (to_vector(y) - alpha)) / n;
}
