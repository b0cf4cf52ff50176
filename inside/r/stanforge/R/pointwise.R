# stanforge_inside/models/pointwise.py for cmdstanr's models and fits.

pointwise_numbers <- function(what, model, fit, data, observed, r_eff) {
  if (!inherits(model, "CmdStanModel") || !inherits(fit, "CmdStanMCMC")) {
    stop("Give a model of cmdstanr's, the fit that its $sample() made, and the data. ",
         "For a brms fit, call loo(fit) or log_lik(fit).", call. = FALSE)
  }
  checkmate::assert_character(observed, min.chars = 1, any.missing = FALSE, null.ok = TRUE)
  checkmate::assert_flag(r_eff)
  record <- model$.__enclos_env__$private$last_$record
  if (is.null(record)) stop("This model was not compiled here. Make it from its Stan file.", call. = FALSE)
  folder <- step("plain-folder", withr::local_tempdir())
  writeLines(record, file.path(folder, "record.json"))
  needed <- strsplit(step("prepare-pointwise", folder, observed), "\n")[[1]]

  metadata <- fit$metadata()
  known <- intersect(needed, metadata$stan_variables) # one of no size is not there
  draws <- unclass(fit$draws(c("lp__", known), format = "draws_array"))
  variables <- sub("[[].*", "", dimnames(draws)[[3]])
  for (name in needed) {
    writeBin(as.double(draws[, , variables == name]), file.path(folder, paste0(name, ".draws")))
  }
  shape <- dim(draws)[1:2]
  data_file <- asNamespace("cmdstanr")$process_data(data, if (model$has_stan_file()) model$variables())
  numbers <- sprintf("%.0f", c(prod(shape), shape[2] * r_eff, metadata$seed[1]))
  files <- strsplit(step("run-pointwise", folder, what, data_file %||% "", numbers), "\n")[[1]]
  found <- lapply(files, function(file) readBin(file, "double", file.size(file) / 8))
  found <- if (length(found) > 1) unlist(found) else found[[1]]
  structure(found, shape = shape)
}

# `found` has a column for each observation, as the native library's criteria.cl gives it.
as_loo <- function(found, draws) {
  pointwise <- cbind(elpd_loo = found[1, ], mcse_elpd_loo = found[2, ], p_loo = found[3, ],
                     looic = -2 * found[1, ], influence_pareto_k = found[4, ])
  diagnostics <- list(pareto_k = found[4, ], n_eff = found[5, ], r_eff = found[6, ])
  asNamespace("loo")$importance_sampling_loo_object(pointwise, diagnostics, c(draws, ncol(found)), "psis")
}

# Pareto-smoothed leave-one-out, as loo::loo() returns it. The program needs no generated quantities.
psis_loo <- function(model, fit, data = NULL, observed = NULL, r_eff = TRUE) {
  found <- pointwise_numbers("loo", model, fit, data, observed, r_eff)
  draws <- as.integer(prod(attr(found, "shape")))
  found <- matrix(found, 7)
  loo <- asNamespace("loo")
  loo$throw_pareto_warnings(found[4, ], loo$ps_khat_threshold(draws))
  structure(as_loo(found, draws), observations = as.integer(found[7, ]))
}

# The log likelihoods that psis_loo() starts from: an array by iteration, chain and observation.
pointwise_log_lik <- function(model, fit, data = NULL, observed = NULL) {
  found <- pointwise_numbers("log_lik", model, fit, data, observed, FALSE)
  shape <- attr(found, "shape")
  attributes(found) <- list(dim = c(shape, length(found) / prod(shape)))
  found
}
