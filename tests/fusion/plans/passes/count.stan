// A subject's work grows with the mean of trials.
data {
  int S; array[S] int trials; vector[S] x;
}
parameters {
  real a;
}
model {
  for (s in 1 : S) for (t in 1 : trials[s]) target += exp(a * x[s] * t);
}
