// Two sweeps, one of which gathers. A long `spare` has a prior that goes to the device by itself.
data {
  int N, G, S;
  array[N] int g, won;
  vector[N] x, y;
}
parameters {
  real a, b;
  vector[G] u;
  vector[S] spare;
}
model {
  y ~ normal(b * x + u[g], 1);
  won ~ bernoulli_logit(a * x);
  u ~ std_normal();
  spare ~ normal(0, 2);
}
