// The outcome is made in transformed data.
transformed data {
  matrix[2, 1] X = [[1], [1]];
  array[2] int y = {1, 2};
}
parameters {
  real mu;
}
model {
  target += neg_binomial_2_log_glm_lpmf(y | X, 0, [mu]', 1);
}
