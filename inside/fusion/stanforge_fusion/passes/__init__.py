"""Functions from program to program, in the order of `compiler.PASSES`, and what they ask."""
