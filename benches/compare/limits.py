"""What the machine can do at best."""

import os
import shutil
import subprocess
import time
from dataclasses import replace
from pathlib import Path

from . import measure
from .measure import Job, Timer


def bare_writes(job: Job, folder: Path, fsync: bool) -> Timer:
    """Writes as many bytes as `job` wrote, from one cached block into preallocated files."""
    block = b"\1" * (256 << 10)
    file_bytes = 128 << 20

    def rate() -> float:
        files = max(1, round(job.written_bytes / file_bytes))
        folder.mkdir()
        with measure.on_one_core():
            measure.warm_pages(job.written_bytes + (1 << 30))
            started = time.perf_counter()
            for index in range(files):
                with open(folder / str(index), "wb", buffering=0) as file:
                    os.posix_fallocate(file.fileno(), 0, file_bytes)
                    for _ in range(file_bytes // len(block)):
                        file.write(block)
                    if fsync:
                        os.fsync(file.fileno())
            seconds = time.perf_counter() - started
        shutil.rmtree(folder)
        return job.positions * files * file_bytes / job.written_bytes / seconds

    return rate


def side_by_side(job: Job) -> Timer:
    """Runs the job twice at the same time, each on one thread."""
    twin = replace(job, output=job.output and job.output.with_name("twin"))

    def rate() -> float:
        measure.warm_pages(2 * job.written_bytes + (1 << 30) * bool(job.output))
        started = time.perf_counter()
        quiet = subprocess.DEVNULL
        running = [
            subprocess.Popen(
                each.command(), stdout=quiet, stderr=quiet, preexec_fn=measure.cores(2)
            )
            for each in (job, twin)
        ]
        statuses = [process.wait() for process in running]
        seconds = time.perf_counter() - started
        if any(statuses):
            raise subprocess.CalledProcessError(max(statuses), job.command())
        measure.remove(job.output)
        measure.remove(twin.output)
        return 2 * job.positions / seconds

    return rate
