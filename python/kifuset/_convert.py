"""Converting Python arguments to the JSON that the native module takes."""

import json
import operator
import os
from typing import Any

Path = str | os.PathLike[str]


def options(**given: object) -> str:
    """Writes the options as JSON. One that is None is left out, so that it gets its default."""

    def plain(value: Any) -> object:
        return os.fspath(value) if isinstance(value, os.PathLike) else operator.index(value)

    return json.dumps(
        {key: value for key, value in given.items() if value is not None}, default=plain
    )


def names(given: object) -> object:
    """Turns a single name or path into a list of one, and a set into a list."""
    if isinstance(given, set | frozenset):
        return sorted(given)
    return [given] if isinstance(given, str | os.PathLike) else given
