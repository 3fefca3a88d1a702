"""Times move generation, the mate solver, the search, engine labels and reachability."""

import functools
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import cshogi
import numpy as np

from . import measure
from .games import Games
from .measure import Job
from .table import Table, rate

PLAIN = ["--augment", "none", "--storage", "compact"]
PEERS = Path(__file__).parents[1] / "perft"
PERFTS = [
    ("the start", "lnsgkgsnl/1r5b1/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL b - 1", 6),
    ("an endgame", "l6nl/5+P1gk/2np1S3/p1p4Pp/3P2Sp1/1PPb2P1P/P5GS1/R8/LN4bKL w RGgsn5p 1", 4),
]


def output_of(*arguments: str | Path | int) -> str:
    return subprocess.check_output([measure.program(), *map(str, arguments)], text=True)


def perft(table: Table) -> None:
    """Times perft. The peers are compiled for this processor, and their start-up is not timed."""
    target = Path(measure.program()).parents[1] / "perft-peers"
    build = ["cargo", "build", "--release", "--locked", "--quiet", "--example", "peers"]
    environment = os.environ | {"RUSTFLAGS": "-Ctarget-cpu=native"}
    subprocess.run([*build, "--target-dir", str(target)], cwd=PEERS, env=environment, check=True)

    def peer_rate(peer: str, sfen: str, depth: int, nodes: int) -> float:
        command = [str(target / "release/examples/peers"), peer, sfen, str(depth)]
        counted, seconds = subprocess.check_output(command, preexec_fn=measure.cores(1)).split()
        if int(counted) != nodes:
            print(f"{peer} counts {int(counted):,}, not {nodes:,}, in {sfen}", file=sys.stderr)
        return nodes / float(seconds)

    def compare(name: str, sfen: str, depth: int) -> None:
        job = ["perft", "--sfen", sfen, "--depth", str(depth), "--threads", "1"]
        nodes = int(output_of(*job))
        ours = measure.timer(lambda: int(output_of(*job)))
        peer = max(["haitaka", "rsshogi"], key=lambda peer: peer_rate(peer, sfen, depth, nodes))
        theirs = functools.partial(peer_rate, peer, sfen, depth, nodes)
        table.compare(f"shogi perft {depth} from {name}", ours, peer, theirs, 1)

    for case in PERFTS:
        compare(*case)


def mates(table: Table, games: Games, scratch: Path) -> None:
    """Compares the time that --label mate adds to a job with cshogi's solver on prepared boards."""
    joined = games.as_one_file(scratch / "games.csa", 1)
    sfens = output_of("convert", joined, "--to", "sfen", "--quiet").splitlines()
    boards = [cshogi.Board(sfen) for sfen in sfens[:: len(sfens) // 20_000 + 1]]

    def compare(plies: int, copies: int) -> None:
        theirs = measure.timer(lambda: len([board.mate_move(plies) for board in boards]))
        job = ["replay", *[str(joined)] * copies, *PLAIN, "--label"]
        positions = copies * games.positions
        solving = Job([*job, "mate", "--plies", str(plies)], positions, scratch / "dataset")
        bare = Job([*job, "none"], positions, scratch / "dataset")

        def ours() -> float:
            return 1 / (1 / solving() - 1 / bare())

        table.compare(f"mate in {plies}, shogi", ours, "cshogi mate_move", theirs, 1)

    compare(3, 2)
    compare(5, 1)


def reachability(table: Table) -> None:
    def verdicts() -> int:
        count = json.loads(output_of("count", "-n", 300_000, "--threads", 1, "--json"))
        return int(count["reachable"] + count["unreachable"] + count["undecided"])

    ours = measure.median_rate(measure.timer(verdicts))
    target = 20_000
    cells = [rate(ours), "", "", rate(target)]
    table.add("reachability verdicts, Gorogoro", cells, ours >= target)


def engines(table: Table, scratch: Path) -> None:
    """Times USI labels and the built-in search. Both are compared with Fairy-Stockfish."""
    engine = shutil.which("fairy-stockfish", path=f"{os.environ['PATH']}{os.pathsep}/usr/games")
    if engine is None:
        print("fairy-stockfish is not installed; its rows are left out", file=sys.stderr)
        return
    output_of(
        "sample", "-n", 600, "--label", "none", *PLAIN, "--quiet", "-o", scratch / "positions"
    )
    sfens = output_of("convert", scratch / "positions", "--to", "sfen", "--quiet").splitlines()

    def from_file(sfens: list[str], nodes: int) -> list[str]:
        """Returns the engine's answers to the commands that kifuset would send."""
        options = {"Contempt": 0, "Hash": 1, "UCI_Variant": "gorogoro"}
        script = ["usi", *(f"setoption name {key} value {value}" for key, value in options.items())]
        script += [f"usinewgame\nposition sfen {sfen}\ngo nodes {nodes}" for sfen in sfens]
        # `quit` would stop the last search early. A `usinewgame` before it waits for that search.
        (scratch / "commands").write_text("\n".join([*script, "usinewgame", "quit", ""]))
        with open(scratch / "commands") as commands, open(scratch / "answers", "w") as answers:
            subprocess.run([engine], stdin=commands, stdout=answers, check=True)
        return (scratch / "answers").read_text().splitlines()

    def job(sfens: list[str], nodes: int) -> list[str | Path]:
        path = scratch / "some.sfen"
        path.write_text("\n".join(sfens))
        return ["replay", path, "--game", "gorogoro", "--nodes", str(nodes), *PLAIN]

    theirs = measure.timer(lambda: sum("bestmove" in line for line in from_file(sfens, 1000)))
    usi = [*job(sfens, 1000), "--label", "usi", "--engine", engine, "--engine-option", "Hash=1"]
    ours = Job(usi, len(sfens), scratch / "dataset")
    table.compare("USI labels at 1,000 nodes, Gorogoro", ours, "fed from a file", theirs, 0.95)

    # A search that proves no mate spends its whole budget, so only such positions are timed.
    budget = 20_000
    output_of(*job(sfens[:200], budget), "--label", "search", "--quiet", "-o", scratch / "trial")
    evals = np.load(scratch / "trial/train/00000/eval.npy")
    open_sfens = [sfen for sfen, score in zip(sfens, evals, strict=False) if abs(score) < 20_000]

    def engine_nodes() -> int:
        lines = from_file(open_sfens[:50], budget)
        last = (lines[at - 1] for at, line in enumerate(lines) if line.startswith("bestmove"))
        return sum(int(line.split(" nodes ")[1].split()[0]) for line in last)

    search = [*job(open_sfens[:50] * 4, budget), "--label", "search"]
    ours = Job(search, 4 * len(open_sfens[:50]) * budget, scratch / "dataset")
    theirs = measure.timer(engine_nodes)
    table.compare("search nodes, Gorogoro", ours, "Fairy-Stockfish", theirs, 5)
