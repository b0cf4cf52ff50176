// Declined: chooses an index
data {
  int N;
  vector[N] y;
}
parameters {
  vector[2] a;
}
model {
  for (n in 1 : N) y[n] ~ normal(a[1 + (y[n] > a[1])], 1);
}
