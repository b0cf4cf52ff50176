// What a saved draw costs. log_lik is always computed, and is written if `saved` is 1.
data {
  int<lower=0, upper=1> saved;
}
transformed data {
  int N = 250003, K = 10, G = 1000;
  matrix[N, K] X = to_matrix(normal_rng(zeros_vector(N * K), 1), N, K);
  array[N] int y = bernoulli_rng(rep_vector(0.5, N)), g = discrete_range_rng(rep_array(1, N), G);
}
parameters {
  vector[K] b;
  vector[G] u;
}
model {
  y ~ bernoulli_logit(X * b + u[g]);
}
generated quantities {
  vector[saved * N] log_lik;
  real total = 0;
  {
    vector[N] mu = X * b + u[g];
    for (n in 1 : N) {
      real own = bernoulli_logit_lpmf(y[n] | mu[n]);
      total += own;
      if (saved) log_lik[n] = own;
    }
  }
}
