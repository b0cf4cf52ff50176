// Declined: target has no kernel
data {
  int N;
  vector[N] y;
}
parameters {
  real a;
}
model {
  for (n in 1 : N) y[n] ~ normal(a + 1e-3 * target(), 1);
}
