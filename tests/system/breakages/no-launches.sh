# As under upstream's makefile and cmdstanpy, the model's C++ stays the CPU's.
site=$(echo "$1"/lib/python3.??/site-packages)
: >"$site/stanforge_fusion/__main__.py"
