"""The two places an environment can be: a Docker image, or a plain directory (a prefix)."""
