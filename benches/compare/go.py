"""Times the conversion of SGF records to AlphaGo Zero's planes."""

import functools
import os
import sys
from dataclasses import replace
from pathlib import Path

from oracles import go_records

from . import measure
from .games import Games
from .measure import Job
from .replay import BITS, IN_BITS
from .table import Table

# The benchmark uses about this many games, because checking and replaying them in Python is slow.
PEER_GAMES = 400


@functools.cache
def plain_games() -> Games | None:
    """Even 19x19 games without passes or variations, because OpenSpiel reads no others."""
    shared = os.environ.get("KIFUSET_SHARED")
    if not shared or not Path(shared, "corpus/go").is_dir():
        print("skipped: KIFUSET_SHARED does not name a folder with corpus/go", file=sys.stderr)
        return None
    every = [text for _, text in go_records.records(Path(shared, "corpus/go"))]
    some = every[:: max(1, len(every) // PEER_GAMES)]
    return Games([text for text in some if go_records.is_plain(text)], ".sgf")


def go(table: Table, shogi_games: Games, scratch: Path) -> None:
    games = plain_games()
    if games is None:
        return
    read = go_records.spiel_reader()

    def replay_all() -> int:
        return sum(len(read(text)) for text in games.texts)

    positions = replay_all()
    count = max(1, round(shogi_games.scaled(IN_BITS) / positions))
    loose = games.as_files(scratch / "loose", count)
    os.sync()
    arguments: list[str | Path] = ["replay", loose, "--encoding", "alphazero", *BITS]
    job = Job(arguments, count * positions, scratch / "dataset")
    peer = measure.timer(replay_all)
    table.job("SGF to 17-plane bits shards", job, "OpenSpiel in memory", peer, 6)
    table.two_threads(job)
    with_targets = replace(job, arguments=[*arguments, "--extra", "komi,score,ownership"])
    table.job("… with komi, score and ownership", with_targets, "without them", job, 0.7)
