"""Times kifuset, its peers and the machine."""

import contextlib
import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .games import Games

ROUNDS = 3


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int
    written_bytes: int


def cores(count: int) -> Callable[[], None]:
    """Returns a function that limits its process, with all its threads, to `count` cores."""

    def pin() -> None:
        if hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:count])

    return pin


def peak_bytes(process: int) -> int:
    """Returns a child's peak memory. `getrusage` would include the Python that forked the child."""
    try:
        status = Path(f"/proc/{process}/status").read_text()
        return 1024 * int(status.partition("VmHWM:")[2].split()[0])
    except (OSError, IndexError):
        return 0


def program() -> str:
    return os.environ["KIFUSET_BIN"]


def peak_of(arguments: Sequence[str], folder: Path) -> int:
    """Runs kifuset in `folder`, and returns its peak memory."""
    peak = 0
    with subprocess.Popen([program(), *arguments, "--quiet"], cwd=folder) as job:
        while job.poll() is None:
            peak = max(peak, peak_bytes(job.pid))
            time.sleep(0.002)
    if job.returncode != 0:
        sys.exit(f"failed: {arguments}")
    return peak


def run_once(
    arguments: Sequence[str | Path], output: Path | None, threads: int, watch_memory: bool = False
) -> Run:
    command = [os.environ["KIFUSET_BIN"], *arguments, "--threads", str(threads), "--quiet"]
    if output:
        command += ["-o", output]
    started = time.perf_counter()
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, preexec_fn=cores(threads)) as job:
        while watch_memory and job.poll() is None:
            peak = max(peak, peak_bytes(job.pid))
            time.sleep(0.002)
    seconds = time.perf_counter() - started
    written = 0
    if job.returncode != 0:
        sys.exit(f"failed: {command}")
    if output and output.is_dir():
        written = sum(path.stat().st_size for path in output.rglob("*.npy"))
        shutil.rmtree(output)
    elif output:
        output.unlink()
    return Run(seconds, peak, written)


def kifuset(arguments: Sequence[str | Path], output: Path | None = None, threads: int = 1) -> Run:
    """Runs kifuset once to warm up, then returns the fastest of three runs by the wall clock."""
    runs = [run_once(arguments, output, threads) for _ in range(1 + ROUNDS)]
    return min(runs[1:], key=lambda run: run.seconds)


@functools.cache
def peers(games: Games) -> dict[str, dict[str, float]]:
    """Returns the positions a second of cshogi and rsshogi, by peer and job."""
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as scratch:
        folder = games.as_files(Path(scratch), 1)
        command = [sys.executable, "-m", "oracles.peer_bench", str(folder)]
        report = subprocess.check_output(command, env=environment, preexec_fn=cores(1))
    rates: dict[str, dict[str, float]] = json.loads(report)
    return rates


@contextlib.contextmanager
def on_one_core() -> Iterator[None]:
    """Limits this process to one core, and also the threads that it starts inside the block."""
    allowed = os.sched_getaffinity(0)
    cores(1)()
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def best_rate(work: Callable[[], int]) -> float:
    """Returns the best rate of three runs after a warm-up. `work` returns a count of positions."""
    rates = []
    with on_one_core():
        for _ in range(1 + ROUNDS):
            started = time.perf_counter()
            rates.append(work() / (time.perf_counter() - started))
    return max(rates[1:])


def write_bandwidth(folder: Path, total_bytes: int, fsync: bool) -> float:
    """Returns the best rate, in bytes a second, of writing preallocated files of 128 MiB."""

    def rate(block_bytes: int) -> float:
        folder.mkdir()
        block = b"\1" * block_bytes
        file_bytes = 128 << 20
        files = max(1, round(total_bytes / file_bytes))
        started = time.perf_counter()
        for index in range(files):
            with open(folder / str(index), "wb", buffering=0) as file:
                if hasattr(os, "posix_fallocate"):
                    os.posix_fallocate(file.fileno(), 0, file_bytes)
                for _ in range(file_bytes // block_bytes):
                    file.write(block)
                if fsync:
                    os.fsync(file.fileno())
        seconds = time.perf_counter() - started
        shutil.rmtree(folder)
        return files * file_bytes / seconds

    return max(rate(block_bytes) for block_bytes in (256 << 10, 1 << 20, 256 << 10, 1 << 20))


def numpy_scatter(positions: int = 20_000) -> float:
    """Returns the rate of a loop that puts Gorogoro's 16 pieces anywhere and checks no rule."""
    random = np.random.default_rng(0)
    plane_of_piece = np.repeat(np.arange(8), [1, 2, 2, 3] * 2)

    def scatter() -> int:
        planes = np.zeros((positions, 8, 6, 5), np.uint8)
        for row in planes:
            for plane, square in zip(plane_of_piece, random.choice(30, 16, False), strict=True):
                row[plane, square // 5, square % 5] = 1
        return positions

    return best_rate(scatter)
