// Each version of mu is computed once, whatever the flags.
data {
  int N, first, second; vector[N] x;
}
parameters {
  real a;
}
model {
  vector[N] mu = a * x;
  if (first) mu += a;
  if (second) mu .*= x;
  target += sum(mu);
}
