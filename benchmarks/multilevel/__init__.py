"""The benchmark of five multilevel models that brms writes. gradients.py runs it."""
