"""The OpenCL devices that a machine, an environment or a pasted listing shows."""
