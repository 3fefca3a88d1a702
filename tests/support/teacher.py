"""Rows of PSV and HCPE that cshogi writes and reads."""

import random

import cshogi
import numpy as np

DTYPES = {"psv": cshogi.PackedSfenValue, "hcpe": cshogi.HuffmanCodedPosAndEval}


def random_rows(count, seed=0):
    """Returns PSV rows that cshogi wrote, from random games. Many have pieces in hand."""
    dice = random.Random(seed)
    rows = np.zeros(count, cshogi.PackedSfenValue)
    board = cshogi.Board()
    for row in rows:
        if board.move_number > 120 or not len(board.legal_moves):
            board.reset()
        move = dice.choice(list(board.legal_moves))
        board.to_psfen(row["sfen"])
        row["move"] = cshogi.move16_to_psv(cshogi.move16(move))
        row["score"] = dice.randint(-3000, 3000)
        row["gamePly"] = board.move_number
        row["game_result"] = dice.randint(-1, 1)
        board.push(move)
    return rows


def board_of(row):
    board = cshogi.Board()
    if "sfen" in row.dtype.names:
        board.set_psfen(row["sfen"].copy())
    else:
        board.set_hcp(row["hcp"].copy())
    return board


def position_of(board):
    """The SFEN without its move number."""
    return board.sfen().rsplit(" ", 1)[0]


def as_hcpe(rows):
    converted = np.zeros(len(rows), DTYPES["hcpe"])
    for row, new in zip(rows, converted, strict=True):
        board = board_of(row)
        board.to_hcp(new["hcp"])
        new["eval"] = row["score"]
        new["bestMove16"] = np.uint16(cshogi.move16_from_psv(row["move"])).view(np.int16)
        winner = {1: board.turn, -1: 1 - board.turn, 0: -1}[int(row["game_result"])]
        new["gameResult"] = winner + 1
    return converted


def read_rows(path):
    return np.fromfile(path, DTYPES[path.suffix[1:]])


def has_legal_move(row):
    moves = board_of(row).legal_moves
    return row["move"] in {cshogi.move16_to_psv(cshogi.move16(move)) for move in moves}


def with_stale_moves(rows):
    """Each row gets the move of another. Some of those happen to be legal."""
    stale = rows.copy()
    stale["move"] = np.roll(rows["move"], 6)
    stale["move"][::97] = 0xFFFE
    return stale
