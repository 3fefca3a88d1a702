"""Measures the peak memory of each kind of job against `--memory`."""

import shutil
import struct
import subprocess
from pathlib import Path

import cshogi
import numpy as np

from . import go, measure
from .games import Games
from .table import Table

BUDGET_MIB = 64
MANY_THREADS = 32
COMPACT = "--storage compact"
ALPHAZERO = "--encoding alphazero --storage bits"
UNIFORM = "sample --method uniform --label none -n 10000000"
JOBS = {
    "USI, all copies": f"replay games.usi --augment all {COMPACT}",
    "USI, all copies, shuffled": f"replay games.usi --augment all --shuffle {COMPACT}",
    "CSA merged and split": f"replay games.csa --dedup merge --split 9/1 --shuffle {COMPACT}",
    "soft policies": f"replay soft.hcpe3 --augment all {COMPACT}",
    "soft policies, shuffled": f"replay soft.hcpe3 --shuffle {COMPACT}",
    "soft policies from a dataset": f"replay soft --augment all {COMPACT}",
    "Go with history, all copies": f"replay games.sgf -n 300000 --augment all {ALPHAZERO}",
    "Go with history, shuffled": f"replay games.sgf -n 300000 --shuffle {ALPHAZERO}",
    "--unique-games": "sample --game minishogi --label none -n 4000000 --unique-games " + COMPACT,
    "sampled, deduplicated, shuffled": f"{UNIFORM} --dedup first --shuffle {COMPACT}",
}


def with_all_candidates(text: bytes) -> bytes:
    """Returns a CSA game as HCPE3, in which every legal move has a visit."""
    game = cshogi.Parser()
    game.parse_csa_str(text.decode(errors="replace"))
    board = cshogi.Board(game.sfen)
    start = np.zeros(32, np.uint8)
    board.to_hcp(start)
    parts = [start.tobytes(), struct.pack("<HBB", len(game.moves), 1, 0)]
    for move in game.moves:
        legal = [cshogi.move16(candidate) for candidate in board.legal_moves]
        parts.append(struct.pack("<HhH", cshogi.move16(move), 0, len(legal)))
        parts += [struct.pack("<HH", candidate, 1) for candidate in legal]
        board.push(move)
    return b"".join(parts)


def write_inputs(games: Games, scratch: Path) -> None:
    games.as_one_file(scratch / "games.csa", games.copies_for(4_000_000))
    soft = b"".join(map(with_all_candidates, games.texts[:300]))
    (scratch / "soft.hcpe3").write_bytes(soft * (300_000_000 // len(soft)))
    for job in (
        "convert games.csa --to usi -o games.usi",
        f"replay soft.hcpe3 --augment none {COMPACT} -o soft",
    ):
        subprocess.run([measure.program(), *job.split(), "--quiet"], cwd=scratch, check=True)
    if go_games := go.plain_games():
        (scratch / "games.sgf").write_bytes(b"".join(go_games.texts) * 10)


def memory(table: Table, games: Games, scratch: Path) -> None:
    write_inputs(games, scratch)
    for work, job in JOBS.items():
        if "games.sgf" in job and not (scratch / "games.sgf").exists():
            continue
        arguments = [*job.split(), "--memory", f"{BUDGET_MIB}M", "-o", "out"]
        peaks = []
        for threads in 2, MANY_THREADS:
            usage = measure.watch([*arguments, "--threads", str(threads)], scratch)
            peaks.append(usage.peak_bytes / 2**20)
            shutil.rmtree(scratch / "out")
        cells = [f"{peaks[0]:.0f} MiB", f"--threads {MANY_THREADS}: {peaks[1]:.0f} MiB"]
        cells += [f"{max(peaks) / BUDGET_MIB:.2f}x", f"--memory {BUDGET_MIB}M"]
        table.add(work, cells, 0 < max(peaks) <= BUDGET_MIB)
