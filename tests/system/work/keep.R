# `save` installs a package with compiled code and saves a file; `load` prints what they hold.
saved <- file.path(Sys.getenv("CMDSTAN"), "saved.txt")
if (commandArgs(TRUE) == "save") {
  dir.create("mine/src", recursive = TRUE)
  writeLines(c("Package: mine", "Version: 1.0"), "mine/DESCRIPTION")
  writeLines("useDynLib(mine)", "mine/NAMESPACE")
  writeLines("void answer(int *out) { *out = 42; }", "mine/src/answer.c")
  install.packages("mine", repos = NULL)
  writeLines("saved", saved)
} else {
  library(mine)
  cat(readLines(saved), .C("answer", 0L)[[1]])
}
