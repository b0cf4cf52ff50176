// Only the first sum can wait.
data {
  int N; vector[N] x;
}
parameters {
  real a;
}
model {
  target += sum(a * x) + log(sum(a + x));
}
