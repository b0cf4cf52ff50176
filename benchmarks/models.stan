// Eight models in one program, so that each build compiles once. Each makes its own predictors.
data {
  // 1 bernoulli, 2 normal, 3 poisson, 4 negative binomial, 5 categorical, 6 ordered,
  // 7 group effects as brms writes them, 8 a Hilbert-space Gaussian process on k basis functions
  int<lower=1, upper=8> which;
  int<lower=1> n;
  int<lower=1> k;
  array[n] int y;
}
transformed data {
  int classes = 4;
  int groups = which == 7 ? 100 : 0;
  matrix[n, k] X;
  vector[which == 2 || which == 8 ? n : 0] y_real;
  array[groups ? n : 0] int group;
  vector[groups ? n : 0] Z = rep_vector(1, groups ? n : 0);
  vector[k] frequency = linspaced_vector(k, 1, k) * pi() / 3;
  {
    vector[n] position = linspaced_vector(n, 0.5, 2.5);
    for (j in 1 : k) {
      X[ : , j] = sin(frequency[j] * position) / sqrt(which == 8 ? 1.5 : k);
    }
  }
  for (i in 1 : size(y_real)) {
    y_real[i] = std_normal_rng();
  }
  for (i in 1 : size(group)) {
    group[i] = 1 + i % groups;
  }
}
parameters {
  real alpha;
  real<lower=0> scale;
  real<lower=0> length_scale;
  vector[k] beta;
  vector[which == 5 ? classes : 0] alphas;
  matrix[k, which == 5 ? classes : 0] betas;
  ordered[which == 6 ? classes - 1 : 0] cuts;
  vector[groups] z;
}
model {
  target += -0.5 * dot_self(beta);
  if (which == 1) {
    y ~ bernoulli_logit_glm(X, alpha, beta);
  } else if (which == 2) {
    y_real ~ normal_id_glm(X, alpha, beta, scale);
  } else if (which == 3) {
    y ~ poisson_log_glm(X, alpha, beta);
  } else if (which == 4) {
    y ~ neg_binomial_2_log_glm(X, alpha, beta, scale);
  } else if (which == 5) {
    y ~ categorical_logit_glm(X, alphas, betas);
  } else if (which == 6) {
    y ~ ordered_logistic_glm(X, beta, cuts);
  } else if (which == 7) {
    vector[groups] effect = scale * z;
    vector[n] mu = rep_vector(0.0, n);
    mu += alpha;
    for (i in 1 : n) {
      mu[i] += effect[group[i]] * Z[i];
    }
    target += bernoulli_logit_glm_lpmf(y | X, mu, beta);
    target += student_t_lpdf(alpha | 3, 0, 2.5) + student_t_lpdf(scale | 3, 0, 2.5);
    target += std_normal_lpdf(z);
  } else {
    vector[k] spectrum = sqrt(length_scale) * exp(-0.25 * square(length_scale * frequency));
    y_real ~ normal_id_glm(X, alpha, spectrum .* beta, scale);
  }
}
