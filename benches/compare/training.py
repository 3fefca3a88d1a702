"""Times dlshogi's formats and the loader."""

import functools
from pathlib import Path

import kifuset
from kifuset.torch import Loader, PlaneType

from . import limits, measure
from .games import Games
from .replay import IN_DENSE, STORED
from .table import Table


def dlshogi(table: Table, games: Games, scratch: Path) -> None:
    peer = measure.peers(games)["cshogi"]
    count = games.copies_for(IN_DENSE)
    loose = games.as_files(scratch / "loose", count)
    run = measure.kifuset(["replay", loose, "--encoding", "dlshogi"], scratch / "dataset")
    ours = count * games.positions / run.seconds
    limit = limits.writing(run, count * games.positions)
    table.compare(
        "CSA to dense dlshogi shards", ours, "cshogi to uint8", peer["npy_u8"], 3.5, limit
    )
    run = measure.kifuset(["convert", *[loose] * 10, "--to", "hcpe"], scratch / "out.hcpe")
    ours = 10 * count * games.positions / run.seconds
    table.compare("CSA to HCPE", ours, "cshogi", peer["hcpe"], 6)


def loader(table: Table, games: Games, scratch: Path) -> None:
    def epoch(path: Path, dtype: PlaneType) -> int:
        batches = Loader(path, 1024, shuffle=True, encoding="dlshogi", dtype=dtype, threads=1)
        return sum(len(batch["planes"]) for batch in batches)

    peer = measure.peers(games)["cshogi"]["decode"]
    jobs: list[tuple[PlaneType, int, float]] = [("float32", STORED // 3, 7), ("bits", STORED, 25)]
    for dtype, rows, target in jobs:
        path = scratch / str(dtype)
        joined = games.as_one_file(scratch / "all.csa", games.copies_for(rows))
        kifuset.replay(joined, path, storage="compact", augment="none")
        ours = measure.best_rate(functools.partial(epoch, path, dtype))
        limit = limits.filling(119 * 81 * 4 if dtype == "float32" else 119 * 81 // 8, 1024)
        table.compare(
            f"loader, shuffled dlshogi {dtype}", ours, "cshogi float32", peer, target, limit
        )
