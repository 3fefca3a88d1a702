"""SGF to AlphaGo Zero's planes."""

import importlib.util
import os
import sys
from pathlib import Path

from . import measure
from .games import Games
from .replay import BITS, IN_BITS, to_shards
from .table import Table

# Only these games are checked and timed by the peer, which is slow at both.
PEER_GAMES = 400


def go(table: Table, scratch: Path) -> None:
    """On even 19x19 games without passes or variations: OpenSpiel reads no others."""
    shared = Path(os.environ["KIFUSET_SHARED"])
    spec = importlib.util.spec_from_file_location("go_records", shared / "oracles/go_records.py")
    if spec is None or spec.loader is None or not (shared / "corpus/go").is_dir():
        print("skipped: its games and its peer come from KIFUSET_SHARED", file=sys.stderr)
        return
    oracle = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(oracle)
    every = [text for _, text in oracle.records(shared / "corpus/go")]
    some = every[:: max(1, len(every) // PEER_GAMES)]
    games, read = (
        Games([text for text in some if oracle.plain(text)], ".sgf"),
        oracle.spiel_reader(),
    )

    def replay_all() -> int:
        return sum(len(read(text)) for text in games.texts)

    positions, peer = replay_all(), measure.best_rate(replay_all)
    count = max(1, round(IN_BITS / positions))
    loose = games.as_files(scratch / "loose", count)
    os.sync()
    job: list[str | Path] = ["replay", loose, "--encoding", "alphazero", *BITS]
    against = "OpenSpiel in memory", peer, 6
    to_shards(
        table, "SGF to 17-plane bits shards", job, count * positions, scratch / "dataset", against
    )
