"""Times loops in Python over a board and over records, beside the same loops with cshogi."""

from collections.abc import Callable
from pathlib import Path

import cshogi
import kifuset
from cshogi import CSA

from . import measure
from .games import Games
from .table import Table

BOARD_GAMES = 500


def board(table: Table, games: Games, scratch: Path) -> None:
    """Lists the legal moves of each position of the games as USI, and plays the game's move."""
    records = kifuset.read(games.as_one_file(scratch / "all.csa", 1))
    lines = [(record.start, [move.usi for move in record.moves]) for record in records]
    lines = lines[:BOARD_GAMES]
    positions = sum(len(moves) for _, moves in lines)

    def ours() -> int:
        for start, moves in lines:
            board = kifuset.Board(start)
            for move in moves:
                board.legal_moves()
                board.push(move)
        return positions

    def theirs() -> int:
        for start, moves in lines:
            board = cshogi.Board(start)
            for move in moves:
                list(map(cshogi.move_to_usi, board.legal_moves))
                board.push_usi(move)
        return positions

    work = "Board: legal_moves and push"
    table.compare(work, measure.timer(ours), "cshogi", measure.timer(theirs), 1)


def read(table: Table, games: Games, scratch: Path) -> None:
    """cshogi's parser makes the list of moves at once, so our loop asks for that list too."""

    def compare(work: str, ours: Callable[[], int], theirs: Callable[[], int]) -> None:
        table.compare(work, measure.timer(ours), "cshogi", measure.timer(theirs), 2)

    def compare_on(name: str, source: Path, paths: list[Path]) -> None:
        def our_games() -> kifuset.Records:
            return kifuset.read(source, threads=1)

        def their_games() -> list[CSA.Parser]:
            return [game for path in paths for game in CSA.Parser.parse_file(str(path))]

        compare(
            f"read, {name}",
            lambda: sum(len(game.moves) for game in our_games()),
            lambda: sum(len(game.moves) for game in their_games()),
        )
        compare(
            "… and each move's USI and eval",
            lambda: sum(len([(m.usi, m.eval) for m in game.moves]) for game in our_games()),
            lambda: sum(
                len(list(zip(map(cshogi.move_to_usi, game.moves), game.scores, strict=False)))
                for game in their_games()
            ),
        )

    folder = games.as_files(scratch / "bare", 1)
    compare_on("bare CSA, loose files", folder, sorted(folder.rglob("*.csa")))
    joined = games.with_evals().as_one_file(scratch / "evals.csa", 1)
    compare_on("with evals, one file", joined, [joined])
