// No sum reads logs, but Stan would throw over it.
data {
  int N; vector[N] x;
}
parameters {
  real a;
}
model {
  vector[N] mu = a * x, logs = log1p(mu);
  target += sum(mu);
}
