"""The table's "Limit" column: the rate of a job that only reads, writes or fills its bytes."""

import functools
import tempfile
from pathlib import Path

import numpy as np

from . import measure
from .table import rate


def reading(source: Path, positions: int) -> str:
    block = bytearray(128 << 10)

    def read() -> int:
        with open(source, "rb", buffering=0) as file:
            while file.readinto(block):
                pass
        return positions

    return f"reading: {rate(measure.best_rate(read))}"


@functools.cache
def write_bandwidth() -> float:
    with tempfile.TemporaryDirectory() as scratch:
        return measure.write_bandwidth(Path(scratch, "raw"), 1 << 30, fsync=False)


def writing(run: measure.Run, positions: int) -> str:
    return f"writing: {rate(write_bandwidth() * positions / run.written_bytes)}"


def filling(row_bytes: int, rows: int) -> str:
    """Fills two batches in turn, because a loader fills one batch while the other is in use."""
    batches = np.ones((2, rows, row_bytes), np.uint8)

    def fill() -> int:
        for turn in range(20):
            batches[turn % 2].fill(0)
        return 20 * rows

    return f"memory: {rate(measure.best_rate(fill))}"
