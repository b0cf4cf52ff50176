"""The row compiler: it turns the sums over rows in a Stan program into OpenCL kernels.

docs/insides.md follows a program through its layers.
"""
