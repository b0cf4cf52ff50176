"""Derives, from a Stan program, one that only finds the log likelihood of each observation."""
