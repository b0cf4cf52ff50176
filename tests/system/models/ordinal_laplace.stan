functions {
  real classes(vector effects, array[] int rank, real first_cut) {
    return ordered_logistic_lpmf(rank | effects, [first_cut, first_cut + 1.5]');
  }
  matrix independent(real scale, int count) {
    return identity_matrix(count) * scale ^ 2;
  }
}
transformed data {
  array[4] int rank = {1, 2, 3, 3};
}
parameters {
  real scale, first_cut;
}
model {
  target += laplace_marginal(classes, (rank, first_cut), 1, independent, (scale, 4));
}
