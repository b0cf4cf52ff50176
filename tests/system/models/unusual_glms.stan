// What the conformance suite has no shape for.
data {
  int k;
  int classes;
}
transformed data {
  int n = 700;
  matrix[n, k] X;
  array[n] int a_count_whose_name_is_long_enough_that_stanc_puts_its_declaration_on_two_lines;
  array[n] int category;
  array[n] int success;
  vector[n] v = linspaced_vector(n, -1, 1);
  for (i in 1 : n) {
    X[i] = sin(i * linspaced_row_vector(k, 1, k)) / k;
    a_count_whose_name_is_long_enough_that_stanc_puts_its_declaration_on_two_lines[i] = i % 7;
    category[i] = 1 + i % classes;
    success[i] = i % 3 == 0;
  }
  vector[k] known = rep_vector(0.3, k);
}
parameters {
  real a;
  vector[k] b;
  vector[classes] by_class;
  matrix[k, classes] B;
  ordered[classes - 1] cuts;
  array[2] vector[n] offsets;
  array[3000] real many;
}
model {
  a_count_whose_name_is_long_enough_that_stanc_puts_its_declaration_on_two_lines
    ~ neg_binomial_2_log_glm(X, a, known, 2);
  category ~ categorical_logit_glm(X, by_class, B);
  category ~ ordered_logistic_glm(X, b, cuts);
  success[1 : 100] ~ bernoulli_logit_glm(X[1 : 100], offsets[1][3 : 102], B[ : , 1]);
  success ~ bernoulli_logit_glm(X, rep_vector(a, n), b + b);
  target += -2 * normal_id_glm_lpdf(offsets[2] | X, v, b, 1.5);
  b ~ normal(0, 2);
  many ~ normal(a, 2);
}
