"""Tests the sampler's constraints, reachable positions and `count`."""

import re
from collections import Counter

import pytest

from oracles import naive_shogi as naive
from support.generated import PLAIN, sample
from support.readback import SETS

UNIFORM = ["--method", "uniform", "--label", "none"]


def owned(sfen):
    """Counts the pieces on the board and in hand by their letter, without regard to promotion."""
    board, _, hands, _ = sfen.split()
    held = "".join(
        letter * int(count or 1) for count, letter in re.findall(r"(\d*)([A-Za-z])", hands)
    )
    return Counter(filter(str.isalpha, board + held))


def on_board(sfen):
    return sum(map(str.isalpha, sfen.split()[0]))


@pytest.mark.parametrize(
    "game, published",
    [("minishogi", 2.38e18), pytest.param("shogi", 6.55e68, marks=pytest.mark.slow)],
)
def test_count_reproduces_ishii_and_tanaka(kifuset, game, published):
    (count,) = kifuset.json("count", "--game", game, "-n", 300_000, "--json")
    assert count["low"] < published < count["high"]
    assert count["low"] < count["estimate"] < count["high"]
    assert (count["high"] - count["low"]) / published < (0.025 if game == "minishogi" else 0.05)


def test_count_depends_on_the_seed_and_not_on_threads(kifuset):
    one = kifuset("count", "-n", 9000, "--threads", 1).stdout
    two = kifuset("count", "-n", 9000, "--threads", 3).stdout
    other = kifuset("count", "-n", 9000, "--seed", 1).stdout
    assert one == two != other
    assert "gorogoro has about 1." in one
    assert "undecided" in one


def test_reachable_leaves_out_the_checks_by_two_steppers(kifuset):
    def double_checks(method):
        found = sample(kifuset, "gorogoro", 500, "--method", method, "--label", "none")
        return sum(len(naive.checkers(naive.parse_sfen("gorogoro", row.sfen))) > 1 for row in found)

    assert double_checks("reachable") == 0
    assert double_checks("uniform") > 50


@pytest.mark.parametrize("method", ["uniform", "reachable"])
@pytest.mark.parametrize("game", SETS)
def test_the_tightest_constraints_hold(kifuset, game, method):
    flags = ["--method", method, "--label", "none"]
    pieces = 2 + sum(SETS[game].values())
    full = sample(kifuset, game, 50, *flags, "--no-hands", "--no-promotions", "--no-check")
    assert len({row.sfen for row in full}) == 50
    assert all(on_board(row.sfen) == pieces and "+" not in row.sfen for row in full)
    few = sample(kifuset, game, 50, *flags, "--on-board", "..3")
    assert all(on_board(row.sfen) <= 3 and owned(row.sfen).total() == pieces for row in few)


def test_material_is_what_each_side_owns(kifuset):
    found = sample(kifuset, "shogi", 300, *UNIFORM, "--material", "KR2Pbgg", "--no-check")
    assert len(found) == 300
    assert all(owned(row.sfen) == Counter("KRPPkbgg") for row in found)
    assert any("+R" in row.sfen for row in found)
    assert {row.sfen.split()[1] for row in found} == {
        "b",
        "w",
    }
    for position in (naive.parse_sfen("shogi", row.sfen) for row in found):
        assert naive.static_fault(position) is None
        assert not naive.checkers(position)


@pytest.mark.parametrize(
    "flags, words",
    [
        ("--on-board 17..", "it can be 2..16"),
        ("--on-board 0..1", "counts the kings"),
        ("--on-board 3..15 --no-hands", "it can be 16..16"),
        ("--material G --on-board 4", "it can be 2..3"),
        ("--material 6P --no-hands --no-promotions", "a file each"),
        ("--material 3G2g", "gorogoro has 4 golds, not 5"),
        ("--material R", "gorogoro has 0 rooks"),
        ("--material KK", "more than one king"),
        ("--material +P", "unpromoted"),
        ("--material G2", "expected pieces like"),
        ("--material 999P", "expected pieces like"),
        ("--material 金", "expected pieces like"),
        ("--material Gg --method reachable", "has the whole set"),
        ("--no-hands --method playout", "--method uniform or reachable"),
        ("--save-records", "needs games"),
        ("--plies 3", "needs --label mate"),
        ("--label mate --plies 16", "1 to 15"),
        ("--label search --only-mates", "needs --label mate"),
        ("--label usi", "needs --engine"),
        ("--depth 0", "at least 1"),
        ("--method selfplay --opening-plies 5..", "200 at most"),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_reason(kifuset, flags, words):
    method = [] if "--method" in flags else ["--method", "uniform"]
    done = kifuset("sample", "-n", 5, *PLAIN, *method, *flags.split(), status=2)
    assert words in done.stderr
    assert not (kifuset.folder / "out").exists()
