"""Reading records one by one."""

import functools
import json
import os
from collections.abc import Iterable, Iterator
from typing import Any, Literal, get_args, overload

from . import _convert, _native
from ._board import Board
from ._call import command
from ._convert import Path
from ._messages import warn
from ._options import BinaryTarget, Format, Game, TextTarget
from ._summary import Summary

# So many skipped games get a warning each. One more warning counts the rest.
WARNED_GAMES = 20


class Record:
    """A game or a single position, from `kifuset.read`. It has the fields of `convert --to json`.

    A change to one of its lists or dicts does not reach `write` or `replay`.
    """

    start: str
    """The position before the first move."""
    final: str
    """The position after the last move."""
    comments: list[str]
    """The comments before the first move."""
    ending: str | None
    """In shogi: the end marker, as CSA writes it."""
    closing_comments: list[str]
    """In shogi: the comments after the ending."""
    variations: list[dict[str, Any]]
    """In shogi: the other lines of play."""
    size: int | list[int]
    """In Go: the side of the board, or its columns and rows."""
    komi: float | None
    """In Go: the points that White gets."""
    margin: float | None
    """In Go: the winner's lead in points, if the game was counted."""
    handicap: int
    """In Go: the number of handicap stones."""
    setup_moves: int
    """In Go: how many of the first `moves` only place those stones, and so give no rows."""

    def __init__(self, native: _native.Record) -> None:
        self._native = native

    @property
    def file(self) -> str:
        """The name of the file. For a member of an archive, its name follows after a "/"."""
        return self._native.file()

    @property
    def game(self) -> int:
        """The record's index in its file, from 0."""
        return self._native.index()

    @property
    def variant(self) -> Game:
        """The game that is played."""
        return self._native.variant()

    @property
    def winner(self) -> Literal["black", "white", "draw"] | None:
        """The result. None if it is unknown."""
        return self._native.winner()

    @property
    def reason(self) -> str | None:
        """Why the game ended, in the words of `--ending`."""
        return self._native.reason()

    @functools.cached_property
    def header(self) -> dict[str, str]:
        """The players, the date and so on."""
        return self._native.header()

    @functools.cached_property
    def moves(self) -> list[_native.Move]:
        """The moves of the main line."""
        return self._native.moves()

    def _field(self, name: str) -> Any:
        fields = {} if name.startswith("_") else self._native.fields()
        if name not in fields:
            raise AttributeError(f"this record has no field {name!r}")
        return fields[name]

    # A type checker does not see this, so it still finds a misspelt field.
    vars()["__getattr__"] = _field

    def __dir__(self) -> set[str]:
        return {*super().__dir__(), *self._native.fields()}

    def to_dict(self) -> dict[str, Any]:
        """All fields, as `convert --to json` gives them."""
        fields: dict[str, Any] = json.loads(self._native.write("json"))
        return fields

    def board(self, ply: int = 0) -> Board:
        """The board after `ply` moves, and so before `moves[ply]`. -1 is the final board."""
        final = self._native.final_board()
        length = len(final.moves())
        try:
            moves = range(length + 1)[ply]
        except IndexError:
            raise IndexError(f"the game has only {length} moves") from None
        return Board._wrap(final.copy(moves))

    def boards(self) -> Iterator[Board]:
        """A new board before each move."""
        final = self._native.final_board()
        return (Board._wrap(final.copy(ply)) for ply in range(len(final.moves())))

    @overload
    def write(self, to: TextTarget) -> str: ...
    @overload
    def write(self, to: BinaryTarget) -> bytes: ...
    def write(self, to: TextTarget | BinaryTarget) -> str | bytes:
        """The record in a format of `convert`. To write files, give records to `convert`."""
        if to in get_args(BinaryTarget):
            return command("convert", inputs=self, to=to, threads=1)[1]
        return self._native.write(to)

    def __repr__(self) -> str:
        return f"<Record {self.game} of {self.file}: {len(self.moves)} moves, winner {self.winner}>"


Inputs = Path | Record | Iterable[Path] | Iterable[Record | str]


class Records(Iterator[Record]):
    """The iterator that `kifuset.read` returns."""

    summary: Summary | None
    """What was read, skipped and ignored. None until the last record has been taken."""

    def __init__(self, stream: _native.RecordStream) -> None:
        self.summary = None
        self._stream = stream
        self._items: Iterator[object] = iter(())
        self._skipped = 0

    def __next__(self) -> Record:
        while True:
            for item in self._items:
                if isinstance(item, _native.Record):
                    return Record(item)
                self._report(item)
            items = self._stream.next_items()
            if items is None:
                raise StopIteration
            self._items = iter(items)

    def _report(self, item: object) -> None:
        if isinstance(item, BaseException):
            raise item
        if isinstance(item, tuple):
            self._finish(json.loads(item[0]))
            return
        self._skipped += 1
        if self._skipped <= WARNED_GAMES:
            warn(f"skipped {item}")

    def _finish(self, summary: Summary) -> None:
        self.summary = summary
        if self._skipped > WARNED_GAMES:
            warn(f"{self._skipped} games were skipped: {summary['rejected']}; `check` lists them")
        for message in summary["warnings"]:
            warn(message)


def read(
    inputs: Path | Iterable[Path],
    *,
    game: Game | None = None,
    from_: Format | None = None,
    strict: bool = False,
    threads: int | None = None,
) -> Records:
    """Yields the records of files, folders, archives or datasets, and reads only a little ahead.

    game: The game (default: detected for each record)
    from_: The records' format (default: told from the content)
    strict: Raise `DataError` at a bad game, instead of skipping it with a warning
    threads: Worker threads (default: all cores)
    """
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    options = _convert.options(inputs=paths, game=game, from_=from_, strict=strict, threads=threads)
    return Records(_native.RecordStream(options))
