// Declined: carries level from one pass to the next, or beyond
data {
  int N;
  vector[N] y;
}
parameters {
  real a;
}
model {
  real level = 0;
  for (n in 1 : N) {
    y[n] ~ normal(level, 1);
    level = a * level + y[n];
  }
  level ~ normal(0, 1);
}
