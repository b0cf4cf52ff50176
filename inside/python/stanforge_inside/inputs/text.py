"""Bytes to text."""

import json


def decode(data: bytes) -> str:
    """UTF-8, -16 or -32. A byte that fits none, as in a Latin-1 comment, becomes U+FFFD."""
    return data.decode(json.detect_encoding(data), "replace")


def with_plain_spaces(code: str) -> str:
    """Code that is copied from a web page has no-break spaces, which stanc refuses."""
    return code.replace("\u00a0", " ")
