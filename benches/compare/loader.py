"""Times the loader, from the system's cache and from the disk."""

import functools
import itertools
import os
import statistics
import time
from dataclasses import dataclass, field
from pathlib import Path

import kifuset
import numpy as np
from kifuset.torch import Loader, PlaneType

from . import measure, peers
from .games import Games
from .replay import STORED
from .table import Table

BATCH_SIZE = 1024
LARGE_ROWS = 20_000_000
BUFFER_ROWS = 1_000_000
# A timed pass over the large set stops after this many rows.
TIMED_ROWS = 8_000_000
# The large set is dropped from the cache this often, so the cache never holds a tenth of it.
BATCHES_BETWEEN_DROPS = 500


def write_set(games: Games, rows: int, path: Path) -> Path:
    """The games again and again, in their order."""
    joined = games.as_one_file(path.with_suffix(".csa"), games.copies_for(rows))
    measure.Job(
        ["replay", joined, "--storage", "compact", "--augment", "none", "-o", path], 0
    ).run()
    return path


def loader(table: Table, games: Games, scratch: Path) -> None:
    def epoch(path: Path, dtype: PlaneType) -> int:
        batches = Loader(path, BATCH_SIZE, shuffle=True, encoding="dlshogi", dtype=dtype, threads=1)
        return sum(len(batch["planes"]) for batch in batches)

    peer = peers.cshogi("decode", games.as_files(scratch / "loose", 1))
    path = write_set(games, STORED, scratch / "dataset")
    targets: dict[PlaneType, float] = {"bits": 25, "bfloat16": 11, "float32": 7}
    for dtype, target in targets.items():
        ours = measure.timer(functools.partial(epoch, path, dtype))
        table.compare(f"loader, shuffled dlshogi {dtype}", ours, "cshogi float32", peer, target)


def bytes_from_disk() -> int:
    return int(Path("/proc/self/io").read_text().partition("read_bytes:")[2].split()[0])


@dataclass
class BufferedPass:
    """A pass over a large set with a shuffle buffer. Calling it is a `Timer`."""

    path: Path
    is_cold: bool
    first_batch_seconds: list[float] = field(default_factory=list)
    bytes_per_row: list[float] = field(default_factory=list)

    def drop_from_cache(self) -> None:
        for file in self.path.rglob("*.npy"):
            with file.open("rb") as opened:
                os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def read(self) -> int:
        started = time.perf_counter()
        bytes_before = bytes_from_disk()
        batches = Loader(
            self.path,
            BATCH_SIZE,
            shuffle_buffer=BUFFER_ROWS,
            encoding="dlshogi",
            dtype="bits",
            threads=1,
        )
        rows = 0
        for number, batch in enumerate(itertools.islice(batches, TIMED_ROWS // BATCH_SIZE)):
            rows += len(batch["planes"])
            if number == 0:
                self.first_batch_seconds.append(time.perf_counter() - started)
            elif self.is_cold and number % BATCHES_BETWEEN_DROPS == 0:
                self.drop_from_cache()
        self.bytes_per_row.append((bytes_from_disk() - bytes_before) / rows)
        return rows

    def __call__(self) -> float:
        if self.is_cold:
            self.drop_from_cache()
        else:
            for file in self.path.rglob("*.npy"):
                file.read_bytes()
        return measure.timer(self.read, 1 << 30)()


def cold(table: Table, games: Games, scratch: Path) -> None:
    path = write_set(games, LARGE_ROWS, scratch / "dataset")
    os.sync()
    ours = BufferedPass(path, is_cold=True)
    warm = BufferedPass(path, is_cold=False)
    table.compare("loader, 20M rows from the disk, with a buffer of 1M", ours, "cached", warm, 0.8)
    read = statistics.median(ours.bytes_per_row)
    table.add("… bytes read for a row", [f"{read:.0f} B", "", "", "200 B"], read < 200)
    wait = statistics.median(ours.first_batch_seconds)
    table.add("… time to the first batch", [f"{wait:.2f} s", "", "", "2 s"], wait < 2)

    batches = kifuset.Loader(path, BATCH_SIZE, shuffle_buffer=BUFFER_ROWS, dtype="bits")
    fewest = min(len(np.unique(batch["game"])) for batch in itertools.islice(batches, 2000))
    table.add("… fewest games in a batch of 1,024", [str(fewest), "", "", "700"], fewest > 700)
