# Writes small brms models as NAME.stan and NAME.json, and their tiers and formulas in index.tsv.
# Tier 1 is a plain sum over rows, tier 2 needs row lists, cdfs, short vectors or chains, and
# tier "never" has a covariance between rows.
# Usage: Rscript tests/corpus/brms_models.R FOLDER [ROWS [NAME...]]
suppressMessages(library(brms))
arguments <- commandArgs(TRUE)
if (!length(arguments)) stop("Name a folder: Rscript brms_models.R FOLDER [ROWS]")
folder <- arguments[1]
n <- as.integer(c(arguments[-1], 300)[1])
set.seed(1)

# One level of g holds about a third of the rows, and several hold one or two. For a GP, brms takes
# the distance between all distinct values of u.
d <- data.frame(
  x = rnorm(n), z = rnorm(n), u = round(runif(n), 4), w = runif(n, 0.5, 2),
  se = runif(n, 0.2, 0.6),
  g = sample(20, n, TRUE, 1 / (1:20)^1.2), g2 = sample(20, n, TRUE), h = sample(7, n, TRUE),
  f = factor(sample(letters[1:3], n, TRUE)), dose = sample(0:4, n, TRUE),
  trials = sample(5:15, n, TRUE), time = seq_len(n), side = sample(0:1, n, TRUE)
)
eta <- 0.5 * d$x - 0.3 * d$z + rnorm(20, 0, 0.4)[d$g]
d <- within(d, {
  y <- eta + rnorm(n)
  y2 <- rnorm(n) - eta
  yes <- rbinom(n, 1, plogis(eta))
  wins <- rbinom(n, trials, plogis(eta))
  count <- rnbinom(n, mu = exp(eta + 0.5), size = 3)
  size <- rgamma(n, 3, 3 / exp(eta / 2))
  size0 <- size * rbinom(n, 1, 0.8)
  upper <- size + w
  share <- rbeta(n, 5 * plogis(eta), 5 * plogis(-eta)) * 0.98 + 0.01
  share0 <- share * rbinom(n, 1, 0.8)
  share01 <- ifelse(runif(n) < 0.1, 1, share0)
  angle <- 2 * atan(y)
  rank <- findInterval(eta + rlogis(n), c(-1, 0, 1)) + 1
  rank0 <- rank * rbinom(n, 1, 0.8)
  right <- rbinom(n, 1, 0.3)
  how <- sample(c("none", "left", "right", "interval"), n, TRUE)
  x_gaps <- replace(x, sample(n, n %/% 10), NA)
  y_gaps <- replace(y, sample(n, n %/% 10), NA)
  delay <- size + 3
  series <- (time - 1) %/% 5
  visit <- (time - 1) %% 5
  half <- factor(side)
  dozen <- 12
})
d$counts <- t(rmultinom(n, 12, c(0.2, 0.3, 0.5)))
d$parts <- prop.table(matrix(rgamma(3 * n, 3), n), 1)
colnames(d$counts) <- colnames(d$parts) <- c("a", "b", "c")
kinship <- 0.5^abs(outer(1:20, 1:20, "-"))
dimnames(kinship) <- list(1:20, 1:20)

model <- function(formula, family = gaussian(), ...) {
  shown <- c(deparse1(substitute(formula)), if (!missing(family)) deparse1(substitute(family)))
  list(formula = formula, family = family, ..., shown = gsub(" +", " ", toString(shown)))
}
curve_priors <- prior(normal(1, 1), nlpar = "top") + prior(normal(0, 1), nlpar = "rate")
own_family <- custom_family(
  "own_beta_binomial", dpars = c("mu", "phi"), links = c("logit", "log"), lb = c(NA, 0),
  type = "int", vars = "vint1[n]"
)
own_density <- stanvar(block = "functions", scode = "
  real own_beta_binomial_lpmf(int y, real mu, real phi, int trials) {
    return beta_binomial_lpmf(y | trials, mu * phi, (1 - mu) * phi);
  }")

tiers <- list("1" = list(
  flat_gaussian = model(y ~ x + z + f),
  flat_bernoulli = model(yes ~ x + z, bernoulli()),
  intercepts = model(y ~ x + (1 | g)),
  intercepts_only = model(y ~ 1 + (1 | g)),
  crossed = model(yes ~ x + (1 + x | g) + (1 | h), bernoulli()),
  crossed_unnormalised = model(yes ~ x + (1 + x | g) + (1 | h), bernoulli(), normalize = FALSE),
  uncorrelated_slopes = model(count ~ x + (1 + x + z || g), poisson()),
  nested_groups = model(y ~ x + (1 | h / g)),
  groups_by_factor = model(y ~ x + (1 | gr(series, by = block)),
                           data = transform(d, block = factor(series %% 2))),
  student_effects = model(y ~ x + (1 | gr(g, dist = "student"))),
  known_covariance = model(y ~ x + (1 | gr(g, cov = kinship)), data2 = list(kinship = kinship)),
  multi_membership = model(y ~ x + (1 | mm(g, g2))),
  multi_membership_slopes = model(y ~ (1 + mmc(x, z) | mm(g, g2, weights = cbind(w, u)))),
  distributional = model(bf(y ~ x + (1 | p | g), sigma ~ z + (1 | p | g))),
  student_weights = model(bf(y | weights(w) ~ x + (1 | g), sigma ~ x), student()),
  student_nu = model(bf(y ~ x, nu ~ z), student(), normalize = FALSE),
  known_errors = model(y | se(se, sigma = TRUE) ~ x + (1 | g)),
  spline = model(y ~ s(x) + z),
  spline_tensor = model(count ~ t2(x, z) + (1 | g), poisson()),
  spline_by_factor = model(bf(y ~ s(x, by = f, k = 5), sigma ~ s(z, k = 5))),
  offset = model(count ~ x + offset(log(w)) + (1 | g), poisson()),
  rate = model(count | rate(w) ~ x + (1 | g), negbinomial()),
  horseshoe = model(y ~ x + z + f + (1 | g), prior = prior(horseshoe())),
  qr = model(bf(y ~ x + z + (1 | g), decomp = "QR")),
  no_intercept = model(yes ~ 0 + Intercept + x + (1 | g), bernoulli()),
  prior_only = model(y ~ x + (1 | g), prior = prior(normal(0, 1)), sample_prior = "only"),
  nonlinear = model(bf(y ~ top * exp(-rate * u), top ~ 1 + (1 | g), rate ~ x, nl = TRUE),
                    prior = curve_priors),
  nonlinear_vectorised = model(bf(y ~ top + exp(rate), top ~ z, rate ~ x, nl = TRUE, loop = FALSE),
                               prior = curve_priors),
  nonlinear_item_response = model(
    bf(yes ~ 0.2 + 0.8 * inv_logit(exp(rate) * top), top ~ (1 | g) + (1 | h), rate ~ (1 | h),
       nl = TRUE), bernoulli("identity"), prior = curve_priors),
  probit = model(yes ~ x + (1 | g), bernoulli("probit")),
  cloglog = model(yes ~ x + (1 | g), bernoulli("cloglog")),
  cauchit = model(wins | trials(trials) ~ x + (1 | g), binomial("cauchit")),
  binomial = model(wins | trials(trials) ~ x + (1 | g), binomial()),
  beta_binomial = model(wins | trials(trials) ~ x + (1 | g), beta_binomial()),
  negbinomial = model(count ~ x + (1 | g), negbinomial(), normalize = FALSE),
  negbinomial_shape = model(bf(count ~ x + (1 | g), shape ~ z), negbinomial()),
  geometric = model(count ~ x + (1 | g), geometric()),
  softplus = model(count ~ x + (1 | g), brmsfamily("poisson", "softplus")),
  gamma = model(size ~ x + (1 | g), Gamma("log")),
  lognormal = model(size ~ x + (1 | g), lognormal()),
  shifted_lognormal = model(delay ~ x + (1 | g), shifted_lognormal()),
  exponential = model(size ~ x + (1 | g), exponential()),
  weibull = model(size ~ x + (1 | g), weibull()),
  frechet = model(size ~ x + (1 | g), frechet()),
  inverse_gaussian = model(size ~ x + (1 | g), brmsfamily("inverse.gaussian", "log")),
  exgaussian = model(y ~ x + (1 | g), exgaussian()),
  asymmetric_laplace = model(bf(y ~ x + (1 | g), quantile = 0.25), asym_laplace()),
  beta = model(bf(share ~ x + (1 | g), phi ~ z), Beta()),
  zero_inflated_poisson = model(count ~ x + (1 | g), zero_inflated_poisson()),
  zero_inflated_negbinomial = model(bf(count ~ x + (1 | g), zi ~ x), zero_inflated_negbinomial()),
  zero_inflated_binomial = model(wins | trials(trials) ~ x + (1 | g), zero_inflated_binomial()),
  zero_inflated_beta = model(share0 ~ x + (1 | g), zero_inflated_beta()),
  zero_one_inflated_beta = model(bf(share01 ~ x + (1 | g), zoi ~ z), zero_one_inflated_beta()),
  hurdle_poisson = model(bf(count ~ x + (1 | g), hu ~ z), hurdle_poisson()),
  hurdle_negbinomial = model(count ~ x + (1 | g), hurdle_negbinomial()),
  hurdle_gamma = model(size0 ~ x + (1 | g), hurdle_gamma()),
  hurdle_lognormal = model(bf(size0 ~ x, hu ~ z + (1 | g)), hurdle_lognormal()),
  cumulative = model(rank ~ x + (1 | g), cumulative()),
  cumulative_flat = model(rank ~ x + z, cumulative()),
  cumulative_discrimination = model(bf(rank ~ x + (1 | g), disc ~ 0 + z), cumulative()),
  cumulative_equidistant = model(rank | weights(w) ~ x, cumulative(threshold = "equidistant")),
  custom_family = model(wins | vint(trials) ~ x + (1 | g), own_family, stanvars = own_density)
), "2" = list(
  censored_right = model(size | cens(right) ~ x + (1 | g), weibull()),
  censored_every_way = model(size | cens(how, upper) ~ x + (1 | g), lognormal()),
  censored_weights = model(size | cens(right) + weights(w) ~ x + (1 | g), Gamma("log")),
  censored_student = model(y | cens(right) ~ x + (1 | g), student()),
  censored_skew_normal = model(y | cens(right) ~ x + (1 | g), skew_normal()),
  truncated_exgaussian = model(size | trunc(lb = 0) ~ x + (1 | g), exgaussian()),
  censored_beta_binomial = model(wins | trials(trials) + cens(right) ~ x, beta_binomial()),
  truncated_beta = model(share | trunc(0.005, 0.995) ~ x + (1 | g), Beta()),
  truncated = model(size | trunc(lb = 0) ~ x + (1 | g)),
  truncated_counts = model(count | trunc(ub = 1000) ~ x + (1 | g), poisson()),
  cumulative_probit = model(rank ~ x + (1 | g), cumulative("probit")),
  grouped_thresholds = model(rank | thres(gr = half) ~ x + (1 | g), cumulative()),
  hurdle_cumulative = model(rank0 ~ x + (1 | g), hurdle_cumulative()),
  stopping_ratio = model(rank ~ cs(x) + (1 | g), sratio()),
  continuation_ratio = model(rank ~ x + (1 | g), cratio("cloglog")),
  adjacent_category = model(rank ~ x + (1 | g), acat()),
  categorical = model(f ~ x + (1 | g), categorical()),
  categorical_flat = model(f ~ x + z, categorical()),
  multinomial = model(counts | trials(dozen) ~ x + (1 | g), multinomial()),
  dirichlet = model(parts ~ x + (1 | g), dirichlet()),
  mixture = model(y ~ x + (1 | g), mixture(gaussian, gaussian)),
  mixture_shares = model(bf(y ~ x, theta1 ~ z), mixture(gaussian, student)),
  monotonic = model(y ~ mo(dose) * x + (1 | g)),
  approximate_gp = model(y ~ gp(u, k = 8, c = 1.25) + (1 | g)),
  approximate_gp_grouped = model(y ~ gp(dose, by = f, k = 5, c = 1.25)),
  multivariate = model(bf(mvbind(y, y2) ~ x + (1 | p | g)) + set_rescor(TRUE)),
  multivariate_student = model(bf(mvbind(y, y2) ~ x, sigma ~ z) + set_rescor(TRUE), student()),
  multivariate_subsets = model(bf(y | subset(side) ~ x + (1 | g)) +
                                 bf(count ~ z + (1 | g), family = poisson()) + set_rescor(FALSE)),
  missing_outcome = model(y_gaps | mi() ~ x + (1 | g)),
  missing_predictor = model(bf(y ~ mi(x_gaps)) + bf(x_gaps | mi() ~ z) + set_rescor(FALSE)),
  measurement_error = model(y ~ me(x, se) + (1 | g)),
  skew_normal = model(y ~ x + (1 | g), skew_normal()),
  von_mises = model(angle ~ x + (1 | g), von_mises()),
  wiener = model(delay | dec(side) ~ x, wiener()),
  autoregressive = model(y ~ x + (1 | g) + ar(time, series)),
  moving_average = model(y ~ x + ma(time, series))
), never = list(
  arma_covariance = model(y ~ x + arma(time, series, cov = TRUE)),
  compound_symmetry = model(y ~ x + cosy(time, series)),
  unstructured = model(y ~ x + unstr(visit, series)),
  exact_gp = model(y ~ gp(dose) + x)
))
threaded <- c(
  "flat_gaussian", "crossed", "crossed_unnormalised", "multi_membership", "distributional",
  "student_weights", "spline", "offset", "nonlinear", "zero_inflated_negbinomial", "hurdle_gamma",
  "cumulative", "censored_right", "categorical", "mixture", "monotonic"
)

write_model <- function(name, tier, given) {
  if (length(arguments) > 2 && !name %in% arguments) return()
  if (is.null(given[["data"]])) given$data <- d
  names(given)[1] <- "object"
  cat(name, "\t", tier, "\t", given$shown, "\n", sep = "", file = index, append = TRUE)
  given$shown <- NULL
  path <- file.path(folder, name)
  writeLines(suppressMessages(do.call(stancode, given)), paste0(path, ".stan"))
  data <- suppressMessages(do.call(standata, given))
  cmdstanr::write_stan_json(unclass(data), paste0(path, ".json"))
}

dir.create(folder, showWarnings = FALSE, recursive = TRUE)
index <- file.path(folder, "index.tsv")
writeLines("model\ttier\tformula", index)
for (tier in names(tiers)) {
  for (name in names(tiers[[tier]])) {
    given <- tiers[[tier]][[name]]
    write_model(name, tier, given)
    if (name %in% threaded) {
      given$threads <- threading(2, static = name == "spline")
      write_model(paste0(name, "_threads"), tier, given)
    }
  }
}
