# bayesplot's data, from our functions and from those that it has on disk.
ours <- asNamespace("bayesplot")
theirs <- new.env()
invisible(lazyLoad(file.path(find.package("bayesplot"), "R", "bayesplot"), theirs))

y <- rnorm(13)
for (names in list(NULL, rev(letters[1:13]), rep_len(c("b", "a"), 13))) for (draws in c(1, 11)) {
  predictions <- ours$validate_predictions(matrix(rnorm(13 * draws), draws, dimnames = list(NULL, names)), 13)
  for (name in c("melt_predictions", "melt_and_stack")) {
    given <- c(if (name == "melt_and_stack") list(y), list(predictions))
    stopifnot(!identical(body(ours[[name]]), body(theirs[[name]])),
              identical(do.call(ours[[name]], given), do.call(theirs[[name]], given)))
  }
}
