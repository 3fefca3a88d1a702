#!/usr/bin/env python3
"""Trains a network from nothing: it plays, learns from its newest games, and is measured.

The loop writes to FOLDER. Stop it at any time, and the same command goes on from there.
"""

import argparse
import csv
import json
import random
import time
from pathlib import Path

import kifuset
import torch
from arena import elo, play_match, random_openings, search_player
from kifuset.torch import Loader
from network import Network, load, save
from torch import Tensor

GAMES = ["gorogoro", "gorogoro-plus", "minishogi", "judkins", "shogi"]
MAX_MOVES = 160
BATCH_SIZE = 256
LEARNING_RATE = 0.004
# The network learns from the games of this many generations.
WINDOW = 6
# kifuset turns the value v into the eval 2 * 600 * atanh(v).
EVAL_SCALE = 1200


def play(network: Network | None, generation: int, arguments: argparse.Namespace) -> int:
    """Writes a generation's games, and returns their rows. The built-in search plays the first."""
    summary = kifuset.selfplay(
        network,
        arguments.folder / f"games-{generation:03}",
        game=arguments.game,
        games=arguments.games if network else arguments.first_games,
        simulations=arguments.simulations if network else None,
        nodes=None if network else 1000,
        opening_plies=(2, 10),
        max_moves=MAX_MOVES,
        at_limit="eval",
        view="mover",
        extra="soft",
        storage="compact",
        unique_games=True,
        seed=generation,
        resume=True,
        quiet=True,
    )
    return summary["rows"]


def loss_of(network: Network, batch: dict[str, Tensor]) -> Tensor:
    logits, value = network(batch["planes"])
    logits = logits.masked_fill(~batch["legal"], -1e4)
    # The result of one game is noisy, so the target also has the value that the search found.
    target = (batch["value"] + torch.tanh(batch["eval"] / EVAL_SCALE)) / 2
    policy_loss = torch.nn.functional.cross_entropy(logits, batch["soft_policy"])
    return policy_loss + 2 * torch.nn.functional.mse_loss(value, target)


def train(
    network: Network | None, generation: int, rows: int, arguments: argparse.Namespace
) -> Network:
    """Trains on the newest games. `rows` are the rows that this generation has added."""
    newest = range(max(0, generation + 1 - WINDOW), generation + 1)
    steps = 2 + int(arguments.reuse * rows / BATCH_SIZE)
    loader = Loader(
        [arguments.folder / f"games-{number:03}" for number in newest],
        BATCH_SIZE,
        shuffle=True,
        epoch_rows=steps * BATCH_SIZE,
        seed=generation,
        augment="mirror",
        extra="legal",
        channels_last=True,
        threads=1,
    )
    torch.manual_seed(generation)
    network = network or Network(loader.shape, loader.policy_size, arguments.width, arguments.depth)
    optimizer = torch.optim.AdamW(network.parameters(), LEARNING_RATE, weight_decay=0.05)
    network.train()
    for step, batch in enumerate(loader):
        # The rate rises for a few steps, and then falls to 0.
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * min((step + 1) / 20, 1 - step / steps)
        optimizer.zero_grad()
        torch.autograd.backward(loss_of(network, batch))
        optimizer.step()
    return network.eval()


def measure(network: Network, first: Network, arguments: argparse.Namespace) -> float:
    """The network's score against the first one, at equal simulations."""
    start = kifuset.Board(game=arguments.game, view="mover")
    openings = random_openings(start, arguments.match_games // 2, 4, random.Random(0))
    searches = [kifuset.TreeSearch(player, arguments.simulations) for player in (network, first)]
    new, old = map(search_player, searches)
    return play_match(new, old, openings, MAX_MOVES).score


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("folder", type=Path, metavar="FOLDER")
    add("--game", default="gorogoro", choices=GAMES, help="the variant")
    add("--minutes", type=float, default=60, help="in all; the last generation ends within them")
    add("--generations", type=int, default=999, help="at most, after the first network")
    add("--first-games", type=int, default=3000, help="by the built-in search")
    add("--games", type=int, default=1000, help="in each generation")
    add("--simulations", type=int, default=32, help="for each move")
    add("--reuse", type=float, default=4, help="rows to train on, for each new row")
    add("--match-games", type=int, default=50, help="to measure a generation")
    add("--width", type=int, default=32, help="channels of the network")
    add("--depth", type=int, default=3, help="blocks of the network")
    arguments = parser.parse_args()
    if arguments.match_games < 2:
        parser.error("--match-games is at least 2")
    return arguments


def keep_settings(path: Path, arguments: argparse.Namespace) -> None:
    """A loop can go on only with the settings that it began with."""
    limits = ("folder", "minutes", "generations")
    settings = {name: value for name, value in vars(arguments).items() if name not in limits}
    if not path.exists():
        path.write_text(json.dumps(settings))
    for name, value in json.loads(path.read_text()).items():
        if settings[name] != value:
            flag = "--" + name.replace("_", "-")
            raise ValueError(f"this loop began with {flag} {value}; give that, or a new folder")


def main() -> None:
    arguments = parse_arguments()
    folder: Path = arguments.folder
    folder.mkdir(parents=True, exist_ok=True)
    keep_settings(folder / "settings.json", arguments)
    # A generation is complete when it has its line in this file.
    curve = folder / "curve.csv"
    if not curve.exists():
        curve.write_text("generation,minutes,rows,score\n")
    done = [float(line["minutes"]) for line in csv.DictReader(curve.read_text().splitlines())]

    def path_of(generation: int) -> Path:
        return folder / f"network-{generation:03}.pt"

    for generation in range(len(done), arguments.generations + 1):
        # The next generation will take about as long as the last one.
        if len(done) >= 2 and 2 * done[-1] - done[-2] > arguments.minutes:
            break
        started = time.monotonic()
        network = load(path_of(generation - 1))[0] if generation else None
        rows = play(network, generation, arguments)
        network = train(network, generation, rows, arguments)
        save(network, "pieces", path_of(generation))
        score = measure(network, load(path_of(0))[0], arguments) if generation else 0.5
        done.append((done[-1] if done else 0) + (time.monotonic() - started) / 60)
        save(network, "pieces", folder / "latest.pt")
        with curve.open("a") as file:
            print(f"{generation},{done[-1]:.1f},{rows},{score:.3f}", file=file)
        print(
            f"generation {generation}, minute {done[-1]:.1f}: {rows} new rows, "
            f"{score:.0%} against the first network (Elo {elo(score):+.0f})",
            flush=True,
        )
    print(f"the newest network is {folder / 'latest.pt'}")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        raise SystemExit("stopped; the same command goes on from here") from None
    except (OSError, ValueError) as error:
        raise SystemExit(f"error: {error}") from None
