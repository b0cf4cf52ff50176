# Whether a few draws from a model object launch any kernel, although the data has only four rows.
launches <- function(model, ...) {
  log <- tempfile()
  logger <- file.path(R.home(), "..", "stanforge", "log-launches.so")
  withr::with_envvar(c(LD_PRELOAD = logger, STANFORGE_LAUNCH_LOG = log, STANFORGE_HOST_LIMIT = "0"), {
    fit <- model$sample("data.json", chains = 1, iter_warmup = 20, iter_sampling = 5, ...)
  })
  stopifnot(posterior::ndraws(fit$draws()) == 5)
  file.exists(log)
}
