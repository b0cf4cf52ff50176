# Prints what each call gives when its program disowns its results. For test_algorithms.py.
data <- list(n = 4, k = 1, X = matrix(c(1, 2, -1, 0)), y = c(1, 0, 0, 1))
model <- cmdstanr::cmdstan_model("logistic.stan")
sample <- function(...) model$sample(data, chains = 3, iter_sampling = 10, show_exceptions = FALSE, ...)
earlier <- sample()
found <- list()
attempt <- function(name, call, ...) {
  found[[name]] <<- withr::with_envvar(c(...), tryCatch({
    call
    "a fit"
  }, error = conditionMessage))
}

attempt("one chain", sample(parallel_chains = 3), DISOWN = "id=2", LINGER = "id=1")
attempt("in turn", sample(), DISOWN = "id=2", LINGER = "id=3")
attempt("fixed_param", sample(fixed_param = TRUE), DISOWN = "id=3")
for (method in c("optimize", "laplace", "variational", "pathfinder", "diagnose")) {
  attempt(method, model[[method]](data), DISOWN = paste0("method=", method))
}
attempt("mode", model$laplace(data), DISOWN = "method=optimize")
attempt("generate_quantities", model$generate_quantities(earlier, data), DISOWN = "id=2")

rows <- data.frame(y = rep(0:1, 10), a = sin(1:20), b = cos(1:20))
words <- c(sampling = "id=2", fixed_param = "id=2", meanfield = "method=variational",
           fullrank = "method=variational", pathfinder = "method=pathfinder", laplace = "method=laplace")
for (algorithm in names(words)) {
  attempt(paste("brms", algorithm), DISOWN = words[[algorithm]],
          brms::brm(y ~ a + b, rows, brms::bernoulli(), algorithm = algorithm, chains = 2, silent = 2))
}
cat("\n", jsonlite::toJSON(found, auto_unbox = TRUE), "\n", sep = "")
