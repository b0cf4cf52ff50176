"""Builds a locked environment in which Stan runs on the GPU, and proves it."""
