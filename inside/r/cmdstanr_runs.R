# Mends how cmdstanr runs Stan's algorithms.

cmdstanr <- asNamespace("cmdstanr")

# Adds to a method of an R6 class. The code runs in the object, and can call the method as it was.
extend <- function(class, name, method) {
  class$set("private", paste0("upstream_", name), class$public_methods[[name]], overwrite = TRUE)
  class$set("public", name, method, overwrite = TRUE)
}

# Shows the notices among these lines of stderr, whatever `show_exceptions` is, and returns the
# other lines. A program that finds its own results wrong gives an error, which ends the other
# chains. `rest` is read only then. stanforge_inside/models/notices.py tells the two apart.
cmdstanr$CmdStanProcs$set("public", "show_notices", overwrite = TRUE, function(lines, rest = NULL) {
  is_ours <- grepl("^stanforge: ", lines, useBytes = TRUE)
  for (at in which(is_ours)) {
    gist <- stanforge:::step("gist", lines[at])
    if (!nzchar(gist)) stop(paste(c(lines[at:length(lines)], rest), collapse = "\n"), call. = FALSE)
    message(structure(class = c("stanforge_notice", "message", "condition"),
                      list(message = paste0(lines[at], "\n"), call = NULL, gist = gist)))
  }
  lines[!is_ours]
})
cmdstanr$CmdStanProcs$set("public", "process_error_output", overwrite = TRUE, function(id) {
  lines <- self$get_proc(id)$read_error_lines()
  private$proc_output_[[id]] <- c(private$proc_output_[[id]], lines)
  others <- self$show_notices(lines, rest = self$get_proc(id)$read_all_error_lines())
  if (private$show_stderr_messages_) for (line in others) message("Chain ", id, " ", line)
})

# This is called as each process ends, and cmdstanr would leave its last lines unread.
extend(cmdstanr$CmdStanProcs, "mark_proc_stop", function(id) {
  process <- self$get_proc(id)
  while (process$is_incomplete_error() && process$poll_io(0)[["error"]] == "ready") {
    self$process_error_output(id)
  }
  private$upstream_mark_proc_stop(id)
})

# $diagnose() sends stderr to a file, which it prints only after a failure.
has_failed <- quote(is.na(ret$status) || ret$status != 0)
cmdstanr$CmdStanRun$set("private", "run_diagnose_", overwrite = TRUE, rewritten(
  cmdstanr$CmdStanRun$private_methods$run_diagnose_, has_failed, bquote({
    writeLines(procs$show_notices(readLines(stderr_file, warn = FALSE)), stderr_file)
    .(has_failed)
  })
))

# $laplace() makes two runs.
laplace <- as_one_fit(cmdstanr$CmdStanModel$public_methods$laplace)
cmdstanr$CmdStanModel$set("public", "laplace", laplace, overwrite = TRUE)

extend(cmdstanr$CmdStanRun, "run_cmdstan", as_one_fit(function() {
  if (self$method() == "laplace") { # given `output_basename`, it would write over its own mode
    mode <- self$args$method_args$mode
    if (normalizePath(mode) == normalizePath(private$output_files_, mustWork = FALSE)) {
      self$args$method_args$mode <- sub("[.]csv$", "-mode.csv", mode)
      file.rename(mode, self$args$method_args$mode)
      optimum <- self$args$method_args$mode_object$runset$.__enclos_env__$private
      if (!is.null(optimum)) optimum$output_files_ <- self$args$method_args$mode
    }
  }
  withr::with_envvar(c(STANFORGE_PROCESSES = self$procs$num_procs()), private$upstream_run_cmdstan())
}))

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

# R is idle while it waits for the programs. brms.R has something for it to do.
extend(cmdstanr$CmdStanProcs, "wait", function(s) {
  getOption("stanforge.meanwhile", invisible)()
  private$upstream_wait(s)
})
