data {
  int P, Q;
  array[P, Q] int y;
}
parameters {
  vector[P] ability;
  vector[Q] difficulty, sharpness;
}
model {
  for (p in 1 : P) {
    real own = ability[p];
    for (q in 1 : Q) y[p, q] ~ bernoulli_logit(sharpness[q] * (own - difficulty[q]));
  }
}
