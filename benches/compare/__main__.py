"""Times kifuset beside its peers on the same games, or beside another commit, and prints a table.

The rows for Go and pychess need real records: KIFUSET_SHARED names the folder that holds corpus/.
Without it, those rows are skipped. Scratch files go to TMPDIR. The part `scale` needs 50 GB.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from . import (
    collection,
    commit,
    generate,
    go,
    growth,
    library,
    loader,
    memory,
    nnue,
    records,
    replay,
    selection,
    selfplay,
    teacher,
    training,
)
from .games import Games
from .table import CommitTable, Table

Part = Callable[[Table, Games, Path], None]

# These parts time whole commands, so they can be run with another commit too.
COMMANDS: dict[str, Part] = {
    "psv": teacher.psv,
    "csa": lambda table, games, scratch: replay.csa(table, games, "bare CSA", scratch),
    "floodgate": lambda table, games, scratch: replay.csa(
        table, games.with_evals(), "with evals", scratch
    ),
    "kif": records.kif,
    "archive": selection.archive,
    "dense": replay.dense,
    "dlshogi": training.dlshogi,
    "select": selection.select,
    "collection": collection.collection,
    "go": go.go,
    "sample": replay.sample,
}
OTHERS: dict[str, Part] = {
    "pychess": records.pychess,
    "search": records.search,
    "board": library.board,
    "read": library.read,
    "loader": loader.loader,
    "nnue": nnue.nnue,
    "cold": loader.cold,
    "perft": lambda table, *_: generate.perft(table),
    "mates": generate.mates,
    "reachable": lambda table, *_: generate.reachability(table),
    "engines": lambda table, _, scratch: generate.engines(table, scratch),
    "selfplay": selfplay.selfplay,
    "append": growth.append,
    "memory": memory.memory,
    "scale": teacher.scale,
    # This part is the last, because it changes how the process gets memory.
    "models": growth.models,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument(
        "games",
        nargs="?",
        type=Path,
        help="a folder or tar archive of good CSA files, one game each (default: self-play)",
    )
    parser.add_argument("--only", help="the parts to run, such as csa,dense")
    parser.add_argument("--against", metavar="REV", help="compare with this commit, not the peers")
    parser.add_argument(
        "--instructions",
        action="store_true",
        help="count instructions on small inputs with Valgrind, instead of timing",
    )
    arguments = parser.parse_args()
    if arguments.games and not arguments.games.exists():
        parser.error(f"{arguments.games} does not exist")
    if arguments.instructions and not shutil.which("valgrind"):
        parser.error("--instructions needs valgrind")
    has_peers = not (arguments.against or arguments.instructions)
    parts = COMMANDS | OTHERS if has_peers else COMMANDS
    chosen = arguments.only.split(",") if arguments.only else list(parts)
    if not set(chosen) <= set(parts):
        parser.error(f"the parts are {','.join(parts)}")

    table = Table()
    if not has_peers:
        other = commit.build(arguments.against) if arguments.against else None
        table = CommitTable([], arguments.against or "", other, arguments.instructions)
    games = Games.read(arguments.games, ".csa") if arguments.games else Games.played(225_000)
    if games.positions == 0:
        parser.error(f"{arguments.games} holds no CSA moves")
    if arguments.instructions:
        games = games.few()
    for name in chosen:
        print(f"measuring {name}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](table, games, Path(scratch))
    print(f"{len(games.texts):,} games, {games.positions:,} positions. Rates are positions.\n")
    print(table)


main()
