// Declined: it prints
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
