// Declined: it prints
data {
  int N;
  vector[N] y;
}
parameters {
  real a;
}
model {
  for (n in 1 : N) {
    print(n);
    y[n] ~ normal(a, 1);
  }
}
