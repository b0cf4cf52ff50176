# Prints one line on whether a brms fit used the device. Returns TRUE, FALSE, or NA if unknown.
used_device <- function(fit) {
  if (!inherits(fit, "brmsfit")) {
    stop("used_device() takes a fit from brms. For a file that CmdStan wrote, run ",
         "`stanforge explain --fit output.csv`.", call. = FALSE)
  }
  answer <- function(used, ...) {
    cat(..., "\n", sep = "")
    invisible(used)
  }
  if (identical(fit$backend, "rstan")) return(answer(FALSE, "No: rstan made this fit, on the CPU."))
  metadata <- attr(fit$fit, "metadata")$metadata
  if (is.null(metadata$stanc_version)) {
    return(answer(NA, "Not known: this fit does not keep CmdStan's record of its run."))
  }
  device <- metadata$opencl_device_name
  if (is.null(device)) return(answer(FALSE, "No: this fit ran on the CPU, without OpenCL."))

  # CmdStan records that it opened a device, and not whether any work went there.
  launched <- tryCatch(launches_kernels(fit), error = function(error) NA)
  opened <- paste0("this fit opened ", device, ", ")
  if (is.na(launched)) {
    answer(NA, "Not known: ", opened, "but its model cannot be run here to look for kernels.")
  } else if (launched) {
    answer(TRUE, "Yes: ", opened, "and one more step of its model, run now, launched kernels.")
  } else {
    answer(FALSE, "No: ", opened, "but one more step of its model, run now, launched no kernel.")
  }
}

# Takes one leapfrog step of the fit's program on the fit's data, and watches for kernels.
launches_kernels <- function(fit) {
  folder <- withr::local_tempdir()
  log <- file.path(folder, "launches")
  logger <- normalizePath(file.path(R.home(), "..", "stanforge", "log-launches.so"))
  withr::local_preserve_seed()
  withr::local_envvar(LD_PRELOAD = paste(logger, Sys.getenv("LD_PRELOAD")), STANFORGE_LAUNCH_LOG = log)
  init <- fit$stan_args$init
  if (is.list(init)) init <- init[1]
  if (is.character(init)) init <- switch(init[1], random = NULL, "0" = 0, init[1])
  step <- suppressWarnings(suppressMessages(attr(fit$fit, "CmdStanModel")$sample(
    unclass(brms::standata(fit)), init = init, seed = 1, chains = 1, iter_warmup = 0,
    iter_sampling = 1, adapt_engaged = FALSE, max_treedepth = 1, output_dir = folder,
    threads_per_chain = fit$threads$threads, diagnostics = NULL, show_messages = FALSE,
    show_exceptions = FALSE
  )))
  if (step$return_codes() == 0) file.exists(log) else NA
}
