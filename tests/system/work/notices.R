# Names each call on stderr, and makes it. For test_notices.py.
call <- function(name, code) {
  message("call: ", name)
  # An editor or a notebook shows a message, and not what a child process writes.
  shown <- 0
  withCallingHandlers(code, message = function(it) shown <<- shown + startsWith(it$message, "stanforge: "))
  stopifnot(shown == 2)
  code
}

data <- "data.json"
model <- cmdstanr::cmdstan_model("logistic.stan")
fit <- call("sample", model$sample(data, chains = 3, iter_sampling = 10, parallel_chains = 2))
stopifnot(any(fit$runset$procs$proc_output(3) == "stanforge: late."))
for (method in c("optimize", "laplace", "variational", "pathfinder", "diagnose")) {
  call(method, model[[method]](data, seed = 1))
}
call("generate_quantities", model$generate_quantities(fit, data))

rows <- data.frame(y = rep(0:1, 10), a = sin(1:20), b = cos(1:20))
fit <- call("brms", brms::brm(y ~ a + b, rows, brms::bernoulli(), chains = 2, seed = 1))
quietly <- function(...) update(fit, chains = 2, silent = 2, refresh = 0, seed = 1, recompile = FALSE, ...)
call("brms silent", quietly())
call("brms future", quietly(future = TRUE))
call("brms laplace", quietly(algorithm = "laplace"))
