"""Options on their way to the native module, and arrays on their way back."""

import json
import operator
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._native import Memory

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


class _Owner:
    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.__array_interface__ = {
            "version": 3,
            "shape": tuple(memory.shape),
            "typestr": np.dtype(memory.dtype).str,
            "data": (memory.address, False),
        }


def array(memory: Memory) -> NDArray[Any]:
    """Copies nothing. The memory is not reused while the array or any view of it lives."""
    return np.asarray(_Owner(memory))
