"""A user's Stan program and its data."""
