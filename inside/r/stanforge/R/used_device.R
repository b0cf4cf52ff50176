# Prints one line on whether a fit used the device. Returns TRUE, FALSE, or NA if that is not known.
used_device <- function(fit) {
  if (!inherits(fit, c("brmsfit", "CmdStanFit", "CmdStanDiagnose"))) {
    stop("used_device() takes a fit from brms or cmdstanr. For a file that CmdStan wrote, run ",
         "`stanforge explain --fit output.csv`.", call. = FALSE)
  }
  answer <- function(used, line) {
    writeLines(line)
    invisible(as.logical(used))
  }
  if (identical(fit$backend, "rstan")) return(answer(FALSE, "No: rstan made this fit, on the CPU."))
  metadata <- if (inherits(fit, "brmsfit")) {
    attr(fit$fit, "metadata")$metadata
  } else {
    tryCatch(fit$metadata(), error = function(error) NULL) # it failed, or its files are gone
  }
  if (is.null(metadata$stanc_version)) {
    return(answer(NA, "Not known: this fit does not keep CmdStan's record of its run."))
  }
  reports <- withr::local_tempfile()
  writeLines(as.character(metadata$stanforge_reports), reports)
  found <- strsplit(step("used-device", reports, metadata$opencl_device_name), "\n")[[1]]
  answer(found[1], found[-1])
}
