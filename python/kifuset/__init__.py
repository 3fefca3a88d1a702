"""Turns board games into training data, and reads it back. `kifuset.torch` feeds PyTorch."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._board import Board
from ._commands import augment, check, convert, count, info, report, search, verify
from ._data import Data, open
from ._encoding import decode_move, encode, legal_moves
from ._jobs import replay, run, sample, selfplay
from ._layers import add_column, label, layers, remove_layer
from ._loader import Loader
from ._native import VERSION as __version__
from ._native import DataError, Move
from ._records import Record, Records, read
from ._search import TreeSearch
from ._summary import Summary

__all__ = [
    "Board",
    "Data",
    "DataError",
    "Loader",
    "Move",
    "Record",
    "Records",
    "Summary",
    "TreeSearch",
    "__version__",
    "add_column",
    "augment",
    "check",
    "convert",
    "count",
    "decode_move",
    "encode",
    "info",
    "label",
    "layers",
    "legal_moves",
    "open",
    "read",
    "remove_layer",
    "replay",
    "report",
    "run",
    "sample",
    "search",
    "selfplay",
    "verify",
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
