"""The array program: its operations, and how it is built, rewritten, printed and verified."""
