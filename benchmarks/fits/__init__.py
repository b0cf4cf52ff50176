"""Whole fits of four chains, in Stan and in NumPyro."""
