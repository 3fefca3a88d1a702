"""Times kifuset beside its peers on the same games, and prints one table.

KIFUSET_SHARED names the folder that holds oracles/peer_bench.py and the default games.
Scratch files, about 9 GB at the peak, go to TMPDIR.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from . import records, replay, training
from .games import Games
from .table import Table


def main() -> None:
    shared = Path(os.environ["KIFUSET_SHARED"])
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument(
        "games",
        nargs="?",
        type=Path,
        default=shared / "corpus/shogi/bulk/wars-csa.tar.gz",
        help="a folder or tar archive of good CSA files, one game each",
    )
    parser.add_argument("--only", help="the parts to run, such as csa,dense")
    arguments = parser.parse_args()
    for needed in arguments.games, shared / "oracles/peer_bench.py":
        if not needed.exists():
            parser.error(f"{needed} does not exist; set KIFUSET_SHARED")

    games, table = Games.read(arguments.games, ".csa"), Table()
    if games.positions == 0:
        parser.error(f"{arguments.games} holds no CSA moves")
    parts: dict[str, Callable[[Path], None]] = {
        "csa": lambda scratch: replay.csa(table, games, "bare CSA", scratch),
        "floodgate": lambda scratch: replay.csa(table, games.dressed(), "with evals", scratch),
        "dense": lambda scratch: replay.dense(table, games, scratch),
        "sample": lambda scratch: replay.sample(table, scratch),
        "kif": lambda scratch: records.kif(table, games, scratch),
        "search": lambda scratch: records.search(table, games, scratch),
        "dlshogi": lambda scratch: training.dlshogi(table, games, scratch),
        "loader": lambda scratch: training.loader(table, games, scratch),
        "memory": lambda scratch: replay.memory(table, games, scratch),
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
