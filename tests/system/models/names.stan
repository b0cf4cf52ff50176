// Names that OpenCL's headers use, and a copy that stanc's optimiser shares.
functions {
  real results(real x) {
    return 2 * x;
  }
}
data {
  vector[2] y;
}
transformed data {
  vector[2] matrix_cl = y;
}
parameters {
  real CL_R;
}
model {
  y ~ normal(results(CL_R), 1);
  matrix_cl ~ normal(CL_R, 2);
}
generated quantities {
  real whole = normal_lpdf(y | CL_R, 1);
  real one_row = bernoulli_logit_glm_lpmf({1} | [y'], CL_R, y);
}
