"""Times self-play by a model: the search alone, and its share beside a real network."""

import sys
import time
from pathlib import Path
from typing import Any

import kifuset
import numpy as np

from . import measure
from .games import Games
from .table import Table, rate

SIMULATIONS = 32
IDLE_MODEL_TARGET = 500_000
MODEL_SHARE_TARGET = 0.9
SCRIPTS = Path(__file__).parents[2] / "scripts"


def selfplay(table: Table, _: Games, scratch: Path) -> None:
    idle_model(table, "gorogoro", 600, scratch, IDLE_MODEL_TARGET)
    idle_model(table, "shogi", 128, scratch)
    idle_model(table, "go", 128, scratch)
    small_network(table, scratch)


def play(model: Any, game: Any, games: int, scratch: Path) -> int:
    """Returns the number of simulations. A move that mates at once takes none."""
    kifuset.selfplay(
        model,
        scratch / "games",
        game=game,
        size=9 if game == "go" else None,
        games=games,
        simulations=SIMULATIONS,
        max_moves=200,
        view="mover",
        storage="compact",
        augment="none",
        threads=1,
        force=True,
        quiet=True,
    )
    return SIMULATIONS * int((kifuset.open(scratch / "games").column("eval") < 32000).sum())


def idle_model(table: Table, game: str, games: int, scratch: Path, target: int = 0) -> None:
    labels = len(board_of(game).legal_mask())
    # Random answers, so that the trees are as uneven as real ones.
    dice = np.random.default_rng(0)
    logits = dice.standard_normal((games, labels), np.float32)
    values = dice.uniform(-0.5, 0.5, games).astype(np.float32)

    def model(planes: Any) -> tuple[Any, Any]:
        return logits[: len(planes)], values[: len(planes)]

    measured = measure.median_rate(measure.timer(lambda: play(model, game, games, scratch)))
    work = f"simulations in {game}, with a model that does nothing"
    if target:
        table.add(work, [rate(measured), "", "", rate(target)], measured >= target)
    else:
        table.rows.append([work, rate(measured), "", "", "", ""])


def board_of(game: Any) -> kifuset.Board:
    return kifuset.Board(game=game, size=9 if game == "go" else None)


def small_network(table: Table, scratch: Path) -> None:
    import torch

    sys.path.append(str(SCRIPTS))
    from network import Network

    torch.set_num_threads(1)
    torch.manual_seed(0)
    board = board_of("gorogoro")
    planes, ranks, files = board.encode().shape
    network = Network((planes, ranks, files), len(board.legal_mask()), width=32, depth=3).eval()
    model_seconds = 0.0

    def model(planes: Any) -> Any:
        nonlocal model_seconds
        started = time.perf_counter()
        with torch.inference_mode():
            answer = network(torch.from_numpy(planes))
        model_seconds += time.perf_counter() - started
        return answer

    with measure.on_one_core():
        started = time.perf_counter()
        simulations = play(model, "gorogoro", 256, scratch)
        seconds = time.perf_counter() - started
    share = model_seconds / seconds
    cells = [
        rate(simulations / seconds),
        f"the network alone: {rate(simulations / model_seconds)}",
        f"{share:.2f}x",
        f"{MODEL_SHARE_TARGET}x",
    ]
    table.add("simulations in gorogoro, with a small network", cells, share >= MODEL_SHARE_TARGET)
