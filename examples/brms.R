# A logistic regression with brms, on the device and then on the CPU.
# Usage: Rscript brms.R [ROWS] [ITERATIONS]
library(brms)

given <- as.integer(commandArgs(trailingOnly = TRUE))
n <- c(given, 250000)[1]
iterations <- c(given[-1], 1000)[1]

set.seed(1)
data <- data.frame(a = rnorm(n), b = rnorm(n))
data$y <- rbinom(n, size = 1, prob = plogis(1 + 3 * data$a - 2 * data$b))

fit <- function(...) {
  brm(y ~ a + b, data, bernoulli(), seed = 1, chains = 4, cores = 4,
      warmup = iterations, iter = 2 * iterations, refresh = 0, ...)
}
fits <- list(device = fit(opencl = opencl(c(0, 0))), cpu = fit())

for (name in names(fits)) {
  summary <- posterior::summarise_draws(as_draws(fits[[name]], "^b_", regex = TRUE), "mean", "sd")
  stanforge::used_device(fits[[name]])
  print(summary)
  write.csv(summary, paste0("summary-", name, ".csv"), row.names = FALSE)
}
