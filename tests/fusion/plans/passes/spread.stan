// The elements of the density become rows.
data {
  int N; array[3] vector[N] y;
}
parameters {
  vector[3] mu;
}
model {
  for (k in 1 : 3) y[k] ~ exponential(mu[k]);
}
