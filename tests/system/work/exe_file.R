# Where $exe_file() leads, as one file is built in several ways. For test_exe_file.py.
library(cmdstanr)
source("launches.R")
beside <- file.path(normalizePath("."), "logistic")
said <- function(code) {
  capture.output(invisible(rlang::with_interactive(code)), type = "message")
}

cpu <- cmdstan_model("logistic.stan")
written <- file.mtime(beside)
stopifnot(cpu$exe_file() == beside, any(grepl("is up to date", said(cpu$compile()))),
          file.mtime(beside) == written)
stopifnot(!any(grepl("is up to date", said(cpu$compile(force_recompile = TRUE)))),
          file.mtime(beside) > written)
stopifnot(unserialize(serialize(cpu, NULL))$exe_file() != beside)
from_path <- cmdstan_model(exe_file = cpu$exe_file())
cpu$compile(dry_run = TRUE)

gpu <- cmdstan_model("logistic.stan", cpp_options = list(stan_opencl = TRUE))
taken <- gpu$exe_file()
stopifnot(!beside %in% c(taken, cpu$exe_file(), from_path$exe_file()))
stopifnot(!launches(cpu), !launches(from_path), launches(gpu))

stopifnot(!any(grepl("is up to date", said(cmdstan_model("logistic.stan")))))
stopifnot(launches(cmdstan_model(exe_file = taken)), cpu$exe_file() == beside)
unlink(beside)
stopifnot(!launches(cpu))

# A header is the same program, whichever way it is given.
header <- tempfile(fileext = ".hpp")
writeLines("", header)
cmdstan_model("logistic.stan", user_header = header)
stopifnot(any(grepl("is up to date", said(cmdstan_model(
  "logistic.stan", cpp_options = list(USER_HEADER = header), stanc_options = list("allow-undefined")
)))))
cat("done\n", file = stderr())
