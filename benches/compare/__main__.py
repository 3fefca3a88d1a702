"""Times kifuset beside its peers on the same games, and prints one table.

The rows for Go need real records: KIFUSET_SHARED names the folder that holds corpus/go. Without
it, those rows are skipped. Scratch files go to TMPDIR, and take up to about 15 GB.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from . import generate, go, memory, records, replay, selection, training
from .games import Games
from .table import Table


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument(
        "games",
        nargs="?",
        type=Path,
        help="a folder or tar archive of good CSA files, one game each (default: self-play)",
    )
    parser.add_argument("--only", help="the parts to run, such as csa,dense")
    arguments = parser.parse_args()
    if arguments.games and not arguments.games.exists():
        parser.error(f"{arguments.games} does not exist")

    games = Games.read(arguments.games, ".csa") if arguments.games else Games.played(225_000)
    table = Table()
    if games.positions == 0:
        parser.error(f"{arguments.games} holds no CSA moves")
    parts: dict[str, Callable[[Path], None]] = {
        "csa": lambda scratch: replay.csa(table, games, "bare CSA", scratch),
        "floodgate": lambda scratch: replay.csa(table, games.with_evals(), "with evals", scratch),
        "dense": lambda scratch: replay.dense(table, games, scratch),
        "sample": lambda scratch: replay.sample(table, scratch),
        "kif": lambda scratch: records.kif(table, games, scratch),
        "search": lambda scratch: records.search(table, games, scratch),
        "dlshogi": lambda scratch: training.dlshogi(table, games, scratch),
        "loader": lambda scratch: training.loader(table, games, scratch),
        "memory": lambda scratch: memory.memory(table, games, scratch),
        "archive": lambda scratch: selection.archive(table, games, scratch),
        "select": lambda scratch: selection.select(table, games, scratch),
        "go": lambda scratch: go.go(table, scratch),
        "perft": lambda _: generate.perft(table),
        "mates": lambda scratch: generate.mates(table, games, scratch),
        "reachable": lambda _: generate.reachability(table),
        "engines": lambda scratch: generate.engines(table, scratch),
        "scale": lambda scratch: selection.scale(table, scratch),
    }
    chosen = arguments.only.split(",") if arguments.only else list(parts)
    if not set(chosen) <= set(parts):
        parser.error(f"the parts are {','.join(parts)}")
    for name in chosen:
        print(f"timing {name}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
    print(f"{len(games.texts):,} games, {games.positions:,} positions. Rates are positions.\n")
    print(table)


main()
