# Mends bayesplot as it is loaded. It makes several strings for each element of the predictions,
# which is slow for a large pp_check(). Every result is the one that bayesplot gives.

bayesplot <- asNamespace("bayesplot")

# As factor(labels(x), levels = unique(labels(x))).
in_order <- function(x, labels = identity) {
  distinct <- unique(x)
  own <- labels(distinct)
  factor(own, levels = unique(own))[match(x, distinct)]
}

melt <- bayesplot$melt_predictions
melt <- rewritten(melt, quote(rep_labels <- create_rep_ids(out$rep_id)), NULL)
melt <- rewritten(melt, quote(factor(rep_labels, levels = unique(rep_labels))),
                  bquote(.(in_order)(out$rep_id, create_rep_ids)))
melt <- rewritten(melt, quote(factor(y_names, levels = unique(y_names))), bquote(.(in_order)(y_names)))
replace_function(bayesplot, "melt_predictions", melt)

replace_function(bayesplot, "melt_and_stack", rewritten(
  bayesplot$melt_and_stack,
  quote(ifelse(.data$is_y, y_text, yrep_text) %>% factor(levels = c(y_text, yrep_text))),
  quote(factor(1:2, labels = c(y_text, yrep_text))[2L - .data$is_y])
))
