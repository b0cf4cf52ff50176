data {
  int N;
  array[N] int y;
  vector[N] x;
}
parameters {
  real a, b;
}
transformed parameters {
  vector<lower=0>[N] rate = a + b * x;
}
model {
  y ~ poisson(rate);
}
