"""`doctor`: why the GPU is not used, and what to do."""
