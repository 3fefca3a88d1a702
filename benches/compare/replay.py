"""Times reading CSA, writing shards and sampling."""

import os
from pathlib import Path

import numpy as np

from . import limits, measure, peers
from .games import Games
from .measure import Job
from .table import Table

# The size of each job, in positions. Larger outputs would time the disk instead of the program.
STORED = 2_000_000
CHECKED = 10_000_000
IN_BITS = 1_500_000
IN_DENSE = 225_000
SAMPLED = 4_000_000
PLAIN = ["--augment", "none"]
BITS = [*PLAIN, "--storage", "bits"]


def csa(table: Table, games: Games, name: str, scratch: Path) -> None:
    count = games.copies_for(STORED)
    loose = games.as_files(scratch / "loose", count)
    joined = games.as_one_file(scratch / "joined.csa", count)
    os.sync()
    passes = games.copies_for(CHECKED) // count
    for layout, source, target in ("loose files", loose, 5), ("one file", joined, 10):
        job = Job(["check", *[source] * passes], passes * count * games.positions)
        peer = peers.cshogi("replay", loose / "0")
        table.job(f"check, {name}, {layout}", job, "cshogi", peer, target)
        table.two_threads(job)

    folders = [loose / str(copy) for copy in range(games.copies_for(IN_BITS))]
    job = Job(["replay", *folders, *BITS], len(folders) * games.positions, scratch / "dataset")
    peer = peers.cshogi("npy_u8", loose / "0")
    table.job(f"bits shards, {name}", job, "cshogi to uint8", peer, 25)
    table.two_threads(job)


def dense(table: Table, games: Games, scratch: Path) -> None:
    count = games.copies_for(IN_DENSE)
    loose = games.as_files(scratch / "loose", count)
    os.sync()
    for flags in [], ["--fsync"]:
        job = Job(["replay", loose, *PLAIN, *flags], count * games.positions, scratch / "dataset")
        limit = limits.bare_writes(job, scratch / "raw", bool(flags))
        table.job(" ".join(["dense shards", *flags]), job, "bare writes", limit, 0.75)
        if not flags:
            table.two_threads(job)


def numpy_scatter(positions: int = 20_000) -> int:
    """Puts Gorogoro's 16 pieces anywhere, and checks no rule."""
    random = np.random.default_rng(0)
    plane_of_piece = np.repeat(np.arange(8), [1, 2, 2, 3] * 2)
    planes = np.zeros((positions, 8, 6, 5), np.uint8)
    for row in planes:
        for plane, square in zip(plane_of_piece, random.choice(30, 16, False), strict=True):
            row[plane, square // 5, square % 5] = 1
    return positions


def sample(table: Table, games: Games, scratch: Path) -> None:
    positions = games.scaled(SAMPLED)
    arguments = ["sample", "--method", "uniform", "--label", "none", "-n", str(positions), *BITS]
    job = Job(arguments, positions, scratch / "dataset")
    table.job("uniform Gorogoro to bits", job, "NumPy loop", measure.timer(numpy_scatter), 20)
    table.two_threads(job)
