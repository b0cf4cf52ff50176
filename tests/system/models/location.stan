// y is 1, 2, ... n, scaled to end at 1, so that a test can ask for a large one in a few bytes.
data {
  int<lower=0> n;
}
transformed data {
  vector[n] y = linspaced_vector(n, 1, max(n, 1)) / max(n, 1);
}
parameters {
  real mu;
}
model {
  target += -0.5 * square(mu);
  target += normal_lpdf(y | mu, 1);
}
