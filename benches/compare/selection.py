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
from .table import Table

COMPACT = ["--augment", "none", "--storage", "compact"]
SHORTEST = 30
FIRST_PLY = 4
SCALES = (10_000_000, 100_000_000)
BUDGET_MIB = 512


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
    peer = measure.best_rate(lambda: with_cshogi(paths, scratch))
    flags = f"--length {SHORTEST}.. --ply {FIRST_PLY}.. --dedup first --split 90/5/5 --shuffle"
    run = measure.kifuset(["replay", loose, *flags.split(), *COMPACT], scratch / "dataset")
    work = "CSA filtered, deduplicated, split, shuffled"
    table.compare(work, games.positions / run.seconds, "cshogi and NumPy", peer, 5)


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
    run = measure.kifuset(["replay", *[path] * 3, *COMPACT], scratch / "dataset", 2)
    ours = 3 * games.positions / run.seconds
    work = ".tar.xz to compact shards, two threads"
    table.compare(work, ours, "liblzma alone", measure.best_rate(decompress), 0.8)


def scale(table: Table, scratch: Path) -> None:
    job = f"sample --method uniform --label none --dedup first --shuffle --memory {BUDGET_MIB}M"
    small, large = (
        measure.run_once([*job.split(), *COMPACT, "-n", str(n)], scratch / "dataset", 2, True)
        for n in SCALES
    )
    ratio = large.seconds / small.seconds
    mebibytes = large.peak_bytes / 2**20
    cells = [f"{large.seconds:.0f} s", f"10M rows: {small.seconds:.1f} s", f"{ratio:.1f}x", "12x"]
    table.add("100M rows deduplicated and shuffled, two threads", cells, ratio <= 12)
    cells = [f"{mebibytes:.0f} MiB", f"--memory {BUDGET_MIB}M", f"{mebibytes / BUDGET_MIB:.2f}x"]
    table.add("  peak memory", [*cells, "1.25x"], 0 < mebibytes <= 1.25 * BUDGET_MIB)
