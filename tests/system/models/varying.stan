data {
  int N, G, talks;
  array[N] int g;
  vector[N] x, y;
}
parameters {
  real a, b;
  vector[G] u;
}
transformed parameters {
  real twice = 2 * b;
}
model {
  if (talks) print("before the rows");
  profile("rows") {
    vector[N] mu = b * x;
    for (n in 1 : N) mu[n] += u[g[n]] + 0.1 * sin(a * x[n]) + fdim(u[g[n]], 70.25);
    y ~ normal(mu, 1);
  }
  if (talks) print("after the rows");
  a ~ std_normal();
  u ~ std_normal();
}
