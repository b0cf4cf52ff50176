# psis_loo() and pointwise_log_lik() against the program's own numbers, and the loo package.
library(cmdstanr)
set.seed(1)
near <- function(ours, theirs) stopifnot(
  length(ours) == length(theirs), all(ours == theirs | abs(ours - theirs) < 1e-6 * pmax(1, abs(theirs)))
)
refusal <- function(code) tryCatch({ code; "" }, error = conditionMessage)
same_loo <- function(ours, log_lik, r_eff = loo::relative_eff(exp(log_lik))) {
  theirs <- suppressWarnings(loo::loo(log_lik, r_eff = r_eff))
  stopifnot(identical(class(ours), class(theirs)), identical(dim(ours), dim(theirs)))
  for (part in c("estimates", "pointwise", "diagnostics")) near(unlist(ours[[part]]), unlist(theirs[[part]]))
  near(loo::loo_compare(ours, theirs)[2, "elpd_diff"], 0)
}

N <- 19
data <- list(N = N, y = rnorm(12 * N), sliced = rnorm(N), counts = matrix(rpois(2 * N, 1), N),
             X = matrix(rnorm(2 * N), N), order = sample(N), seen = rep_len(c(1, 1, 0), N), w = runif(N))
model <- cmdstan_model("observed.stan")
fit <- model$sample(data, seed = 1, chains = 2, iter_warmup = 100, iter_sampling = 201, refresh = 0, sig_figs = 12)
expected <- unclass(fit$draws("expected"))
writeLines("no program", "observed.stan") # the model holds its code
outcomes <- c("y", "sliced", "counts")

stopifnot(grepl("outcomes y and .*observed = ", refusal(stanforge::psis_loo(model, fit, data))))
stopifnot(grepl("no data or generated quantity named yy", refusal(stanforge::psis_loo(model, fit, data, "yy"))))
stopifnot(grepl("\\$sample", refusal(stanforge::psis_loo(fit, model, data))))

# Kernels give the numbers here, and Stan's own code below.
withr::with_envvar(c(STANFORGE_HOST_LIMIT = "0"), {
  found <- stanforge::pointwise_log_lik(model, fit, data, outcomes)
  stopifnot(identical(dim(found), dim(expected)))
  near(found, expected)
  counted <- suppressWarnings(stanforge::psis_loo(model, fit, data, "counts", r_eff = FALSE))
  same_loo(counted, found[, , 13 * N + 1:(2 * N)], r_eff = 1)
})
found <- stanforge::pointwise_log_lik(model, fit, data, outcomes)
near(found, expected)
reached <- setdiff(seq_len(15 * N), 8 * N + which(!data$seen))
ours <- suppressWarnings(stanforge::psis_loo(model, fit, data, outcomes))
stopifnot(identical(attr(ours, "observations"), reached))
same_loo(ours, found[, , reached])
pdf(NULL)
plot(ours)
near(stanforge::pointwise_log_lik(model, fit, data, "expected"), expected)

data$counts[2] <- -1
stopifnot(grepl("counts.*is -1", refusal(stanforge::psis_loo(model, fit, data, "counts"))))
