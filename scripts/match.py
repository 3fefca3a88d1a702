#!/usr/bin/env python3
"""Plays two players against each other, and prints the first one's score and Elo.

A player is `random`, `search` (the built-in one), a USI engine, or a network: an ONNX file, or a
.pt file from scripts/loop.py or scripts/train.py. Each random opening is played twice, with the
sides changed. Every player sees the game's moves. @FILE stands for the arguments in it.
"""

import argparse
import json
import random
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from arena import Player, play_match, random_openings, random_player, search_player
from kifuset import Board, TreeSearch
from kifuset._native import MoveChooser

GAMES = ["shogi", "gorogoro", "gorogoro-plus", "minishogi", "judkins", "go"]


def labelling_player(game: str, threads: int, **options: Any) -> Player:
    """An engine is started once for each thread, and lasts for the match."""
    chooser = MoveChooser(json.dumps({"game": game, **options}))

    def play(boards: list[Board]) -> list[str]:
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(chooser.choose, map(Board.usi, boards)))

    return play


def network_player(path: Path, simulations: int, arguments: argparse.Namespace) -> Player:
    if path.suffix == ".onnx":
        search = TreeSearch(path, simulations, encoding=arguments.encoding, view=arguments.view)
        return search_player(search)
    # Only these files need PyTorch, which is slow to import.
    from network import load

    network, encoding = load(path)
    board = Board(game=arguments.game, size=arguments.size)
    if board.encode(encoding).shape != network.shape:
        raise ValueError(f"{path} is not for {arguments.game}; name its game with --game")
    return search_player(TreeSearch(network, simulations, encoding=encoding, view="mover"))


class Parser(argparse.ArgumentParser):
    def convert_arg_line_to_args(self, arg_line: str) -> list[str]:
        return shlex.split(arg_line, comments=True)


def parse_arguments() -> argparse.Namespace:
    parser = Parser(description=__doc__, fromfile_prefix_chars="@")
    add = parser.add_argument
    add("players", nargs=2, metavar="PLAYER")
    add("--game", default="gorogoro", choices=GAMES)
    add("--size", type=int, help="of a Go board")
    add("--games", type=int, default=200, help="an even number")
    add("--nodes", type=int, default=1000, help="for the search and an engine")
    add("--simulations", type=int, default=0, help="for a network; 0 plays its top legal move")
    add("--second-simulations", type=int, metavar="SIMULATIONS", help="default: --simulations")
    add("--encoding", help="of an ONNX network")
    add("--view", default="mover", choices=["mover", "absolute"], help="of an ONNX network")
    add("--engine-option", action="append", default=[], metavar="NAME=VALUE")
    add("--opening-plies", type=int, default=4, choices=range(21), metavar="0..20")
    add("--max-moves", type=int, default=512, help="a game of this length is a draw")
    add("--threads", type=int, default=1, help="for the search and an engine")
    add("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.games < 2 or arguments.games % 2:
        parser.error("--games takes an even number, at least 2")
    if arguments.second_simulations is None:
        arguments.second_simulations = arguments.simulations
    return arguments


def main() -> None:
    arguments = parse_arguments()
    game = arguments.game
    dice = random.Random(arguments.seed)
    search = {"nodes": arguments.nodes, "threads": arguments.threads}

    def player(name: str, simulations: int) -> Player:
        if name == "random":
            return random_player(dice)
        if name == "search":
            return labelling_player(game, label="search", **search)
        if name.endswith((".pt", ".onnx")):
            return network_player(Path(name), simulations, arguments)
        options = arguments.engine_option
        return labelling_player(game, label="usi", engine=name, engine_option=options, **search)

    try:
        first = player(arguments.players[0], arguments.simulations)
        second = player(arguments.players[1], arguments.second_simulations)
        start = Board(game=game, size=arguments.size)
        openings = random_openings(start, arguments.games // 2, arguments.opening_plies, dice)
        print(play_match(first, second, openings, arguments.max_moves))
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
