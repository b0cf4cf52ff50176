"""The only layer that writes OpenCL or C++."""
