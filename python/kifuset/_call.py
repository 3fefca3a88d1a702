"""Calling a command of the native module, on files or on records that Python supplies."""

import itertools
import json
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from . import _convert, _native
from ._messages import Progress, warn

Feed = Callable[[], list[_native.Record | str]]
# The native module asks for this many records at a time.
FEED_ITEMS = 256


def native_record(item: object) -> _native.Record | None:
    record = getattr(item, "_native", None)
    return record if isinstance(record, _native.Record) else None


def is_game(item: object) -> bool:
    """Whether an input is a game itself, and not the path of games."""
    if isinstance(item, str):
        return ("\n" in item or _native.is_usi_line(item)) and not os.path.exists(item)
    return native_record(item) is not None


def feed_of(games: Iterator[object]) -> Feed:
    def convert(item: object) -> _native.Record | str:
        game = item if isinstance(item, str) else native_record(item)
        if game is None:
            raise TypeError(f"expected a record or a line of USI, not {type(item).__name__}")
        return game

    return lambda: [convert(item) for item in itertools.islice(games, FEED_ITEMS)]


def paths_or_feed(inputs: Any) -> tuple[list[object], Feed | None]:
    """The first input tells whether all are paths or games. A feed is read in place of `-`."""
    is_one = isinstance(inputs, str | os.PathLike) or not isinstance(inputs, Iterable)
    rest = iter([inputs] if is_one else inputs)
    first = list(itertools.islice(rest, 1))
    if all(map(is_game, first)):
        return ["-"], feed_of(itertools.chain(first, rest))
    paths = [*first, *rest]
    for path in paths:
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"expected paths, records or lines of USI, not {type(path).__name__}")
    return paths, None


def command(name: str, quiet: bool = True, **flags: object) -> tuple[Any, bytes]:
    """Returns the command's result, and the text or the bytes that it gives besides."""
    feed = None
    if "inputs" in flags:
        flags["inputs"], feed = paths_or_feed(flags["inputs"])
        flags = _convert.with_lists(flags)
    with Progress(name, quiet) as progress:
        text, printed = _native.command(name, _convert.options(**flags), progress, feed)
    result = json.loads(text)
    if "summary" in result:
        for message in result["summary"]["warnings"]:
            warn(message)
    return result, printed
