"""A dataset's planes and labels for any position, at inference time."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _convert, _native
from ._options import Coordinates
from ._records import Record


def position_text(position: str | Record) -> str:
    """A record stands for its last position. In Go, the earlier boards come with it."""
    if not isinstance(position, Record):
        return position
    return position.write("sgf") if position.variant == "go" else position.final


def encode(
    sfens: str | Record | Iterable[str | Record],
    game: str = "shogi",
    encoding: str = "pieces",
    *,
    view: str | None = None,
    size: int | None = None,
    dtype: DTypeLike = "uint8",
) -> NDArray[Any]:
    """Planes `[N, C, ranks, files]`, or `[C, ranks, files]` for a single position.

    An encoding of features gives `[N, 2, active]` instead, always as int32.

    `moves ...` may follow a position. One of Go is `startpos` on a board of `size`, a board's text,
    or the text of an SGF record. A record stands for the end of its main line.
    """
    options = _convert.options(
        game=game, encoding=encoding, view=view, size=size, dtype=np.dtype(dtype).name
    )
    if isinstance(sfens, bytes):
        raise TypeError("a position is text, not bytes; kifuset.read gives the records of a file")
    if isinstance(sfens, str | Record):
        return _native.encode([position_text(sfens)], options).squeeze(0)
    return _native.encode(list(map(position_text, sfens)), options)


def legal_moves(
    sfen: str,
    game: str = "shogi",
    encoding: str = "pieces",
    *,
    view: str | None = None,
    size: int | None = None,
    coordinates: Coordinates = "sgf",
) -> dict[int, str]:
    """The policy label of each legal move, with the move in USI, or as a point of Go."""
    options = _convert.options(
        game=game, encoding=encoding, view=view, size=size, coordinates=coordinates
    )
    return dict(_native.legal_moves(sfen, options))


def decode_move(
    sfen: str,
    label: int,
    game: str = "shogi",
    encoding: str = "pieces",
    *,
    view: str | None = None,
    size: int | None = None,
    coordinates: Coordinates = "sgf",
) -> str:
    """The move that a policy label names. Raises `DataError` unless it is legal."""
    move = legal_moves(sfen, game, encoding, view=view, size=size, coordinates=coordinates).get(
        int(label)
    )
    if move is None:
        raise _native.DataError(f"label {int(label)} names no legal move in {json.dumps(sfen)}")
    return move
