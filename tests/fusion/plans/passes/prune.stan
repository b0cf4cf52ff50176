// Nothing needs the derivative by the outcome.
data {
  int N; vector[N] y;
}
parameters {
  real a;
}
model {
  for (n in 1 : N) y[n] ~ exponential(a);
}
