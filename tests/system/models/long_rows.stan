// Each row keeps a vector of 200 numbers.
data {
  int N;
  vector[N] x;
}
parameters {
  real a;
}
model {
  for (n in 1 : N) {
    vector[200] terms;
    for (k in 1 : 200) terms[k] = sin(a * x[n] * k);
    target += log_sum_exp(terms);
  }
}
