"""Times dlshogi's formats."""

from pathlib import Path

from . import peers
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
