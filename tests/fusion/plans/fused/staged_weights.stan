// The weights are staged in their declared shape, whose sizes no earlier kernel needs.
data {
  int N, K, D;
  matrix[N, K] X;
  matrix[N, D] y;
}
parameters {
  row_vector<multiplier=2>[D] a;
  matrix<multiplier=2>[K - 1, D] b;
}
model {
  matrix[K, D] weights = append_row(a, b);
  to_vector(y) ~ normal(to_vector(X * weights), 1);
}
