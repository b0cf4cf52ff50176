// Two sweeps, one of which gathers.
data {
  int N, G;
  array[N] int g, won;
  vector[N] x, y;
}
parameters {
  real a, b;
  vector[G] u;
}
model {
  y ~ normal(b * x + u[g], 1);
  won ~ bernoulli_logit(a * x);
  u ~ std_normal();
}
