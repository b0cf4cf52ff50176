# Mends cmdstanr as it is loaded. `root`, `own_files` and `replace_function` come from site.R.

cmdstanr <- asNamespace("cmdstanr")
cmdstan <- file.path(root, "bin", "cmdstan")

plain_name <- function(text) gsub("[^A-Za-z0-9_.-]", "_", text, useBytes = TRUE)

# cmdstanr reuses any program that is newer than its source, however it was built. Here make
# always runs; it takes what has been compiled before from its cache.
compile_as_asked <- function(self, private, given) {
  upstream <- function(arguments) do.call(private$upstream_compile, arguments, quote = TRUE)
  settings <- c("cpp_options", "stanc_options", "include_paths", "user_header")
  forced <- isTRUE(given$force_recompile)
  names_a_program <- is.null(private$last_) && !forced &&
    length(c(given$cpp_options, private$precompile_cpp_options_)) == 0 &&
    isTRUE(file.exists(self$exe_file()))
  foreign <- normalizePath(cmdstanr$cmdstan_path()) != cmdstan
  if (foreign) {
    warning("set_cmdstan_path() has chosen another CmdStan, which does not use this ",
            "environment's device. To come back, call set_cmdstan_path().", call. = FALSE)
  }
  if (foreign || names_a_program || length(self$stan_file()) == 0 || isTRUE(given$dry_run)) {
    return(upstream(given))
  }

  # What this call leaves out comes from cmdstan_model(), or from the last compile.
  earlier <- if (is.null(private$last_)) {
    list(cpp_options = private$precompile_cpp_options_,
         stanc_options = private$precompile_stanc_options_,
         include_paths = private$precompile_include_paths_)
  } else {
    private$last_$settings
  }
  for (name in setdiff(names(earlier), names(given))) given[[name]] <- earlier[[name]]
  asked <- given[intersect(settings, names(given))]

  usual <- c(private$last_$usual, self$exe_file(), cmdstanr$strip_ext(self$stan_file()))[1]
  folder <- c(given$dir, if (is.null(private$last_)) private$dir_)[1]
  if (!is.null(folder)) {
    checkmate::assert_directory_exists(folder, access = "rw")
    usual <- file.path(normalizePath(folder), basename(usual))
  }

  # cmdstanr compiles a copy with a random name, which would land in the C++ and miss the cache.
  flags <- as.list(given$stanc_options)
  if (is.null(flags[["name"]])) flags[["name"]] <- paste0(plain_name(self$model_name()), "_model")
  if (is.null(flags[["filename-in-msg"]])) {
    flags[["filename-in-msg"]] <- plain_name(basename(self$stan_file()))
  }

  scratch <- tempfile("program-")
  dir.create(scratch)
  program <- self$exe_file()
  on.exit({
    unlink(scratch, recursive = TRUE)
    private$exe_file_ <- program
  })
  private$exe_file_ <- file.path(scratch, "program")
  given[c("dir", "force_recompile", "stanc_options")] <- list(scratch, TRUE, flags)
  upstream(given)
  # brms rebuilds a saved fit's program once the session's temporary one is gone. Were it
  # kept longer, the fit would go on using the environment that it was first made in.
  temporary <- startsWith(normalizePath(dirname(usual)), normalizePath(tempdir()))
  kept <- processx::run(
    file.path(own_files, "keep-program"),
    c(private$exe_file_, usual, if (temporary) file.path(tempdir(), "stanforge-programs"))
  )
  program <- sub("\n$", "", kept$stdout)
  private$last_ <- list(settings = asked, usual = usual)

  # cmdstanr takes `opencl_ids` only after `stan_opencl` in just that spelling, though the
  # switch may come from make/local or be in capitals.
  on_device <- cmdstanr$model_compile_info(program)[["STAN_OPENCL"]]
  if (!is.null(on_device)) private$cpp_options_[["stan_opencl"]] <- if (on_device) TRUE
  invisible(self)
}

# A saved model object takes its methods along, so the method looks up this session's function.
options(stanforge.compile = compile_as_asked)
compile <- upstream_compile <- cmdstanr$CmdStanModel$public_methods$compile
body(compile) <- quote({
  given <- mget(as.character(names(match.call())[-1]), environment())
  mended <- getOption("stanforge.compile")
  if (is.null(mended)) do.call(private$upstream_compile, given) else mended(self, private, given)
})
cmdstanr$CmdStanModel$set("private", "upstream_compile", upstream_compile, overwrite = TRUE)
cmdstanr$CmdStanModel$set("private", "last_", NULL, overwrite = TRUE)
cmdstanr$CmdStanModel$set("public", "compile", compile, overwrite = TRUE)

# $init_model_methods() compiles the model's C++ again, with no regard to how it was translated.
upstream_source <- cmdstanr$rcpp_source_stan
replace_function(cmdstanr, "rcpp_source_stan", function(code, ...) {
  for_device <- any(grepl("\"stancflags = [^\n]*--use-opencl", code))
  withr::with_envvar(c(STAN_OPENCL = if (for_device) "true" else NA), upstream_source(code, ...))
})

# Another CmdStan would take this one's place, and not reach the device.
replace_function(cmdstanr, "cmdstan_default_path", function(...) cmdstan)
replace_function(cmdstanr, "install_cmdstan", function(...) {
  message("This environment has its own CmdStan, so none is installed: ", cmdstan)
  invisible(NULL)
})
