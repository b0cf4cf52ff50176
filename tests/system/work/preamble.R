# What cmdstanr's OpenCL guide begins with, and what forum posts add to it.
library(cmdstanr)
source("launches.R")
cmdstan_make_local(cpp_options = list("LDFLAGS+= -L\"/usr/local/cuda 11/lib64\" -lOpenCL"))
cmdstan_make_local(cpp_options = list(stan_opencl = TRUE))
rebuild_cmdstan()
stopifnot(launches(cmdstan_model("logistic.stan"), opencl_ids = c(0, 0)))

cmdstan_make_local(cpp_options = list("CXXFLAGS += -Wno-unused"), append = FALSE)
stopifnot(!launches(cmdstan_model("logistic.stan")))
