functions {
  real inflated_lpmf(int count, real log_rate, real logit_zero) {
    real counted = log1m_inv_logit(logit_zero) + poisson_log_lpmf(count | log_rate);
    if (count > 0) return counted;
    return log_sum_exp(log_inv_logit(logit_zero), counted);
  }
}
data {
  int N;
  array[N] int y;
  vector[N] x;
}
parameters {
  real a, b;
}
model {
  vector[N] log_rate = a + b * x;
  for (n in 1 : N) y[n] ~ inflated(log_rate[n], a * x[n]);
}
