// Declined: observe_lp changes the target
functions {
  real observe_lp(real y, real a) {
    y ~ normal(a, 1);
    return a;
  }
}
data {
  int N;
  vector[N] y;
}
parameters {
  real a;
}
model {
  for (n in 1 : N) target += observe_lp(y[n], a);
}
