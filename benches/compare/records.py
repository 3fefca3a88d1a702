"""Reading KIF, and searching."""

import os
import random
import subprocess
import time
from pathlib import Path

import cshogi
import cshogi.KIF
from rsshogi.core import Board
from rsshogi.record import Record

from . import measure
from .games import Games
from .table import Table, rate

SEARCHED_GAMES, QUERIES = 100_000, 2000


def cshogi_kif(path: Path) -> int:
    """Its parser plays each move as it reads it."""
    return len(cshogi.KIF.Parser.parse_str(path.read_text("cp932")).moves)


def rsshogi_kif(path: Path) -> int:
    board, moves = Board(), Record.from_kif_str(path.read_text("cp932")).moves
    for entry in moves:
        board.apply_move(entry.move)
    return len(moves)


def kif(table: Table, games: Games, scratch: Path) -> None:
    """The same games as Shift_JIS files with times, which is how most KIF comes."""
    folder, source = scratch / "kif", games.as_files(scratch / "csa", 1)
    command = [
        os.environ["KIFUSET_BIN"],
        "convert",
        source,
        "--to",
        "kif",
        "-q",
        "-o",
        f"{folder}/",
    ]
    subprocess.run([str(word) for word in command], check=True)
    paths = sorted(folder.rglob("*.kif"))[:400]
    peers = {
        "cshogi": measure.best_rate(lambda: sum(map(cshogi_kif, paths))),
        "rsshogi": measure.best_rate(lambda: sum(map(rsshogi_kif, paths))),
    }
    fastest = max(peers, key=peers.__getitem__)
    ours = 10 * games.positions / measure.kifuset(["check", *[folder] * 10]).seconds
    table.compare("check, KIF, loose files", ours, fastest, peers[fastest], 5)


def search(table: Table, games: Games, scratch: Path) -> None:
    copies = -(-SEARCHED_GAMES // len(games.texts))
    joined, positions = games.as_one_file(scratch / "all.csa", copies), copies * games.positions
    listing = [os.environ["KIFUSET_BIN"], "convert", "-", "--to", "sfen"]
    sfens = subprocess.run(
        listing, input=b"/\n".join(games.texts[:300]), stdout=subprocess.PIPE
    ).stdout
    # An opening has thousands of hits, and would time the printing.
    middle = [line for line in sfens.splitlines(True) if int(line.split()[-1]) > 30]
    (scratch / "queries").write_bytes(b"".join(random.Random(0).choices(middle, k=QUERIES)))

    replayed = (
        positions
        / measure.kifuset(
            ["replay", joined, "--augment", "none", "--storage", "compact"], scratch / "dataset"
        ).seconds
    )
    command = [os.environ["KIFUSET_BIN"], "search", str(joined), "--threads", "1", "-q", "--json"]
    started = time.perf_counter()
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        preexec_fn=measure.cores(1),
    ) as job:
        assert job.stderr
        job.stderr.read(len("sfen> "))
        loaded, each = time.perf_counter(), measure.peak_bytes(job.pid) / positions
        job.communicate((scratch / "queries").read_bytes())
    millis = 1000 * (time.perf_counter() - loaded) / QUERIES

    ours = positions / (loaded - started)
    cells = [rate(ours), f"replay to compact: {rate(replayed)}", f"{ours / replayed:.2f}x", "1x"]
    table.add(f"search, loading {copies * len(games.texts):,} games", cells, ours >= replayed)
    table.add("  peak memory a position", [f"{each:.1f} B", "", "", "16 B"], 0 < each < 16)
    table.add(
        f"  a query with {copies} hits or more", [f"{millis:.2f} ms", "", "", "1 ms"], millis < 1
    )
