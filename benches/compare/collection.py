"""Times `convert` and `augment`, without filters and as the recipe for a collection."""

import zlib
from pathlib import Path

import cshogi

from . import measure
from .games import Games
from .measure import Job
from .table import Table

POSITIONS = 1_000_000
SHORTEST = 30
MIRRORED_START = "lnsgkgsnl/1b5r1/ppppppppp/9/9/9/PPPPPPPPP/1R5B1/LNSGKGSNL b - 1"
# A drop starts with 00, which stays.
MIRRORED_FILE = dict(zip("0123456789", "0987654321", strict=True))


def csa_moves(game: cshogi.Parser) -> list[str]:
    """The moves without their signs, each checked against the rules."""
    board = cshogi.Board(game.sfen)
    for move in game.moves:
        if not board.is_legal(move):
            raise ValueError(cshogi.move_to_usi(move))
        board.push(move)
    return [cshogi.move_to_csa(move) for move in game.moves]


def mirrored(moves: list[str]) -> list[str]:
    return [MIRRORED_FILE[move[0]] + move[1] + MIRRORED_FILE[move[2]] + move[3:] for move in moves]


def csa_text(start: str, game: cshogi.Parser, moves: list[str]) -> str:
    lines = "".join(f"{'+-'[ply % 2]}{move}\n" for ply, move in enumerate(moves))
    return f"N+{game.names[0]}\nN-{game.names[1]}\n{start}{lines}{game.endgame}\n/\n"


def with_cshogi(source: Path, output: Path, chooses: bool) -> int:
    """Writes each game and its mirror image, and returns the number of positions read.

    With `chooses`, it leaves out short and repeated games, and splits the others.
    """
    start = cshogi.Board().csa_pos()
    mirrored_start = cshogi.Board(MIRRORED_START).csa_pos()
    positions = 0
    seen = set()
    with open(output / "train.csa", "w") as train, open(output / "val.csa", "w") as val:
        for game in cshogi.Parser.parse_file(str(source)):
            moves = csa_moves(game)
            positions += len(moves)
            file = train
            if chooses:
                key = "".join(moves)
                if len(moves) < SHORTEST or key in seen:
                    continue
                seen.add(key)
                file = val if zlib.crc32(key.encode()) % 10 == 0 else train
            file.write(csa_text(start, game, moves))
            file.write(csa_text(mirrored_start, game, mirrored(moves)))
    return positions


def to_usi_with_cshogi(source: Path, output: Path) -> int:
    positions = 0
    with open(output / "games.usi", "w") as file:
        for game in cshogi.Parser.parse_file(str(source)):
            file.write(f"position startpos moves {' '.join(map(cshogi.move_to_usi, game.moves))}\n")
            positions += len(game.moves)
    return positions


def collection(table: Table, games: Games, scratch: Path) -> None:
    copies = games.copies_for(POSITIONS)
    positions = copies * games.positions
    many = games.as_one_file(scratch / "many.csa", copies)
    peer = measure.timer(lambda: to_usi_with_cshogi(many, scratch))
    job = Job(["convert", many, "--to", "usi"], positions, scratch / "out.usi")
    table.job("convert, CSA to USI", job, "cshogi", peer, 5)

    # The peer writes two forms of each game, and kifuset three.
    peer = measure.timer(lambda: with_cshogi(many, scratch, chooses=False))
    job = Job(["augment", many, "--symmetry", "all"], positions, scratch / "out")
    table.job("augment, three copies", job, "cshogi, two copies", peer, 3)

    twice = games.as_one_file(scratch / "twice.csa", 2)
    peer = measure.timer(lambda: with_cshogi(twice, scratch, chooses=True))
    flags = f"--length {SHORTEST}.. --unique-games --split 90/10 --symmetry mirror --originals"
    for work, keep in ("augment, chosen and split", "first"), ("… `--keep richest`", "richest"):
        arguments: list[str | Path] = ["augment", twice, *flags.split(), "--keep", keep]
        table.job(work, Job(arguments, 2 * games.positions, scratch / "out"), "cshogi", peer, 3)
