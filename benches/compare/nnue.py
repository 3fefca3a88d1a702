"""Times the work of an NNUE trainer: quiet rows, the audit, and batches of features."""

import functools
import os
import subprocess
from pathlib import Path
from typing import Any

import kifuset

from . import measure
from .games import Games
from .measure import Job
from .table import Table, rate
from .teacher import ROWS, write_psv

PEER = Path(__file__).parents[1] / "nnue"
PEER_ROWS = 200_000
BATCH_SIZE = 16384
BUFFER_ROWS = 1_000_000
LEAF_ROWS = 1_000_000


def peer_timer(source: Path) -> measure.Timer:
    """The peer is compiled for this processor. Its indices must add up to the same as ours."""
    target = Path(measure.program()).parents[1] / "nnue-peer"
    build = ["cargo", "build", "--release", "--locked", "--quiet", "--example", "halfkp"]
    environment = os.environ | {"RUSTFLAGS": "-Ctarget-cpu=native"}
    subprocess.run([*build, "--target-dir", str(target)], cwd=PEER, env=environment, check=True)
    expected = kifuset.open(source, encoding="halfkp")[:PEER_ROWS]["features"].sum(dtype="int64")

    def peer_rate() -> float:
        command = [str(target / "release/examples/halfkp"), str(source), str(PEER_ROWS)]
        total, seconds = subprocess.check_output(command, preexec_fn=measure.cores(1)).split()
        if int(total) != expected:
            raise RuntimeError(f"rshogi-core's indices add up to {int(total)}, not {expected}")
        return PEER_ROWS / float(seconds)

    return peer_rate


def epoch(path: Path, **options: Any) -> int:
    batches = kifuset.Loader(path, BATCH_SIZE, encoding="halfkp", threads=1, **options)
    return sum(len(batch["features"]) for batch in batches)


def nnue(table: Table, games: Games, scratch: Path) -> None:
    source = scratch / "in.psv"
    rows = write_psv(games, ROWS, source)
    kifuset.replay(source, scratch / "compact", storage="compact", augment="none")
    peer = peer_timer(source)
    orders: dict[str, dict[str, Any]] = {
        "shuffled": {"shuffle": True},
        "with a shuffle buffer": {"shuffle_buffer": BUFFER_ROWS},
    }
    for name, path, target in ("a compact set", scratch / "compact", 25), ("PSV", source, 12):
        for order, options in orders.items():
            ours = measure.timer(functools.partial(epoch, path, **options))
            table.compare(f"HalfKP batches from {name}, {order}", ours, "rshogi-core", peer, target)

    output = scratch / "out.psv"
    chain: list[str | Path] = ["replay", source, "--to", "psv", "--dedup", "first", "--shuffle"]
    dropping = Job([*chain, "--quiescent", "drop"], rows, output)
    work = "PSV dedup and shuffle with --quiescent drop"
    table.job(work, dropping, "without it", Job(chain, rows, output), 0.8)
    leaves = Job([*chain, "--quiescent", "leaf", "-n", str(LEAF_ROWS)], LEAF_ROWS, output)
    audit = Job(["report", source, "--json"], rows)
    for work, job in ("… with --quiescent leaf", leaves), ("report on PSV", audit):
        table.rows.append([work, rate(measure.median_rate(job)), "", "", "", ""])
