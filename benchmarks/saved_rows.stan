// What a saved draw costs, with a log likelihood and a prediction for each row.
data {
  int N;
}
transformed data {
  int K = 10, G = 1000;
  matrix[N, K] X = to_matrix(normal_rng(zeros_vector(N * K), 1), N, K);
  array[N] int y = bernoulli_rng(rep_vector(0.5, N)), g = discrete_range_rng(rep_array(1, N), G);
}
parameters {
  vector[K] b;
  vector[G] u;
}
model {
  y ~ bernoulli_logit(X * b + u[g]);
  u ~ std_normal();
}
generated quantities {
  vector[N] log_lik;
  array[N] int y_rep;
  {
    vector[N] mu = X * b + u[g];
    for (n in 1 : N) {
      log_lik[n] = bernoulli_logit_lpmf(y[n] | mu[n]);
      y_rep[n] = bernoulli_logit_rng(mu[n]);
    }
  }
}
