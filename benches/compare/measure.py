"""Times kifuset, its peers and the machine."""

import contextlib
import mmap
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

ROUNDS = 5
# Linux's MADV_POPULATE_WRITE.
POPULATE = 23

# Runs something once, and returns its rate.
Timer = Callable[[], float]


def program() -> str:
    return os.environ["KIFUSET_BIN"]


def cores(count: int) -> Callable[[], None]:
    """Returns a function that limits its process, with all its threads, to `count` cores."""

    def pin() -> None:
        if hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:count])

    return pin


@contextlib.contextmanager
def on_one_core() -> Iterator[None]:
    """Limits this process to one core, and also the threads that it starts inside the block."""
    allowed = os.sched_getaffinity(0)
    cores(1)()
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def warm_pages(size: int) -> None:
    """Uses this much memory and frees it.

    A virtual machine may give its free pages back to its host. Their next use is then ten times
    slower, whichever program makes it.
    """
    if size > 0:
        with mmap.mmap(-1, size, mmap.MAP_PRIVATE) as pages, contextlib.suppress(OSError):
            pages.madvise(mmap.MADV_HUGEPAGE)
            pages.madvise(POPULATE)


def remove(output: Path | None) -> int:
    """Removes a job's output, and returns its size."""
    if output is None or not output.exists():
        return 0
    size = size_of(output)
    if output.is_dir():
        shutil.rmtree(output)
    else:
        output.unlink()
    return size


def size_of(path: Path) -> int:
    """The size of a file or of a folder, which may be changing."""
    total = 0
    with contextlib.suppress(OSError):
        for file in path.rglob("*") if path.is_dir() else [path]:
            with contextlib.suppress(OSError):
                total += file.stat().st_size
    return total


@dataclass
class Job:
    """One command of kifuset. Calling it is a `Timer`, whose rate is in positions a second."""

    arguments: Sequence[str | Path]
    positions: int
    output: Path | None = None
    threads: int = 1
    # The program to run, if it is not this build.
    other_program: Path | None = None
    # The size of the output. It is known after the first run.
    written_bytes: int = 0

    def on_threads(self, threads: int) -> "Job":
        return replace(self, threads=threads)

    def command(self) -> list[str | Path]:
        output: list[str | Path] = ["-o", self.output] if self.output else []
        flags = ["--threads", str(self.threads), "--quiet", *output]
        return [self.other_program or program(), *self.arguments, *flags]

    def run(self, wrapper: Sequence[str] = ()) -> tuple[float, str]:
        """Returns the seconds and the standard error. Raises `CalledProcessError`."""
        # A sorted job may also write two spills.
        warm_pages(min(5 * self.written_bytes, self.written_bytes + (1 << 30)))
        started = time.perf_counter()
        done = subprocess.run(
            [*wrapper, *self.command()],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            preexec_fn=cores(self.threads),
            check=True,
        )
        seconds = time.perf_counter() - started
        self.written_bytes = remove(self.output)
        return seconds, done.stderr.decode(errors="replace")

    def __call__(self) -> float:
        return self.positions / self.run()[0]

    def instructions(self) -> float:
        """The instructions for each position, as Valgrind counts them."""
        valgrind = ["valgrind", "--tool=cachegrind", "--cache-sim=no"]
        _, report = self.run([*valgrind, f"--cachegrind-out-file={os.devnull}"])
        count = re.findall(r"I +refs: +([\d,]+)", report)[-1]
        return int(count.replace(",", "")) / self.positions


def timer(work: Callable[[], int], warm_bytes: int = 0) -> Timer:
    """Times `work` on one core. It returns a count of positions."""

    def rate() -> float:
        with on_one_core():
            warm_pages(warm_bytes)
            started = time.perf_counter()
            return work() / (time.perf_counter() - started)

    return rate


def alternate(*timers: Timer) -> list[list[float]]:
    """Runs the timers in turn, after a warm-up. Returns the rates of each."""
    rounds = [[timer() for timer in timers] for _ in range(1 + ROUNDS)]
    return [list(rates) for rates in zip(*rounds[1:], strict=True)]


def median_rate(timer: Timer) -> float:
    return statistics.median(alternate(timer)[0])


def peak_bytes(process: int) -> int:
    """Returns a child's peak memory. `getrusage` would include the Python that forked the child."""
    try:
        status = Path(f"/proc/{process}/status").read_text()
        return 1024 * int(status.partition("VmHWM:")[2].split()[0])
    except (OSError, IndexError):
        return 0


@dataclass(frozen=True)
class Usage:
    seconds: float
    peak_bytes: int
    # The most that the folder held beyond what it held before.
    disk_bytes: int


def watch(arguments: Sequence[str | Path], folder: Path) -> Usage:
    """Runs kifuset once in `folder`, on all cores."""
    memory = disk = 0
    before = size_of(folder)
    started = disk_seen = time.perf_counter()
    with tempfile.TemporaryFile() as errors:
        command = [program(), *arguments, "--quiet"]
        with subprocess.Popen(command, cwd=folder, stderr=errors) as job:
            while job.poll() is None:
                memory = max(memory, peak_bytes(job.pid))
                time.sleep(0.005)
                if time.perf_counter() - disk_seen > 0.5:
                    disk = max(disk, size_of(folder) - before)
                    disk_seen = time.perf_counter()
        seconds = time.perf_counter() - started
        if job.returncode != 0:
            errors.seek(0)
            sys.exit(f"failed: {arguments}\n{errors.read().decode()}")
    return Usage(seconds, memory, max(disk, size_of(folder) - before))
