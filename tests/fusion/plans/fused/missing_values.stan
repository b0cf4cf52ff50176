data {
  int N, M;
  vector[N] x, y;
  array[M] int missing;
}
parameters {
  real a;
  vector[M] guessed;
}
model {
  vector[N] filled = y;
  filled[missing] = guessed;
  filled ~ normal(a * x, 1);
}
