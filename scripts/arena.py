"""Matches between two players, and what their scores say."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass

from kifuset import Board, TreeSearch

BLACK_SCORES = {"black": 1.0, "draw": 0.5, "white": 0.0}
# An interval of this many standard errors holds the true score 95 times in 100.
STANDARD_ERRORS = 1.96

# A player takes a list of boards and returns a move for each. All games advance together, so a
# network gets whole batches.
Player = Callable[[list[Board]], list[str]]


def random_player(dice: random.Random) -> Player:
    return lambda boards: [dice.choice(sorted(board.legal_moves())) for board in boards]


def search_player(search: TreeSearch) -> Player:
    return lambda boards: [str(found.move) for found in search.analyse_all(boards)]


def elo(score: float) -> float:
    """The lead in Elo that gives this share of the points."""
    if not 0 < score < 1:
        return math.copysign(math.inf, score - 0.5)
    return 400 * math.log10(score / (1 - score))


@dataclass
class Result:
    """The games of a match, for the first player."""

    wins: int
    draws: int
    losses: int

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def score(self) -> float:
        return (self.wins + self.draws / 2) / self.games

    def interval(self) -> tuple[float, float]:
        """Wilson's interval for the score. It is a little too wide if there are many draws."""
        spread = STANDARD_ERRORS**2 / self.games
        middle = (self.score + spread / 2) / (1 + spread)
        half = math.sqrt(spread * (self.score * (1 - self.score) + spread / 4)) / (1 + spread)
        return (middle - half if self.score > 0 else 0, middle + half if self.score < 1 else 1)

    def __str__(self) -> str:
        low, high = map(elo, self.interval())
        return (
            f"wins {self.wins}, draws {self.draws}, losses {self.losses}: {self.score:.1%}\n"
            f"Elo {elo(self.score):+.0f}, 95% interval {low:+.0f} to {high:+.0f}"
        )


def advance(boards: list[Board], player: Player) -> None:
    """Lets `player` make one move on each board."""
    if boards:
        for board, move in zip(boards, player(boards), strict=True):
            board.push(move)


def random_openings(start: Board, count: int, plies: int, dice: random.Random) -> list[Board]:
    openings: list[Board] = []
    while len(openings) < count:
        fresh = [start.copy() for _ in range(count - len(openings))]
        for _ in range(plies):
            advance(fresh, random_player(dice))
            fresh = [board for board in fresh if not board.is_game_over()]
        openings += fresh
    return openings


def play_match(first: Player, second: Player, openings: list[Board], max_moves: int) -> Result:
    """Plays each opening twice, with the sides changed. A game of `max_moves` moves is a draw."""
    # Each game is a board and the first player's colour.
    games = [(board.copy(), color) for board in openings for color in ("black", "white")]
    scores = []
    while games:
        first_to_move = [board for board, color in games if board.turn == color]
        second_to_move = [board for board, color in games if board.turn != color]
        advance(first_to_move, first)
        advance(second_to_move, second)
        unfinished = []
        for board, color in games:
            if outcome := board.outcome():
                black_score = BLACK_SCORES[outcome.winner]
                scores.append(black_score if color == "black" else 1 - black_score)
            elif board.ply >= max_moves:
                scores.append(0.5)
            else:
                unfinished.append((board, color))
        games = unfinished
    return Result(*map(scores.count, (1, 0.5, 0)))
