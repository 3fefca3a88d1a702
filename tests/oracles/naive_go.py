"""Slow, plain Go that shares nothing with kifuset. A board maps (x, y) to "B" or "W"."""

import numpy as np

SYMMETRIES = ["identity", "rot90", "rot180", "rot270"]
SYMMETRIES += ["mirror", *(f"mirror-{turn}" for turn in SYMMETRIES[1:])]


def turned(planes, symmetry):
    """The last two axes, under a symmetry's name."""
    index = SYMMETRIES.index(symmetry)
    return np.rot90(planes[..., ::-1] if index >= 4 else planes, index % 4, axes=(-2, -1))


def grid(rows):
    return np.array([list(row) for row in rows.split("/")])


def region(board, start, size):
    """The points joined to `start` and like it, and what lies beside them."""
    points, beside = [start], set()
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
    board = {**board, point: color} if point else board
    if point:
        x, y = point
        enemies = [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)]
        for start in [*(at for at in enemies if board.get(at, color) != color), point]:
            stones, beside = region(board, start, size) if start in board else ([], {None})
            if None not in beside:
                board = {at: stone for at, stone in board.items() if at not in stones}
    return board


def name(point):
    return chr(97 + point[0]) + chr(97 + point[1]) if point else "pass"


def random_game(dice, size, length):
    """SGF with passes, suicides, moves out of turn and setup, and (board, color, point) a move."""
    board, color, text, steps = {}, "B", f"(;SZ[{size}]KM[7.5]RE[W+2.5]", []
    corner = [(size - 1 - x, y) for x in range(5) for y in range(6)]
    anywhere = [(x, y) for x in range(size) for y in range(size)]
    for _ in range(length):
        text += ";"
        if dice.random() < 0.05:
            point, stone = dice.choice(anywhere), dice.choice("BW")
            board, text = {**board, point: stone}, f"{text}A{stone}[{name(point)}]"
        empty = [point for point in dice.choice([corner, anywhere]) if point not in board]
        point = dice.choice(empty) if empty and dice.random() > 0.05 else None
        text += f"{color}[{name(point) if point else ''}]"
        steps.append((board, color, point))
        board = after(board, color, point, size)
        color = color if dice.random() < 0.05 else "BW".replace(color, "")
    return text + ")", steps


def encoded(steps, size, encoding):
    """Planes, and the policy as a board of one 1 or none, both with row 0 at the top."""
    stones = np.zeros((len(steps) + 7, 2, size, size), np.uint8)
    policy, rows = np.zeros((len(steps), size, size), np.uint8), []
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
    flat = policy.reshape(len(policy), -1)
    return np.where(flat.any(axis=1), flat.argmax(axis=1), flat.shape[1])
