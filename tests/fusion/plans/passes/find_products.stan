// A row of X times each column of B.
data {
  int N, K; matrix[N, K] X;
}
parameters {
  matrix[K, 2] B;
}
model {
  for (n in 1 : N) target += prod(X[n] * B);
}
