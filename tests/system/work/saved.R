# Usage: Rscript saved.R save|load MODEL HEADER. Each is a session of test_saved_models.py.
library(cmdstanr)
given <- setNames(as.list(commandArgs(trailingOnly = TRUE)), c("stage", "source", "header"))
cache <- Sys.getenv("XDG_CACHE_HOME")

build <- function(...) {
  options <- list(stan_opencl = TRUE, CXXFLAGS_PROGRAM = "-O0 -Xclang -fno-validate-pch")
  cmdstan_model(given$source, user_header = given$header, cpp_options = options, ...)
}
check <- function(model) {
  fit <- model$sample(chains = 1, iter_warmup = 20, iter_sampling = 5, sig_figs = 18, opencl_ids = c(0, 0))
  draws <- fit$draws(format = "df")
  stopifnot(max(abs(draws$lp__ + (draws$x - 2)^2)) < 1e-10)
  stopifnot(cmdstanr:::model_compile_info(model$exe_file())$STAN_OPENCL)
}
inode <- function() {
  processx::run("stat", c("-c", "%i", list.files(cache, "[.]o$", full.names = TRUE, recursive = TRUE)))$stdout
}

if (given$stage == "save") {
  model <- build()
  stopifnot(names(model$variables()$parameters) == "x")
  model$check_syntax(stanc_options = list("allow-undefined"))
  build(compile = FALSE, stanc_options = list("allow-undefined"))$format()
  check(model)
  for_device <- function(cpp) any(grepl("stancflags = .* --use-opencl", cpp))
  private <- model$.__enclos_env__$private
  stopifnot(for_device(readLines(model$hpp_file())), length(private$model_methods_env_$hpp_code_) > 0,
            !for_device(private$model_methods_env_$hpp_code_), !for_device(model$functions$hpp_code))

  before <- inode()
  build(include_paths = dirname(given$source))
  stopifnot(inode() == before)
  build(force_recompile = TRUE)
  stopifnot(inode() != before, lengths(strsplit(inode(), "\n")) == 2) # the model's and the library's
  saveRDS(model, "model.rds")
} else {
  unlink(c(cache, dirname(given$source)), recursive = TRUE, expand = FALSE)
  model <- readRDS("model.rds")
  check(model)
  writeLines("damaged", model$exe_file())
  check(model)
}
