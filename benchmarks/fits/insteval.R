# Times brm() on lme4's InstEval, from the call to its result, and compares two such fits.
#
#     Rscript -e 'saveRDS(lme4::InstEval, "InstEval.rds")'     # in any R that has lme4
#     Rscript insteval.R device InstEval.rds ITERATIONS        # writes device.rds
#     Rscript insteval.R cpu InstEval.rds ITERATIONS           # writes cpu.rds
#     Rscript insteval.R compare
#     Rscript insteval.R write InstEval.rds                    # insteval.*, for benchmarks.fits

given <- commandArgs(trailingOnly = TRUE)

ratings <- y ~ service + (1 | s) + (1 | d) + (1 | dept)

report <- function(...) writeLines(jsonlite::toJSON(list(...), auto_unbox = TRUE, digits = 3))

fit <- function(where, data, iterations) {
  seconds <- system.time(found <- brms::brm(
    ratings, data, chains = 4, cores = 4, iter = 2 * iterations, refresh = 0,
    seed = if (where == "cpu") 2 else 1,
    opencl = if (where == "device") brms::opencl(c(0, 0))
  ))[["elapsed"]]
  draws <- posterior::as_draws_array(found, "^(b_|sd_|sigma|r_)", regex = TRUE)
  summary <- posterior::summarise_draws(draws, "mean", "sd", "mcse_mean", "ess_bulk", .cores = 4)
  saveRDS(summary, paste0(where, ".rds"))
  report(
    model = "insteval", build = where, iterations = iterations, seconds = seconds,
    longest_chain = max(rowSums(rstan::get_elapsed_time(found$fit))),
    least_ess = min(summary$ess_bulk), used_device = suppressMessages(stanforge::used_device(found))
  )
}

# If the posteriors are the same, each gap is about standard normal.
compare <- function(device, cpu) {
  stopifnot(identical(device$variable, cpu$variable))
  gaps <- (device$mean - cpu$mean) / sqrt(device$mcse_mean^2 + cpu$mcse_mean^2)
  report(
    model = "insteval", variables = length(gaps), typical_gap = sqrt(mean(gaps^2)),
    worst_gap = max(abs(gaps)), ratios_of_sd = range(device$sd / cpu$sd)
  )
}

write_inputs <- function(data) {
  writeLines(brms::stancode(ratings, data), "insteval.stan")
  cmdstanr::write_stan_json(unclass(brms::standata(ratings, data)), "insteval.json")
  start <- list(b = I(0), Intercept = 3, sigma = 1, sd_1 = I(0.5), sd_2 = I(0.1), sd_3 = I(0.3))
  jsonlite::write_json(start, "insteval.init.json", auto_unbox = TRUE)
}

if (identical(given, "compare")) {
  compare(readRDS("device.rds"), readRDS("cpu.rds"))
} else if (length(given) == 2 && given[1] == "write") {
  write_inputs(readRDS(given[2]))
} else if (length(given) == 3 && given[1] %in% c("device", "cpu")) {
  fit(given[1], readRDS(given[2]), as.integer(given[3]))
} else {
  stop("Usage: Rscript insteval.R device|cpu FILE ITERATIONS | compare | write FILE", call. = FALSE)
}
