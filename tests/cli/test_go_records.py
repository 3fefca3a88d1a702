"""Tests SGF records with `check`, `convert`, `augment`, `show` and `search`."""

import json
import random
import shutil
import tarfile

import numpy as np
import pytest

from oracles import go_records
from oracles.naive_go import SYMMETRIES, grid, turned
from support.paths import GAMES, GO_CASES
from support.readback import files, lines

EXPECTED = json.loads((GO_CASES / "expected.json").read_text())
GOOD = [case for case in EXPECTED if "games" in case]


def summary(game):
    moves = " ".join(f"{move['color']}:{move['point']}" for move in game["moves"])
    return {"size": game["size"], "moves": moves, "final": game["final"], "winner": game["winner"]}


def read(kifuset, text):
    return kifuset.games("-", stdin=text)


def quarter_turn(kifuset, source, target):
    """Turns a folder of .sgf files, and gives the copies their old names."""
    kifuset("augment", source, "-o", target, "--symmetry", "rot90")
    target = kifuset.folder / target
    for path in list(target.rglob("*.rot90.*")):
        path.rename(path.with_name(path.name.replace(".rot90.", ".")))
    return target


@pytest.mark.parametrize("case", EXPECTED, ids=lambda case: case["file"])
def test_each_case_has_its_answer(kifuset, case):
    if "games" in case:
        assert [summary(game) for game in kifuset.games(GO_CASES / case["file"])] == case["games"]
    else:
        (fault,) = kifuset.faults(GO_CASES / case["file"])
        assert fault["line"] == case["error_line"]


def test_copies_replay_to_the_turned_board_and_clean_sgf_to_the_same(kifuset, tmp_path):
    inputs = [GO_CASES / case["file"] for case in GOOD]
    games = kifuset.games(*inputs)
    kifuset("augment", *inputs, "-o", "all", "--symmetry", "all")
    assert len(files(tmp_path / "all")) == 7 * len(inputs)
    for symmetry in SYMMETRIES[1:]:
        copies = kifuset.games(*(f"all/{path.stem}.{symmetry}.sgf" for path in inputs))
        for game, copy in zip(games, copies, strict=True):
            assert np.array_equal(grid(copy["final"]), turned(grid(game["final"]), symmetry))
    clean = kifuset("convert", *inputs, "--to", "sgf").raw
    assert "表" in clean.decode()
    for game, again in zip(games, read(kifuset, clean), strict=True):
        assert (again["moves"], summary(again)) == (game["moves"], summary(game))
        assert again["header"] == game["header"] | {"CA": "UTF-8"}


def test_a_quarter_turn_changes_only_coordinates(kifuset, tmp_path):
    source = shutil.copytree(
        GO_CASES, tmp_path / "0", ignore=lambda *_: ["README.md", "expected.json", ".gitattributes"]
    )
    (source / "cut-short.sgf").unlink()
    text = "\ufeffnote\r\n(;SZ[19:9]C[B[qd\\] 碁\r\n];B[qd];W[ ab ])\rbetween\n(;B[qd])end"
    wanted = text.replace("19:9", "9:19").replace("B[qd]", "B[dc]").replace(" ab ", " bs ")
    for encoding in "utf-8", "utf-16-le", "utf-16-be":
        (source / f"{encoding}.sgf").write_bytes(text.encode(encoding))
    folder = source
    for turn in range(1, 5):
        folder = quarter_turn(kifuset, folder, str(turn))
    assert files(folder) == files(source)
    assert (tmp_path / "1/markup.sgf").read_bytes() == (GO_CASES / "markup-90.sgf").read_bytes()
    for encoding in "utf-8", "utf-16-le", "utf-16-be":
        assert (tmp_path / f"1/{encoding}.sgf").read_bytes() == wanted.encode(encoding)


def test_rotate_is_three_turns_and_a_quarter_is_not_for_shogi(kifuset, tmp_path):
    kifuset("augment", "-", "-o", "out", stdin=b"(;SZ[52]B[Za];W[tt])")
    assert {path.name: text for path, text in files(tmp_path / "out").items()} == {
        "stdin.rot90.sgf": b"(;SZ[52]B[aa];W[tG])",
        "stdin.rot180.sgf": b"(;SZ[52]B[aZ];W[GG])",
        "stdin.rot270.sgf": b"(;SZ[52]B[ZZ];W[Gt])",
    }
    done = kifuset("augment", GAMES, "-o", "shogi", "--symmetry", "rot90", status=2)
    assert "quarter turn of a shogi board is not shogi" in done.stderr
    refused = kifuset("augment", "-", "-o", "x", stdin=b"(;SZ[9];B[jj])", status=1)
    assert "off the 9x9" in refused.stderr


@pytest.mark.parametrize(
    ("encoding", "declared", "words"),
    [
        ("cp932", "CA[Shift_JIS]", "これは発表"),
        ("cp932", "", "これは発表"),
        ("cp932", "", "(これはゾ)"),
        ("cp932", "CA[UTF-8]", "これは発表"),
        ("big5", "CA[Big5]", "這一手棋非常成功"),
        ("big5", "", "這一手棋非常成功"),
        ("gbk", "CA[GB2312]", "黑棋这一手很好乚"),
        ("gbk", "", "黑棋这一手很好乚"),
        ("euc-kr", "", "바둑은 재미있다"),
        ("utf-8", "CA[GB2312]", "甲"),
        ("utf-8", "CA[Shift_JIS]", "甲]乙"),
        ("latin-1", "CA[ISO-8859-1]", "café] José"),
    ],
)
def test_no_charset_swallows_a_move(kifuset, encoding, declared, words):
    value = words.replace("]", "\\]")
    game = f"(;PB[{value}]{declared}SZ[9];B[cc]C[{value}];W[gg]C[{value}])\n".encode(encoding)
    games = read(kifuset, game * 3)
    assert [summary(game)["moves"] for game in games] == ["B:cc W:gg"] * 3
    assert games[2]["header"]["black"] == games[2]["moves"][1]["comments"][0] == words


@pytest.mark.parametrize(
    ("text", "cause", "words"),
    [
        ("(;GM[1];B[aa]\nC[see [1], or not];W[bb](;B[cc])(;B[dd]))", "syntax", "written"),
        ("(;GM[1];B[aa]C[(see [1])]\n;W[bb])", "syntax", "after the game's last"),
        ("(;GM[1];B[aa]\n;W[bb]", "syntax", "ends before"),
        ("(;GM[1];B[aa]\n;w [bb])", "syntax", "capitals"),
        ("(;GM[1];B[aa]\nW[bb])", "syntax", "has a move already"),
        ("(;GM[1];B[aa]\n()(;W[bb]))", "syntax", "no node"),
        ("(;GM[1]\n;B[R16])", "syntax", "two letters"),
        ("(;GM[1]SZ[9]\n;B[ja])", "illegal-move", "off the 9x9"),
        ("(;GM[1]\nAB[aa:jj]SZ[9])", "bad-position", "off the 9x9"),
        ("(;GM[1]\nSZ[53])", "bad-position", "1 to 52"),
        ("(;FF[4]\nGM[2];B[aa])", "unknown-format", "not of Go"),
        ("(;GM[1]SZ[52]\n" + ";AB[aa:ZZ]" * 400 + ")", "too-large", "at most"),
    ],
    ids=range(12),
)
def test_a_bad_game_gets_line_and_cause_and_spares_its_neighbours(kifuset, text, cause, words):
    good = "(;GM[1];B[pd])\n"
    stream = (good + text + good).encode()
    (fault,) = kifuset.faults("-", stdin=stream)
    assert (fault["game"], fault["line"], fault["cause"]) == (1, 3, cause)
    assert words in fault["message"]
    assert [game["game"] for game in read(kifuset, stream)] == [0, 2]


def test_results_and_komi(kifuset):
    answers = {
        "RE[B+Resign]KM[7.50]": ("black", "resignation", 7.5),
        "RE[w+0.25]KM[375]": ("white", "score", 7.5),
        "RE[W+Time]KM[650]": ("white", "time", 6.5),
        "RE[B+F]KM[]": ("black", "forfeit", None),
        "KM[0];RE[B]": ("black", "unstated", 0),
        "RE[Jigo]KM[0]AP[GNU Go]AP[foxwq]": ("draw", "unstated", None),
        "RE[Void]KO[6.5]": (None, None, 6.5),
        "RE[Black box]": (None, None, None),
    }
    games = read(kifuset, "".join(f"(;{header})" for header in answers).encode())
    assert [(game["winner"], game["reason"], game["komi"]) for game in games] == [*answers.values()]


@pytest.mark.slow
def test_a_tree_a_million_nodes_deep(kifuset, tmp_path):
    text = b"(;SZ[9]" + b"(;B[]\n(;W[]" * 499_999 + b"(;B[ab]" + b")" * 1_000_000
    (tmp_path / "deep.sgf").write_bytes(text)
    assert "65534 moves at most" in kifuset("check", "deep.sgf", status=1).stdout
    kifuset("augment", "deep.sgf", "-o", "out", "--symmetry", "rot90")
    assert (tmp_path / "out/deep.rot90.sgf").read_bytes() == text.replace(b"[ab]", b"[bi]")
    assert kifuset("convert", "deep.sgf", "--to", "sgf").raw.count(b"(") == 1_000_000
    assert "65534 moves at most" in kifuset("replay", "deep.sgf", "-o", "data", status=1).stderr


def test_a_large_collection_keeps_its_games_and_lines(kifuset, tmp_path):
    game = b"(;GM[1]SZ[9]C[(;GM[1\\])\r\n];B[aa](;W[bb])(;W[cc]))"
    (tmp_path / "all.sgf").write_bytes(game * 9000 + b"(;B[aa];W[aa])" + game * 1000)
    (fault,) = kifuset.faults("all.sgf")
    assert (fault["game"], fault["line"]) == (9000, 9001)
    assert [game["game"] for game in kifuset.games("all.sgf")][8999:9001] == [8999, 9001]


def test_mutated_and_truncated_records_never_panic(kifuset, tmp_path):
    dice = random.Random(0)
    folder = tmp_path / "bad"
    folder.mkdir()
    texts = [path.read_bytes()[:600] for path in sorted(GO_CASES.glob("*.sgf"))]
    for index in range(2500):
        text = bytearray(dice.choice(texts))
        for _ in range(dice.randrange(4)):
            at = dice.randrange(len(text))
            inserted = dice.choices(b"()[];\\:aZtB19 \x95\xff", k=2)[at % 2 :]
            text[at : at + dice.randrange(2)] = inserted
        end = dice.choice([None, dice.randrange(len(text))])
        (folder / f"{index}.sgf").write_bytes(text[:end])
    faults = kifuset.faults(folder)
    assert len(faults) > 1000
    assert all(fault["line"] and fault["message"] for fault in faults)
    for job in ["convert", "--to", "sgf"], ["replay", "--size", 9, "-o", "data"]:
        kifuset(*job, folder)
    kifuset("augment", folder, "-o", "copies", "--symmetry", "rot90")


def test_search_finds_a_record_under_all_symmetries(kifuset, tmp_path):
    (tmp_path / "a game.sgf").write_text("(;SZ[9:7]PB[Ann]RE[B+R];B[ba];W[dc];B[ge])")
    kifuset("augment", "a game.sgf", "-o", "games", "--symmetry", "all")
    shutil.copy(tmp_path / "a game.sgf", tmp_path / "games/a game.identity.sgf")
    (tmp_path / "games/other.sgf").write_text("(;SZ[9];B[ba];W[dc];B[ge])")
    hits = kifuset.json("search", "games", GAMES, "--record", "a game.sgf", "--move", 2, "--json")
    assert sorted(hit["symmetry"] for hit in hits) == sorted(SYMMETRIES)
    for hit in hits:
        assert hit["file"].endswith(f".{hit['symmetry']}.sgf")
        assert (hit["ply"], hit["player"], hit["move"], hit["winner"]) == (2, "Ann", "ge", "black")
    shown = kifuset.json("show", "a game.sgf", "--move", 2, "--json")[0]["sfen"]
    assert shown == ".X......./........./...O....." + "/........." * 4 + " b"
    asked = f"a game.sgf 2\na game.sgf 9\n{shown}\n".encode()
    assert kifuset.json("search", "games", "--json", stdin=asked) == hits * 2
    other_turn = ["search", "games", "--json", "--position", shown[:-1] + "w"]
    assert (len(kifuset.json(*other_turn)), kifuset.json(*other_turn, "--same-turn")) == (8, [])
    assert "only 3 moves" in kifuset("show", "a game.sgf", "--move", 4, status=1).stderr


def test_show_draws_a_record_turned(kifuset):
    done = kifuset("show", GO_CASES / "ko-and-suicide.sgf", "--move", 9, "--symmetry", "rot90")
    assert done.stdout.split("\n")[:7] == [
        "  a b c d e",
        "a . . . . X",
        "b . O . . .",
        "c O X O . .",
        "d X . X . .",
        "e . X . . .",
        "White (O) to move, ko at bd",
    ]


def test_real_games_have_their_answers(kifuset, shared):
    corpus = shared / "corpus/go"
    games = {(game["file"], game["game"]): game for game in kifuset.games(corpus)}
    for answer in lines(corpus / "expected.jsonl"):
        game = games.pop((f"{corpus}/{answer.pop('file')}", answer.pop("game")))
        assert summary(game) == answer
    # Nine games remain that kifuset reads and sgfmill does not. Eight lack their first parenthesis,
    # and one is in Nihon Ki-in's dialect.
    assert len(games) == 9
    # `check` also rejects the old Fox games that lack their handicap stones, as `replay` does.
    lacks_stones = ["handicap stones" in fault["message"] for fault in kifuset.faults(corpus)]
    assert (lacks_stones.count(False), lacks_stones.count(True)) == (6, 16)


@pytest.mark.slow
def test_sgfmill_replays_real_games_turned(kifuset, shared, tmp_path):
    corpus = shared / "corpus/go"
    source = shutil.copytree(corpus / "dialects", tmp_path / "0/dialects").parent
    for path in (corpus / "bulk").iterdir():
        with tarfile.open(path) as archive:
            archive.extractall(source / "bulk" / path.name.split(".")[0], filter="data")
    folder = source
    for turn in range(1, 5):
        folder = quarter_turn(kifuset, folder, str(turn))
    before = files(source)
    after = files(folder)
    assert {path.name for path in before if before[path] != after.get(path)} == {
        "human-readable.sgf",
        "invalidmove.sgf",
        "size-after-invalid-points.sgf",
        "verbose-property-names.sgf",
    }
    for answer in lines(corpus / "expected.jsonl"):
        copy = (tmp_path / "1" / answer["file"].replace(".tar.gz", "")).read_bytes()
        final = go_records.summary(go_records.load(go_records.trees(copy)[answer["game"]]))["final"]
        assert np.array_equal(grid(final), np.rot90(grid(answer["final"]))), answer["file"]
