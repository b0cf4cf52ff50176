# loo() and waic(), an observation at a time. brms_methods.R reads this file.

as_waic <- function(found, draws) {
  pointwise <- cbind(elpd_waic = found[1, ], p_waic = found[2, ], waic = -2 * found[1, ])
  asNamespace("loo")$throw_pwaic_warnings(found[2, ])
  asNamespace("loo")$waic_object(pointwise, c(draws, ncol(found)))
}

# `theirs` is brms's log likelihood of some observations. Each gives loo's object, or NULL.
criteria <- list(
  waic = function(rows, some, theirs, fit, cores) {
    found <- evaluate(rows, "waic", cores, height = 2)
    if (agrees(found[, some], t(suppressWarnings(loo::waic(theirs))$pointwise[, 1:2]), "WAIC")) {
      as_waic(found, nrow(theirs))
    }
  },
  loo = function(rows, some, theirs, fit, cores) {
    if (is.null(rows)) return(NULL)
    chains <- if (brms::is.brmsfit_multiple(fit)) 0 else max(brms$get_chain_id(rows$draws, fit))
    found <- evaluate(rows, "loo", cores, height = 6, chains = chains)
    if (anyNA(found[6, ])) { # brms then ignores every efficiency, and this call has it say so
      brms$r_eff_log_lik(matrix(0, rows$draws), fit)
      found <- evaluate(rows, "loo", cores, height = 6, chains = chains <- 0)
    }
    if (is.null(found) || anyNA(found) || !all(is.finite(theirs))) return(NULL)
    expected <- suppressWarnings(loo::loo(
      theirs, r_eff = if (chains) brms$r_eff_log_lik(theirs, fit, cores = 1) else 1, cores = 1
    ))
    numbers <- cbind(expected$pointwise[, 1:3, drop = FALSE], do.call(cbind, expected$diagnostics))
    lost <- is.nan(numbers[, 2]) # loo squares likelihoods, which may underflow
    numbers[lost, 2] <- found[2, some[lost]]
    if (agrees(found[, some], t(numbers), "leave-one-out estimate")) stanforge:::as_loo(found, nrow(theirs))
  }
)

# Where brms must find the log likelihood, that is stored whole, which `pointwise` forbids.
estimated <- function(criterion, fit, prep, pointwise, cores) {
  if (inherits(prep, "brmsprep") && !length(prep$old_order)) {
    if (!pointwise) prep <- filled(prep, cores, all = FALSE)
    some <- chosen(prep)
    found <- criterion(rows_of(prep), some, brms::log_lik(only(prep, some)), fit, cores)
    if (length(found)) return(found)
  }
  if (pointwise) return(NULL)
  whole <- brms::log_lik(prep, cores = cores)
  some <- unique(c(1, ncol(whole)))
  rows <- if (is.double(whole)) alone(list(by_observation = whole), nrow(whole), ncol(whole))
  criterion(rows, some, whole[, some, drop = FALSE], fit, cores)
}

# In place of the arguments for loo's function, it may give that function's result.
arguments_for <- function(name) {
  force(name)
  function(x, newdata, resp, pointwise, ...) {
    options <- list(...)
    is_covered <- is_ours(x) && !isTRUE(options[["save_psis"]]) && is.null(options[["is_method"]]) &&
      startsWith(getNamespaceVersion("loo"), "2.9.")
    found <- if (is_covered) {
      prep <- attr(brms::log_lik(x, newdata = newdata, resp = resp, pointwise = TRUE, ...), "draws")
      estimated(criteria[[name]], x, prep, brms$as_one_logical(pointwise), options[["cores"]])
    }
    if (is.null(found)) return(brms$prepare_loo_args(x, newdata, resp, pointwise, ...))
    list(x = structure(list(found), class = "stanforge_estimated"))
  }
}

for (name in names(criteria)) {
  register(name, "stanforge_estimated", function(x, ...) x[[1]])
  inner <- paste0(".", name)
  replace_function(brms, inner, rewritten(brms[[inner]], quote(prepare_loo_args), arguments_for(name)))
}
