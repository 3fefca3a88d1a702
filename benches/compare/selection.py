"""Filtering, deduplicating, splitting and shuffling; and reading a solid archive."""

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
SHORTEST, FIRST_PLY = 30, 4
SCALES, BUDGET_MIB = (10_000_000, 100_000_000), 512


def with_cshogi(paths: list[Path], output: Path) -> int:
    """The same job in memory, but blind to symmetric twins. Returns the positions read."""
    board, games, splits, positions = cshogi.Board(), [], [], 0
    is_legal, to_hcp, push = board.is_legal, board.to_hcp, board.push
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
        rows, codes = buffer[: len(moves)], np.array(moves)
        rows["bestMove16"], rows["gameResult"] = codes & 0xFFFF, game.win
        games.append(rows[FIRST_PLY:].copy())
        splits.append(max(0, zlib.crc32(codes.tobytes()) % 20 - 17))

    # With the splits in order, the first of equal positions is in the first split that has it.
    order = np.argsort(splits, kind="stable")
    rows = np.concatenate([games[index] for index in order])
    split = np.repeat(np.array(splits)[order], [len(games[index]) for index in order])
    _, firsts = np.unique(np.ascontiguousarray(rows["hcp"]).view("V32"), return_index=True)
    np.random.default_rng(0).shuffle(firsts)
    for number, name in enumerate(["train", "val", "test"]):
        np.save(output / name, rows[firsts[split[firsts] == number]])
    return positions


def select(table: Table, games: Games, scratch: Path) -> None:
    """Each game once, since copies would all be duplicates."""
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
        for index, text in enumerate(games.dressed().texts):
            member = tarfile.TarInfo(f"{index}.csa")
            member.size = len(text)
            packed.addfile(member, io.BytesIO(text))
    run = measure.kifuset(["replay", *[path] * 3, *COMPACT], scratch / "dataset", 2)
    ours, work = 3 * games.positions / run.seconds, ".tar.xz to compact shards, two threads"
    table.compare(work, ours, "liblzma alone", measure.best_rate(decompress), 0.8)


def scale(table: Table, scratch: Path) -> None:
    job = f"sample --method uniform --label none --dedup first --shuffle --memory {BUDGET_MIB}M"
    small, large = (
        measure.run_once([*job.split(), *COMPACT, "-n", str(n)], scratch / "dataset", 2, True)
        for n in SCALES
    )
    ratio, mebibytes = large.seconds / small.seconds, large.peak_bytes / 2**20
    cells = [f"{large.seconds:.0f} s", f"10M rows: {small.seconds:.1f} s", f"{ratio:.1f}x", "12x"]
    table.add("100M rows deduplicated and shuffled, two threads", cells, ratio <= 12)
    cells = [f"{mebibytes:.0f} MiB", f"--memory {BUDGET_MIB}M", f"{mebibytes / BUDGET_MIB:.2f}x"]
    table.add("  peak memory", [*cells, "1.25x"], 0 < mebibytes <= 1.25 * BUDGET_MIB)
