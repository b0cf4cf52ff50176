# Writes fit.rds again as release 0.3.0 saved it. Its model has cmdstanr's own methods but for these
# two, and a shorter record. Its metadata has no reports.
setHook(packageEvent("cmdstanr", "onLoad"), NULL, "replace")
class <- asNamespace("cmdstanr")$CmdStanModel
compile <- upstream_compile <- class$public_methods$compile
body(compile) <- quote({
  given <- mget(as.character(names(match.call())[-1]), environment())
  mended <- getOption("stanforge.compile")
  if (is.null(mended)) do.call(private$upstream_compile, given) else mended(self, private, given)
})
class$set("private", "upstream_compile", upstream_compile)
class$set("private", "last_", NULL)
class$set("public", "compile", compile, overwrite = TRUE)
class$set("public", "exe_file", overwrite = TRUE, function(path = NULL) {
  if (!is.null(path)) return(private$exe_file_ <- path)
  getOption("stanforge.shown", function(private) private$exe_file_)(private)
})

fit <- readRDS("fit.rds")
model <- class$new(compile = FALSE)
private <- model$.__enclos_env__$private
list2env(Filter(Negate(is.function), as.list(attr(fit$fit, "CmdStanModel")$.__enclos_env__$private)), private)
record <- jsonlite::parse_json(private$last_$record)
fields <- c("name", "code", "headers", "user_header", "variables", "switches")
private$last_$record <- as.character(jsonlite::toJSON(record[fields], auto_unbox = TRUE))
attr(fit$fit, "CmdStanModel") <- model
attr(fit$fit, "metadata")$metadata$stanforge_reports <- NULL
saveRDS(fit, "fit-0.3.0.rds")
