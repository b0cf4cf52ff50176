// Declined: reads mu outside its own row
data {
  int N;
  vector[N] y;
}
parameters {
  real a;
}
model {
  vector[N] mu = a * y;
  for (n in 2 : N) mu[n] += a * mu[n - 1];
  y ~ normal(mu, 1);
}
