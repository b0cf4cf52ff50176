"""Why a GPU is not used: the devices there are, what is wrong, and what a model offloads."""
