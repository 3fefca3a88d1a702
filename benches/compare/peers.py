"""cshogi as a timer. Its scripts are in `oracles.peer_bench`."""

import functools
from pathlib import Path
from typing import Literal

from oracles import peer_bench

from . import measure
from .measure import Timer

PeerJob = Literal["replay", "npy_u8", "hcpe", "decode"]


def cshogi(job: PeerJob, folder: Path) -> Timer:
    """`folder` holds CSA files. They are read only when the timer is first used."""

    @functools.cache
    def prepared() -> Timer:
        timer: Timer = peer_bench.cshogi_timer(job, list(peer_bench.usable_games(folder)))
        return timer

    def rate() -> float:
        timer = prepared()
        with measure.on_one_core():
            measure.warm_pages(600 << 20 if job == "npy_u8" else 0)
            return timer()

    return rate
