# Runs when this environment's R starts, in place of conda's activation. Only base is loaded.

root <- normalizePath(file.path(R.home(), "..", ".."))
bin <- file.path(root, "bin")
own_files <- file.path(root, "lib", "stanforge")

# The words of one value in environment.json, which has a key on each line.
about <- readLines(file.path(root, "share", "stanforge", "recipe", "environment.json"))
described <- function(key) {
  line <- about[startsWith(about, sprintf('  "%s":', key))]
  scan(text = gsub("^[^:]*:|[][,]", " ", line), what = "", quiet = TRUE)
}

path <- Sys.getenv("PATH")
if (!startsWith(path, paste0(bin, ":"))) {
  Sys.setenv(PATH = paste0(bin, ":", if (nzchar(path)) path else "/usr/bin:/bin"))
}
Sys.setenv(CMDSTAN = file.path(bin, "cmdstan"), MAKE = file.path(bin, "make"))
Sys.setenv(cmdstanr_no_ver_check = "true")
if (!nzchar(Sys.getenv("HOME"))) Sys.setenv(HOME = path.expand("~"))

# conda-forge's RcppParallel looks for TBB where it was built, and then rstan cannot compile.
Sys.setenv(TBB_INC = file.path(root, "include"), TBB_LIB = file.path(root, "lib"))

# What the activation scripts of added packages set. Under -S, Python's own hook stays out.
local({
  packages <- Sys.glob(file.path(root, "lib", "python3.??", "site-packages"))
  printed <- pipe(open = "rb", paste(
    "cd", shQuote(packages), "&&", shQuote(file.path(bin, "python")),
    "-E -S -m stanforge_inside.activation"
  ))
  words <- matrix(readBin(printed, "character", 10000), nrow = 2)
  close(printed)
  if (length(words)) do.call(Sys.setenv, as.list(`names<-`(words[2, ], words[1, ])))
})

# These would send OpenCL to another driver.
Sys.unsetenv(described("redirecting"))

# The user's libraries were built for another R. install.packages() gets one that outlasts this
# runtime: beside it, or in the user's own folder if the prefix is someone else's.
locked <- .Library
state <- Sys.getenv("XDG_STATE_HOME")
if (!startsWith(state, "/")) state <- path.expand("~/.local/state")
libraries <- file.path(
  c(dirname(root), file.path(state, "stanforge")), "libraries", described("name"),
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
# other, `lost` says what is missing, and the function named `refused` is an error.
mend <- function(package, known, files, lost, refused = NULL) {
  setHook(packageEvent(package, "onLoad"), function(name, folder) {
    version <- getNamespaceVersion(package)
    if (grepl(known, version)) {
      for (file in files) sys.source(file.path(own_files, file), new.env(parent = environment(mend)))
      return()
    }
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
if (described("stock") == "false") {
  mend("cmdstanr", "^0[.]9[.]0$", c("cmdstanr.R", "cmdstanr_runs.R"), refused = "cmdstan_model", paste(
    "It knows 0.9.0, and with another it cannot make sure that a model runs the program that was",
    "asked for, so none can be made."
  ))
  mend("brms", "^2[.]23[.]", "brms.R", paste(
    "It knows 2.23, and leaves another as it is: update() and kfold() may then run on the CPU,",
    "and Pathfinder and fixed_param may fail."
  ))
}
