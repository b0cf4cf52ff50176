"""Building Stan models: what the makefile, cmdstanpy and cmdstanr share."""
