"""Tests that every command says what its inputs lack, and what it did not understand."""

import pytest

from support.generated import PLAIN
from support.paths import FOUND_CASES

KIF = "手合割：平手\n手数----指手--\n1 ７六歩(77)\n2 ３四歩(33)\n"
CSA = "PI\n+\n+7776FU\n-3334FU\n"


@pytest.fixture
def folder(kifuset):
    files = {
        "a.csa": CSA + "'** 30 +2726FU\n'** 31\n%TORYO\n'** 5\n",
        "b.kifu": KIF + "*評価値 (先手) 120\n3 雨天順延\n",
        "c.csa": CSA + "%RAIN\n",
        "notes.TXT": "notes",
        "a.png": "picture",
        "b.png": "picture",
    }
    (kifuset.folder / "in").mkdir()
    for name, text in files.items():
        (kifuset.folder / "in" / name).write_text(text)
    return "in"


@pytest.mark.parametrize(
    "command",
    [
        "check",
        "convert --to usi",
        "augment -o out",
        "search --sfen startpos",
        "replay -o out",
        "replay --shuffle --dedup first -o out",
    ],
)
def test_every_summary_has_the_counts_and_the_examples(kifuset, folder, command):
    name, *flags = command.split()
    text = kifuset(name, folder, *flags).stderr
    assert "2 games with no result, 1 move with an eval" in text
    assert "extensions ignored: .png 2, .txt 1" in text
    assert "ending words that were not understood: 2, such as at in/b.kifu:6: 3 雨天順延" in text
    assert "comments that were not understood: 1, such as at in/b.kifu:5: *評価値" in text


def test_the_counts_of_a_job_follow_its_filters_and_its_limit(kifuset, folder):
    [summary] = kifuset.json("replay", folder, "--ending", "resignation", "--json", *PLAIN)
    assert (summary["games"], summary["games_without_result"]) == (1, 0)
    [summary] = kifuset.json("replay", folder, "-n", 2, "--json", *PLAIN)
    assert (summary["moves_with_eval"], summary["omitted"]) == (1, {})
    kifuset("convert", FOUND_CASES / "teacher-yaneuraou.pack", "--to", "psv", "-o", "a.psv")
    [summary] = kifuset.json("replay", "a.psv", "-n", 4, "--json", *PLAIN)
    assert (summary["moves_with_eval"], summary["games_without_result"]) == (4, 0)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (KIF + "まで2手で雨天順延\n", 5),
        (KIF + "*雨天にて終局\n", 5),
        (KIF + "* Sente won somehow\n", 5),
        (KIF + "* [%eval 0.5] Gote resigns.\n", 5),
        (KIF + "* Sente timed out.\n", 5),
        ("勝者：不明\n" + KIF + "3 中断\n", 1),
        ("先手：A\n▲７六歩 △雨天順延\n", 2),
        ("startpos moves 7g7f rained_off\n", 1),
        ('{"header": {},\n"moves": [{},\n{"special": "RAIN"}]}', 3),
        ("(;GM[1]SZ[9]\nRE[black is ahead];B[cc])", 2),
    ],
)
def test_an_unknown_ending_leaves_a_game_without_a_result(kifuset, text, line):
    summary = kifuset("check", "-", stdin=text.encode()).stderr
    assert "1 game with no result" in summary
    assert f"ending words that were not understood: 1, such as at <stdin>:{line}:" in summary


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (KIF + "3 雨天順延\n4 ８四歩(83)\n", 5),
        (KIF + "3 ２六\n", 5),
        (KIF + "3 歩(27)\n", 5),
        (KIF + "3 ��(27)\n", 5),
        (CSA + "%RAIN\n+2726FU\n", 5),
        ("先手：A\n▲７六歩 △同\n", 2),
        ("startpos moves 7g7f abcd\n", 1),
    ],
)
def test_a_damaged_move_does_not_pass_for_an_ending(kifuset, text, line):
    assert [fault["line"] for fault in kifuset.faults("-", stdin=text.encode())] == [line]


@pytest.mark.parametrize(
    ("comment", "is_counted"),
    [
        ("'* 120 +2726FU", True),
        ("'** 1.25 +2726FU", True),
        ("'eval=120", True),
        ("'30", True),
        ("'*+0.50/12 1.2s", True),
        ("'*-M5/10 0.1s", True),
        ("'*1/2 of the time is used", False),
        ("'*info score cp 120", True),
        ("'*[%eval oops]", True),
        ("'**対局 評価値 不明", True),
        ("'**解析 候補2 評価値 5", False),
        ("'*a good score for Black", False),
        ("'*20 minutes for this move", False),
        ("'Max_Moves:256", False),
    ],
)
def test_a_comment_that_looks_like_a_score_is_counted(kifuset, comment, is_counted):
    summary = kifuset("check", "-", stdin=f"{CSA}{comment}\n%TORYO\n".encode()).stderr
    assert "0 moves with an eval" in summary
    assert ("score-like comments that were not understood: 1" in summary) == is_counted


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("startpos moves 1e1b 1a1b", "--game minishogi"),
        ("startpos moves 3d3c 4c4d", "--game gorogoro or --game gorogoro-plus"),
        ("startpos moves L*5d", "--game gorogoro-plus"),
        ("PI\n+\n+1612HI\n", "--game judkins"),
        ("手数----指手--\n1 ５三歩(54)\n", "--game minishogi"),
        ("startpos moves 7g7e", None),
    ],
)
def test_a_first_move_of_another_variant_names_its_flag(kifuset, text, flags):
    [fault] = kifuset.faults("-", stdin=text.encode())
    assert fault["message"].partition("; the move is legal with ")[2] == (flags or "")
