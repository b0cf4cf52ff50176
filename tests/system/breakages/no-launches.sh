# As upstream's makefile does under cmdstanpy, lose the flag on its way to stanc.
sed -i 's/,--use-opencl)/,)/' "$1/bin/cmdstan/makefile"
