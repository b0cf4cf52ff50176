# A few draws through cmdstanr or brms, for interfaces.py.
# Usage: Rscript interfaces.R INTERFACE OPENCL FOLDER DRAWS STEP DEPTH
given <- lapply(commandArgs(trailingOnly = TRUE), type.convert, as.is = TRUE)
names(given) <- c("interface", "opencl", "folder", "draws", "step", "depth")
opencl <- as.logical(given$opencl)
shared <- list(chains = 1, seed = 1, init = 0, adapt_engaged = FALSE, sig_figs = 18, refresh = 0,
               output_dir = given$folder)
tuning <- list(step_size = given$step, max_treedepth = given$depth)

if (given$interface == "cmdstanr") {
  model <- cmdstanr::cmdstan_model("logistic.stan", cpp_options = list(stan_opencl = opencl))
  own <- list("data.json", iter_warmup = 0, iter_sampling = given$draws,
              opencl_ids = if (opencl) c(0, 0))
  fit <- do.call(model$sample, c(own, shared, tuning))
} else {
  data <- jsonlite::fromJSON("data.json")
  own <- list(y ~ a + b, data.frame(y = data$y, a = data$X[, 1], b = data$X[, 2]),
              brms::bernoulli(), backend = "cmdstanr", warmup = 0, iter = given$draws,
              control = tuning, opencl = if (opencl) brms::opencl(c(0, 0)),
              stan_model_args = list(cpp_options = list(stan_opencl = opencl)))
  fit <- do.call(brms::brm, c(own, shared))
}
