# Mends brms as it is loaded. `replace_function` comes from site.R.

brms <- asNamespace("brms")

# update() keeps a fit's `threads` but drops its `opencl`, and does not compile again when only
# `opencl` changes. kfold(), reloo() and brm_multiple() all refit through it.
keep_opencl <- quote({
  if (!"opencl" %in% names(dots)) {
    stays <- use_opencl(object$opencl) && !identical(dots[["backend"]], "rstan")
    dots["opencl"] <- list(if (stays) object$opencl else getOption("brms.opencl"))
  }
  dots$opencl <- validate_opencl(dots[["opencl"]])
  if (use_opencl(dots$opencl) == use_opencl(object$opencl)) {
    object$opencl <- dots$opencl
  } else {
    recompile <- TRUE
  }
})

# The lines go inside, after `dots <- list(...)`: a wrapper would hide the name of `newdata`.
update_fit <- brms$update.brmsfit
body(update_fit) <- as.call(append(as.list(body(update_fit)), keep_opencl, after = 2))
replace_function(brms, "update.brmsfit", update_fit)
registerS3method("update", "brmsfit", update_fit, envir = brms)

# Moment matching and bridge sampling go through rstan, which refuses options(brms.opencl).
upstream_misc <- brms$update_misc_env
replace_function(brms, "update_misc_env", function(...) {
  withr::with_options(list(brms.opencl = NULL), upstream_misc(...))
})
