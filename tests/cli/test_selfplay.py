"""Tests self-play by replaying its games under naive rules."""

import numpy as np
import pytest

from support.engines import ALWAYS, FAIRY, START, FakeEngine, legal, needs_fairy
from support.generated import PLAIN, rows, sample
from support.readback import SETS, files, lines, load
from support.selfplay import assert_true_results, judge, records

SELFPLAY = ["--method", "selfplay", "--save-records"]


@pytest.mark.parametrize("game", SETS)
def test_rows_carry_the_move_played_and_the_true_result(kifuset, game):
    n = 6000 if game == "gorogoro" else 500
    found = sample(kifuset, game, n, *SELFPLAY, "--nodes", 60, "--opening-plies", "4..7")
    reasons = assert_true_results(kifuset, game, found)
    assert len(found) == n
    assert reasons["mate"]
    assert reasons["repetition"] or n < 6000
    firsts = {row.game: row for row in reversed(found)}.values()
    assert {row.ply for row in firsts} <= {4, 5, 6, 7}
    assert len({row.sfen for row in firsts}) > 0.9 * len(firsts)


@pytest.mark.slow
def test_a_repetition_in_minishogi_is_whites_win_and_survives_no_swap(kifuset):
    kifuset("sample", "--game", "minishogi", "-n", 100_000, *SELFPLAY, *PLAIN, "--nodes", 1)
    out = kifuset.folder / "out"
    kifuset(
        "replay", out / "records.usi", "--storage", "compact", "--augment", "none", "-o", "read"
    )
    repeated = [g["game"] for g in lines(out / "games.jsonl") if g["reason"] == "repetition"]
    assert repeated
    for game in repeated:
        assert judge("minishogi", records(out)[game][0])[1:] == ("white", "repetition")
    for arrays in load(out), load(kifuset.folder / "read"):
        chosen = np.isin(arrays["game"], repeated) & (abs(arrays["eval"]) != 32000)
        assert chosen.any()
        assert not arrays["swappable"][chosen].any()
        assert (arrays["value"][chosen] == np.where(arrays["ply"][chosen] % 2, 1, -1)).all()


def test_a_record_may_end_in_a_repetition_that_decides_it(kifuset):
    start = "position sfen k5/6/6/1R4/6/5K b - 1 moves" + " 5d6d 6a5a 6d5d 5a6a" * 3
    text = f"{start} rep_lose\n{start} 5d6d rep_win\n"
    assert [game["winner"] for game in kifuset.games("-", stdin=text.encode())] == ["white"] * 2
    assert kifuset("convert", "-", "--to", "usi", stdin=text.encode()).stdout == text


def test_threads_do_not_change_the_games(kifuset):
    for threads in 1, 3:
        kifuset(
            "sample", "-n", 3000, *SELFPLAY, "--nodes", 300, "--threads", threads, "-o", threads
        )
    assert files(kifuset.folder / "1") == files(kifuset.folder / "3")


def test_random_games_can_be_saved_too(kifuset):
    found = sample(kifuset, "minishogi", 80, "--save-records", "--label", "none")
    judged = [judge("minishogi", moves) for moves, _ in records(kifuset.folder / "out")]
    assert len(judged) == 10
    assert all(row.sfen == judged[row.game][0][row.ply] for row in found)


def test_a_game_that_the_engine_cannot_finish_has_no_result(kifuset):
    first = legal(START)[0]
    fake = FakeEngine(kifuset.folder, [], {f"{START} moves {first}": ("illegal", ALWAYS)})
    flags = ["--game", "shogi", "--opening-plies", 0, "--engine", fake.path, "--threads", 1]
    (summary,) = kifuset.json("sample", "-n", 1, *SELFPLAY, *PLAIN, *flags, "--json")
    (row,) = rows(kifuset.folder / "out")
    assert row.usi == first
    assert np.isnan(row.value)
    assert summary["notes"]["engine-failed"] >= 1
    assert records(kifuset.folder / "out") == [([first], "break")]


@needs_fairy
def test_an_engine_plays_whole_games_with_a_soft_policy(kifuset):
    options = ["--engine-option", "MultiPV=2", "--engine-option", "Hash=1", "--nodes", 300]
    found = sample(kifuset, "minishogi", 200, *SELFPLAY, "--engine", FAIRY, *options)
    assert assert_true_results(kifuset, "minishogi", found).total() > 1
    assert all(1 <= len(row.soft) <= 2 and not np.isnan(row.eval) for row in found)
