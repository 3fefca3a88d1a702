"""Times the readers of KIF and PGN, and `kifuset search`."""

import bz2
import math
import os
import random
import subprocess
import sys
import time
from pathlib import Path

from rsshogi.core import Board
from rsshogi.record import Record

from . import measure
from .games import Games
from .measure import Job
from .table import Table, rate

SEARCHED_GAMES = 100_000
QUERIES = 2000


def rsshogi_kif(path: Path) -> int:
    """rsshogi reads KIF faster than cshogi does."""
    board = Board()
    moves = Record.from_kif_str(path.read_text("cp932")).moves
    for entry in moves:
        board.apply_move(entry.move)
    return len(moves)


def kif(table: Table, games: Games, scratch: Path) -> None:
    """Times the games as Shift_JIS files with move times, like most real KIF files."""
    folder = scratch / "kif"
    source = games.as_files(scratch / "csa", 1)
    convert = ["convert", str(source), "--to", "kif", "-q", "-o", f"{folder}/"]
    subprocess.run([measure.program(), *convert], check=True)
    paths = sorted(folder.rglob("*.kif"))[:400]
    passes = games.copies_for(2_000_000)
    job = Job(["check", *[folder] * passes], passes * games.positions)
    peer = measure.timer(lambda: sum(map(rsshogi_kif, paths)))
    table.job("check, KIF, loose files", job, "rsshogi", peer, 5)


def pychess(table: Table, games: Games, scratch: Path) -> None:
    """Times a real monthly dump, in which one game in seven is shogi or minishogi."""
    path = Path(os.environ.get("KIFUSET_SHARED", "")) / "corpus/pychess/2020-07.pgn.bz2"
    if not path.exists():
        print("skipped: KIFUSET_SHARED does not name a folder with corpus/pychess", file=sys.stderr)
        return

    def decompress() -> int:
        with bz2.open(path) as file:
            while file.read(1 << 20):
                pass
        return positions

    listing = [measure.program(), "convert", str(path), "--to", "sfen", "-q"]
    positions = subprocess.run(listing, stdout=subprocess.PIPE, check=True).stdout.count(b"\n")
    threads = 1 if games.is_few else 2
    on_threads = ", two threads" * (threads - 1)
    check = Job(["check", path], positions, None, threads)
    table.job(f"check, .pgn.bz2{on_threads}", check, "libbz2 alone", measure.timer(decompress), 0.8)
    flags = ["--game", "shogi", "--augment", "none", "--storage", "compact"]
    replay = Job(["replay", path, *flags], positions, scratch / "dataset", threads)
    work = f".pgn.bz2 to compact shards{on_threads}"
    table.job(work, replay, "libbz2 alone", measure.timer(decompress), 0.8)


def search(table: Table, games: Games, scratch: Path) -> None:
    copies = math.ceil(SEARCHED_GAMES / len(games.texts))
    joined = games.as_one_file(scratch / "all.csa", copies)
    positions = copies * games.positions
    listing = [measure.program(), "convert", "-", "--to", "sfen"]
    sfens = subprocess.run(
        listing, input=b"/\n".join(games.texts[:300]), stdout=subprocess.PIPE
    ).stdout
    # Opening positions are left out. They have thousands of hits, so printing would take the time.
    middle = [line for line in sfens.splitlines(True) if int(line.split()[-1]) > 30]
    (scratch / "queries").write_bytes(b"".join(random.Random(0).choices(middle, k=QUERIES)))

    compact: list[str | Path] = ["replay", joined, "--augment", "none", "--storage", "compact"]
    replayed = measure.median_rate(Job(compact, positions, scratch / "dataset"))
    command = [measure.program(), "search", str(joined), "--threads", "1", "-q", "--json"]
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
        loaded = time.perf_counter()
        bytes_each = measure.peak_bytes(job.pid) / positions
        job.communicate((scratch / "queries").read_bytes())
    millis = 1000 * (time.perf_counter() - loaded) / QUERIES

    ours = positions / (loaded - started)
    cells = [rate(ours), f"replay to compact: {rate(replayed)}", f"{ours / replayed:.2f}x", "1x"]
    table.add(f"search, loading {copies * len(games.texts):,} games", cells, ours >= replayed)
    cells = [f"{bytes_each:.1f} B", "", "", "16 B"]
    table.add("… peak memory a position", cells, 0 < bytes_each < 16)
    table.add(
        f"… a query with {copies} hits or more", [f"{millis:.2f} ms", "", "", "1 ms"], millis < 1
    )
