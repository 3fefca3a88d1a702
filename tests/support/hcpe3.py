"""A small game in HCPE3, written without kifuset."""

import struct

import cshogi
import numpy as np


def hcpe3_game():
    """Returns a game that White won: 7g7f with two candidates, 3c3d with none, 8h2b+ with one."""
    board = cshogi.Board()
    start = np.zeros(32, np.uint8)
    board.to_hcp(start)
    data = start.tobytes() + struct.pack("<HBB", 3, 2, 0)
    for usi, score, visits in (
        ("7g7f", 40, {"7g7f": 30, "2g2f": 10}),
        ("3c3d", 0, {}),
        ("8h2b+", -7, {"1g1f": 5}),
    ):
        data += struct.pack("<HhH", cshogi.move16(board.move_from_usi(usi)), score, len(visits))
        for candidate, count in visits.items():
            data += struct.pack("<HH", cshogi.move16(board.move_from_usi(candidate)), count)
        board.push_usi(usi)
    return data
