# Gives a fit made with OpenCL quicker methods for what is computed from its draws. Each compares a
# few observations with brms's own code, and leaves to that whatever it does not cover.

brms <- asNamespace("brms")
for (file in c("brms_rows.R", "brms_checks.R")) sys.source(file.path(own_files, file), environment())

is_ours <- function(fit) length(fit$opencl$ids) && Sys.getenv("STANFORGE_FUSE") != "0"
register <- function(generic, class, method) registerS3method(generic, class, method, envir = brms)

# Only what prepare_predictions() returns has our class, so a saved fit is plain brms's.
marked <- function(prep) {
  if (inherits(prep, "brmsprep")) return(`class<-`(prep, c("stanforge_prep", class(prep))))
  prep$resps <- lapply(prep$resps, marked)
  prep
}

# One call has brms take each formula apart five times, which is most of the work on a small fit.
parsed <- NULL
remember_formulas <- function(wanted) parsed <<- if (wanted) utils::hashtab()
upstream_terms <- brms$terms_lf
replace_function(brms, "terms_lf", function(formula) {
  known <- parsed %||% utils::hashtab()
  known[[formula]] %||% (known[[formula]] <- upstream_terms(formula))
})

# brms copies the draws of a group's effects five times, mostly to the order that they had.
columns_of <- function(x, wanted) {
  if (identical(as.integer(wanted), seq_len(ncol(x)))) x else x[, wanted, drop = FALSE]
}
for (each in list(c("prepare_predictions_re_global", "rdraws", "used_rpars"),
                  c("column_to_row_major_order", "x", "sort_levels"), c("subset_levels", "x", "take_levels"))) {
  given <- lapply(each[-1], as.name)
  replace_function(brms, each[1], rewritten(
    brms[[each[1]]], bquote(.(given[[1]])[, .(given[[2]]), drop = FALSE]), as.call(c(columns_of, given))
  ))
}

upstream_prepare <- brms$prepare_predictions.brmsfit
whole <- rewritten(upstream_prepare, quote(on.exit(options(.brmsfit_version = NULL))), bquote({
  .(remember_formulas)(.(is_ours)(x))
  on.exit({
    options(.brmsfit_version = NULL)
    .(remember_formulas)(FALSE)
  })
}))
prepare <- `body<-`(upstream_prepare, value = bquote({
  prep <- .(body(whole))
  if (.(is_ours)(x)) .(marked)(prep) else prep
}))
replace_function(brms, "prepare_predictions.brmsfit", prepare)
register("prepare_predictions", "brmsfit", prepare)

# brms calls a function for each observation to number its group's columns.
replace_function(brms, "expand_matrix", rewritten(
  brms$expand_matrix, quote(ulapply(seq_along(x), make_j, K = K, x = x)),
  quote(rep(K * (as.vector(x) - 1), each = K) + seq_len(K))
))

# The model with each predictor's values in place, as brms's own methods begin. If `all` is false,
# the sums stay as they are, because the library needs no room for them.
filled <- function(prep, cores, all = TRUE) {
  some <- chosen(prep)
  fill <- function(predictor, by_brms, name, dpar = NULL) {
    if (!is.list(predictor)) return(predictor)
    sum <- as_sum(predictor, prep, dpar)
    if (!all && length(sum) && length(dpar)) return(predictor)
    found <- evaluate(alone(sum, prep$ndraws, prep$nobs), "parameter", cores)
    if (agrees(found[, some], by_brms(prep, name, some), "linear predictor")) found else by_brms(prep, name)
  }
  for (name in names(prep$nlpars)) {
    prep$nlpars[[name]] <- fill(prep$nlpars[[name]], brms$get_nlpar, name)
  }
  for (name in names(prep$dpars)) {
    prep$dpars[[name]] <- fill(prep$dpars[[name]], brms::get_dpar, name, name)
  }
  prep
}

# One of brms's methods, for a result that is already found. It is named as brms's `sample` is.
finishing <- function(method, finding) {
  rest <- rewritten(method, finding, quote(object$found))
  function(prep, found, sample, ...) {
    dimnames(found) <- dimnames(sample)
    prep[c("dpars", "nlpars")] <- NULL
    prep$found <- found
    rest(prep, ...)
  }
}
without_cbind <- function(method) rewritten(method, quote(do_call(cbind, out)), quote(out))

# Removing names copies the whole result, even if it has none.
without_copy <- function(method, line = quote(colnames(out) <- NULL)) {
  rewritten(method, line, bquote(if (length(colnames(out))) .(line)))
}

finish_log_lik <- finishing(
  without_copy(without_cbind(brms$log_lik.brmsprep)),
  quote(plapply(seq_len(N), log_lik_fun, .cores = cores, prep = object))
)
register("log_lik", "stanforge_prep", function(object, cores = NULL, ...) {
  prep <- filled(plain(object), cores, all = FALSE)
  found <- evaluate(rows_of(prep), "log_lik", cores)
  some <- chosen(prep)
  sample <- if (length(found)) brms::log_lik(only(prep, some))
  if (agrees(found[, some], sample, "log likelihood")) return(finish_log_lik(prep, found, sample))
  brms::log_lik(filled(prep, cores), cores = cores, ...)
})

finish_predictions <- finishing(
  without_copy(without_cbind(brms$posterior_predict.brmsprep), quote(colnames(out) <- rownames(out) <- NULL)),
  quote(plapply(seq_len(N), pp_fun, .cores = cores, prep = object, ...))
)
register("posterior_predict", "stanforge_prep", function(object, ..., cores = NULL) {
  prep <- filled(plain(object), cores, all = FALSE)
  rows <- rows_of(prep)
  some <- chosen(prep)
  if (!length(c(rows[["lb"]], rows[["ub"]])) && draws_as_brms(prep, rows, some)) {
    sample <- withr::with_preserve_seed(brms::posterior_predict(only(prep, some)))
    seed <- sample.int(.Machine$integer.max, 2)
    found <- evaluate(rows, "draws", cores, seed = seed, counts = is.integer(sample))
    if (length(found)) return(finish_predictions(prep, found, sample, ...))
  }
  brms::posterior_predict(filled(prep, cores), ..., cores = cores)
})

# Given the parameters, brms finds most means at once, but classes' for one observation at a time.
means <- without_copy(brms$posterior_epred.brmsprep)
finish_means <- finishing(means, quote(posterior_epred_fun(object)))
register("posterior_epred", "stanforge_prep", function(object, dpar, nlpar, sort, scale = "response", ...) {
  prep <- plain(object)
  if (!length(dpar) && !length(nlpar) && scale == "response") {
    prep <- filled(prep, NULL, all = FALSE)
    classes <- if (length(prep$thres$thres)) ncol(prep$thres$thres) + 1 else prep$data[["ncat"]]
    found <- if (length(classes)) evaluate(rows_of(prep), "probabilities", NULL, layers = classes)
    some <- chosen(prep)
    sample <- if (length(found)) brms::posterior_epred(only(prep, some), NULL, NULL, FALSE)
    if (agrees(found[, some, ], sample, "mean")) {
      return(finish_means(prep, found, sample, NULL, NULL, sort, ...))
    }
    prep <- filled(prep, NULL)
  }
  means(prep, dpar, nlpar, sort, scale, ...)
})

sys.source(file.path(own_files, "brms_criteria.R"), environment())
