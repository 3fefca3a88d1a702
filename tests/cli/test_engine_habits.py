"""Tests that labels are right with the habits of real engines, which mock.py imitates."""

import os
import subprocess
import sys

import pytest

from support.engines import ALWAYS, START, FakeEngine, legal
from support.generated import PLAIN, label, rows
from support.paths import FAULT_CASES, ROOT
from support.readback import lines, manifest

ENGINE = FAULT_CASES / "engine"


def labelled_by_mock(kifuset, habit, position, *flags, status=0):
    engine = ["--label", "usi", "--engine", ENGINE / "mock.py"]
    environment = os.environ | {"MOCK": habit}
    return kifuset(
        "replay", ENGINE / position, *engine, *PLAIN, *flags, env=environment, status=status
    )


def test_an_engine_finds_the_weights_in_its_own_folder(kifuset):
    labelled_by_mock(kifuset, "folder", "start.sfen")
    [row] = rows(kifuset.folder / "out")
    assert row.eval == 123


@pytest.mark.parametrize(
    "habit, option", [("bound", "MultiPV=2"), ("names", "MultiPV=2"), ("names", "USI_MultiPV=2")]
)
def test_the_exact_score_and_both_lines_are_read(kifuset, habit, option):
    labelled_by_mock(kifuset, habit, "start.sfen", "--engine-option", option)
    [row] = rows(kifuset.folder / "out")
    assert (row.eval, list(row.soft)) == (50, ["7g7f", "2g2f"])


def test_a_row_with_only_a_bound_is_counted_and_keeps_its_move(kifuset):
    options = ["--engine-option", "MultiPV=2", "--engine-option", "PvInterval=300"]
    assert "no exact score" in labelled_by_mock(kifuset, "bound", "start.sfen", *options).stderr
    [row] = rows(kifuset.folder / "out")
    assert row.usi == "7g7f"
    assert "7g7f" in row.soft
    assert manifest(kifuset.folder / "out")["counts"]["rows_with_eval"] == 0


def test_the_variant_option_is_found_under_its_usi_name(kifuset):
    labelled_by_mock(kifuset, "names", "minishogi.sfen")
    [row] = rows(kifuset.folder / "out")
    assert row.usi == "5d5c"


def test_an_engine_that_plays_shogi_is_refused_for_a_variant(kifuset):
    refused = labelled_by_mock(kifuset, "folder", "minishogi.sfen", status=1)
    assert "does not work on the start position of minishogi" in refused.stderr


def test_the_book_is_off_and_the_hash_suits_the_search(kifuset):
    offers = [
        "option name OwnBook type check default true",
        "option name USI_Hash type spin default 1024 min 1 max 33554432",
    ]
    fake = FakeEngine(kifuset.folder, [], option_lines=offers)
    label(kifuset, "shogi", [START], *fake.flags)
    options = manifest(kifuset.folder / "out")["engine"]["options"]
    assert options["OwnBook"] == "false"
    assert int(options["USI_Hash"]) <= 16


def test_the_positions_that_an_engine_failed_on_are_listed(kifuset):
    sfen = "lnsgkgsnl/1r5b1/ppppppppp/9/9/2P6/PP1PPPPPP/1B5R1/LNSGKGSNL w - 1"
    fake = FakeEngine(kifuset.folder, [sfen], {sfen: ("die", ALWAYS)})
    label(kifuset, "shogi", [START, sfen], *fake.flags)
    [failure] = lines(kifuset.folder / "out/engine-failures.jsonl")
    assert failure["position"] == sfen
    assert "out of cheese" in failure["cause"]
    kifuset("verify", "out")


LOGGING_ENGINE = """#!{python}
import sys
import cshogi

board = cshogi.Board()
for command in map(str.strip, sys.stdin):
    with open("log.txt", "a") as log:
        print(command, file=log)
    if command == "usi":
        print("info string Failed to open params.bin\\nusiok")
    elif command == "isready":
        print("readyok")
    elif command.startswith("position "):
        board.set_position(command.removeprefix("position "))
    elif command.startswith("go"):
        move = min(map(cshogi.move_to_usi, board.legal_moves))
        print(f"info score cp 0 pv {{move}}\\nbestmove {{move}}")
    sys.stdout.flush()
"""


@pytest.fixture
def logging_engine(tmp_path):
    path = tmp_path / "engine.py"
    path.write_text(LOGGING_ENGINE.format(python=sys.executable))
    path.chmod(0o755)
    return path


def test_a_job_asks_once_if_the_engine_is_ready_and_shows_its_complaint(kifuset, logging_engine):
    flags = ["--label", "usi", "--engine", logging_engine, "--threads", 1, "-q"]
    done = kifuset("sample", "--game", "shogi", "-n", 20, *flags, *PLAIN)
    assert "Failed to open params.bin" in done.stderr
    assert all(row.usi == legal(row.sfen)[0] for row in rows(kifuset.folder / "out"))
    assert (kifuset.folder / "log.txt").read_text().split().count("isready") == 1


def test_a_match_starts_its_engine_once(tmp_path, logging_engine):
    script = [sys.executable, ROOT / "scripts/match.py", logging_engine, "search"]
    subprocess.run([*script, "--game=shogi", "--games=2", "--nodes=300"], check=True)
    commands = (tmp_path / "log.txt").read_text().split()
    assert commands.count("usi") == 1
    assert commands.count("go") > 10
