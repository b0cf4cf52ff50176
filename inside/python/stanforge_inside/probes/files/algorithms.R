# The algorithms of cmdstanr or brms with their common options, for algorithms.py.
# Usage: Rscript algorithms.R INTERFACE START OUT
given <- setNames(as.list(commandArgs(trailingOnly = TRUE)), c("interface", "start", "out"))
start <- as.numeric(given$start)
advi <- list(iter = 2000, grad_samples = 4, elbo_samples = 10, tol_rel_obj = 1e-5, draws = 100)
paths <- list(single_path_draws = 100, num_elbo_draws = 10)

cmdstanr_calls <- list(
  sample = list(),
  sample = list(metric = "dense_e", save_warmup = TRUE, thin = 2, parallel_chains = 2),
  sample = list(adapt_engaged = FALSE, step_size = 0.02),
  fixed_param = list(),
  optimize = list(),
  optimize = list(algorithm = "bfgs", jacobian = TRUE),
  optimize = list(algorithm = "newton"),
  laplace = list(),
  laplace = list(jacobian = FALSE, output_basename = "named"),
  variational = list(),
  variational = list(algorithm = "fullrank"),
  variational = list(adapt_engaged = FALSE, eta = 0.2),
  pathfinder = list(),
  pathfinder = list(num_paths = 1),
  pathfinder = list(psis_resample = FALSE, calculate_lp = FALSE),
  generate_quantities = list(),
  diagnose = list(epsilon = 1e-4, error = 0.5),
  log_prob = list()
)

through_cmdstanr <- function(opencl) {
  model <- cmdstanr::cmdstan_model("logistic.stan", cpp_options = list(stan_opencl = opencl))
  point <- list(list(alpha = start, beta = rep(start, 4)))
  shared <- list(sample = list(chains = 2, iter_warmup = 150, iter_sampling = 100),
                 variational = advi, laplace = list(draws = 100), pathfinder = paths)
  run <- function(method, ...) {
    ids <- list(opencl_ids = if (opencl) c(0, 0))
    do.call(model[[method]], c(list(data = "data.json", seed = 1), ids, shared[[method]], ...))
  }
  draws <- function(fit, variables) unclass(posterior::as_draws_matrix(fit$draws(variables)))
  # From the fit's files, as a later session would read them.
  coefficients <- function(fit) draws(cmdstanr::as_cmdstan_fit(fit$output_files()), c("alpha", "beta"))

  function(algorithm, options) {
    switch(algorithm,
      fixed_param = coefficients(run("sample", list(fixed_param = TRUE, init = c(point, point)))),
      generate_quantities = {
        earlier <- run("laplace")
        quantities <- run("generate_quantities", list(fitted_params = earlier$draws()))
        cbind(draws(earlier, "alpha"), draws(quantities, "odds"))
      },
      diagnose = do.call(model$diagnose, c(list("data.json", init = point), options))$gradients()$model,
      log_prob = {
        # R's own compiler builds this method, once for both builds.
        fit <- run("optimize")
        withr::with_makevars(c(CXXFLAGS = "-O0 -w", CXX17FLAGS = "-O0 -w"), fit$init_model_methods())
        c(fit$log_prob(rep(start, 5)), fit$grad_log_prob(rep(start, 5)))
      },
      coefficients(run(algorithm, options))
    )
  }
}

brms_calls <- list(sampling = list(), meanfield = list(),
                   fullrank = list(adapt_engaged = FALSE, eta = 0.2), pathfinder = list(),
                   laplace = list(), fixed_param = list())

# The model is that of interfaces.R, which has compiled it.
through_brms <- function(opencl) {
  data <- jsonlite::fromJSON("data.json")
  data <- data.frame(y = data$y, a = data$X[, 1], b = data$X[, 2])
  centred <- start * (1 + mean(data$a) + mean(data$b))
  point <- function() list(Intercept = centred, b = rep(start, 2))
  shared <- list(sampling = list(iter = 250, warmup = 150), meanfield = advi, fullrank = advi,
                 pathfinder = paths, laplace = list(draws = 100),
                 fixed_param = list(iter = 20, init = point, sig_figs = 18))
  function(algorithm, options) {
    model <- list(y ~ a + b, data, brms::bernoulli(), algorithm = algorithm, chains = 2, seed = 1,
                  backend = "cmdstanr", opencl = if (opencl) brms::opencl(c(0, 0)),
                  stan_model_args = list(cpp_options = list(stan_opencl = opencl)))
    brms::fixef(do.call(brms::brm, c(model, shared[[algorithm]], options)), summary = FALSE)
  }
}

launches <- function() length(readLines(Sys.getenv("STANFORGE_LAUNCH_LOG")))
calls <- get(paste0(given$interface, "_calls"))
found <- list()
for (opencl in c(FALSE, TRUE)) {
  call <- get(paste0("through_", given$interface))(opencl)
  for (i in seq_along(calls)) {
    before <- launches()
    result <- tryCatch(call(names(calls)[i], calls[[i]]), error = identity)
    failed <- inherits(result, "error")
    found[[length(found) + 1]] <- list(
      algorithm = names(calls)[i], options = gsub("^list[(]|[)]$", "", deparse1(calls[[i]])),
      opencl = opencl, launches = launches() - before,
      problem = if (failed) conditionMessage(result) else "", result = if (failed) list() else result
    )
  }
}
jsonlite::write_json(found, given$out, auto_unbox = TRUE, digits = NA, na = "null")
