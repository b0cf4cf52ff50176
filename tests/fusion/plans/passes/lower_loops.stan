// u[n] is read once, and only if the loop has a pass.
data {
  int N; array[N] int m;
}
parameters {
  vector[N] u;
}
model {
  for (n in 1 : N) for (k in 1 : m[n]) target += u[n] * k;
}
