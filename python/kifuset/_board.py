"""A board on which moves can be played and taken back."""

import functools
import operator
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _convert, _native
from ._convert import Path
from ._model import Network
from ._options import Coordinates, Count, Encoding, Game, View


class Outcome(NamedTuple):
    """How the rules have ended a game."""

    winner: Literal["black", "white", "draw"]
    reason: Literal["mate", "declaration", "repetition", "perpetual-check", "score"]


class SearchResult(NamedTuple):
    """The best move, and its eval in centipawns for the side to move. A mate is 32000."""

    move: str | None
    eval: float


class Mate(NamedTuple):
    """The first move of a mate, and the number of moves of both sides that the mate takes."""

    move: str
    plies: int


@functools.cache
def encoder_for(
    game: str, size: int | None, encoding: str | None, view: str | None, dtype: str | None
) -> _native.Encoder:
    options = _convert.options(game=game, size=size, encoding=encoding, view=view, dtype=dtype)
    return _native.Encoder(options)


class Board:
    """A position of shogi, one of its small variants or Go, with the moves that led to it.

    A move is a string: USI such as "7g7f" in shogi. In Go it is "pass", or a point such as "pd"
    or "Q16".
    """

    def __init__(
        self,
        sfen: str = "startpos",
        game: Game | None = None,
        *,
        size: int | None = None,
        komi: float | None = None,
        coordinates: Coordinates = "sgf",
        encoding: Encoding | None = None,
        view: View | None = None,
    ) -> None:
        """`sfen` is "startpos", an SFEN, a FEN or a Go board. "moves" and moves may follow it.

        Without `game`, the position tells its own, and "startpos" is shogi. `size` (default: 19),
        `komi` (default: 7.5) and `coordinates` are for Go. `encoding` and `view` are the defaults
        of the methods that have these arguments.
        """
        self._native = _native.Board(sfen, game, size, komi)
        self.coordinates = coordinates
        self._encoding = encoding
        self._view = view

    @classmethod
    def _wrap(
        cls, native: _native.Board, encoding: Encoding | None = None, view: View | None = None
    ) -> Self:
        board = cls.__new__(cls)
        board._native = native
        board._encoding = encoding
        board._view = view
        return board

    @property
    def game(self) -> Game:
        """The name of the game."""
        return self._native.id()[0]

    @property
    def coordinates(self) -> Coordinates:
        """How the board names the points of Go. It can be set. Moves may be given in either way."""
        return self._native.coordinates()

    @coordinates.setter
    def coordinates(self, name: Coordinates) -> None:
        self._native.set_coordinates(name)

    @property
    def turn(self) -> Literal["black", "white"]:
        """The side to move."""
        return self._native.turn()

    @property
    def ply(self) -> int:
        """How many moves came before the position. An SFEN's move number counts too."""
        return self._native.ply()

    @property
    def moves(self) -> list[str]:
        """A new list of the moves that `pop` can take back, with the oldest first."""
        return self._native.moves()

    def sfen(self) -> str:
        """The position as an SFEN, or as the text of a Go board."""
        return self._native.sfen()

    def usi(self) -> str:
        """The first position and the moves, as `Board` reads them. In shogi, `replay` does too."""
        return ("" if self.game == "go" else "position sfen ") + self._native.line_text()

    def legal_moves(self) -> list[str]:
        """Every move that `push` takes."""
        return self._native.legal_moves()

    def is_legal(self, move: str) -> bool:
        """Whether `push` takes the move."""
        return self._native.is_legal(move)

    def push(self, move: str | _native.Move) -> None:
        """Plays a move. An illegal one raises `ValueError` with the rule that it breaks."""
        self._native.push(move.usi if isinstance(move, _native.Move) else move)

    def pop(self) -> str:
        """Takes back the last move, and returns it. Raises `IndexError` if there is none."""
        move = self._native.pop()
        if move is None:
            raise IndexError("there is no move to take back")
        return move

    def copy(self) -> Self:
        """A board with the same moves, which changes on its own."""
        return self._wrap(self._native.copy(None), self._encoding, self._view)

    def is_check(self) -> bool:
        """Whether the side to move is in check."""
        return self._native.in_check()

    def is_checkmate(self) -> bool:
        """Whether the side to move is in check, and has no legal move."""
        return self.is_check() and not self.legal_moves()

    def is_repetition(self, count: int = 4) -> bool:
        """Whether the position has occurred `count` times or more, with this time."""
        return self._native.occurrences() >= count

    def can_declare(self) -> bool:
        """Whether the side to move may declare a win by the 27-point rule."""
        return self._native.may_declare()

    def outcome(self) -> Outcome | None:
        """The result, if the rules end the game here. A side that may declare a win has won."""
        ending = self._native.outcome()
        return None if ending is None else Outcome(*ending)

    def is_game_over(self) -> bool:
        """Whether there is an `outcome`."""
        return self._native.outcome() is not None

    def symmetries(self) -> dict[str, Self]:
        """The whole game under each symmetry, by the symmetry's name. The first is "identity"."""
        copies = self._native.symmetries()
        return {name: self._wrap(copy, self._encoding, self._view) for name, copy in copies}

    def search(
        self,
        nodes: Count | None = None,
        depth: int | None = None,
        *,
        model: Path | Network | None = None,
        simulations: int | None = None,
        encoding: Encoding | None = None,
        view: View | None = None,
    ) -> SearchResult:
        """Runs the search of `--label search`. Without any limit, it takes 500 nodes.

        With a `model`, it runs a `TreeSearch` instead, which the later arguments are for.
        """
        if model is not None:
            from ._search import TreeSearch

            if nodes is not None or depth is not None:
                raise ValueError("nodes and depth do not limit a model's search; use simulations")
            found = TreeSearch(model, simulations, encoding=encoding, view=view).analyse(self)
            return SearchResult(found.move, found.eval)
        if (simulations, encoding, view) != (None, None, None):
            raise ValueError("simulations, encoding and view need a model")
        return SearchResult(*self._native.search(None if nodes is None else str(nodes), depth))

    def solve_mate(self, plies: int = 5) -> Mate | None:
        """Finds the shortest mate within `plies` in which every move of the attacker is a check."""
        mate = self._native.solve_mate(plies)
        return None if mate is None else Mate(*mate)

    def _planes(
        self, encoding: Encoding | None, view: View | None
    ) -> tuple[Encoding | None, View | None]:
        """The given encoding and view, or else the board's own."""
        # The board's own view need not suit another encoding.
        if view is None and encoding in (None, self._encoding or "pieces"):
            view = self._view
        return encoding or self._encoding, view

    def _encoder(
        self, encoding: Encoding | None, view: View | None, dtype: str | None = None
    ) -> _native.Encoder:
        return encoder_for(*self._native.id(), *self._planes(encoding, view), dtype)

    def encode(
        self,
        encoding: Encoding | None = None,
        *,
        view: View | None = None,
        dtype: DTypeLike = "uint8",
    ) -> NDArray[Any]:
        """The planes `[C, ranks, files]`, or the features `[2, active]`, as a dataset has them."""
        return self._native.encode(self._encoder(encoding, view, np.dtype(dtype).name)).squeeze(0)

    def policy_label(
        self, move: str, encoding: Encoding | None = None, *, view: View | None = None
    ) -> int:
        """The policy label of a move. Raises `ValueError` unless the move is legal."""
        return self._native.policy_label(self._encoder(encoding, view), move)

    def decode_move(
        self, label: int, encoding: Encoding | None = None, *, view: View | None = None
    ) -> str:
        """The move that a policy label names. Raises `ValueError` unless the move is legal."""
        return self._native.decode_move(self._encoder(encoding, view), operator.index(label))

    def legal_mask(
        self, encoding: Encoding | None = None, *, view: View | None = None
    ) -> NDArray[np.bool_]:
        """For each policy label, whether its move is legal."""
        return self._native.legal_mask(self._encoder(encoding, view))

    def svg(self, move: str | None = None) -> str:
        """The board as an SVG image. It marks `move`, or else the last move."""
        return self._native.svg(move)

    def _repr_svg_(self) -> str:
        return self.svg()

    def __str__(self) -> str:
        return self._native.diagram().rstrip("\n")

    def __repr__(self) -> str:
        return f"Board({self.sfen()!r}, game={self.game!r})"

    def __eq__(self, other: object) -> bool:
        """Boards are equal if their positions are, whatever moves led to them."""
        if not isinstance(other, Board):
            return NotImplemented
        return self._native.id() == other._native.id() and self._native.key() == other._native.key()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_native": self._native.save(), "coordinates": self.coordinates}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _native=_native.Board.restore(state["_native"]))
        self.coordinates = vars(self).pop("coordinates", "sgf")
