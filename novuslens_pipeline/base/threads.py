"""Keeping a second core busy. polars and DuckDB let go of the interpreter while they work."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")


def ahead(items: Iterable[Item]) -> Iterator[Item]:
    """The same items in the same order, each made while the caller works on the one before."""
    boxed = ([item] for item in items)
    beside = ThreadPoolExecutor(1)
    try:
        coming = beside.submit(next, boxed, None)
        while box := coming.result():
            coming = beside.submit(next, boxed, None)
            yield box.pop()
    finally:
        # An abandoned generator may be closed on any thread, the worker's included.
        beside.shutdown(wait=False)
