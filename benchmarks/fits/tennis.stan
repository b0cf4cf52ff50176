// Bradley and Terry's model of matches, with the priors of Martin Ingram's benchmark.
data {
  int<lower=1> matches;
  int<lower=2> players;
  array[matches] int<lower=1, upper=players> winner, loser;
}
parameters {
  vector[players] z;
  real<lower=0> spread;
}
transformed parameters {
  vector[players] skill = spread * z;
}
model {
  z ~ std_normal();
  spread ~ normal(0, 1);
  1 ~ bernoulli_logit(skill[winner] - skill[loser]);
}
