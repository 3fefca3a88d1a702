"""Times dlshogi's formats and the loader."""

import functools
from pathlib import Path

import kifuset
from kifuset.torch import Loader, PlaneType

from . import measure, peers
from .games import Games
from .measure import Job
from .replay import IN_DENSE, STORED
from .table import Table


def dlshogi(table: Table, games: Games, scratch: Path) -> None:
    count = games.copies_for(IN_DENSE)
    loose = games.as_files(scratch / "loose", count)
    positions = count * games.positions
    job = Job(["replay", loose, "--encoding", "dlshogi"], positions, scratch / "dataset")
    peer = peers.cshogi("npy_u8", loose / "0")
    table.job("CSA to dense dlshogi shards", job, "cshogi to uint8", peer, 3.5)
    passes = games.copies_for(STORED) // count
    job = Job(["convert", *[loose] * passes, "--to", "hcpe"], passes * positions, scratch / "out")
    table.job("CSA to HCPE", job, "cshogi", peers.cshogi("hcpe", loose / "0"), 7)
    table.two_threads(job)


def loader(table: Table, games: Games, scratch: Path) -> None:
    def epoch(path: Path, dtype: PlaneType) -> int:
        batches = Loader(path, 1024, shuffle=True, encoding="dlshogi", dtype=dtype, threads=1)
        return sum(len(batch["planes"]) for batch in batches)

    peer = peers.cshogi("decode", games.as_files(scratch / "loose", 1))
    jobs: list[tuple[PlaneType, int, float]] = [("float32", STORED // 3, 7), ("bits", STORED, 25)]
    for dtype, rows, target in jobs:
        path = scratch / str(dtype)
        joined = games.as_one_file(scratch / "all.csa", games.copies_for(rows))
        kifuset.replay(joined, path, storage="compact", augment="none")
        ours = measure.timer(functools.partial(epoch, path, dtype))
        table.compare(f"loader, shuffled dlshogi {dtype}", ours, "cshogi float32", peer, target)
