# A logistic regression with cmdstanr, on the device and then on the CPU.
# Usage: Rscript logistic.R [ROWS] [ITERATIONS]
library(cmdstanr)

given <- as.integer(commandArgs(trailingOnly = TRUE))
n <- c(given, 250000)[1]
iterations <- c(given[-1], 1000)[1]
k <- 20

set.seed(1)
X <- matrix(rnorm(n * k), ncol = k)
y <- rbinom(n, size = 1, prob = plogis(1 + 3 * X[, 1] - 2 * X[, 2]))
data <- list(n = n, k = k, X = X, y = y)

device_model <- cmdstan_model("logistic.stan", cpp_options = list(stan_opencl = TRUE))
cpu_model <- cmdstan_model("logistic.stan")

fit <- function(model, ...) {
  model$sample(data, seed = 1, chains = 4, parallel_chains = 4, refresh = 0,
               iter_warmup = iterations, iter_sampling = iterations, ...)
}
fits <- list(device = fit(device_model, opencl_ids = c(0, 0)), cpu = fit(cpu_model))

for (name in names(fits)) {
  summary <- fits[[name]]$summary(c("alpha", "beta"), "mean", "sd")
  cat(name, "took", round(fits[[name]]$time()$total), "s\n")
  print(head(summary, 3))
  write.csv(summary, paste0("summary-", name, ".csv"), row.names = FALSE)
}
