"""A predictor of hundreds of terms is a tree of that depth, which Python's own limits refuse."""

import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


def with_deep_stack(work: Callable[[], T]) -> T:
    calls, size = sys.getrecursionlimit(), threading.stack_size(512 << 20)
    sys.setrecursionlimit(100_000)
    try:
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(work).result()
    finally:
        sys.setrecursionlimit(calls)
        threading.stack_size(size)
