// cheap is computed, costly is stored, and the sizes decide for of_data.
data {
  int N, G; array[N] int g; vector[G] w;
}
parameters {
  real a; vector[G] z;
}
model {
  vector[G] cheap = a * z, costly = exp(z), of_data = exp(w .* z);
  for (n in 1 : N) target += cheap[g[n]] * costly[g[n]] * of_data[g[n]];
}
