"""The machine that stanforge runs on: facts gathered first, then judged by pure functions."""
