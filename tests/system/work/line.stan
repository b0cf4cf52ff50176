data {
  int N;
  vector[N] x, y;
  array[N] int g;
}
parameters {
  real b;
  real<lower=0> s;
  vector[5] u;
}
model {
  u ~ std_normal();
  y ~ normal(b * x + u[g], s);
}
