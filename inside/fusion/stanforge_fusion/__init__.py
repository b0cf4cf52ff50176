"""The row compiler: it turns the sums over rows in a Stan program into OpenCL kernels.

docs/compiler.md follows a program through its modules.
"""
