library(cmdstanr)
source("launches.R")
check_cmdstan_toolchain()
withr::with_options(list(warn = 2), install.packages("cmdstanr", repos = "file:///nowhere"))
install_cmdstan(cores = 2)
set_cmdstan_path()

cpu <- cmdstan_model("logistic.stan")
device <- cmdstan_model("logistic.stan", cpp_options = list(stan_opencl = TRUE))
capitals <- cmdstan_model("logistic.stan", cpp_options = list(STAN_OPENCL = TRUE), compile = FALSE)
capitals$compile()
dir.create("programs")
off <- cmdstan_model("logistic.stan", cpp_options = list(stan_opencl = FALSE), dir = "programs")
stopifnot(!launches(cpu), launches(device, opencl_ids = c(0, 0)))
stopifnot(launches(capitals, opencl_ids = c(0, 0)), !launches(off))
stopifnot(!launches(cmdstan_model(exe_file = "programs/logistic")))

device$compile()
stopifnot(launches(device))
device$compile(cpp_options = list(stan_opencl = FALSE))
stopifnot(!launches(device), launches(capitals))

# As brms writes it. This program goes with the session.
passing <- cmdstan_model(write_stan_file(cpu$code(), basename = "logistic"))
stopifnot(startsWith(passing$exe_file(), tempdir()), !launches(passing))

writeLines("model { nonsense }", "wrong.stan")
stopifnot(inherits(try(cmdstan_model("wrong.stan")), "try-error"), !file.exists("wrong"))
cat("program:", cpu$exe_file(), "\n")
