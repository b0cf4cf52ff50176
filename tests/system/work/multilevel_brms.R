# Usage: Rscript multilevel_brms.R THREADS. It prints the slope's posterior mean and sd.
library(brms)
threads <- as.integer(commandArgs(trailingOnly = TRUE)[1])

set.seed(1)
n <- 2500
data <- data.frame(x = rnorm(n), g = sample(20, n, TRUE), h = sample(8, n, TRUE))
eta <- with(data, rnorm(20, 0, 0.5)[g] + (1 + rnorm(20, 0, 0.2)[g]) * x + rnorm(8, 0, 0.3)[h])
data$y <- rbinom(n, 1, plogis(eta))

# With threads, these are the flags of sample_threads.py, whose precompiled header then serves.
options <- if (threads) list(O = 0) else list(CXXFLAGS_PROGRAM = "-O0 -Xclang -fno-validate-pch")
fit <- brm(y ~ x + (1 + x | g) + (1 | h), data, bernoulli(), backend = "cmdstanr",
           opencl = opencl(c(0, 0)), threads = if (threads) threading(threads),
           chains = 1, warmup = 70, iter = 120, control = list(max_treedepth = 5), init = 0,
           seed = 1, refresh = 0, stan_model_args = list(cpp_options = options))
cat("\nslope:", fixef(fit)["x", c("Estimate", "Est.Error")], "\n")
