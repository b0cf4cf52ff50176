"""Proving that an environment works: facts are gathered inside it, and judged outside."""
