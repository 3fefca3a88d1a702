"""Tests records and exports in which a label could go wrong without a word."""

import json

import cshogi
import numpy as np
import pytest

from support.generated import PLAIN, rows
from support.paths import FAULT_CASES, GAMES
from support.readback import load

RECORDS = FAULT_CASES / "records"
CHARSET_LINE = "'CSA encoding=UTF-8\n"


def test_hcpe_gives_its_result_in_the_low_two_bits(kifuset):
    kifuset("replay", RECORDS / "result-flags.hcpe", "--strict", *PLAIN)
    written = rows(kifuset.folder / "out")
    assert [row.value if " b " in row.sfen else -row.value for row in written] == [1, 0, 1, -1, 0]


def test_a_row_without_a_move_is_skipped_in_hcpe_and_kept_in_psv(kifuset):
    kifuset("replay", RECORDS / "short.csa", "--label", "none", *PLAIN)
    for target in "hcpe", "hcpe3":
        assert "2 without a move" in kifuset("convert", "out", "--to", target, status=1).stderr
        done = kifuset("convert", "out", RECORDS / "short.csa", "--to", target)
        assert "skipped 2 positions: 2 without a move" in done.stderr
    written = kifuset("convert", "out", RECORDS / "short.csa", "--to", "hcpe").raw
    moves = np.frombuffer(written, cshogi.HuffmanCodedPosAndEval)["bestMove16"]
    assert [cshogi.move_to_usi(move) for move in moves] == ["7g7f", "3c3d"]
    assert len(kifuset("convert", "out", "--to", "psv").raw) == 2 * 40


@pytest.mark.parametrize("target", ["hcpe", "hcpe3", "psv"])
def test_unknown_evals_are_counted_and_has_eval_drops_them(kifuset, target):
    (kifuset.folder / "a.csa").write_text("PI\n+\n+7776FU\n-3334FU\n'** 40\n+2726FU\n%TORYO\n")
    done = kifuset("convert", "a.csa", "--to", target, "-q")
    assert "unknown eval of 2 positions was written as 0" in done.stderr
    done = kifuset("convert", "a.csa", "--to", target, "--has-eval", "-o", f"a.{target}")
    assert "2 without an eval" in done.stderr
    assert "written as 0" not in done.stderr
    for inputs in [f"a.{target}"], ["a.csa", "--has-eval"]:
        kifuset("replay", *inputs, *PLAIN)
        assert load(kifuset.folder / "out")["eval"].tolist() == [-40]


def test_csa_with_wide_characters_names_its_charset_on_the_first_line(kifuset):
    wide = RECORDS / "wide-names.kifu"
    plain = RECORDS / "short.csa"
    assert kifuset("convert", plain, plain, "--to", "csa").stdout.startswith("V2.2\n")
    for inputs in [wide], [plain, wide, wide], [*[GAMES] * 300, wide]:
        text = kifuset("convert", *inputs, "--to", "csa").stdout
        assert text.startswith(CHARSET_LINE)
        assert text.count(CHARSET_LINE) == 1

    kifuset("convert", wide, plain, "--to", "csa", "-o", "csa/")
    kifuset("augment", "csa", "-o", "turned")
    for name in "csa/wide-names.csa", "turned/wide-names.rotate.csa":
        assert (kifuset.folder / name).read_text().startswith(CHARSET_LINE + "V2.2\n")
    assert (kifuset.folder / "csa/short.csa").read_text().startswith("V2.2\n")


def test_a_large_komi_is_not_taken_for_hundredths(kifuset):
    [game] = kifuset.games(RECORDS / "komi-150.sgf")
    assert game["komi"] == 150


@pytest.mark.parametrize("dates, status", [("2023-10", 1), ("2023-01", 1), ("2023", 0)])
def test_a_date_that_ends_with_its_year_passes_only_if_both_readings_do(kifuset, dates, status):
    kifuset("replay", RECORDS / "year-last.csa", "--date", dates, *PLAIN, status=status)


@pytest.mark.parametrize(
    "text", ["(;GM[1]SZ[19]" + ";B[];W[]" * 35_000 + ")", "(;GM[1]HA[2];W[dd])"], ids=["long", "HA"]
)
def test_check_rejects_the_go_games_that_replay_rejects(kifuset, text):
    (kifuset.folder / "a.sgf").write_text(f"(;GM[1];B[dd]){text}")
    kifuset("replay", "a.sgf", *PLAIN)
    rejected = json.loads((kifuset.folder / "out/rejected.jsonl").read_text())
    assert kifuset.faults("a.sgf") == [rejected]
