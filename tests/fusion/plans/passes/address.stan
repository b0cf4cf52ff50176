// A gather from a matrix.
data {
  int N; array[N] int g;
}
parameters {
  matrix[4, 2] R;
}
model {
  for (n in 1 : N) target += R[g[n], 2];
}
