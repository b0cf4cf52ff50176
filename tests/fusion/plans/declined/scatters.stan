// Declined: writes mu outside its own row
data {
  int N;
  vector[N] y;
  array[N] int g;
}
parameters {
  real a;
}
model {
  vector[N] mu = a * y;
  for (n in 1 : N) mu[g[n]] = a;
  y ~ normal(mu, 1);
}
