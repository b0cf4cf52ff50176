// Each way in which a draw's long variables are made.
functions {
  real noisy_rng(real centre, real spread) {
    return centre + spread * std_normal_rng();
  }
}
data {
  int N, flag;
  real limit;
}
transformed data {
  int K = 3, G = 7;
  matrix[N, K] X = to_matrix(normal_rng(zeros_vector(N * K), 1), N, K);
  vector[N] y = to_vector(normal_rng(zeros_vector(N), 1));
  array[N] int g = discrete_range_rng(rep_array(1, N), G);
}
parameters {
  vector[K] b;
  vector[G] z;
  real<lower=0> s;
}
transformed parameters {
  vector[G] u = s * z;
  vector[N] eta = X * b + u[g];
}
model {
  b ~ std_normal();
  z ~ std_normal();
  s ~ lognormal(0, 0.5);
}
generated quantities {
  vector<upper=20>[N] log_lik;
  array[N] real y_rep;
  array[N] int class;
  array[N] int won = bernoulli_logit_rng(X * b - y);
  array[N] vector[K] by_class;
  matrix[N, K] table;
  vector[N] flagged = rep_vector(-1, N);
  real total = 0;
  for (n in 1 : N) {
    real mu = eta[n] + X[n, 1] * s;
    log_lik[n] = normal_lpdf(y[n] | mu, s);
    y_rep[n] = noisy_rng(mu, s * exp(0.1 * y[n]));
    vector[K] odds = X[n]' .* b;
    class[n] = categorical_logit_rng(odds);
    total += log_lik[n];
  }
  for (n in 1 : N) {
    for (k in 1 : K) {
      by_class[n, k] = X[n, k] * y_rep[n];
      table[n, k] = normal_rng(X[n, k] * b[k], 1);
    }
  }
  print("before ", s);
  if (flag) {
    flagged = log1p(limit * b[1] * y);
  }
  real last = std_normal_rng();
  real magnified = flag == 2 ? sum(sin(1e17 * eta)) : 0;
}
