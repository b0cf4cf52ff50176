# As under upstream's makefile and cmdstanpy, the model's C++ stays the CPU's.
: >"$(echo "$1"/lib/python3.??/site-packages)/stanforge_inside/device_calls.py"
