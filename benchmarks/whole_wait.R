# Times brm() on the crossed model from the call to its result, with nothing cached. It prints a
# table of the steps, and then one line of JSON. STANFORGE_WARMUP reaches the chains as usual.
#
#     Rscript benchmarks/whole_wait.R ROWS ITERATIONS [SEED]     # of warm-up, and as many again
#
# STANFORGE_FIT may name a file that gets the fit, for after_fit.R.
# It names only upstream's functions, so it runs in any release's environment.

given <- suppressWarnings(as.integer(commandArgs(trailingOnly = TRUE)))
if (!length(given) %in% 2:3 || anyNA(given)) {
  stop("Usage: Rscript whole_wait.R ROWS ITERATIONS [SEED]", call. = FALSE)
}
rows <- given[1]
iterations <- given[2]
seed <- c(given, 1L)[3]

# The design of multilevel/simulation.py, from R's own random numbers.
simulate <- function(rows, levels_of_g = 1000, levels_of_h = 200) {
  set.seed(1)
  x <- matrix(round(rnorm(10 * rows), 2), rows, dimnames = list(NULL, paste0("x", 1:10)))
  g <- sample.int(levels_of_g, rows, replace = TRUE)
  h <- sample.int(levels_of_h, rows, replace = TRUE)
  predictor <- drop(x %*% seq(-0.5, 0.5, length.out = 10)) + rnorm(levels_of_g, sd = 0.5)[g] +
    rnorm(levels_of_g, sd = 0.3)[g] * x[, 1] + rnorm(levels_of_h, sd = 0.4)[h]
  data.frame(x, g, h, yes = as.integer(predictor + rlogis(rows) > 0))
}

# A function's time goes to its step, less that of the listed functions that it calls.
steps <- list(
  brms = c(
    compile_model = "compiling", fit_model = "starting and checking",
    read_csv_as_stanfit = "making the stanfit", rename_pars = "renaming"
  ),
  cmdstanr = c(process_data = "writing the data", read_cmdstan_csv = "reading the files")
)
spent <- list()
running <- character()
since <- NULL
switch_to <- function(stack) {
  times <- proc.time()
  now <- c(seconds = times[[3]], own_cpu = sum(times[1:2]), other_cpu = sum(times[4:5]))
  if (length(running)) spent[[running[1]]] <<- (spent[[running[1]]] %||% 0) + now - since
  since <<- now
  running <<- stack
}
as_step <- function(step, code) {
  switch_to(c(step, running))
  on.exit(switch_to(running[-1]))
  code
}
timed <- function(f, step) {
  force(f)
  force(step)
  function(...) as_step(step, f(...))
}

# The packages are timed as they load, because brm() is what loads cmdstanr.
time_package <- function(package, ...) {
  namespace <- asNamespace(package)
  for (name in names(steps[[package]])) {
    unlockBinding(name, namespace)
    namespace[[name]] <- timed(namespace[[name]], steps[[package]][[name]])
  }
  if (package == "cmdstanr") {
    run <- namespace$CmdStanRun
    run$set("private", "untimed", run$public_methods$run_cmdstan, overwrite = TRUE)
    run$set("public", "run_cmdstan", overwrite = TRUE, function() as_step("chains", private$untimed()))
  }
}
for (package in names(steps)) setHook(packageEvent(package, "onLoad"), time_package)

cache <- tempfile("cache-")
Sys.setenv(XDG_CACHE_HOME = cache, POCL_CACHE_DIR = file.path(cache, "pocl"),
           CUDA_CACHE_PATH = file.path(cache, "cuda"))
suppressPackageStartupMessages(library(brms))
data <- simulate(rows)
crossed <- reformulate(c(paste0("x", 1:10), "(1 + x1 | g)", "(1 | h)"), "yes")

fit <- as_step("Stan code and data", brm(
  crossed, data, bernoulli(), opencl = opencl(c(0, 0)), chains = 4, cores = 4,
  warmup = iterations, iter = 2 * iterations, seed = seed, refresh = 0, silent = 2
))

# Stan times the longest chain's two phases. The rest is its data, its kernels and its end.
table <- round(do.call(rbind, c(spent, list("brm()" = Reduce(`+`, spent)))), 2)
phases <- rstan::get_elapsed_time(fit$fit)
longest <- phases[which.max(rowSums(phases)), ]
chains <- round(c(longest, start_and_end = spent$chains[["seconds"]] - sum(longest)), 2)
print(table)
print(chains)

if (nzchar(Sys.getenv("STANFORGE_FIT"))) saveRDS(fit, Sys.getenv("STANFORGE_FIT"), compress = FALSE)
draws <- posterior::as_draws_array(fit, "^(b|sd|cor|r)_", regex = TRUE)
least_ess <- suppressWarnings(min(apply(unclass(draws), 3, posterior::ess_bulk)))
sampled <- rstan::get_sampler_params(fit$fit, inc_warmup = FALSE)
writeLines(jsonlite::toJSON(auto_unbox = TRUE, digits = 2, list(
  model = "crossed", rows = rows, iterations = iterations, seed = seed,
  warmup = attr(fit$fit, "metadata")$metadata[["stanforge_warmup"]] %||% "stan",
  seconds = table["brm()", "seconds"],
  steps = as.list(table[names(spent), "seconds"]), longest_chain = as.list(chains),
  least_ess = round(least_ess), least_ess_a_second = least_ess / table["brm()", "seconds"],
  divergences = sum(vapply(sampled, function(chain) sum(chain[, "divergent__"]), 0)),
  used_device = stanforge::used_device(fit)
)))
