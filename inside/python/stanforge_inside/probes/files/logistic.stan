// A logistic regression whose likelihood goes to the device as one GLM.
data {
  int<lower=0> n;
  int<lower=1> k;
  matrix[n, k] X;
  array[n] int<lower=0, upper=1> y;
}
parameters {
  real alpha;
  vector[k] beta;
}
model {
  alpha ~ std_normal();
  beta ~ std_normal();
  y ~ bernoulli_logit_glm(X, alpha, beta);
}
generated quantities {
  real odds = exp(alpha);
}
