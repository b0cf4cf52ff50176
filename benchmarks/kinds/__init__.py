"""Hand-written models against their twins in JAX."""
