"""A dataset's planes and labels for any position, at inference time."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _convert, _native


def encode(
    sfens: str | Iterable[str],
    game: str = "shogi",
    encoding: str = "pieces",
    *,
    view: str | None = None,
    size: int | None = None,
    dtype: DTypeLike = "uint8",
) -> NDArray[Any]:
    """Planes `[N, C, ranks, files]`, or `[C, ranks, files]` for a single string.

    An encoding of features gives `[N, 2, active]` instead, always as int32.

    A Go position is `startpos` on a board of `size`, or a board's text; `moves pd dp` may follow.
    """
    options = _convert.options(
        game=game, encoding=encoding, view=view, size=size, dtype=np.dtype(dtype).name
    )
    if isinstance(sfens, str):
        return _native.encode([sfens], options).squeeze(0)
    return _native.encode(list(sfens), options)


def legal_moves(
    sfen: str,
    game: str = "shogi",
    encoding: str = "pieces",
    *,
    view: str | None = None,
    size: int | None = None,
) -> dict[int, str]:
    """The policy label of each legal move, with the move in USI, or as an SGF point."""
    return dict(
        _native.legal_moves(
            sfen, _convert.options(game=game, encoding=encoding, view=view, size=size)
        )
    )


def decode_move(
    sfen: str,
    label: int,
    game: str = "shogi",
    encoding: str = "pieces",
    *,
    view: str | None = None,
    size: int | None = None,
) -> str:
    """The move that a policy label names. Raises `DataError` unless it is legal."""
    move = legal_moves(sfen, game, encoding, view=view, size=size).get(int(label))
    if move is None:
        raise _native.DataError(f"label {int(label)} names no legal move in {json.dumps(sfen)}")
    return move
