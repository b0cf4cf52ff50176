# Usage: Rscript saved_brms.R save|load. Each is a session of test_saved_models.py.
library(brms)
if (commandArgs(trailingOnly = TRUE)[1] == "save") {
  options <- list(CXXFLAGS_PROGRAM = "-O0 -Xclang -fno-validate-pch")
  fit <- brm(y ~ 1, data.frame(y = 0:1), bernoulli(), backend = "cmdstanr", chains = 1, iter = 10,
             opencl = opencl(c(0, 0)), stan_model_args = list(cpp_options = options))
  saveRDS(fit, "fit.rds")
} else {
  for (file in c("fit-0.3.0.rds", "fit.rds")) {
    saved <- readRDS(file)
    fit <- update(saved, newdata = data.frame(y = c(0, 1, 1)))
    program <- attr(fit$fit, "CmdStanModel")$exe_file()
    stopifnot(ndraws(saved) == 5, ndraws(fit) == 5, nobs(fit) == 3,
              cmdstanr:::model_compile_info(program)$STAN_OPENCL,
              is.na(stanforge::used_device(saved)) == (file == "fit-0.3.0.rds"),
              isFALSE(stanforge::used_device(fit)))
  }
}
