// Its matrix takes 8 MB for each 1,000 rows.
data {
  int rows;
}
transformed data {
  matrix[rows, 1000] X = rep_matrix(1, rows, 1000);
  array[rows] int y = rep_array(1, rows);
}
parameters {
  vector[1000] beta;
}
model {
  beta ~ std_normal();
  y ~ bernoulli_logit_glm(X, 0, beta);
}
