"""Running a user's function on batches in the background."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
# How many results are made before they are asked for.
_AHEAD = 2


def mapped_in_background(
    function: Callable[[Item], Result],
    items: Iterator[Item],
    context: AbstractContextManager[object],
) -> Generator[Result, None, None]:
    """Like `map`, but one other thread takes the items and calls `function`, inside `context`.

    With one thread, `function` sees the items in order, and needs no locks.
    """

    def next_result() -> list[Result]:
        """Returns an empty list after the last item."""
        with context:
            for item in items:
                return [function(item)]
        return []

    executor = ThreadPoolExecutor(1, "kifuset-transform")
    try:
        futures = deque(executor.submit(next_result) for _ in range(_AHEAD))
        while result := futures.popleft().result():
            futures.append(executor.submit(next_result))
            yield result.pop()
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
