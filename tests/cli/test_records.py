"""Tests reading records: the cases, the real corpus, and files as people save them."""

import gzip
import json
import random

import cshogi
import pytest

from support.paths import SHOGI_CASES
from support.readback import lines, outline, without_place

EXPECTED = json.loads((SHOGI_CASES / "expected.json").read_text())
# In these files the 'summary: line names White first, as the loser. The corpus's answers wrongly
# take the first name to be Black's.
WINNER_BY_NAME = {
    "dialects/shogi-server/jishogi_kachi.csa": "black",
    "dialects/shogi-server/uchifuzume.csa": "black",
}
GAME = "V2.2\nN+先手太郎\nN-ソ表\nPI\n+\n+7776FU\nT3\n'** 20 -3334FU\n-3334FU\nT4\n%TORYO\n"


@pytest.mark.parametrize("case", EXPECTED, ids=lambda case: case["file"])
def test_each_case_gives_its_games_or_its_error_line(kifuset, case):
    path = SHOGI_CASES / case["file"]
    if "games" in case:
        assert [outline(game) for game in kifuset.games(path, "--strict")] == case["games"]
    else:
        assert [fault["line"] for fault in kifuset.faults(path)] == [case["error_line"]]


@pytest.mark.slow
def test_every_real_game_reads_as_the_peers_agree(kifuset, shared):
    corpus = shared / "corpus/shogi"
    ours = {(game["file"], game["game"]): game for game in kifuset.games(corpus)}
    agreed = lines(corpus / "expected.jsonl")
    assert len(agreed) > 4700
    for expected in agreed:
        game = ours[str(corpus / expected["file"]), expected["game"]]
        winner = WINNER_BY_NAME.get(expected["file"], expected.get("winner", game["winner"]))
        wanted = {"start": expected["start"], "moves": expected["moves"], "winner": winner}
        assert (outline(game), game["final"]) == (wanted, expected["final"]), expected["file"]


def test_json_keeps_players_times_ratings_evals_and_variations(kifuset):
    [game] = kifuset.games(SHOGI_CASES / "csa-v2-server-evals.csa")
    assert (game["ending"], game["reason"]) == ("TORYO", "resignation")
    assert game["header"]["black"] == "Black"
    assert game["header"]["white_rating"] == "2950.5"
    assert game["header"]["end_time"] == "2020/01/01 00:01:00"
    assert [(move["time"], move["eval"], move["pv"]) for move in game["moves"]] == [
        (3, 42, ["5c5d", "2h5h"]),
        (2, 15, ["2h5h"]),
        (0, 120, []),
    ]
    [game] = kifuset.games(SHOGI_CASES / "csa-v3-millis.csa")
    assert [move["time"] for move in game["moves"]] == [1.25, 0.5, 2, 0.031]
    assert (game["header"]["note"], game["moves"][0]["pv"]) == ("one\ntwo", ["6a5b", "5i6i"])


@pytest.mark.parametrize(
    ("summary", "winner"),
    [
        ("A win:B lose", "black"),
        ("B win:A lose", "white"),
        ("x lose:y win", "white"),
        ("B draw:A draw", "draw"),
    ],
)
def test_a_summary_goes_by_the_names_and_else_by_their_order(kifuset, summary, winner):
    text = f"N+A\nN-B\nPI\n+\n+7776FU\n'summary:time up:{summary}\n"
    assert kifuset.games("-", stdin=text.encode())[0]["winner"] == winner


SAMPLES = {
    "csa": GAME,
    "usi": "position startpos moves 7g7f 3c3d resign\n",
    "kif": "先手：ソ表\n手数----指手--\n1 ７六歩(77) ( 0:03/00:00:03)\n*よい手\n2 投了\n",
    "ki2": "手合割：香落ち\n上手：ポ太郎\n△３四歩 ▲７六歩\nまで2手で下手の勝ち\n",
    "jkf": '{"header": {"先手": "せんて"},\n"moves": [{}, {"special": "TORYO"}]}\n',
}
SAVED_AGAIN = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "shift-jis": lambda text: text.encode("cp932"),
    "euc-jp": lambda text: text.encode("euc_jp"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be-without-bom": lambda text: text.encode("utf-16-be"),
    "padded": lambda text: (
        "\n \n" + text.replace("\n", " \t\n\n  " if "{" in text else " \t\u3000\n\n  ")
    ).encode(),
    "no-last-line-end": lambda text: text.rstrip().encode(),
    "dos-end-mark": lambda text: text.encode() + b"\x1a",
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("save", SAVED_AGAIN.values(), ids=SAVED_AGAIN)
@pytest.mark.parametrize("text", SAMPLES.values(), ids=SAMPLES)
@pytest.mark.parametrize("copies", [1, 3000])
def test_a_file_saved_another_way_reads_the_same(kifuset, save, text, copies):
    (kifuset.folder / "GAME.TXT").write_bytes(save(text * copies))
    clean = without_place(kifuset.games("-", stdin=text.encode()))
    assert without_place(kifuset.games("GAME.TXT", "--strict")) == clean * copies


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_fault_deep_in_a_large_file_has_its_line_and_game(kifuset, line_end):
    games = [GAME] * 9000
    games[7777] = GAME.replace("-3334FU\nT4", "-3335FU\nT4")
    [fault] = kifuset.faults("-", stdin="/\n".join(games).replace("\n", line_end).encode())
    assert (fault["game"], fault["line"], fault["text"]) == (7777, 7777 * 12 + 9, "-3335FU")


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("PI\n+\n+7776FU\n%TORYO\n-3334FU\n", 5, "follows the end"),
        ("PI\n+\n+7776FU\n%TORY\n", 4, "not a CSA ending"),
        ("PI\n+\n+7776FU-3334FU\n", 3, "not a move"),
        ("PI\n+\n+7775FU\n-3334FU\n%ILLEGAL_MOVE\n", 3, "cannot reach"),
        ("PI\n+\n+7775FU\n%TORYO\n", 3, "cannot reach"),
        ("PI\n+\n+7776FU\nT1\nT2\n%TORYO\n", 5, "a move was lost"),
        ("PI\n+\n+7776FU\nT\n", 4, "not a time"),
        ("V2\nPI\n+\n+7776FU\n%TORYO\nPI\n+\n+2726FU\n", 6, "separates games"),
        ("PI55KA\n-\n", 1, "has no 55KA"),
        ("PI\nP+00FU\n+\n", 1, "18 pawns"),
        ("V2.2\nN+a\nPI\n", 3, "without the side to move"),
        ("1 ７六歩(77)\n2 同　歩(33)\n", 2, "cannot reach"),
        ("1 ７六歩(77) あ\n", 1, "not a time"),
        ("1 ７六歩(77)\n３四歩(33)\n", 2, "not a header, a move"),
        ("1 ７六歩(77)\n2 中断\n3 ３四歩(33)\n", 3, "follows the end"),
        ("1 ７六歩(77)\n\n変化：5手\n5 ２六歩(27)\n", 3, "no line has the move"),
        ("1 ７六歩(77)\n\n変化：1手\n1 ２五歩(27)\n", 4, "cannot reach"),
        ("▲７六歩 △３四歩\nまで8手で後手の勝ち\n", 2, "has 2 moves, not 8"),
        ("▲７六歩 △３四歩\nまで3手で先手の勝ち\n", 2, "has 2 moves, not 3"),
        ("1 ７六歩(77)\n２ ３四歩(33) ( 0:03/00:00:03)\n", 2, "not a header, a move"),
        ("先手：a\n1 ７六歩(77)\n2 投了\n先手：c\n", 4, "named again"),
        ("▲７六歩\n▲２六歩\n", 2, "White's turn"),
        ("▲７六歩 △３四歩あ\n", 1, "not a move"),
        ('{"header": {},\n"moves": [\n{"special": "TORY"}]}', 3, "not a JKF ending"),
        ('{"header": {},\n"moves": [\n{"forks": 3}]}', 3, "not JKF"),
        ('{"header": {}, "moves": [' + '{"forks": [[' * 100_000, 1, "200 deep at most"),
        ("PI\n+\n" + "'\n" * 1_000_001, 1, "1000000 lines at most"),
        ("startpos moves 7g7f resign 3c3d", 1, "follows the end"),
        ("startpos\n4/4/4/4/4 b - 1", 2, "no game is played"),
        ("startpos moves " + "5i5h 5a5b 5h5i 5b5a " * 17000, 1, "65534 moves at most"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_record_gets_its_line_and_cause(kifuset, text, line, words):
    [fault] = kifuset.faults("-", stdin=text.encode())
    assert fault["line"] == line
    assert words in fault["message"]


def test_check_marks_the_offending_text_and_counts_causes(kifuset):
    (kifuset.folder / "a.csa").write_text("PI\n+\n+7977GI\n")
    done = kifuset("check", "a.csa", status=1)
    assert "error: the silver on 7i cannot reach 7g\n --> a.csa:3:1\n" in done.stdout
    assert "3 | +7977GI\n  | ^^^^^^^\n" in done.stdout
    assert "1 rejected (1 illegal-move)" in done.stderr


def test_the_game_is_told_from_the_board(kifuset):
    minishogi = (
        "P1-HI-KA-GI-KI-OU\nP2 *  *  *  * -FU\nP3 * * * * *\nP4+FU * * * *\nP5+OU+KI+GI+KA+HI\n"
    )
    [game] = kifuset.games("-", stdin=f"{minishogi}+\n+1512HI\n".encode())
    assert (game["variant"], game["final"]) == ("minishogi", "rbsgk/4R/5/P4/KGSB1 w P 2")
    boards = b"k4/5/5/5/5/4K b P\nk4/5/5/5/5/4K b N\nk5/6/6/6/6/5K b -\nstartpos"
    games = kifuset.games("-", stdin=boards)
    assert [game["variant"] for game in games] == ["gorogoro", "gorogoro-plus", "judkins", "shogi"]
    [game] = kifuset.games("-", "--game", "gorogoro", stdin=b"startpos moves 3d3c")
    assert game["start"] == "sgkgs/5/1ppp1/1PPP1/5/SGKGS b - 1"


def test_usi_and_sfen_output_is_what_cshogi_replays(kifuset):
    path = SHOGI_CASES / "csa-three-games.csa"
    written = kifuset("convert", path, "--to", "usi").stdout
    read_back = kifuset.games("-", stdin=written.encode())
    assert list(map(outline, read_back)) == list(map(outline, kifuset.games(path)))
    expected = []
    for line in written.splitlines():
        start, moves = line.removeprefix("position ").split(" moves ")
        board = cshogi.Board()
        board.set_position(start)
        expected.append(board.sfen())
        for usi in moves.split()[:-1]:
            assert board.push_usi(usi)
            expected.append(board.sfen())
    assert kifuset("convert", path, "--to", "sfen").stdout.splitlines() == expected


def test_mutated_and_truncated_records_never_crash(kifuset):
    dice = random.Random(0)
    folder = kifuset.folder / "mutants"
    folder.mkdir()
    seeds = [SHOGI_CASES / case["file"] for case in EXPECTED]
    for number in range(6000):
        seed = dice.choice(seeds)
        data = bytearray(seed.read_bytes())
        for _ in range(dice.randint(1, 3)):
            at = dice.randrange(len(data) + 1)
            source = dice.choice(seeds).read_bytes()
            inserted = dice.choice(
                [b"", dice.randbytes(1), source[dice.randrange(len(source)) :][:9]]
            )
            data[at : at + dice.choice([0, 1, 1, 7, 9999])] = inserted
        (folder / f"{number}.csa").write_bytes(data)
    refused = {fault["file"] for fault in kifuset.faults(folder)}
    read = {game["file"] for game in kifuset.games(folder)}
    assert len(refused | read) == 6000
    assert len(read) > 300
    kifuset("replay", folder, "--game", "shogi", "--storage", "bits", "-o", "out")


DISPUTED_AND_REFUSED = {
    "comment[handmade].kifu": "move 1 belongs here",
    "test_drops.usi": "no pawn in hand",
    **dict.fromkeys(["9fu.csa", "9fu_komabetsu.csa", "9fu.ki2", "9fu.kif"], "two pawns"),
}


def test_disputed_records_are_decided_by_the_formats_rules(kifuset, shared):
    folder = shared / "corpus/shogi/dialects"
    faults = {fault["file"].rsplit("/", 1)[1]: fault["message"] for fault in kifuset.faults(folder)}
    assert faults.keys() == DISPUTED_AND_REFUSED.keys()
    assert all(words in faults[name] for name, words in DISPUTED_AND_REFUSED.items())
    for name, moves, winner in [
        (
            "kif-parser/20211002_223506_KifuwarabeW31B22vsKifuwarabeW31B22[shogigui].kif",
            280,
            "white",
        ),
        ("kifu-for-js/ki2/7mai.ki2u", 2, None),
        ("mog-core-scala/kif/game/002.kif", 193, "black"),
        ("mog-core-scala/kif/game/006.kif", 8, None),
        ("mog-core-scala/kif/game/014.kif", 156, "white"),
        ("mog-core-scala/kif/game/015.kif", 82, "white"),
        ("mog-core-scala/kif/game/017.kif", 26, "white"),
        ("shogiboardq/test_resign.usi", 2, "white"),
    ]:
        [game] = kifuset.games(folder / name)
        assert (len(game["moves"]), game["winner"]) == (moves, winner), name


def test_variations_hang_where_kif_says(kifuset):
    [game] = kifuset.games(SHOGI_CASES / "kif-nested-variations.kifu")
    assert game["variations"] == [
        {"parent": None, "ply": 2, "moves": ["8h2b+", "3a2b", "B*5e"], "ending": "TORYO"},
        {"parent": 0, "ply": 3, "moves": ["8b2b"], "ending": "CHUDAN"},
    ]


def test_a_rating_after_a_name_is_the_players_rating(kifuset):
    kifuset("replay", "-", "-o", "out", stdin="先手：taro(1520)\n後手：hanako(2)\n▲７六歩".encode())
    [game] = lines(kifuset.folder / "out/games.jsonl")
    assert game["players"] == {"black": "taro", "white": "hanako(2)"}
    assert game["ratings"] == {"black": 1520, "white": None}
