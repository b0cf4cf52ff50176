data {
  int which, N, G, T;
  array[N] int g;
  vector[N] x, y;
  matrix[G, G] L;
}
parameters {
  real a;
  vector[G] z;
}
model {
  z ~ std_normal();
  if (which == 1) y ~ student_t(4, a * x + z[g], 1);
  if (which == 2) {
    vector[G] levels = L * z;
    y ~ student_t(4, a * x + levels[g], 1);
  }
  if (which == 3) {
    for (n in 1 : N) {
      real state = x[n];
      for (t in 1 : T) state = tanh(a * state + y[n]);
      y[n] ~ normal(state, 1);
    }
  }
  if (which == 4) {
    vector[N] mu = a * x;
    for (n in 2 : N) mu[n] += gamma_p(2.5, square(mu[n - 1])) / 9;
    y ~ student_t(4, mu, 1);
  }
  if (which == 5) {
    vector[N] mu = a * x;
    for (n in 2 : N) mu[n] += tanh(a * mu[n - 1]);
    y ~ student_t(4, mu, 1);
  }
  if (which == 6) {
    vector[G] state = z;
    for (n in 1 : N) {
      y[n] ~ student_t(4, state[g[n]], 1);
      state[g[n]] += tanh(a * x[n]);
    }
  }
}
