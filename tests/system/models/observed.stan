// The same few densities, written in many ways. `expected` has what each observation's terms give.
functions {
  real part_lpdf(array[] real some, int first, int last, vector mu, real s) {
    real total = 0;
    for (n in 1 : last - first + 1) {
      total += normal_lupdf(some[n] | mu[first + n - 1], s);
    }
    return total;
  }
  real own_lpdf(real y, real mu, real s) {
    return -abs(y - mu) / s - log(2 * s);
  }
  void add_lp(vector y, vector mu, real s) {
    y ~ student_t(4, mu, s);
  }
}
data {
  int N;
  vector[12 * N] y;
  array[N] real sliced;
  array[N, 2] int<lower=0> counts;
  matrix[N, 2] X;
  array[N] int order, seen;
  vector[N] w;
}
parameters {
  real a;
  vector[2] b;
  real<lower=0> s;
  simplex[3] share;
  vector[N] z;
}
transformed parameters {
  real lprior = normal_lpdf(a | 0, 1);
  lprior += normal_lpdf(s | 1, 1) - normal_lccdf(0 | 1, 1);
  vector[N] mu = a + X * b;
}
model {
  target += lprior;
  b ~ std_normal();
  head(y, N) ~ normal(a + X * b, s);
  segment(y, N + 1, N) ~ normal_id_glm(X, a, b, s);
  y[2 * N + 1 : 3 * N] ~ normal(mu, s) T[-9, 9];
  y[3 * N + 1 : 4 * N] ~ normal(a, s) T[-9, ];
  target += 0.5 * normal_lpdf(y[4 * N + 1 : 5 * N][order] | mu, s);
  add_lp(y[5 * N + 1 : 6 * N], mu, s);
  for (n in 1 : N) {
    z[n] ~ normal(0, s) T[-50, ];
    vector[3] terms = log(share);
    for (k in 1 : 3) {
      terms[k] += normal_lpdf(y[6 * N + n] | k * mu[n], s);
    }
    target += log_sum_exp(terms);
  }
  for (n in 1 : N) {
    if (y[7 * N + n] > 0) {
      target += log(share[1]);
      y[7 * N + n] ~ own(mu[n], s);
    } else {
      target += w[n] * normal_lcdf(0 | mu[n], s);
    }
  }
  for (n in 1 : N) {
    if (seen[n]) y[8 * N + n] ~ normal(b[1] * y[8 * N + n - 1], s);
  }
  int at = 9 * N + 1;
  for (half in 1 : 2) {
    segment(y, at, N) ~ cauchy(b[half], s);
    at += N;
  }
  target += -0.5 * square((tail(y, N) - mu) / s) - log(s);
  target += reduce_sum(part_lupdf, sliced, 1, mu, s);
  for (n in 1 : N) counts[n] ~ poisson_log(mu[n] + b);
}
generated quantities {
  matrix[N, 15] expected;
  real unread = std_normal_rng();
  for (n in 1 : N) {
    vector[12] v;
    for (k in 1 : 12) v[k] = y[(k - 1) * N + n];
    expected[n, 1] = normal_lpdf(v[1] | mu[n], s);
    expected[n, 2] = normal_lpdf(v[2] | mu[n], s);
    expected[n, 3] = normal_lpdf(v[3] | mu[n], s) - log(Phi((9 - mu[n]) / s) - Phi((-9 - mu[n]) / s));
    expected[n, 4] = normal_lpdf(v[4] | a, s) - normal_lccdf(-9 | a, s);
    expected[order[n], 5] = 0.5 * normal_lpdf(y[4 * N + order[n]] | mu[n], s);
    expected[n, 6] = student_t_lpdf(v[6] | 4, mu[n], s);
    real density = 0;
    for (k in 1 : 3) density += share[k] * exp(normal_lpdf(v[7] | k * mu[n], s));
    expected[n, 7] = log(density);
    expected[n, 8] = v[8] > 0 ? log(share[1]) + double_exponential_lpdf(v[8] | mu[n], s)
                              : w[n] * normal_lcdf(0 | mu[n], s);
    expected[n, 9] = seen[n] * normal_lpdf(v[9] | b[1] * y[8 * N + n - 1], s);
    expected[n, 10] = cauchy_lpdf(v[10] | b[1], s);
    expected[n, 11] = cauchy_lpdf(v[11] | b[2], s);
    expected[n, 12] = normal_lpdf(v[12] | mu[n], s) + 0.5 * log(2 * pi());
    expected[n, 13] = normal_lpdf(sliced[n] | mu[n], s);
    for (k in 1 : 2) expected[n, 13 + k] = poisson_log_lpmf(counts[n, k] | mu[n] + b[k]);
  }
}
