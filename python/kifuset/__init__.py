"""Turns board games into training data, and reads it back. `kifuset.torch` feeds PyTorch."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._data import Data, open
from ._encoding import decode_move, encode, legal_moves
from ._jobs import Summary, replay, run, sample
from ._loader import Loader
from ._native import VERSION as __version__
from ._native import DataError

__all__ = [
    "Data",
    "DataError",
    "Loader",
    "Summary",
    "__version__",
    "decode_move",
    "encode",
    "legal_moves",
    "open",
    "replay",
    "run",
    "sample",
]

if TYPE_CHECKING:
    from . import dask as dask
    from . import torch as torch
else:

    def __getattr__(name: str) -> object:
        # PyTorch is optional and slow to import, so this waits until it is asked for.
        if name in ("dask", "torch"):
            return import_module(f".{name}", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
