// stanc inlines the function, and gives its variables other names in each copy of the log density.
functions {
  real misfit(vector y, real a) {
    real total = 0;
    for (n in 1 : rows(y)) total += square(y[n] - a);
    return total;
  }
}
data {
  int N;
  vector[N] y;
}
parameters {
  real a;
}
model {
  target += -misfit(y, a);
}
