"""Tests the mate solver against known answers and other solvers."""

import json

import cshogi
import numpy as np
import pytest

from oracles import naive_shogi as naive
from support.generated import PLAIN, label, rows, sample
from support.paths import GAMES, ROOT
from support.readback import SETS

CASES = json.loads((ROOT / "tests/cases/rules/mates.json").read_text())


@pytest.mark.parametrize("plies", [3, 7, 9])
@pytest.mark.parametrize("game", SETS)
def test_every_known_mate_has_its_length_and_first_move(kifuset, game, plies):
    cases = [case for case in CASES if case["variant"] == game and (plies <= 7 or case["plies"])]
    sfens = [case["sfen"] for case in cases]
    found, _ = label(kifuset, game, sfens, "--label", "mate", "--plies", plies)
    assert any(row.mate for row in found)
    for case, row in zip(cases, found, strict=True):
        if case["plies"] and case["plies"] <= plies:
            assert (row.mate, row.value, row.eval) == (case["plies"], 1, 32000), case
            assert row.usi in case["first_moves"], case
        else:
            assert (row.mate, row.usi) == (0, None), case
            assert np.isnan([row.value, row.eval]).all(), case


def test_a_problem_may_lack_either_king(kifuset):
    sfens = ["3sks3/9/4+P4/9/9/8B/9/9/9 b S2rb4gs4n4l17p 1", "9/9/4+P4/9/9/9/9/9/K8 b G 1"]
    found, _ = label(kifuset, "shogi", sfens, "--label", "mate")
    assert [(row.mate, row.usi) for row in found] == [(3, "1f5b+"), (0, None)]


def test_no_mate_that_cshogi_finds_is_missed(kifuset):
    found = sample(kifuset, "shogi", 4000, "--label", "mate", "--plies", 5)
    mates = 0
    for row in found:
        board = cshogi.Board(row.sfen)
        if not board.is_check() and board.mate_move(5):
            assert row.mate, row.sfen
            mates += 1
    assert mates > 100


def test_only_mates_keeps_the_solved_rows_of_samples_and_records(kifuset):
    def outline(found):
        return [(row.sfen, row.usi, row.mate, row.game, row.ply) for row in found if row.mate]

    for job in ["sample", "-n", 500], ["replay", GAMES]:
        kifuset(*job, *PLAIN, "--label", "mate")
        every = rows(kifuset.folder / "out")
        kifuset(*job, *PLAIN, "--label", "mate", "--only-mates")
        solved = rows(kifuset.folder / "out")
        assert outline(solved) == outline(every)
        assert 0 < len(solved) == len(outline(every)) < len(every)


def test_a_symmetric_copy_has_the_turned_mate(kifuset):
    flags = ["--label", "mate", "--plies", 3, "--only-mates", "--augment", "all", "-o", "out"]
    kifuset("sample", "--game", "minishogi", "-n", 60, *flags)
    found = rows(kifuset.folder / "out")
    assert {row.mate for row in found} == {1, 3}
    for row in found:
        position = naive.parse_sfen("minishogi", row.sfen)
        assert naive.shortest_mate(position, 3) == row.mate
        assert row.usi in naive.mating_moves(position, row.mate)
