# Runs when this environment's R starts, in place of conda's activation. Only base is loaded.

root <- normalizePath(file.path(R.home(), "..", ".."))
bin <- file.path(root, "bin")
own_files <- file.path(root, "lib", "stanforge")

path <- Sys.getenv("PATH")
if (!startsWith(path, paste0(bin, ":"))) {
  Sys.setenv(PATH = paste0(bin, ":", if (nzchar(path)) path else "/usr/bin:/bin"))
}
Sys.setenv(CMDSTAN = file.path(bin, "cmdstan"), MAKE = file.path(bin, "make"))
Sys.setenv(cmdstanr_no_ver_check = "true")
if (!nzchar(Sys.getenv("HOME"))) Sys.setenv(HOME = path.expand("~"))

# conda-forge's RcppParallel looks for TBB where it was built, and then rstan cannot compile.
Sys.setenv(TBB_INC = file.path(root, "include"), TBB_LIB = file.path(root, "lib"))

# Python gives three values of environment.json, and then the variables that the activation
# scripts of added packages set. Under -S, its own hook stays out.
printed <- pipe(open = "rb", paste(
  "cd", shQuote(Sys.glob(file.path(root, "lib", "python3.??", "site-packages"))), "&&",
  shQuote(file.path(bin, "python")), "-E -S -m stanforge_inside.activation"
))
about <- `names<-`(readBin(printed, "character", 3)[1:3], c("name", "stock", "redirecting"))
variables <- matrix(readBin(printed, "character", 10000), nrow = 2)
close(printed)
if (length(variables)) do.call(Sys.setenv, as.list(`names<-`(variables[2, ], variables[1, ])))

# These would send OpenCL to another driver.
Sys.unsetenv(strsplit(about[["redirecting"]], " ")[[1]])

# The user's libraries were built for another R. install.packages() gets one that outlasts this
# runtime: beside it, or in the user's own folder if the prefix is someone else's.
locked <- .Library
state <- Sys.getenv("XDG_STATE_HOME")
if (!startsWith(state, "/")) state <- path.expand("~/.local/state")
libraries <- file.path(
  c(dirname(root), file.path(state, "stanforge")), "libraries", about[["name"]],
  paste0("R-", getRversion()[, 1:2])
)
can_write <- function(folder) {
  dir.create(folder, showWarnings = FALSE, recursive = TRUE)
  file.access(folder, 2) == 0
}
installed_later <- unique(c(Find(can_write, libraries), Filter(dir.exists, libraries[1])))
Sys.unsetenv(c("R_LIBS", "R_LIBS_SITE"))
Sys.setenv(R_LIBS_USER = c(installed_later, locked)[1])
assign(".Library.site", character(), baseenv())
.libPaths(installed_later)

# R calls this after ~/.Rprofile, which may have put a library in front of the locked one.
attach_defaults <- .First.sys
assign(".First.sys", envir = baseenv(), function() {
  .libPaths(c(installed_later, locked, .libPaths()))
  attach_defaults()
})

replace_function <- function(namespace, name, value) {
  unlockBinding(name, namespace)
  assign(name, value, namespace)
  lockBinding(name, namespace)
}

# The function `f`, with `new` wherever its code has the expression `old`, which it must have.
rewritten <- function(f, old, new) {
  needed <- all.names(old, unique = TRUE)
  may_have_it <- function(code) is.call(code) && all(needed %in% all.names(code))
  walk <- function(code) {
    if (identical(code, old)) new else if (may_have_it(code)) as.call(lapply(code, walk)) else code
  }
  mended <- walk(body(f))
  if (identical(mended, body(f))) stop("stanforge finds no `", deparse(old), "` to mend.", call. = FALSE)
  `body<-`(f, value = mended)
}

# What changes whenever these files do. It is NULL if one is missing, or if its file system keeps
# only whole seconds, and so may not show a change.
stamp_of <- function(files) {
  state <- as.list(file.info(files, extra_cols = FALSE)[c("size", "mtime", "ctime")])
  if (isTRUE(all(unclass(state$ctime) %% 1 != 0))) c(state, list(normalizePath(files)))
}

# The function `f`, which makes one fit, showing each notice of its programs once. The code goes
# into `f` itself, because a saved model takes its methods along.
as_one_fit <- function(f) {
  `body<-`(f, value = bquote({
    heard <- character()
    withCallingHandlers(.(body(f)), stanforge_notice = function(notice) {
      if (notice$gist %in% heard) invokeRestart("muffleMessage")
      heard <<- c(heard, notice$gist)
    })
  }))
}

# The guides begin by installing cmdstanr and brms, which would shadow the locked ones.
setHook(packageEvent("utils", "onLoad"), function(...) {
  upstream <- asNamespace("utils")$install.packages
  replace_function(asNamespace("utils"), "install.packages", function(pkgs, ...) {
    if (missing(pkgs)) return(upstream(...))
    present <- pkgs %in% list.files(locked)
    if (any(present)) message("Locked in this environment, so left as is: ", toString(pkgs[present]))
    if (!all(present)) upstream(pkgs[!present], ...)
    invisible(NULL)
  })
})

# Rscript cannot ask for a mirror. The first in R's own list leads to one nearby.
setHook(packageEvent("utils", "onLoad"), function(...) {
  repos <- getOption("repos")
  if ("@CRAN@" %in% repos) {
    mirrors <- asNamespace("utils")$read.csv(file.path(R.home("doc"), "CRAN_mirrors.csv"), nrows = 1)
    options(repos = replace(repos, repos == "@CRAN@", mirrors$URL))
  }
})

# brms's own default is rstan, which has no OpenCL. ~/.Rprofile is read later, and can change this.
options(brms.backend = "cmdstanr")

# The hooks lean on a package's insides, so they go only on the versions that they know. With any
# other, `lost` says what is missing, and the function named `refused` is an error. With no
# `lost`, only time is.
mend <- function(package, known, files, lost = NULL, refused = NULL) {
  setHook(packageEvent(package, "onLoad"), function(name, folder) {
    version <- getNamespaceVersion(package)
    if (grepl(known, version)) {
      for (file in files) sys.source(file.path(own_files, file), new.env(parent = environment(mend)))
      return()
    }
    if (is.null(lost)) return()
    remedy <- if (normalizePath(dirname(folder)) == normalizePath(locked)) {
      "Run `stanforge verify`, which says how to get the locked one back."
    } else {
      sprintf("Run remove.packages(%s, %s), and start R again.", deparse(package), deparse(dirname(folder)))
    }
    problem <- sprintf("stanforge does not know %s %s (%s). %s\n%s", package, version, folder, lost, remedy)
    for (name in intersect(refused, names(asNamespace(package)))) {
      replace_function(asNamespace(package), name, function(...) stop(problem, call. = FALSE))
    }
    warning(problem, call. = FALSE, immediate. = TRUE)
  })
}
if (!identical(about[["stock"]], "True")) {
  for_cmdstanr <- c("cmdstanr.R", "cmdstanr_runs.R", "cmdstanr_files.R", "cmdstanr_warmup.R")
  mend("cmdstanr", "^0[.]9[.]0$", for_cmdstanr, refused = "cmdstan_model", paste(
    "It knows 0.9.0, and with another it cannot make sure that a model runs the program that was",
    "asked for, so none can be made."
  ))
  mend("bayesplot", "^1[.]15[.]0$", "bayesplot.R")
  mend("brms", "^2[.]23[.]", c("brms.R", "brms_methods.R"), paste(
    "It knows 2.23, and leaves another as it is: update() and kfold() may then run on the CPU,",
    "and Pathfinder and fixed_param may fail."
  ))
}
