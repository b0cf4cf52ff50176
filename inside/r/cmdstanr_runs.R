# Mends how cmdstanr runs Stan's algorithms.

cmdstanr <- asNamespace("cmdstanr")

# Adds to a method of an R6 class. The code runs in the object, and can call the method as it was.
extend <- function(class, name, method) {
  class$set("private", paste0("upstream_", name), class$public_methods[[name]], overwrite = TRUE)
  class$set("public", name, method, overwrite = TRUE)
}

# A program that finds its own results wrong says so and fails. cmdstanr may hide the message, and
# returns the other chains, or a whole optimum. models/cmdstanpy_runs.py looks for the same words.
cmdstanr$CmdStanProcs$set("public", "stop_if_disowned", overwrite = TRUE, function(lines) {
  from <- grep("stanforge: the results of this run cannot be trusted:", lines, fixed = TRUE,
               useBytes = TRUE)
  if (length(from)) stop(paste(lines[from[1]:length(lines)], collapse = "\n"), call. = FALSE)
})

# This is called as each process ends. After an error, cmdstanr ends the other chains.
extend(cmdstanr$CmdStanProcs, "mark_proc_stop", function(id) {
  process <- self$get_proc(id)
  if (!identical(process$get_exit_status(), 0L)) {
    while (process$is_incomplete_error() && process$poll_io(0)[["error"]] == "ready") {
      self$process_error_output(id)
    }
    self$stop_if_disowned(self$proc_output(id))
  }
  private$upstream_mark_proc_stop(id)
})

extend(cmdstanr$CmdStanRun, "run_cmdstan", function() {
  if (self$method() == "diagnose") { # which prints the output of a failed run, and keeps none
    printed <- utils::capture.output(failure <- try(private$upstream_run_cmdstan(), silent = TRUE))
    self$procs$stop_if_disowned(printed)
    writeLines(printed)
    if (inherits(failure, "try-error")) stop(attr(failure, "condition"))
    return(invisible())
  }
  if (self$method() == "laplace") { # given `output_basename`, it would write over its own mode
    mode <- self$args$method_args$mode
    if (normalizePath(mode) == normalizePath(private$output_files_, mustWork = FALSE)) {
      self$args$method_args$mode <- sub("[.]csv$", "-mode.csv", mode)
      file.rename(mode, self$args$method_args$mode)
      optimum <- self$args$method_args$mode_object$runset$.__enclos_env__$private
      if (!is.null(optimum)) optimum$output_files_ <- self$args$method_args$mode
    }
  }
  private$upstream_run_cmdstan()
})

# cmdstanr takes an optimum as found once it reads "Optimization terminated normally", which
# Newton's method does not print. That method's exit status tells instead.
extend(cmdstanr$CmdStanProcs, "process_output", function(id) {
  private$upstream_process_output(id)
  succeeded <- identical(self$get_proc(id)$get_exit_status(), 0L)
  if (succeeded && any(grepl("^ *algorithm = newton$", self$proc_output(id), useBytes = TRUE))) {
    self$set_proc_state(id, new_state = 4)
  }
  invisible(self)
})

# as_cmdstan_fit() asks for the sampler's diagnostics, of which fixed_param has none.
extend(cmdstanr$CmdStanMCMC_CSV, "initialize", function(csv_contents, files, check_diagnostics = TRUE) {
  sampled <- csv_contents$metadata$algorithm != "fixed_param"
  private$upstream_initialize(csv_contents, files, check_diagnostics && sampled)
})
