// Every row is a success that the model is all but sure of.
transformed data {
  int n = 1000;
  matrix[n, 1] X = rep_matrix(1, n, 1);
  array[n] int y = rep_array(1, n);
}
parameters {
  vector[1] b;
}
model {
  y ~ bernoulli_logit_glm(X, 0, b);
  b ~ normal(21, 1);
}
