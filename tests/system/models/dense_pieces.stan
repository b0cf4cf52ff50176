// Gaussian processes and other dense factorisations, in the ways that people write them.
functions {
  matrix decay(matrix D, real height, real reach) {
    return height * exp(-D / reach);
  }
  vector latent(data array[] vector x, real height, vector scales, vector z) {
    int N = size(x);
    matrix[N, N] K;
    if (rows(scales) == 1) {
      K = gp_exp_quad_cov(x, height, scales[1]);
    } else {
      K = gp_exp_quad_cov(x[ : , 1], height, scales[1]);
      for (d in 2 : rows(scales)) {
        K = K .* gp_exp_quad_cov(x[ : , d], 1, scales[d]);
      }
    }
    for (n in 1 : N) {
      K[n, n] += 0.01;
    }
    return cholesky_decompose(K) * z;
  }
}
data {
  int which, N;
  array[N] real t;
  array[N] vector[2] x;
  vector[N] y;
  matrix[N, N] D;
}
parameters {
  real a, r, s;
  vector[N] z;
}
model {
  if (which == 1) { // marginal
    matrix[N, N] L = cholesky_decompose(add_diag(gp_exp_quad_cov(t, a, r), s));
    y ~ multi_normal_cholesky(rep_vector(0, N), L);
  }
  if (which == 2) { // every covariance
    matrix[N, N] K = gp_matern32_cov(x, a, {r, s}) + gp_matern52_cov(t, a, r)
                     + gp_exponential_cov(t, s, r) .* gp_periodic_cov(t, 1, a, r)
                     + 0.1 * gp_dot_prod_cov(t, s) + diag_matrix(exp(z));
    y ~ multi_normal(z, K);
  }
  if (which == 3) { // latent, in a function
    y ~ normal(latent(x, a, [r, s]', z), s);
  }
  if (which == 4) { // distances, and solves
    matrix[N, N] K = quad_form_diag(decay(D, a, r), 2 + sin(z));
    for (n in 1 : rows(K)) {
      K[n, n] = 9 * a + s;
    }
    matrix[N, N] L = cholesky_decompose(K);
    vector[N] f = s * L * z + mdivide_left_tri_low(L, z) + mdivide_left_spd(K, y);
    target += -dot_self(f - y) / N - log_determinant(K) + dot_product(diagonal(L), y);
  }
  if (which == 5) { // matrices that the host holds
    matrix[N, N] K = z * z' / N;
    for (n in 1 : N) {
      K[n, n] += s;
    }
    K[1, 2] += 0.01 * a;
    K[2, 1] += 0.01 * a + (r > 2);
    matrix[N, N] L = cholesky_decompose(K);
    target += dot_product(L[N], y) + dot_product(L[ : , 2], z);
  }
  if (which == 6) { // precision, and data alone
    y ~ multi_normal_prec(z, a * (s * identity_matrix(N) + exp(-D)));
    z ~ multi_normal(y, exp(-D));
  }
  if (which == 7) { // loops over the elements
    matrix[N, N] K, whole;
    for (i in 1 : (N - 1)) {
      K[i, i] = a + s;
      for (j in (i + 1) : N) {
        K[i, j] = a * exp(-dot_self((x[i] - x[j]) ./ [r, s]')) + 1e-4 * z[i] / D[i, j];
        K[j, i] = K[i, j];
      }
    }
    K[N, N] = a + s;
    for (i in 1 : N) {
      for (j in 1 : N) {
        real lag = abs(i - j);
        whole[i, j] = z[i] * z[j] * s ^ lag + (i == j ? r : 0);
      }
    }
    y ~ multi_normal(z, K + whole);
  }
  if (which == 8) { // little jitter
    y ~ normal(cholesky_decompose(add_diag(gp_exp_quad_cov(t, exp(a), 9 * exp(r)), 1e-12)) * z, 1);
  }
  if (which == 9) { // determinant of any matrix
    target += log_determinant(a * identity_matrix(N) - D);
  }
}
