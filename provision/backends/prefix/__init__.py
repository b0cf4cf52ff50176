"""The prefix back end: a plain directory."""
