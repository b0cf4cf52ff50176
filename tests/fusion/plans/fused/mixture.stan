data {
  int N, K;
  vector[N] y;
}
parameters {
  simplex[K] share;
  ordered[K] centre;
}
model {
  for (n in 1 : N) {
    vector[K] terms = log(share);
    for (k in 1 : K) terms[k] += normal_lpdf(y[n] | centre[k], 1);
    target += log_sum_exp(terms);
  }
}
