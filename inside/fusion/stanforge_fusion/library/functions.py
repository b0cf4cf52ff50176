"""Every function of containers that has a rule, by name."""

from . import algebra, containers, reshaping, series

__all__ = ["FUNCTIONS", "algebra", "reshaping", "series"]  # each of these adds its own

FUNCTIONS = containers.FUNCTIONS
