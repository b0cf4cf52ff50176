// `which` chooses one piece. The tests find its number by the name in its comment.
functions {
  real hurdle_lpdf(real y, real mu, real sigma, real logit_zero) {
    if (y <= 0) return log_inv_logit(logit_zero);
    return log1m_inv_logit(logit_zero) + lognormal_lpdf(y | mu, sigma);
  }
  real part_lpmf(array[] int slice, int first, int last, array[] int g, matrix X, vector u,
                 vector b) {
    vector[last - first + 1] mu = X[first : last] * b;
    for (i in 1 : size(slice)) mu[i] += u[g[first + i - 1]];
    return poisson_log_lupmf(slice | mu);
  }
  real guarded_lpdf(vector y, vector mu) {
    for (n in 1 : rows(mu)) if (mu[n] > 50) reject("too large in a function");
    return normal_lpdf(y | mu, 1);
  }
  real censored_lpmf(array[] int slice, int first, int last, vector y, vector mu, real sigma) {
    int seen = 0, unseen = 0;
    array[size(slice)] int whole, cut;
    for (i in 1 : size(slice)) {
      int n = first + i - 1;
      if (slice[i]) {
        seen += 1;
        whole[seen] = n;
        continue;
      }
      unseen += 1;
      cut[unseen] = n;
    }
    return normal_lpdf(y[whole[1 : seen]] | mu[whole[1 : seen]], sigma)
           + normal_lccdf(y[cut[1 : unseen]] | mu[cut[1 : unseen]], sigma);
  }
  real hinges(vector y, array[] real x, real s) {
    real a = 0;
    for (g in y) for (N in x) a += g * fdim(s, N);
    return a;
  }
  real repeated(vector x, real a) {
    real bend = sum(fdim(a * x, 1)), slope = sum(a * x);
    return bend + slope + bend + 0.5 * slope + bend;
  }
}
data {
  int which, N, G, Q;
  array[N] int g, h, won, count, grade;
  array[G, Q] int right;
  vector[N] x, y;
  matrix[N, 3] X;
}
transformed data {
  matrix[N, 0] nothing;
  int none = 0;
  array[3] real knots = {0.25, 0.3, 0.35};
  array[N] vector[3] outcomes;
  for (n in 1 : N) outcomes[n] = X[n]';
}
parameters {
  real a, s;
  vector[3] b;
  vector[G] u, v;
  vector[Q] difficulty;
}
transformed parameters {
  vector<lower=0>[N] rate;
  if (which == 1) rate = a + square(u[g] + x); else rate = rep_vector(1, N);
}
model {
  if (which == 1) { // bounded predictor
    count ~ poisson(rate);
  }
  if (which == 2) { // multilevel
    vector[N] mu = rep_vector(0, N);
    for (n in 1 : N) mu[n] += a + u[g[n]] + v[g[n]] * x[n] + u[h[n]];
    y ~ normal_id_glm(X, mu, b, s);
  }
  if (which == 3) { // item response
    for (p in 1 : G) for (q in 1 : Q) right[p, q] ~ bernoulli_logit(s * (u[p] - difficulty[q]));
  }
  if (which == 4) { // paired comparison
    won ~ bernoulli_logit(a + u[g] - u[h]);
  }
  if (which == 5) { // growth curve
    for (n in 1 : N) {
      real size_now = exp(u[g[n]]) / (1 + exp((v[g[n]] - x[n]) / s));
      y[n] ~ student_t(3 + square(a), size_now, s * sqrt(size_now));
    }
  }
  if (which == 6) { // mixture
    vector[3] log_share = log_softmax(b);
    for (n in 1 : N) {
      vector[3] terms = log_share;
      for (k in 1 : 3) terms[k] += normal_lpdf(y[n] | k * a + u[g[n]], s);
      target += log_sum_exp(terms);
    }
  }
  if (which == 7) { // hurdle in an accumulator
    real total = 0;
    for (n in 1 : N) total += hurdle_lpdf(y[n] | u[g[n]], s, a * x[n]);
    target += 0.5 * total;
  }
  if (which == 8) { // threaded
    target += reduce_sum(part_lupmf, count, 100, g, X, u, b);
  }
  if (which == 9) { // ordinal
    grade ~ ordered_logistic(X * b + u[g], [-s, 0, s]');
  }
  if (which == 10) { // variable that changes after use
    real scale = a;
    vector[N] mu = scale * x;
    scale = s;
    mu[2 : 5] = rep_vector(scale, 4);
    y ~ normal(mu[h] + mu, scale);
  }
  if (which == 11) { // unused in the sum
    vector[N] mu = log1p(a * square(x));
    for (n in 1 : N) if (x[n] < 1 && x[n] > -1) y[n] ~ normal(mu[n], 1);
  }
  if (which == 12) { // reject
    for (n in 1 : N) {
      if (a * x[n] > 50) reject("too large in row ", n);
      y[n] ~ normal(a * x[n], 1);
    }
  }
  if (which == 13) { // loop that only rejects
    vector[N] mu = a * x;
    for (n in 1 : N) if (mu[n] > 50) reject("too large in row ", n);
    y ~ normal(mu, 1);
  }
  if (which == 14) { // function whose loop only rejects
    y ~ guarded(a * x);
  }
  if (which == 15) { // unused scalar
    for (n in 1 : N) {
      real unused = log1p(a);
      y[n] ~ normal(a * x[n], 1);
    }
  }
  if (which == 16) { // rows that nothing reads
    vector[N] fitted;
    for (n in 1 : N) {
      real mu = a * x[n];
      fitted[n] = mu;
      y[n] ~ normal(mu, 1);
    }
  }
  if (which == 17) { // GLM of no columns
    won ~ binomial_logit_glm(grade, nothing, u[g], b[1 : 0]);
  }
  if (which == 18) { // scratch with a first value
    vector[2] pair = [a, s]';
    for (n in 1 : N) {
      pair[1] = a * x[n];
      y[n] ~ normal(fmax(pair[1], pair[2]), 1);
    }
  }
  if (which == 19) { // datum among parameters
    for (n in 1 : N) y[n] ~ normal(a, append_row(exp(x[n] / 4), b)[1]);
  }
  if (which == 20) { // parameter in a branch that is not taken
    vector[N] mu = a * x;
    if (N < 0) mu += X * b;
    y ~ normal(mu, s);
    won ~ bernoulli_logit(X * b);
  }
  if (which == 21) { // censored, with lists that a function makes
    target += reduce_sum(censored_lpmf, count, 100, y, a + u[g], s);
  }
  if (which == 22) { // truncated
    exp(y) ~ gamma(s, exp(u[g])) T[0.001, 1000];
  }
  if (which == 23) { // missing values, with places named twice
    vector[N] filled = y;
    filled[h[1 : min(N, G)]] = v[1 : min(N, G)];
    filled ~ normal(a * x + u[g], s);
  }
  if (which == 24) { // multivariate
    array[N] vector[3] means;
    for (n in 1 : N) means[n] = b * x[n] + u[g[n]];
    outcomes ~ multi_normal(means, [[1 + s, a, 0], [a, 2, 0.5], [0, 0.5, s]]);
  }
  if (which == 25) { // nested foreach
    for (value in y) for (knot in knots) if (a > knot) target += value * (a - knot);
  }
  if (which == 26) { // nested foreach in a function that has the model's names
    target += hinges(y, knots, a);
  }
  if (which == 27) { // one name for several variables
    { real t = a; for (n in 1 : N) target += t * x[n]; }
    { vector[N] t = s * y; for (n in 1 : N) { real k = t[n]; target += k; } }
    for (t in count) for (k in 1 : 2) target += a * (t * k);
  }
  if (which == 28) { // integer ternary
    for (n in 1 : N) target += a * ((x[n] < s ? 5 : -7) / 2 + (x[n] < a ? 20 : 30) % 7);
  }
  if (which == 29) { // integer ternary in a density
    for (n in 1 : N) if (a > 0.3) won[n] ~ binomial(x[n] < s ? 20 : 30, a);
  }
  if (which == 30) { // sign that a parameter chooses
    y ~ normal((a > 0.3 ? -1 : 1) * s * x, 1);
  }
  if (which == 31) { // sums used several times
    target += repeated(x, a);
  }
  if (which == 32) { // vector that is made from scalars
    vector[3] weights = a * linspaced_vector(3, 1, 3);
    y ~ normal(X * weights, 1);
  }
  if (which == 33) { // vector that only an empty outer loop reads
    vector[N] mu = a * square(x);
    vector[N] logs = log1p(mu);
    for (k in 1 : none) for (n in 1 : N) target += logs[n];
    y ~ normal(mu, 1);
  }
  if (which == 34) { // density of no elements
    vector[N] mu = a * x;
    y[1 : none] ~ normal(mu[1 : none], s);
    y ~ normal(mu, 1);
  }
  if (which == 35) { // density of no elements, in a row
    for (n in 1 : N) target += a * x[n] + normal_lpdf(y[1 : none] | a, s);
  }
  if (which == 36) { // vector that is repeated no times
    vector[N] mu = a * square(x);
    target += sum(rep_matrix(log1p(mu)', none));
    y ~ normal(mu, 1);
  }
  if (which == 37) { // subjects by thousands of trials
    vector[G] rates = inv_logit(a + u);
    for (p in 1 : G) {
      array[N] int picks;
      vector[2] worth = rep_vector(0, 2);
      for (n in 1 : N) picks[n] = 1 + (won[n] + p) % 2;
      for (n in 1 : N - 7 * p) {
        picks[n] ~ categorical_logit(s * worth);
        worth[picks[n]] += rates[p] * (x[n] + v[g[p]] - worth[picks[n]]);
      }
    }
  }
  if (which == 38) { // hidden states
    matrix[6, 6] moves;
    for (k in 1 : 6) moves[k] = log_softmax(segment(u, k, 6))';
    for (p in 1 : G) {
      vector[6] reach = head(v, 6);
      for (q in 1 : Q) {
        vector[6] last = reach;
        for (k in 1 : 6) {
          reach[k] = log_sum_exp(last + moves[ : , k]) + bernoulli_logit_lpmf(right[p, q] | a * k);
        }
      }
      target += log_sum_exp(reach);
    }
  }
  if (which == 39) { // matrix of weights
    matrix[N, 20] logits = X * to_matrix(head(u, 60), 3, 20);
    for (n in 1 : N) grade[n] ~ categorical_logit(logits[n]');
  }
  if (which == 40) { // categorical GLM
    grade ~ categorical_logit_glm(X, head(v, 4), to_matrix(head(u, 12), 3, 4));
  }
  if (which == 41) { // levels that are made from data
    vector[G] levels = tanh(u + a * to_vector(right[ : , 1]));
    y ~ normal(levels[g] + exp(v .* to_vector(right[ : , 2]))[h], s);
  }
  if (which == 42) { // terms behind flags
    vector[N] mu = a * x, nu = u[g];
    if (N > 10) {
      if (G < 0) mu += log1p(nu); else nu .*= mu;
      if (Q > 0) { mu += sin(nu); nu += v[h]; }
    } else mu = s * y;
    if (none) nu = mu;
    y ~ normal(mu + nu, s);
  }
  if (which == 43) { // rows of a matrix that a loop fills backwards
    matrix[G, Q] later;
    for (p in 2 : G) {
      later[p, Q] = inv_logit(u[p]);
      for (back in 1 : Q - 1) {
        later[p, Q - back] = inv_logit(later[p, Q - back + 1] * a + difficulty[back]);
      }
    }
    for (p in 2 : G) for (q in 1 + p % 3 : Q) right[p, q] ~ bernoulli(later[p, q]);
  }
  if (which == 44) { // unread vectors behind flags
    vector[N] mu = a * square(x);
    if (none) { vector[N] never = log1p(mu - 5); } else { vector[N] always = log1p(mu); }
    if (N > 0) { real nothing_at_all = 0; } else { vector[N] never = log1p(mu - u[h]); }
    int length = rows(mu);
    vector[rows(mu)] nu = mu / length;
    y ~ normal(nu, 1);
  }
  if (which == 45) { // matrix product as a vector
    matrix[3, 20] B = to_matrix(head(u, 60), 3, 20);
    to_vector(rep_matrix(y, 20)) ~ normal(to_vector(tanh(X * B + a)), s);
    for (k in 1 : 20) y ~ normal(X * B[ : , k], s);
  }
  if (which == 46) { // loop of densities with no elements
    for (k in 1 : 3) y[1 : 0] ~ normal(b[1] + b[k], s);
    y ~ normal(b[1] * x, s);
  }
}
