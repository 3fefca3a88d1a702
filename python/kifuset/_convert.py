"""Converting Python arguments to the JSON that the native module takes."""

import datetime
import json
import operator
import os
from typing import Any, Protocol, runtime_checkable

import numpy as np

Path = str | os.PathLike[str]
# The options that take a list of names or paths.
LISTS = (
    "inputs",
    "extra",
    "exclude",
    "ending",
    "engine_option",
    "freeze",
    "player",
    "player_contains",
    "black",
    "white",
    "moves_of",
)


@runtime_checkable
class Position(Protocol):
    """Stands for `Board`. To import that class here would make a cycle of imports."""

    def sfen(self) -> str: ...


class DefaultSplit(str):
    """A split that the user did not ask for. It gives way to the one in a path like `DIR:val`."""


TRAIN = DefaultSplit("train")


def options(**given: object) -> str:
    """Writes the options as JSON. One that is None is left out, so that it gets its default.

    A name loses the `_` at its end, which `from_` needs in Python.
    """

    def plain(value: Any) -> object:
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, Position):
            return value.sfen()
        if isinstance(value, datetime.date):
            return value.strftime("%Y-%m-%d")
        return value.item() if isinstance(value, np.generic) else operator.index(value)

    if isinstance(given.get("split"), DefaultSplit):
        given["default_split"] = given.pop("split")
    keys = {key.removesuffix("_"): value for key, value in given.items() if value is not None}
    return json.dumps(keys, default=plain)


def names(given: object) -> object:
    """Turns a single name or path into a list of one, and a set into a list."""
    if isinstance(given, set | frozenset):
        return sorted(given)
    return [given] if isinstance(given, str | os.PathLike) else given


def with_lists(flags: dict[str, object]) -> dict[str, object]:
    """The same flags, with a list for each one that takes a list."""
    return flags | {key: names(flags[key]) for key in LISTS if key in flags}
