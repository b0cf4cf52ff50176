// A logistic regression with crossed effects of persons and items, for the row compiler to fuse.
data {
  int<lower=0> n;
  int<lower=1> k, persons, items;
  matrix[n, k] X;
  array[n] int<lower=1, upper=persons> person;
  array[n] int<lower=1, upper=items> item;
  array[n] int<lower=0, upper=1> y;
}
parameters {
  real alpha;
  vector[k] beta;
  real<lower=0> sd_person, sd_item;
  vector[persons] z_person;
  vector[items] z_item;
}
model {
  vector[persons] ability = sd_person * z_person;
  vector[items] ease = sd_item * z_item;
  vector[n] eta = alpha + X * beta;
  for (i in 1 : n) {
    eta[i] += ability[person[i]] + ease[item[i]];
  }
  y ~ bernoulli_logit(eta);
  alpha ~ std_normal();
  beta ~ std_normal();
  sd_person ~ std_normal();
  sd_item ~ std_normal();
  z_person ~ std_normal();
  z_item ~ std_normal();
}
