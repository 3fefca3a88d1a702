"""Tests move lists and the uniform sampler against naive implementations."""

import random
from collections import Counter

import numpy as np
import pytest

from oracles import naive_shogi as naive
from support.readback import SETS, lines, load, manifest, position_to_sfen


def sampled(kifuset, game, method, n):
    flags = ["--label", "none", "--augment", "none", "--storage", "bits", "--force"]
    kifuset("sample", "--game", game, "--method", method, "-n", n, "-o", "out", *flags)
    about = manifest(kifuset.folder / "out")
    return [position_to_sfen(packed, about) for packed in load(kifuset.folder / "out")["position"]]


@pytest.mark.parametrize("game", SETS)
def test_move_lists_equal_the_naive_rules(kifuset, game):
    """kifuset accepts every move of the naive rules, and counts the same number of moves."""
    sfens = sampled(kifuset, game, "uniform", 60) + sampled(kifuset, game, "playout", 40)
    games = []
    for sfen in sfens:
        moves = naive.legal_moves(naive.parse_sfen(game, sfen))
        perft = kifuset("perft", "--game", game, "--depth", 1, "--sfen", sfen, "--threads", 1)
        assert int(perft.stdout) == len(moves), sfen
        games += [f"{sfen} moves {usi}" for usi in moves]
    kifuset(
        "replay", "-", "--game", game, "--strict", "-o", "moves", stdin="\n".join(games).encode()
    )
    assert len(lines(kifuset.folder / "moves/games.jsonl")) == len(games)


def naive_uniform(game, dice):
    """Draws a uniformly random legal position, by rejection.

    The pieces of each kind get a uniformly random multiset of places. A place is a hand, or a
    square with an owner and a promotion. The draw is repeated until the position is legal.
    """
    variant = naive.VARIANTS[game]
    squares = [(f, r) for f in range(1, variant.files + 1) for r in range(1, variant.ranks + 1)]

    def place(kind, copies, board, hands):
        states = [kind, kind.lower()] + ["+" + kind, "+" + kind.lower()] * (kind != "G")
        places = len(squares) * len(states) + 2
        # To draw a uniform multiset, sort distinct numbers and subtract from each its index.
        for rank, drawn in enumerate(sorted(dice.sample(range(places + copies - 1), copies))):
            square, state = divmod(drawn - rank, len(states))
            if square == len(squares):
                hands.append(states[state])
            elif squares[square] in board:
                return False
            else:
                board[squares[square]] = states[state]
        return True

    while True:
        board = dict(zip(dice.sample(squares, 2), "Kk", strict=True))
        hands = []
        if all(place(*entry, board, hands) for entry in reversed(variant.material.items())):
            position = naive.Position(game, board, Counter(hands), dice.choice("bw"), 1)
            if naive.static_fault(position) is None:
                return position


@pytest.mark.slow
@pytest.mark.parametrize("game", ["minishogi", "gorogoro"])
def test_piece_square_frequencies_match_a_naive_rejection_sampler(kifuset, game):
    def features(positions):
        counts = Counter()
        for position in positions:
            counts.update((position.turn, *item) for item in position.board.items())
            counts.update(position.hands.items())
        return counts

    dice = random.Random(0)
    few = 1200
    many = 24000
    theirs = features(naive_uniform(game, dice) for _ in range(few))
    ours = features(
        naive.parse_sfen(game, sfen) for sfen in sampled(kifuset, game, "uniform", many)
    )
    cells = [cell for cell in ours | theirs if ours[cell] + theirs[cell] > 100]
    first, second = (np.array([counts[cell] for cell in cells]) for counts in (ours, theirs))
    chi_square = ((first * few - second * many) ** 2 / (few * many * (first + second))).sum()
    assert len(cells) > 500
    assert abs(chi_square - len(cells)) < 4 * (2 * len(cells)) ** 0.5
