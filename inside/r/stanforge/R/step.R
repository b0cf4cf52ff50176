# Runs a step of stanforge_inside.models, and returns what it prints. The hooks call this too.
step <- function(...) {
  printed <- withr::local_tempfile()
  done <- processx::run(file.path(normalizePath(file.path(R.home(), "..", "..")), "bin", "python"),
                        c("-I", "-m", "stanforge_inside.models", ...),
                        stdout = printed, error_on_status = FALSE)
  if (done$status != 0) stop(done$stderr, call. = FALSE)
  if (nzchar(done$stderr)) message(done$stderr, appendLF = FALSE)
  rawToChar(readBin(printed, "raw", file.size(printed)))
}
