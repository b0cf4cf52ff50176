// The backward pass needs each pass's t.
data {
  int N; vector[N] x;
}
parameters {
  real a;
}
model {
  for (n in 1 : N) {
    real t = x[n];
    for (k in 1 : 3) t = sin(a * t);
    target += t;
  }
}
