functions {
  real part(array[] int y, int start, int end, real alpha) {
    return bernoulli_logit_lpmf(y | alpha);
  }
}
data {
  int n;
  array[n] int y;
}
parameters {
  real alpha;
}
model {
  target += reduce_sum(part, y, 1, alpha);
}
