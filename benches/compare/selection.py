"""Times filtering, deduplicating, splitting and shuffling, and reading a solid archive."""

import io
import lzma
import tarfile
import zlib
from pathlib import Path

import cshogi
import numpy as np

from . import measure
from .games import Games
from .measure import Job
from .table import Table

COMPACT = ["--augment", "none", "--storage", "compact"]
SHORTEST = 30
FIRST_PLY = 4


def with_cshogi(paths: list[Path], output: Path) -> int:
    """Does the job of `select` in memory, and returns the number of positions read.

    Unlike kifuset, it does not count a symmetric copy as a duplicate.
    """
    board = cshogi.Board()
    games = []
    splits = []
    positions = 0
    is_legal = board.is_legal
    to_hcp = board.to_hcp
    push = board.push
    buffer = np.zeros(4096, cshogi.HuffmanCodedPosAndEval)
    slots = list(buffer["hcp"])
    for path in paths:
        game = cshogi.Parser()
        game.parse_csa_file(str(path))
        moves = game.moves
        positions += len(moves)
        if len(moves) < SHORTEST:
            continue
        board.set_sfen(game.sfen)
        for move, slot in zip(moves, slots, strict=False):
            if not is_legal(move):
                raise ValueError(path)
            to_hcp(slot)
            push(move)
        rows = buffer[: len(moves)]
        codes = np.array(moves)
        rows["bestMove16"] = codes & 0xFFFF
        rows["gameResult"] = game.win
        games.append(rows[FIRST_PLY:].copy())
        splits.append(max(0, zlib.crc32(codes.tobytes()) % 20 - 17))

    # The games are sorted by split, so `np.unique` keeps a position in the first split that has it.
    order = np.argsort(splits, kind="stable")
    rows = np.concatenate([games[index] for index in order])
    split = np.repeat(np.array(splits)[order], [len(games[index]) for index in order])
    _, firsts = np.unique(np.ascontiguousarray(rows["hcp"]).view("V32"), return_index=True)
    np.random.default_rng(0).shuffle(firsts)
    for number, name in enumerate(["train", "val", "test"]):
        np.save(output / name, rows[firsts[split[firsts] == number]])
    return positions


def select(table: Table, games: Games, scratch: Path) -> None:
    """Times a sorted job. It reads each game once, because copies would all be duplicates."""
    loose = games.as_files(scratch / "loose", 1)
    paths = sorted(loose.rglob("*.csa"))
    peer = measure.timer(lambda: with_cshogi(paths, scratch))
    flags = f"--length {SHORTEST}.. --ply {FIRST_PLY}.. --dedup first --split 90/5/5 --shuffle"
    job = Job(["replay", loose, *flags.split(), *COMPACT], games.positions, scratch / "dataset")
    table.job("CSA filtered, deduplicated, split, shuffled", job, "cshogi and NumPy", peer, 6)
    table.two_threads(job)


def archive(table: Table, games: Games, scratch: Path) -> None:
    def decompress() -> int:
        with lzma.open(path) as file:
            while file.read(1 << 20):
                pass
        return games.positions

    path = scratch / "games.tar.xz"
    with tarfile.open(path, "w:xz", preset=3) as packed:
        for index, text in enumerate(games.with_evals().texts):
            member = tarfile.TarInfo(f"{index}.csa")
            member.size = len(text)
            packed.addfile(member, io.BytesIO(text))
    threads = 1 if games.is_few else 2
    job = Job(["replay", *[path] * 3, *COMPACT], 3 * games.positions, scratch / "dataset", threads)
    work = ".tar.xz to compact shards" + ", two threads" * (threads - 1)
    table.job(work, job, "liblzma alone", measure.timer(decompress), 0.8)
