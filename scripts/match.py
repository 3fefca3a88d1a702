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
import re
import shlex
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import kifuset
from kifuset._native import MoveChooser

MAX_MOVES = 512
# The bit of a row's `flags` that is set when the move gives check.
CHECK_FLAG = 8
STARTS = {
    "shogi": "lnsgkgsnl/1r5b1/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL b - 1",
    "gorogoro": "sgkgs/5/1ppp1/1PPP1/5/SGKGS b - 1",
    "gorogoro-plus": "sgkgs/5/1ppp1/1PPP1/5/SGKGS b NLnl 1",
    "minishogi": "rbsgk/4p/5/P4/KGSBR b - 1",
    "judkins": "rbnsgk/5p/6/6/P5/KGSNBR b - 1",
}

# A player takes a list of SFENs and returns a move for each. All games advance together, so a
# network gets whole batches.
Player = Callable[[list[str]], list[str]]


def replayed(game: str, lines: list[str], **options: Any) -> dict[str, Any]:
    """Replays lines of USI, and returns the arrays of all rows."""
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "lines.usi")
        folder = Path(scratch, "rows")
        source.write_text("\n".join(lines))
        kifuset.replay(source, folder, game=game, augment="none", strict=True, **options)
        return kifuset.open(folder)[:]


def random_player(game: str, dice: random.Random) -> Player:
    return lambda sfens: [
        dice.choice(sorted(kifuset.legal_moves(sfen, game).values())) for sfen in sfens
    ]


def labelling_player(game: str, threads: int, **options: Any) -> Player:
    """An engine is started once for each thread, and lasts for the match."""
    chooser = MoveChooser(json.dumps({"game": game, **options}))

    def play(sfens: list[str]) -> list[str]:
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(chooser.choose, sfens))

    return play


def network_player(game: str, path: Path) -> Player:
    import torch
    from train import Network

    saved = torch.load(path, map_location="cpu")
    network = Network(**saved["network"])
    network.load_state_dict(saved["weights"])
    network.eval()
    encoding = saved["encoding"]

    @torch.no_grad()
    def play(sfens: list[str]) -> list[str]:
        planes = kifuset.encode(sfens, game, encoding, view="mover", dtype="float32")
        logits = network(torch.from_numpy(planes))[0].tolist()
        legal = [kifuset.legal_moves(sfen, game, encoding, view="mover") for sfen in sfens]
        pairs = zip(legal, logits, strict=True)
        return [moves[max(moves, key=row.__getitem__)] for moves, row in pairs]

    return play


@dataclass
class Game:
    name: str
    sfens: list[str]
    moves: list[str] = field(default_factory=list)

    def black_score(self) -> float | None:
        """Returns Black's score as 1, 0.5 or 0, or `None` if the game is not over."""
        mover_is_black = len(self.moves) % 2 == 0
        if not kifuset.legal_moves(self.sfens[-1], self.name):
            return float(not mover_is_black)
        if self.sfens.count(self.sfens[-1]) < 4:
            return 0.5 if len(self.moves) >= MAX_MOVES else None
        # The position has occurred four times. A side that checked with every move loses.
        line = f"sfen {self.sfens[0]} moves {' '.join(self.moves)}"
        checks = replayed(self.name, [line], extra="flags")["flags"] & CHECK_FLAG
        cycle = checks[self.sfens.index(self.sfens[-1]) :]
        for first, checker_is_black in (1, not mover_is_black), (0, mover_is_black):
            if cycle[first::2].all():
                return float(not checker_is_black)
        return 0.0 if self.name == "minishogi" else 0.5


def after(sfen: str, move: str) -> str:
    """Returns the position after a legal move."""
    board, turn, hands, _ = sfen.split()
    spread = re.sub(r"\d", lambda empty: "." * int(empty[0]), board)
    cells = [re.findall(r"\+?.", rank) for rank in spread.split("/")]
    held = Counter({piece: int(n or 1) for n, piece in re.findall(r"(\d*)([A-Za-z])", hands)})

    def exchange(square: str, piece: str) -> str:
        """Puts `piece` on `square`, and returns what stood there. An empty square is "."."""
        rank = cells[ord(square[1]) - ord("a")]
        file = -int(square[0])
        before: str = rank[file]
        rank[file] = piece
        return before

    if move[1] == "*":
        piece = move[0] if turn == "b" else move[0].lower()
        held[piece] -= 1
    else:
        piece = move[4:] + exchange(move[:2], ".")
    captured = exchange(move[2:4], piece)
    if captured != ".":
        held[captured[-1].swapcase()] += 1
    board = re.sub(r"\.+", lambda empty: str(len(empty[0])), "/".join(map("".join, cells)))
    hands = "".join(f"{held[p] if held[p] > 1 else ''}{p}" for p in "RBGSNLPrbgsnlp" if held[p])
    return f"{board} {'w' if turn == 'b' else 'b'} {hands or '-'} 1"


def advance(games: list[Game], player: Player) -> None:
    """Lets `player` make one move in each game."""
    if not games:
        return
    moves = player([game.sfens[-1] for game in games])
    for game, move in zip(games, moves, strict=True):
        game.moves.append(move)
        game.sfens.append(after(game.sfens[-1], move))


def play(name: str, players: list[Player], pairs: int, opener: Player, plies: int) -> list[float]:
    """Plays each of `pairs` openings twice, and returns the first player's score in each game."""
    openings: list[Game] = []
    while len(openings) < pairs:
        fresh = [Game(name, [STARTS[name]]) for _ in range(pairs - len(openings))]
        for _ in range(plies):
            advance(fresh, opener)
            fresh = [game for game in fresh if game.black_score() is None]
        openings += fresh
    # The first player is Black in open_games[0], and White in open_games[1].
    open_games = [[Game(name, [*game.sfens], [*game.moves]) for game in openings] for _ in players]
    scores = []
    while any(open_games):
        for color, games in enumerate(open_games):
            advance(games, players[(plies + color) % 2])
            results = [game.black_score() for game in games]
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
    parser.add_argument("--game", default="gorogoro", choices=STARTS)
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
            return random_player(game, dice)
        if name == "search":
            return labelling_player(game, label="search", **search)
        if name.endswith(".pt"):
            return network_player(game, Path(name))
        options = arguments.engine_option
        return labelling_player(game, label="usi", engine=name, engine_option=options, **search)

    try:
        players = [player(name) for name in arguments.players]
        scores = play(
            game, players, arguments.games // 2, player("random"), arguments.opening_plies
        )
    except (OSError, ValueError, kifuset.DataError) as error:
        sys.exit(f"error: {error}")
    wins, draws, losses = map(scores.count, (1, 0.5, 0))
    print(f"wins {wins}, draws {draws}, losses {losses}: {sum(scores) / len(scores):.1%}")


if __name__ == "__main__":
    main()
