// Each operation on vectors is a map, beside what Stan's own code would compute.
data {
  int N; vector[N] x;
}
parameters {
  real a;
}
model {
  vector[N] mu = a * x;
  target += sum(exp(mu));
}
