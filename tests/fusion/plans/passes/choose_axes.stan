// The sweep gets two axes, and then loops over the columns.
data {
  int N, K, C; matrix[N, K] X;
}
parameters {
  matrix[K, C] B;
}
model {
  target += sum(to_vector(X * B));
}
