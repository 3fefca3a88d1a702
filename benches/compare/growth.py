"""Times what adds to a dataset: an append beside the first build, and labels from a model."""

import ctypes
import os
import subprocess
import time
from pathlib import Path
from typing import Any

import kifuset
import numpy as np

from . import measure
from .games import Games
from .table import Table, rate
from .teacher import ROW_BYTES, write_psv

FIRST_ROWS = 100_000_000
BATCH_ROWS = 1024
NETWORK_ROWS = 32 * BATCH_ROWS
IDLE_MODEL_TARGET = 500_000
# Two options of glibc's `mallopt`.
M_TRIM_THRESHOLD = -1
M_MMAP_THRESHOLD = -3


def append(table: Table, games: Games, scratch: Path) -> None:
    def seconds_of(job: str) -> float:
        started = time.perf_counter()
        subprocess.run(
            [measure.program(), *job.split(), "-q", "-o", "data"], cwd=scratch, check=True
        )
        return time.perf_counter() - started

    first = scratch / "first.psv"
    write_psv(games, FIRST_ROWS + FIRST_ROWS // 100, first)
    np.fromfile(first, np.uint8, offset=FIRST_ROWS * ROW_BYTES).tofile(scratch / "more.psv")
    os.truncate(first, FIRST_ROWS * ROW_BYTES)
    options = "--split 90/10 --dedup first --shuffle --storage compact --augment none"
    built = seconds_of(f"replay first.psv {options}")
    added = seconds_of("replay more.psv --append")
    cells = [f"{added:.1f} s", f"the first build: {built:.0f} s", f"{added / built:.3f}x", "0.05x"]
    table.add("adding 1% to 100M rows, all cores", cells, added <= 0.05 * built)


def labelling(folder: Path, model: Any) -> measure.Timer:
    def work() -> int:
        return kifuset.label(folder, "net", model=model, threads=1, force=True, quiet=True)["rows"]

    return measure.timer(work)


def models(table: Table, games: Games, scratch: Path) -> None:
    source = games.as_one_file(scratch / "all.csa", 1)
    kifuset.replay(source, scratch / "shogi", storage="compact", augment="none", unique_games=True)
    kifuset.sample(500_000, scratch / "gorogoro", label="none", storage="compact")
    for game in "gorogoro", "shogi":
        idle_model(table, game, scratch / game)
    kifuset.replay(
        scratch / "shogi", scratch / "few", n=NETWORK_ROWS, storage="compact", augment="none"
    )
    small_network(table, scratch / "few")


def idle_model(table: Table, game: str, folder: Path) -> None:
    # Random logits, so that choosing the best moves is real work.
    shape = (BATCH_ROWS, kifuset.open(folder).policy_size)
    logits = np.random.default_rng(0).standard_normal(shape, np.float32)
    values = np.zeros(BATCH_ROWS, np.float32)
    timer = labelling(folder, lambda planes: (logits[: len(planes)], values[: len(planes)]))
    measured = measure.median_rate(timer)
    cells = [rate(measured), "", "", rate(IDLE_MODEL_TARGET)]
    table.add(f"label {game}, with a model that does nothing", cells, measured >= IDLE_MODEL_TARGET)


def small_network(table: Table, folder: Path) -> None:
    import torch
    from torch import nn

    data = kifuset.open(folder)

    class Network(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.body = nn.Sequential(
                nn.Conv2d(data.shape[0], 32, 3, padding=1),
                nn.ReLU(),
                nn.Conv2d(32, 32, 3, padding=1),
                nn.ReLU(),
                nn.Conv2d(32, data.policy_size // 81 + 1, 1),
            )

        def forward(self, planes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
            out = self.body(planes)
            return out[:, 1:].flatten(1), out[:, 0].mean((1, 2)).tanh()

    # Otherwise glibc gives the network's tensors fresh pages in some rounds, and not in others.
    for option in M_TRIM_THRESHOLD, M_MMAP_THRESHOLD:
        ctypes.CDLL(None).mallopt(option, 1 << 30)
    torch.set_num_threads(1)
    network = Network().eval()
    planes = torch.from_numpy(data[:BATCH_ROWS]["planes"]).float()

    def alone() -> int:
        with torch.inference_mode():
            return sum(len(network(planes)[1]) for _ in range(NETWORK_ROWS // BATCH_ROWS))

    work = "label shogi, with a small network"
    table.compare(work, labelling(folder, network), "the network alone", measure.timer(alone), 0.9)
