"""`report` on files of PSV and HCPE."""

import gzip

import kifuset as package
import numpy as np
import pytest

from support.paths import GAMES
from support.teacher import (
    as_hcpe,
    board_of,
    has_legal_move,
    position_of,
    random_rows,
    read_rows,
    with_stale_moves,
)


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """Rows of whole games in their order, with the scores of the search that played them."""
    path = tmp_path_factory.mktemp("teacher") / "played.psv"
    package.selfplay(None, path, games=400, nodes=1, max_moves=150, at_limit="eval", to="psv")
    return read_rows(path)


def audit(kifuset, given, name="rows.psv"):
    given.tofile(kifuset.folder / name)
    return kifuset.json("report", name, "--json")[0]


def flipped(figures):
    return [warning for warning in figures["warnings"] if "flipped" in warning]


def test_the_shares_are_those_that_cshogi_finds(kifuset):
    given = with_stale_moves(random_rows(3000))
    given = np.concatenate([given, given[:500]])
    given["move"][::11] = 0
    given["score"][::13] = -31000
    damaged = given[:1].copy()
    damaged["game_result"] = 7
    figures = audit(kifuset, np.concatenate([given[:99], damaged, given[99:]]))
    boards = [board_of(row) for row in given]
    copies = [package.Board(board.sfen()).symmetries().values() for board in boards]
    expected = {
        "rows": 3500,
        "duplicates": 3500 - len({min(map(position_of, boards)) for boards in copies}),
        "duplicates_are_estimated": False,
        "in_check": sum(board.is_check() for board in boards),
        "missing_moves": (given["move"] == 0).sum(),
        "illegal_moves": sum(row["move"] != 0 and not has_legal_move(row) for row in given),
        "mate_evals": (given["score"] == -31000).sum(),
        "rejected": {"syntax": 1},
    }
    assert {name: figures[name] for name in expected} == expected
    signs = np.sign(given["score"]) * given["game_result"]
    for turn, side in enumerate(["black", "white"]):
        own = signs[[board.turn == turn for board in boards]]
        tally = {"rows": (own != 0).sum(), "agreeing": (own > 0).sum()}
        assert figures["sign_agreement"][side] == tally
    assert sum(stretch["rows"] for stretch in figures["stretches"]) == 3500
    assert "--ignore-moves" in " ".join(figures["warnings"])


@pytest.mark.parametrize("is_shuffled", [False, True])
@pytest.mark.parametrize("to", ["psv", "hcpe"])
def test_a_flipped_tenth_is_caught_and_a_sound_file_is_not(kifuset, played, is_shuffled, to):
    given = np.random.default_rng(0).permutation(played) if is_shuffled else played.copy()
    given = as_hcpe(given) if to == "hcpe" else given
    sound = audit(kifuset, given, f"rows.{to}")
    assert not flipped(sound)
    assert any("not well shuffled" in text for text in sound["warnings"]) != is_shuffled
    tenth = len(given) // 10
    for start in 0, 4 * tenth + 77, len(given) - tenth:
        spoilt = given.copy()
        spoilt["score" if to == "psv" else "eval"][start : start + tenth] *= -1
        figures = audit(kifuset, spoilt, f"rows.{to}")
        assert flipped(figures)
        for stretch in figures["stretches"]:
            if stretch["looks_flipped"]:
                assert start - stretch["rows"] < stretch["first_row"] < start + tenth


def test_scores_from_blacks_view_are_caught(kifuset, played):
    given = played.copy()
    given["score"][given["sfen"][:, 0] % 2 == 1] *= -1
    figures = audit(kifuset, given)
    black, white = figures["sign_agreement"].values()
    assert white["agreeing"] < white["rows"] / 2 and black["agreeing"] > black["rows"] / 2
    assert flipped(figures)


def test_several_files_are_one_sequence_and_get_a_page(kifuset, played):
    folder = kifuset.folder
    played[:3000].tofile(folder / "<a>.bin")
    (folder / "b.psv.gz").write_bytes(gzip.compress(played[:3000].tobytes()))
    printed = kifuset("report", "<a>.bin", "b.psv.gz").stderr
    assert "6,000 rows\n  duplicates: 50." in printed
    page = (folder / "<a>.bin.report.html").read_text()
    assert "&lt;a&gt;.bin" in page and "<a>" not in page
    report = package.report([folder / "<a>.bin", folder / "b.psv.gz"])
    assert (report["rows"], report["stretches"][-1]["file"]) == (6000, str(folder / "b.psv.gz"))
    assert "favours the winner" in report.html


def test_what_is_no_teacher_file_is_refused(kifuset, played):
    played[:10].tofile(kifuset.folder / "a.psv")
    assert "not PSV or HCPE" in kifuset("report", GAMES / "game-1.csa", status=2).stderr
    (kifuset.folder / "empty.psv").touch()
    assert "empty.psv is not PSV" in kifuset("report", "a.psv", "empty.psv", status=2).stderr
    assert "not the folder of a dataset" in kifuset("info", "a.psv", status=1).stderr
    assert "one dataset, or" in kifuset("report", "a.psv", GAMES, status=2).stderr
    assert "no layer" in kifuset("report", "a.psv", "--labels", "x", status=2).stderr
    assert "is an input" in kifuset("report", "a.psv", "-o", "a.psv", "--force", status=1).stderr
    assert (kifuset.folder / "a.psv").read_bytes() == played[:10].tobytes()
