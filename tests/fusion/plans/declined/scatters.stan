// Declined: a parameter, or a local integer, chooses an index
data {
  int N;
  vector[N] x;
  vector[2] y;
}
parameters {
  real a;
}
model {
  vector[2] total = rep_vector(0, 2);
  for (n in 1 : N) total[1 + (x[n] > a)] += a * x[n];
  y ~ normal(total, 1);
}
