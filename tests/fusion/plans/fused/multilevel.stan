// A zero vector, a loop that adds the groups' effects, and a GLM whose intercept is that vector.
data {
  int N, K, G, H, with_likelihood;
  array[N] int y, g, h;
  matrix[N, K] X;
  vector[N] x;
}
parameters {
  real a;
  vector[K] b;
  vector<lower=0>[2] scales;
  matrix[G, 2] z;
  vector[H] u;
}
transformed parameters {
  vector[G] level = scales[1] * z[ : , 1], slope = scales[2] * z[ : , 2];
}
model {
  if (with_likelihood) {
    vector[N] mu = rep_vector(0, N);
    mu += a;
    for (n in 1 : N) mu[n] += level[g[n]] + slope[g[n]] * x[n] + u[h[n]];
    target += bernoulli_logit_glm_lpmf(y | X, mu, b);
  }
  target += std_normal_lpdf(u);
}
