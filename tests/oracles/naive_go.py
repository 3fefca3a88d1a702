"""Slow, plain reference rules and planes for Go. A board maps (x, y) to "B" or "W"."""

import numpy as np

SYMMETRIES = ["identity", "rot90", "rot180", "rot270"]
SYMMETRIES += ["mirror", *(f"mirror-{turn}" for turn in SYMMETRIES[1:])]


def turned(planes, symmetry):
    """Applies the named symmetry to the last two axes of `planes`."""
    index = SYMMETRIES.index(symmetry)
    return np.rot90(planes[..., ::-1] if index >= 4 else planes, index % 4, axes=(-2, -1))


def grid(rows):
    return np.array([list(row) for row in rows.split("/")])


def region(board, start, size):
    """Returns the group or empty area at `start`, and the set of colours that touch it.

    The colour of an empty point is None.
    """
    points = [start]
    beside = set()
    for x, y in points:
        for point in (x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1):
            if min(point) < 0 or max(point) >= size or point in points:
                continue
            if board.get(point) == board.get(start):
                points.append(point)
            else:
                beside.add(board.get(point))
    return points, beside


def after(board, color, point, size):
    """Returns the board after a move, or after a pass if `point` is None. Suicide is allowed."""
    if not point:
        return board
    board = {**board, point: color}
    x, y = point
    neighbours = [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)]
    enemies = [at for at in neighbours if board.get(at, color) != color]
    for start in [*enemies, point]:
        if start not in board:
            continue
        stones, beside = region(board, start, size)
        if None not in beside:
            board = {at: stone for at, stone in board.items() if at not in stones}
    return board


def name(point):
    return chr(97 + point[0]) + chr(97 + point[1]) if point else "pass"


def random_game(dice, size, length):
    """Returns a random game as SGF, and its steps: the (board, color, point) of each move.

    The game has passes, suicides, moves out of turn and setup stones.
    """
    board = {}
    color = "B"
    text = f"(;SZ[{size}]KM[7.5]RE[W+2.5]"
    steps = []
    corner = [(size - 1 - x, y) for x in range(5) for y in range(6)]
    anywhere = [(x, y) for x in range(size) for y in range(size)]
    for _ in range(length):
        text += ";"
        if dice.random() < 0.05:
            point = dice.choice(anywhere)
            stone = dice.choice("BW")
            board = {**board, point: stone}
            text = f"{text}A{stone}[{name(point)}]"
        empty = [point for point in dice.choice([corner, anywhere]) if point not in board]
        point = dice.choice(empty) if empty and dice.random() > 0.05 else None
        text += f"{color}[{name(point) if point else ''}]"
        steps.append((board, color, point))
        board = after(board, color, point, size)
        if dice.random() >= 0.05:
            color = "W" if color == "B" else "B"
    return text + ")", steps


def encoded(steps, size, encoding):
    """Returns the planes and the policy of each step, both with row 0 at the top.

    The policy is a board with a 1 at the move. For a pass it is all zeros.
    """
    stones = np.zeros((len(steps) + 7, 2, size, size), np.uint8)
    policy = np.zeros((len(steps), size, size), np.uint8)
    rows = []
    for ply, (board, color, point) in enumerate(steps):
        for (x, y), stone in board.items():
            stones[ply + 7, "BW".index(stone), y, x] = 1
        if point:
            policy[ply, point[1], point[0]] = 1
        own = "BW".index(color)
        mine, theirs = (stones[ply : ply + 8, side][::-1] for side in (own, 1 - own))
        black, white = (np.full((size, size), color == side) for side in "BW")
        pairs = [plane for pair in zip(mine, theirs, strict=True) for plane in pair]
        layouts = {
            "pieces": [*stones[ply + 7], white],
            "alphazero": [*pairs, black],
            "leela": [*mine, *theirs, black, white],
        }
        rows.append(layouts[encoding])
    return np.array(rows, np.uint8), policy


def labels(policy):
    """Turns the policy boards of `encoded` into labels."""
    flat = policy.reshape(len(policy), -1)
    return np.where(flat.any(axis=1), flat.argmax(axis=1), flat.shape[1])
