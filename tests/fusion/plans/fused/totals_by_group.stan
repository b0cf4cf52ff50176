data {
  int N, G;
  array[N] int g;
  vector[N] x;
  vector[G] y;
}
parameters {
  real a;
}
model {
  vector[G] total = rep_vector(0, G);
  for (n in 1 : N) total[g[n]] += exp(a * x[n]);
  y ~ normal(total, 1);
}
