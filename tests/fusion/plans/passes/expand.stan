// Both functions share the odds of one logit.
data {
  int N; vector[N] x;
}
parameters {
  real a;
}
model {
  for (n in 1 : N) target += inv_logit(a * x[n]) * log1p_exp(a * x[n]);
}
