# As under upstream's makefile and cmdstanpy, the model's C++ stays the CPU's.
: >"$1/lib/stanforge/device_calls.py"
