# Has brms write the five programs, and crossed with threads, as NAME.stan, into a folder outside
# the repository: brms's code is under the GPL.
#
#     Rscript benchmarks/multilevel/programs.R FOLDER

folder <- commandArgs(trailingOnly = TRUE)
if (length(folder) != 1) stop("Usage: Rscript programs.R FOLDER", call. = FALSE)
dir.create(folder, showWarnings = FALSE, recursive = TRUE)

# brms needs only the kind of each column.
rows <- 1:60
predictors <- sprintf("x%d", 1:10)
columns <- data.frame(
  g = rows %% 6, h = rows %% 4, w = 1 + rows / 60, censored = rows %% 2,
  yes = rows %% 2, count = rows %% 7, rank = 1 + rows %% 5, y = cos(rows), time = rows / 30
)
columns[predictors] <- sin(outer(rows, seq_along(predictors)))

# brms centres the intercept's prior on the outcome. `centre` is its choice for 250,000 rows of
# this design, and numpyro_models.py has the same numbers.
write_program <- function(name, family, response, ..., groups = "(1 | g)", centre = 0,
                          threads = NULL) {
  main <- reformulate(c(predictors, groups), str2lang(response))
  prior <- brms::set_prior(sprintf("student_t(3, %g, 2.5)", centre), class = "Intercept")
  code <- brms::stancode(brms::bf(main, ...), columns, family, prior = prior, threads = threads)
  writeLines(code, file.path(folder, sprintf("%s.stan", name)))
}

both <- c("(1 + x1 | g)", "(1 | h)")
write_program("crossed", brms::bernoulli(), "yes", groups = both)
write_program("crossed_threads", brms::bernoulli(), "yes", groups = both, threads = 4)
write_program("zinb", brms::zero_inflated_negbinomial(), "count", zi ~ x1, centre = -2.3)
write_program("ordinal", brms::cumulative(), "rank")
write_program("student", brms::student(), "y | weights(w)", sigma ~ x1, centre = -0.1)
write_program("weibull", brms::weibull(), "time | cens(censored)", centre = -0.3)
