"""The games of a dataset."""

import json
import operator
from collections.abc import Iterator, Sequence
from typing import Any, SupportsIndex, overload

from . import _native

GameLine = dict[str, Any]
# An iteration reads this many lines at a time.
BLOCK_GAMES = 4096


class Games(Sequence[GameLine]):
    """The lines of `games.jsonl`, for all splits. Each has its number as "id"."""

    def __init__(self, reader: _native.Reader) -> None:
        self._reader = reader

    def __len__(self) -> int:
        return self._reader.count_games()

    def _read(self, start: int, end: int) -> list[GameLine]:
        lines = self._reader.game_lines(start, end).split("\n")[: end - start]
        return [{"id": number} | json.loads(line) for number, line in enumerate(lines, start)]

    @overload
    def __getitem__(self, index: SupportsIndex) -> GameLine: ...
    @overload
    def __getitem__(self, index: slice) -> list[GameLine]: ...
    def __getitem__(self, index: SupportsIndex | slice) -> GameLine | list[GameLine]:
        if isinstance(index, slice):
            return [self[number] for number in range(len(self))[index]]
        number = operator.index(index)
        # Counting from the end would give the last game to a row that has none.
        if number < 0:
            raise IndexError(f"there is no game {number}; a row with game -1 is from no game")
        if number >= len(self):
            raise IndexError(f"there is no game {number}: the dataset has {len(self)}")
        return self._read(number, number + 1)[0]

    def __iter__(self) -> Iterator[GameLine]:
        for start in range(0, len(self), BLOCK_GAMES):
            yield from self._read(start, min(start + BLOCK_GAMES, len(self)))

    def __repr__(self) -> str:
        return f"<{len(self):,} games>"
