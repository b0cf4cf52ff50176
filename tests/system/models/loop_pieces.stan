// Loops whose passes depend on each other, and functions of whole containers. `which` chooses one.
functions {
  vector linked(vector eta, int link) {
    if (link == 1) return exp(eta);
    if (link == 2) return inv_logit(eta);
    if (link == 3) return cumulative_sum(exp(eta));
    reject("no such link");
  }
  void outcomes_lp(vector y, vector mu, real scale, int family) {
    if (scale <= 0) reject("a scale of ", scale);
    if (family == 1) {
      y ~ normal(mu, scale);
    } else {
      y ~ student_t(4, mu, scale);
    }
  }
  vector job(vector shared, vector own, data array[] real y, data array[] int won) {
    return [normal_lpdf(y | own[1], shared[1]), bernoulli_logit_lpmf(won | own[1])]';
  }
  real filtered(vector y, matrix move, real noise) {
    vector[2] state = rep_vector(0, 2);
    matrix[2, 2] spread = identity_matrix(2);
    row_vector[2] seen = [1, 0.5];
    real density = 0;
    for (t in 1 : rows(y)) {
      real width = quad_form(spread, seen') + noise;
      vector[2] gain = spread * seen' / width;
      density += normal_lpdf(y[t] | seen * state, sqrt(width));
      state = move * (state + gain * (y[t] - seen * state));
      spread = add_diag(quad_form_sym(spread - gain * gain' * width, move'), 0.3);
    }
    return density;
  }
}
data {
  int which, N, G, Z, link;
  vector[N] x, y;
  array[N] int g, subject, won;
  array[G] int sizes;
  matrix[N, 3] X;
}
transformed data {
  array[G + 1] int starts = append_array({1}, cumulative_sum(sizes));
  for (j in 2 : G + 1) starts[j] += 1;
  array[2 * N] int columns = append_array(g, subject);
  array[N + 1] int pairs = linspaced_int_array(N + 1, 1, 2 * N + 1);
  array[G, 5] real job_y = to_array_2d(to_matrix(head(y, 5 * G), G, 5));
  array[G, 1] int job_won;
  job_won[:, 1] = head(won, G);
}
parameters {
  real a, s;
  vector[3] b;
  vector[G] u;
  vector[Z] z;
}
model {
  if (which == 1) { // running position
    vector[N] utility = X * b;
    int at = 1;
    for (j in 1 : G) {
      if (sizes[j] > 0) 1 ~ categorical_logit(segment(utility, at, sizes[j]));
      at += sizes[j];
    }
    target += at * a;
  }
  if (which == 2) { // first indices
    for (j in 1 : G) y[starts[j] : starts[j + 1] - 1] ~ normal(u[j], s);
  }
  if (which == 3) { // totals by group
    vector[G] total = u;
    for (n in 1 : N) total[g[n]] += normal_lpdf(y[n] | a * x[n], s);
    for (j in 1 : G) target += log_sum_exp(total[j], -sizes[j]);
  }
  if (which == 4) { // totals that the rows read again
    vector[G] total = rep_vector(0, G);
    for (n in 1 : N) total[g[n]] += tanh(a * x[n]);
    y ~ normal(total[g] / 100, s);
  }
  if (which == 5) { // state that is reset for each subject
    vector[2] value;
    for (n in 1 : N) {
      if (n == 1 || subject[n] != subject[n - 1]) value = rep_vector(u[subject[n]], 2);
      won[n] ~ bernoulli_logit(s * (value[1] - value[2]));
      value[1 + won[n]] += inv_logit(a) * (y[n] - value[1 + won[n]]);
    }
  }
  if (which == 6) { // state for each of the subjects, who take turns
    vector[G] skill = u;
    for (n in 1 : N) {
      y[n] ~ normal(skill[g[n]], s);
      skill[g[n]] += inv_logit(a) * (y[n] - skill[g[n]]);
    }
  }
  if (which == 7) { // autoregression within subjects
    vector[N] mu = X * b;
    vector[N] error;
    for (n in 1 : N) {
      mu[n] += n > 1 && subject[n] == subject[n - 1] ? a * error[n - 1] : 0;
      error[n] = y[n] - mu[n];
    }
    y ~ normal(mu, s);
  }
  if (which == 8) { // one series
    vector[N] height = s * z;
    for (n in 2 : N) height[n] += log1p(a) * height[n - 1];
    y ~ normal(0, exp(height / 4));
  }
  if (which == 9) { // renewal equation
    vector[N] infected = exp(z / 10);
    for (n in 4 : N) infected[n] = 0.5 + inv_logit(z[n]) * dot_product(softmax(b), infected[n - 3 : n - 1]);
    y ~ normal(infected, s);
  }
  if (which == 10) { // backwards in time
    real ahead = a;
    for (k in 1 : N) {
      y[N - k + 1] ~ normal(ahead, s);
      ahead = tanh(ahead + b[1] * x[N - k + 1]);
    }
  }
  if (which == 11) { // written segments
    vector[N] share;
    for (j in 1 : G) {
      share[starts[j] : starts[j + 1] - 1] = softmax(u[j] * segment(x, starts[j], sizes[j]));
    }
    y ~ normal(share, s);
  }
  if (which == 12) { // link that a flag chooses
    y ~ normal(linked(X * b + u[g], link), s);
  }
  if (which == 13) { // function that adds to the target
    outcomes_lp(y, a * x + u[g], s, link);
  }
  if (which == 14) { // map_rect
    array[G] vector[1] own;
    for (j in 1 : G) own[j, 1] = u[j];
    target += sum(map_rect(job, [s]', own, job_y, job_won));
  }
  if (which == 15) { // sparse product whose columns are in no order
    y ~ student_t(4, csr_matrix_times_vector(N, G, append_row(z, x), columns, pairs, u), s);
  }
  if (which == 16) { // Kalman filter for each subject
    for (j in 1 : G) {
      target += filtered(segment(y, starts[j], sizes[j]), [[a, u[j] / 9], [b[1] / 9, 0.5]], s);
    }
  }
  if (which == 17) { // hmm_marginal for each subject
    matrix[3, 3] moves = [softmax(b)', softmax(a * b)', softmax(-b)'];
    for (j in 1 : G) {
      if (sizes[j] == 0) continue;
      matrix[3, sizes[j]] seen;
      for (t in 1 : sizes[j]) {
        for (k in 1 : 3) seen[k, t] = normal_lpdf(y[starts[j] + t - 1] | b[k] + u[j], s);
      }
      target += hmm_marginal(seen, moves, softmax(s * b));
    }
  }
  if (which == 18) { // hmm_marginal of one series
    matrix[3, N] seen;
    for (n in 1 : N) {
      for (k in 1 : 3) seen[k, n] = normal_lpdf(y[n] | b[k], s);
    }
    target += hmm_marginal(seen, [softmax(b)', softmax(a * b)', softmax(-b)'], softmax(b));
  }
  if (which == 19) { // solves in a row
    for (n in 1 : N) {
      matrix[3, 3] A = [X[n], b' * x[n], [a, y[n], 3]] + diag_matrix([0, 4, 0]');
      matrix[3, 3] S = add_diag(crossprod(A), s);
      target += tanh(sum(A \ b) + sum(b' / A) + inverse(A)[1, 2]) + log_determinant(A) + determinant(A);
      target += sum(mdivide_left_spd(S, b)) + trace(inverse_spd(S)) + log_determinant_spd(S);
      target += sum(mdivide_left_tri_low(cholesky_decompose(quad_form_diag(S, exp(b))), X[n]'));
    }
  }
  if (which == 20) { // reshaping
    matrix[N, 4] wide = append_col(a * X, z);
    target += dot_product(to_vector(append_row(wide[2 : N], wide[1])), to_vector(append_col(y, X)));
    target += sum(sin(to_matrix(wide, 4, N) .* to_matrix(append_row(to_vector(X), x), 4, N, 0)));
    target += dot_product(sub_col(wide, 2, 3, G), to_vector(to_array_1d(job_y))[1 : G]);
    for (n in 1 : N - 2) {
      target += sum(diagonal(block(X, n, 1, 3, 2)) .* b[1 : 2]) + sum(sub_row(X, n, 2, 2)) * a;
      target += sd(b .* X[n]') + distance(b, X[n]) + norm2(b * x[n]) + modulus(n, 3) * a;
    }
  }
  if (which == 21) { // wiener
    target += wiener_lpdf(0.5 + exp(y) / 2 | s, a, inv_logit(u[g]), b[1] * x);
    for (n in 1 : N) (0.41 + square(x[n])) ~ wiener(1 + exp(z[n]), a, 0.3, b[2]);
  }
  if (which == 22) { // Bessel functions
    for (n in 1 : N) {
      target += log_modified_bessel_first_kind(g[n] % 9, exp(x[n] + a));
      target += log(modified_bessel_first_kind(g[n] % 7 - 3, s * exp(y[n])));
      target += log(modified_bessel_second_kind(g[n] % 5, s * exp(y[n])));
      target += bessel_first_kind(g[n] % 7 - 3, s * y[n]) + bessel_second_kind(won[n], s + exp(y[n]));
    }
  }
  if (which == 23) { // cdfs that are cases of others, integrals or sums
    for (n in 1 : N) {
      y[n] ~ skew_normal(z[n], s, 9 * b[1]) T[-9, ];
      y[n] ~ exp_mod_normal(z[n], s, a) T[-9, 9];
      g[n] ~ beta_binomial(5 * g[n], exp(z[n]), s) T[1, ];
      g[n] ~ beta_neg_binomial(s, exp(z[n]), a) T[ , 50];
      g[n] ~ yule_simon(exp(z[n])) T[2, ];
      target += von_mises_lccdf(atan(y[n]) | z[n], s) + owens_t(z[n], s * x[n]);
    }
    target += chi_square_lcdf(exp(y) | s) + inv_gamma_lccdf(exp(y) | s, exp(z));
    target += pareto_lccdf(1 + exp(y) | a, s) + double_exponential_lcdf(y | z, s);
    target += rayleigh_lcdf(exp(y) | s) + beta_proportion_lccdf(inv_logit(y) | a, s);
  }
  if (which == 24) { // vector that Stan begins, and the kernels finish
    vector[N] mu = cumulative_sum(z) / 100;
    for (n in 1 : N) mu[n] = log1p(square(mu[n] + u[g[n]] * x[n]));
    y ~ normal(mu, s);
  }
  if (which == 25) { // vectors whose sources change or end before the rows read them
    vector[G] copy;
    matrix[G, 3] product;
    {
      vector[G] source = cumulative_sum(u);
      matrix[3, 3] factor = cholesky_decompose(add_diag(b * b', s));
      copy = source;
      product = rep_matrix(u, 3) * factor;
      source = cumulative_sum(source);
      factor = inverse(factor);
      target += sum(source) + sum(factor);
    }
    for (n in 1 : N) y[n] ~ normal(copy[g[n]] + product[g[n], 1 + won[n]], s);
  }
}
