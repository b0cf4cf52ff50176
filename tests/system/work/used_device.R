# For test_explain.py.
options <- list(stan_opencl = TRUE, CXXFLAGS_PROGRAM = "-O0 -Xclang -fno-validate-pch")
model <- cmdstanr::cmdstan_model("source0.stan", cpp_options = options)

for (name in c("few", "many")) {
  check <- function(fit) stopifnot(identical(stanforge::used_device(fit), name == "many"))
  data <- paste0(name, ".json")
  dir.create(name)
  fit <- model$sample(data, chains = 2, iter_warmup = 5, iter_sampling = 5, max_treedepth = 2,
                      seed = 1, output_dir = name)
  check(fit)
  check(cmdstanr::as_cmdstan_fit(fit$output_files()))
  check(model$laplace(data, draws = 2, seed = 1))
  check(model$pathfinder(data, num_paths = 1, draws = 2, num_elbo_draws = 2, seed = 1))

  optimum <- model$optimize(data, seed = 1)
  optimum$save_object("fit.rds")
  unlink(optimum$output_files())
  check(readRDS("fit.rds"))
}
gradients <- model$diagnose("few.json")$gradients()
stopifnot(nrow(gradients) == 5, !anyNA(gradients))
