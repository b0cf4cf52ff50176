"""Packages from PyPI: chosen by uv around what conda-forge provides, and pinned as wheels."""
