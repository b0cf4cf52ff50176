functions {
  vector linked(vector eta, int link) {
    if (link == 1) return exp(eta);
    return eta;
  }
}
data {
  int N, link;
  vector[N] x, y;
}
parameters {
  real a;
}
model {
  y ~ normal(linked(a * x, link), 1);
}
