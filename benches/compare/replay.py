"""Times reading CSA, writing shards and sampling."""

import os
from collections.abc import Sequence
from pathlib import Path

from . import limits, measure
from .games import Games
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
    output = scratch / "dataset"
    loose = games.as_files(scratch / "loose", count)
    joined = games.as_one_file(scratch / "joined.csa", count)
    os.sync()
    peers = measure.peers(games)
    fastest = max(peers, key=lambda peer: peers[peer]["replay"])

    for layout, source, target in ("loose files", loose, 5), ("one file", joined, 10):
        job = ["check", *[str(source)] * (CHECKED // STORED)]
        positions = CHECKED // STORED * count * games.positions
        one, two = (positions / measure.kifuset(job, threads=threads).seconds for threads in (1, 2))
        peer = peers[fastest]["replay"]
        limit = limits.reading(source, count * games.positions) if source.is_file() else ""
        table.compare(f"check, {name}, {layout}", one, fastest, peer, target, limit)
        table.compare("  two threads", two, "one", one, 1.8)

    folders = [loose / str(copy) for copy in range(games.copies_for(IN_BITS))]
    positions = len(folders) * games.positions
    peer = peers["cshogi"]["npy_u8"]
    to_shards(
        table,
        f"bits shards, {name}",
        ["replay", *folders, *BITS],
        positions,
        output,
        ("cshogi to uint8", peer, 20),
    )


def to_shards(
    table: Table,
    work: str,
    job: Sequence[str | Path],
    positions: int,
    output: Path,
    peer: tuple[str, float, float],
) -> None:
    """Times `job` on one and two threads. `peer` is a name, a rate and the target ratio."""
    runs = [measure.kifuset(job, output, threads) for threads in (1, 2)]
    one, two = (positions / run.seconds for run in runs)
    table.compare(work, one, *peer, limits.writing(runs[0], positions))
    table.compare("  two threads", two, "one", one, 1.8)


def dense(table: Table, games: Games, scratch: Path) -> None:
    count = games.copies_for(IN_DENSE)
    loose = games.as_files(scratch / "loose", count)
    os.sync()
    for flags in [], ["--fsync"]:
        run = measure.kifuset(["replay", loose, *PLAIN, *flags], scratch / "dataset")
        limit = measure.write_bandwidth(scratch / "raw", run.written_bytes, bool(flags))
        rows = count * games.positions
        peer = f"bare writes at {limit / 1e9:.2f} GB/s"
        work = " ".join(["dense shards", *flags])
        table.compare(work, rows / run.seconds, peer, limit * rows / run.written_bytes, 0.75)


def sample(table: Table, scratch: Path) -> None:
    job = ["sample", "--method", "uniform", "--label", "none", "-n", str(SAMPLED), *BITS]
    peer = "NumPy loop", measure.numpy_scatter(), 20
    to_shards(table, "uniform Gorogoro to bits", job, SAMPLED, scratch / "dataset", peer)
