"""Options on their way to the native module."""

import json
import operator
import os
from typing import Any

Path = str | os.PathLike[str]


def options(**given: object) -> str:
    """None stands for the default."""

    def plain(value: Any) -> object:
        return os.fspath(value) if isinstance(value, os.PathLike) else operator.index(value)

    return json.dumps(
        {key: value for key, value in given.items() if value is not None}, default=plain
    )


def names(given: object) -> object:
    """Lets one name stand for a list of one."""
    return [given] if isinstance(given, str | os.PathLike) else given
