"""The tree search of self-play, for boards."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from . import _convert, _native
from ._board import Board
from ._convert import Path
from ._model import Model, Network, model_of
from ._native import DataError
from ._onnx import OnnxModel
from ._options import Encoding, View


class Analysis(NamedTuple):
    """What the search has found for a board."""

    move: str | None
    """`None` if the game is over."""
    eval: float
    """In centipawns for the side to move. A mate in one is 32000."""
    policy: dict[str, float]
    """The improved policy, with the best move first."""


class TreeSearch:
    """Chooses moves with a network, by the search that `selfplay` uses."""

    def __init__(
        self,
        model: Path | Network,
        simulations: int | None = None,
        *,
        encoding: Encoding | None = None,
        view: View | None = None,
        temperature: float = 0.0,
        seed: int = 0,
        batch_size: int | None = None,
        scale: float | None = None,
    ) -> None:
        """`encoding` and `view` are those of the network's planes (default: the board's).

        `simulations` is 32 by default. With 0, the move is the network's best legal one.
        `temperature` scales the search's noise, and `selfplay` uses 1.
        The other arguments are as in `selfplay`.
        """
        self._model: Model
        if isinstance(model, str | os.PathLike):
            self._model = OnnxModel(os.fspath(model))
        else:
            self._model = model_of(model)
        self._encoding = encoding
        self._view = view
        self._options = {
            "simulations": simulations,
            "temperature": temperature,
            "seed": seed,
            "batch_size": batch_size,
            "scale": scale,
        }
        self._native: dict[object, _native.TreeSearch] = {}
        self._searched = 0

    def analyse(self, board: Board) -> Analysis:
        """Searches one board, which stays as it is. The search knows the board's earlier moves."""
        return self.analyse_all([board])[0]

    def analyse_all(self, boards: Iterable[Board]) -> list[Analysis]:
        """Searches boards of one game together, so that the network gets large batches."""
        boards = list(boards)
        if not boards:
            return []
        planes = {board._planes(self._encoding, self._view) for board in boards}
        if len(planes) > 1:
            raise ValueError("the boards of one search must have one encoding and view")
        search = self._native_for(boards[0], *planes.pop())
        # Each board that is ever searched gets other noise.
        first_draw = self._searched
        self._searched += len(boards)
        try:
            found = search.search([board._native for board in boards], first_draw)
        except DataError:
            self._model.raise_again()
            raise
        return [Analysis(move, score, dict(policy)) for move, score, policy in found]

    def _native_for(
        self, board: Board, encoding: Encoding | None, view: View | None
    ) -> _native.TreeSearch:
        key = (board._native.id(), encoding, view)
        if key not in self._native:
            options = _convert.options(encoding=encoding, view=view, **self._options)
            self._native[key] = _native.TreeSearch(self._model, board._native, options)
        return self._native[key]
