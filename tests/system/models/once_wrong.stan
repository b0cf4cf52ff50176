// Each case gave another answer with OpenCL, or a wrong one in both builds.
data {
  int which;
}
transformed data {
  matrix[3, 2] X = [[1, 0], [0, 1], [1, -1]];
  matrix[3, 1] x = [[0], [1], [-1]];
  array[3] int classes = {1, 2, 3}, counts = {2, 4, 1}, few = {0, 1, 3};
  array[3] int cases = {14000, 14500, 3300}, people = {1400000000, 1450000000, 330000000};
  array[1] int success = {1};
  vector[0] nothing;
}
parameters {
  real a;
  matrix[3, 2] B;
}
model {
  if (which == 1) classes ~ categorical_logit_glm(X, rep_vector(a, 3), B');
  if (which == 2) cases ~ binomial(people, a);
  if (which == 3) few ~ neg_binomial(exp(a + [-40, 0, 1]'), 1);
  if (which == 4) target += neg_binomial_2_log_glm_lpmf(counts | x, 1, [0.3]', exp(a));
  if (which == 5) success ~ bernoulli_logit([a]');
  if (which == 6) nothing ~ normal(0, a);
  if (which == 7) counts ~ binomial(few, 0.5);
  if (which == 8) counts ~ neg_binomial_2_log_glm(x, a, [0.3]', 1e16);
  if (which == 9) counts ~ binomial_logit_glm(cases, X * [[not_a_number()], [1]], a, [0.3]');
  if (which == 10) target += atan(poisson_log_glm_lpmf(counts | x, a, [0.3]'));
  if (which == 11) target += binomial_logit_glm_lpmf(success[{1, 1, 1}] | classes, X, a, X' * rep_vector(0, 3) / 3);
}
