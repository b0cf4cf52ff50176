// stanc inlines the function, whose returns become breaks, and rewrites the sum as an fma.
functions {
  real hinge(real t, real knot) {
    if (t < knot) return 0;
    return t - knot;
  }
}
data {
  int N;
  vector[N] y, x;
}
parameters {
  real a, b, knot;
}
model {
  for (n in 1 : N) y[n] ~ normal(a + b * hinge(x[n], knot), 1);
}
