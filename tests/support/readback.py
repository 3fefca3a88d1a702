"""Reads a dataset with NumPy alone, as docs/dataset.md describes it.

A parameter called `about` is the dataset's manifest.
"""

import json
import re

import numpy as np

# The pieces of each variant, for both sides together and without the kings.
SETS = {
    "shogi": dict(R=2, B=2, G=4, S=4, N=4, L=4, P=18),
    "gorogoro": dict(G=4, S=4, P=6),
    "gorogoro-plus": dict(G=4, S=4, N=2, L=2, P=6),
    "minishogi": dict(R=2, B=2, G=2, S=2, P=2),
    "judkins": dict(R=2, B=2, G=2, S=2, N=2, P=2),
}
# The directions of the policy label, as (ranks forward, files to the right).
DIRECTIONS = [(1, 0), (1, -1), (1, 1), (0, -1), (0, 1), (-1, 0), (-1, -1), (-1, 1), (2, -1), (2, 1)]
KINDS = ["", "P", "L", "N", "S", "B", "R", "G", "K", "+P", "+L", "+N", "+S", "+B", "+R"]


def manifest(folder):
    return json.loads((folder / "manifest.json").read_text())


def lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def splits(folder):
    return list(dict.fromkeys(shard["split"] for shard in manifest(folder)["shards"]))


def load(folder, split=None):
    """Returns every array by name, with the shards joined and planes of bits unpacked."""
    about = manifest(folder)
    shards = [shard for shard in about["shards"] if split in (None, shard["split"])]
    arrays = {
        name: np.concatenate(
            [np.load(folder / shard["path"] / f"{name}.npy", "r") for shard in shards]
        )
        for name in about["arrays"]
    }
    if about["storage"] == "bits" and about["planes"]:
        shape = len(about["planes"]), *about["board"]
        bits = np.unpackbits(arrays["planes"], axis=1, count=int(np.prod(shape)))
        arrays["planes"] = bits.reshape(-1, *shape)
    return arrays


def files(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def sfen(cells, hands, white):
    board = "/".join("".join(cell or "." for cell in rank) for rank in cells)
    board = re.sub(r"\.+", lambda run: str(len(run[0])), board)
    counts = [(piece, hands.count(piece)) for piece in "RBGSNLPrbgsnlp"]
    held = "".join(f"{count if count > 1 else ''}{piece}" for piece, count in counts if count)
    return f"{board} {'w' if white else 'b'} {held or '-'} 1"


def planes_to_sfen(planes, about, white=None):
    """Returns the position that the planes show, and undoes the turn of the mover's view.

    The `minimal` encoding has no plane for the side to move, so the caller passes `white`.
    """
    kinds = SETS[about["game"]]
    groups = [["K", *kinds]]
    if about["encoding"] == "pieces":
        groups += [["+" + kind for kind in kinds if kind != "G"]]
        groups += [[kind for kind, copies in kinds.items() for _ in range(copies)]]
        white = planes[-1, 0, 0]
    names = [[*group, *map(str.lower, group)] for group in groups]
    if about["view"] == "mover" and white:
        planes = planes[:, ::-1, ::-1]
        names = [[name.swapcase() for name in group] for group in names]
    on_board = sum(names[:2], [])
    in_hand = sum(names[2:], [])
    assert len(planes) == len(on_board) + len(in_hand) + (about["encoding"] == "pieces")
    assert planes.max() == 1
    assert planes[: len(on_board)].sum(0).max() == 1
    constant = planes[len(on_board) :]
    assert (constant == constant[:, :1, :1]).all()

    cells = np.full(planes.shape[1:], "", object)
    for name, plane in zip(on_board, planes, strict=False):
        cells[plane == 1] = name
    ones = list(constant[: len(in_hand), 0, 0])
    assert all(
        in_hand[at] != in_hand[at - 1] or ones[at] <= ones[at - 1] for at in range(1, len(ones))
    )
    return sfen(cells, [name for name, one in zip(in_hand, ones, strict=True) if one], white)


def position_to_sfen(packed, about):
    ranks, width = about["board"]
    squares = ranks * width
    head = int.from_bytes(packed[: squares // 8 + 1], "little")
    tail = int.from_bytes(packed[squares // 8 + 1 :], "little")
    codes = [tail >> 5 * at & 31 for at in range(40)]
    pieces = [KINDS[code & 15].lower() if code & 16 else KINDS[code] for code in codes if code]
    cells = [pieces.pop(0) if head >> square & 1 else "" for square in range(squares)]
    return sfen(np.reshape(cells, (ranks, width)), pieces, head >> squares & 1)


def square_name(row, column, about):
    return f"{about['board'][1] - column}{'abcdefghi'[row]}"


def move_to_usi(code, about):
    code = int(code)
    source, target = (
        square_name(*divmod(at & 127, about["board"][1]), about) for at in (code >> 7, code)
    )
    if code >> 15:
        return f"{KINDS[code >> 7 & 127]}*{target}"
    return source + target + "+" * (code >> 14)


def policy_to_usi(label, position, about):
    """Returns a label's move. Its source is the first piece found by walking back from its end."""
    ranks, width = about["board"]
    board, turn = position.split()[:2]
    rows = [
        re.sub(r"\d", lambda n: "." * int(n[0]), row) for row in board.replace("+", "").split("/")
    ]
    kind, target = divmod(int(label), ranks * width)
    if about["view"] == "mover" and turn == "w":
        target = ranks * width - 1 - target
    row, column = divmod(target, width)
    name = square_name(row, column, about)
    if kind >= 20:
        return f"{'PLNSGBR'[kind - 20]}*{name}"
    forward, right = (step if turn == "b" else -step for step in DIRECTIONS[kind % 10])
    while True:
        row = row + forward
        column = column - right
        assert 0 <= row < ranks
        assert 0 <= column < width
        if rows[row][column] != ".":
            return square_name(row, column, about) + name + "+" * (kind >= 10)


def outline(game):
    """Returns the start, the moves and the winner of a game in JSON."""
    moves = " ".join(move["usi"] for move in game["moves"])
    return {"start": game["start"], "moves": moves, "winner": game["winner"]}


def without_place(games):
    """Clears each game's file name and index, so that games from two files can be compared."""
    return [{**game, "file": None, "game": None} for game in games]
