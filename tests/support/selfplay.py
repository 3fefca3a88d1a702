"""Judges self-played games by replaying them under naive rules."""

from collections import Counter

import numpy as np

from oracles import naive_shogi as naive
from support.readback import lines


def records(folder):
    """Returns the moves of each saved game, and the word that ends it, such as `resign`."""
    games = [line.split(" moves ")[1].split() for line in (folder / "records.usi").open()]
    return [(words[:-1], words[-1]) for words in games]


def judge(game, moves):
    """Returns a game's SFENs, winner and ending. Checks that it ends where the rules say."""
    positions = [naive.parse_sfen(game, "startpos")]
    for usi in moves:
        positions.append(naive.apply_move(positions[-1], usi))
    sfens = [naive.to_sfen(position._replace(ply=1)) for position in positions]
    assert max(Counter(sfens[:-1]).values()) < 4
    names = {"b": "black", "w": "white"}
    last = positions[-1]
    if sfens.count(sfens[-1]) == 4:
        cycle = positions[sfens.index(sfens[-1]) + 1 :]
        for side in "bw":
            if all(naive.checkers(position) for position in cycle if position.turn == side):
                return sfens, names[side], "perpetual-check"
        return sfens, "white" if game == "minishogi" else "draw", "repetition"
    if not naive.legal_moves(last):
        return sfens, names[naive.OTHER[last.turn]], "mate"
    assert len(moves) == 512
    return sfens, None, "unfinished"


def assert_true_results(kifuset, game, found):
    out = kifuset.folder / "out"
    games = lines(out / "games.jsonl")
    played = records(out)
    judged = [judge(game, moves) for moves, _ in played]
    assert [(g.get("result"), g["reason"]) for g in games] == [entry[1:] for entry in judged]
    read = kifuset.games(out / "records.usi", "--strict")
    assert [g["winner"] for g in read] == [winner for _, winner, _ in judged]
    for row in found:
        sfens, winner, _ = judged[row.game]
        assert (row.sfen, row.usi) == (sfens[row.ply], played[row.game][0][row.ply])
        mover, other = ("white", "black") if row.ply % 2 else ("black", "white")
        result = {mover: 1, other: -1, "draw": 0, None: np.nan}[winner]
        if abs(row.eval) < 32000:
            assert np.array_equal(row.value, result, equal_nan=True)

    return Counter(reason for _, _, reason in judged)
