// The survey takes the side that a parameter chooses.
data {
  int N; array[N] int g;
}
parameters {
  real a; vector[4] u;
}
model {
  for (n in 1 : N) if (a > n) target += u[g[n]];
}
