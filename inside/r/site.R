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

mend <- function(package) {
  setHook(packageEvent(package, "onLoad"), function(...) {
    sys.source(file.path(own_files, paste0(package, ".R")), new.env(parent = environment(mend)))
  })
}
if (described("stock") == "false") {
  mend("cmdstanr")
  mend("brms")
}
