// Declined: it prints|it has no sum over rows
data {
  int N;
  vector[N] y;
}
parameters {
  real a;
}
model {
  vector[N] mu = a * y;
  y ~ normal(mu, 1);
  for (n in 1 : N) print(mu[n]);
}
