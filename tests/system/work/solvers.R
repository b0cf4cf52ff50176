# Prints exp(-2) from an ODE, and the square root of 9 from Newton's method.
library(cmdstanr)
model <- cmdstan_model(write_stan_file("
functions {
  vector slope(real t, vector y) { return -y; }
  real decayed(real t) { return ode_bdf(slope, [1.0]', 0.0, {t})[1, 1]; }
  vector excess(vector y, real square) { return y .* y - square; }
  real root(real square) { return solve_newton(excess, [1.0]', square)[1]; }
}"), cpp_options = list(CXXFLAGS_PROGRAM = "-O0 -Xclang -fno-validate-pch"))
model$expose_functions()
cat(model$functions$decayed(2), model$functions$root(9))
