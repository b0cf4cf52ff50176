"""Removing from pasted text what should not be posted. Every pattern takes linear time."""
