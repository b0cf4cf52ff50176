// The exponentials are read twice, and so stored. The row of X is only a view.
data {
  int N, K; matrix[N, K] X;
}
parameters {
  real a;
}
model {
  for (n in 1 : N) target += dot_self(softmax(a * X[n]'));
}
