"""The same environment, for another place."""
