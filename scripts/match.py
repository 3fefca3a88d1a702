#!/usr/bin/env python3
"""Plays two players against each other, and prints the first one's score.

A player is `random`, `search` (the built-in one), the file of a network that scripts/train.py
saved, or a USI engine. A network plays its top legal move. Each random opening is played twice,
with the sides changed, and every player sees only the current position. @FILE stands for the
arguments in it.
"""

import argparse
import json
import random
import shlex
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from kifuset import Board
from kifuset._native import MoveChooser

MAX_MOVES = 512
GAMES = ["shogi", "gorogoro", "gorogoro-plus", "minishogi", "judkins"]
BLACK_SCORES = {"black": 1.0, "draw": 0.5, "white": 0.0}

# A player takes a list of boards and returns a move for each. All games advance together, so a
# network gets whole batches.
Player = Callable[[list[Board]], list[str]]


def random_player(dice: random.Random) -> Player:
    return lambda boards: [dice.choice(sorted(board.legal_moves())) for board in boards]


def labelling_player(game: str, threads: int, **options: Any) -> Player:
    """An engine is started once for each thread, and lasts for the match."""
    chooser = MoveChooser(json.dumps({"game": game, **options}))

    def play(boards: list[Board]) -> list[str]:
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(chooser.choose, map(Board.sfen, boards)))

    return play


def network_player(path: Path) -> Player:
    import torch
    from train import Network

    saved = torch.load(path, map_location="cpu")
    network = Network(**saved["network"])
    network.load_state_dict(saved["weights"])
    network.eval()
    encoding = saved["encoding"]

    @torch.no_grad()
    def play(boards: list[Board]) -> list[str]:
        planes = np.stack(
            [board.encode(encoding, view="mover", dtype="float32") for board in boards]
        )
        masks = np.stack([board.legal_mask(encoding, view="mover") for board in boards])
        logits = network(torch.from_numpy(planes))[0].numpy()
        labels = np.where(masks, logits, -np.inf).argmax(axis=1)
        pairs = zip(boards, labels, strict=True)
        return [board.decode_move(label, encoding, view="mover") for board, label in pairs]

    return play


def black_score(board: Board) -> float | None:
    """Returns Black's score as 1, 0.5 or 0, or `None` if the game is not over."""
    if outcome := board.outcome():
        return BLACK_SCORES[outcome.winner]
    return 0.5 if board.ply >= MAX_MOVES else None


def advance(boards: list[Board], player: Player) -> None:
    """Lets `player` make one move on each board."""
    if boards:
        for board, move in zip(boards, player(boards), strict=True):
            board.push(move)


def play(
    start: Board, players: list[Player], pairs: int, opener: Player, plies: int
) -> list[float]:
    """Plays each of `pairs` openings twice, and returns the first player's score in each game."""
    openings: list[Board] = []
    while len(openings) < pairs:
        fresh = [start.copy() for _ in range(pairs - len(openings))]
        for _ in range(plies):
            advance(fresh, opener)
            fresh = [board for board in fresh if not board.is_game_over()]
        openings += fresh
    # The first player is Black in open_games[0], and White in open_games[1].
    open_games = [[board.copy() for board in openings] for _ in players]
    scores = []
    while any(open_games):
        for color, games in enumerate(open_games):
            advance(games, players[(plies + color) % 2])
            results = [black_score(board) for board in games]
            scores += [abs(color - result) for result in results if result is not None]
            games[:] = [game for game, result in zip(games, results, strict=True) if result is None]
        plies += 1
    return scores


class Parser(argparse.ArgumentParser):
    def convert_arg_line_to_args(self, arg_line: str) -> list[str]:
        return shlex.split(arg_line, comments=True)


def main() -> None:
    parser = Parser(description=__doc__, fromfile_prefix_chars="@")
    parser.add_argument("players", nargs=2, metavar="PLAYER")
    parser.add_argument("--game", default="gorogoro", choices=GAMES)
    parser.add_argument("--games", type=int, default=200, help="an even number")
    parser.add_argument("--nodes", type=int, default=1000, help="for the search and an engine")
    parser.add_argument("--engine-option", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--opening-plies", type=int, default=4, choices=range(21), metavar="0..20")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.games < 2 or arguments.games % 2:
        parser.error("--games takes an even number, at least 2")
    game = arguments.game
    dice = random.Random(arguments.seed)
    search = {"nodes": arguments.nodes, "threads": arguments.threads}

    def player(name: str) -> Player:
        if name == "random":
            return random_player(dice)
        if name == "search":
            return labelling_player(game, label="search", **search)
        if name.endswith(".pt"):
            return network_player(Path(name))
        options = arguments.engine_option
        return labelling_player(game, label="usi", engine=name, engine_option=options, **search)

    try:
        players = [player(name) for name in arguments.players]
        scores = play(
            Board(game=game),
            players,
            arguments.games // 2,
            player("random"),
            arguments.opening_plies,
        )
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
    wins, draws, losses = map(scores.count, (1, 0.5, 0))
    print(f"wins {wins}, draws {draws}, losses {losses}: {sum(scores) / len(scores):.1%}")


if __name__ == "__main__":
    main()
