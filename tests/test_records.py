"""Reading records: the cases, the real corpus, and files as people save them."""

import gzip
import io
import json
import random
import tarfile

import cshogi
import pytest
from readback import CASES, lines

READABLE = (".csa", ".usi", ".sfen")
EXPECTED = [
    case
    for case in json.loads((CASES / "expected.json").read_text())
    if case["file"].endswith(READABLE)
]
# Their 'summary: lines name White first, as the loser. The corpus reads the first name as Black's.
WINNER_BY_NAME = {
    "dialects/shogi-server/jishogi_kachi.csa": "black",
    "dialects/shogi-server/uchifuzume.csa": "black",
}
GAME = "V2.2\nN+先手太郎\nN-ソ表\nPI\n+\n+7776FU\nT3\n'** 20 -3334FU\n-3334FU\nT4\n%TORYO\n"


def essence(game):
    moves = " ".join(move["usi"] for move in game["moves"])
    return {"start": game["start"], "moves": moves, "winner": game["winner"]}


def without_place(games):
    return [{**game, "file": None, "game": None} for game in games]


@pytest.mark.parametrize("case", EXPECTED, ids=lambda case: case["file"])
def test_each_case_gives_its_games_or_its_error_line(kifuset, case):
    path = CASES / case["file"]
    if "games" in case:
        assert [essence(game) for game in kifuset.games(path, "--strict")] == case["games"]
    else:
        assert [fault["line"] for fault in kifuset.faults(path)] == [case["error_line"]]


def test_every_real_game_reads_as_the_peers_agree(kifuset, shared):
    corpus = shared / "corpus/shogi"
    ours = {(game["file"], game["game"]): game for game in kifuset.games(corpus)}
    agreed = [
        game for game in lines(corpus / "expected.jsonl") if game["file"].lower().endswith(READABLE)
    ]
    assert len(agreed) > 2300
    for expected in agreed:
        game = ours[str(corpus / expected["file"]), expected["game"]]
        winner = WINNER_BY_NAME.get(expected["file"], expected.get("winner", game["winner"]))
        wanted = {"start": expected["start"], "moves": expected["moves"], "winner": winner}
        assert (essence(game), game["final"]) == (wanted, expected["final"]), expected["file"]


def test_json_keeps_players_times_ratings_evals_and_variations(kifuset):
    [game] = kifuset.games(CASES / "csa-v2-server-evals.csa")
    assert (game["ending"], game["reason"]) == ("TORYO", "resignation")
    assert game["header"]["black"] == "Black" and game["header"]["white_rating"] == "2950.5"
    assert game["header"]["end_time"] == "2020/01/01 00:01:00"
    assert [(move["time"], move["eval"], move["pv"]) for move in game["moves"]] == [
        (3, 42, ["5c5d", "2h5h"]),
        (2, 15, ["2h5h"]),
        (0, 120, []),
    ]
    [game] = kifuset.games(CASES / "csa-v3-millis.csa")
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


SAVED_AGAIN = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "shift-jis": lambda text: text.encode("cp932"),
    "euc-jp": lambda text: text.encode("euc_jp"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be-without-bom": lambda text: text.encode("utf-16-be"),
    "padded": lambda text: ("\n \n" + text.replace("\n", " \t\u3000\n\n  ")).encode(),
    "no-last-line-end": lambda text: text.rstrip().encode(),
    "dos-end-mark": lambda text: text.encode() + b"\x1a",
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("save", SAVED_AGAIN.values(), ids=SAVED_AGAIN)
@pytest.mark.parametrize("text", [GAME, "position startpos moves 7g7f 3c3d resign\n"])
@pytest.mark.parametrize("copies", [1, 4000])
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
        ("PI\n+\n+7776FU\nT\n", 4, "not a time"),
        ("PI\n+\n+7776FU\n%TORYO\nPI\n+\n+2726FU\n", 5, "separates games"),
        ("PI55KA\n-\n", 1, "has no 55KA"),
        ("PI\nP+00FU\n+\n", 1, "18 pawns"),
        ("V2.2\nN+a\nPI\n", 3, "without the side to move"),
        ("startpos moves 7g7f resign 3c3d", 1, "follows the end"),
        ("startpos\n4/4/4/4/4 b - 1", 2, "no game is played"),
        ("startpos moves " + "5i5h 5a5b 5h5i 5b5a " * 17000, 1, "65534 moves at most"),
    ],
    ids=range(13),
)
def test_a_bad_record_gets_its_line_and_cause(kifuset, text, line, words):
    [fault] = kifuset.faults("-", stdin=text.encode())
    assert fault["line"] == line and words in fault["message"]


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
    path = CASES / "csa-three-games.csa"
    written = kifuset("convert", path, "--to", "usi").stdout
    assert list(map(essence, kifuset.games("-", stdin=written.encode()))) == list(
        map(essence, kifuset.games(path))
    )
    expected = []
    for line in written.splitlines():
        start, moves = line.removeprefix("position ").split(" moves ")
        board = cshogi.Board()
        board.set_position(start)
        expected.append(board.sfen())
        expected += [board.push_usi(usi) and board.sfen() for usi in moves.split()[:-1]]
    assert kifuset("convert", path, "--to", "sfen").stdout.splitlines() == expected


def tar(members):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return data.getvalue()


def test_folders_are_read_in_sorted_order_and_archives_in_stored_order(kifuset):
    folder = kifuset.folder / "棋譜 [1]"
    (folder / "b").mkdir(parents=True)
    for name in "c.CSA", "b/z.txt", "a.csa":
        (folder / name).write_text(GAME)
    (folder / "notes.md").write_text("# Notes\n\nPlayed in May.\n")
    members = {
        "y.csa": GAME.encode(),
        "logo.png": b"\x89PNG",
        "._x.csa": b"\0\5\x16\7",
        "x.csa": GAME.encode(),
    }
    (folder / "b/more.tar.gz").write_bytes(gzip.compress(tar(members)))
    names = [
        game["file"].removeprefix("棋譜 [1]/") for game in kifuset.games(folder.name, "--strict")
    ]
    assert names == ["a.csa", "b/more.tar.gz/y.csa", "b/more.tar.gz/x.csa", "b/z.txt", "c.CSA"]
    assert "3 other files ignored" in kifuset("check", folder).stderr


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: gzip.compress(data)[:-30],
        lambda data: gzip.compress(data)[:-8] + b"\0" * 8,
        lambda data: data[: 1024 + 512 + GAME.encode().index(b"-3334FU\nT4")],
    ],
    ids=["cut gzip", "wrong checksum", "cut tar"],
)
def test_a_damaged_archive_fails_the_job(kifuset, damage):
    (kifuset.folder / "games").write_bytes(
        damage(tar({f"{n}.csa": GAME.encode() for n in range(300)}))
    )
    assert (
        "games: the archive is damaged" in kifuset("replay", "games", "-o", "out", status=1).stderr
    )
    assert not (kifuset.folder / "out/manifest.json").exists()


def test_a_record_past_the_size_limit_is_refused(kifuset):
    (kifuset.folder / "big.gz").write_bytes(gzip.compress(b"PI\n+\n" + b"'" * (40 << 20), 1))
    [fault] = kifuset.faults("big.gz")
    assert (fault["cause"], fault["line"]) == ("too-large", 1)


def test_mutated_and_truncated_records_never_crash(kifuset):
    dice, folder = random.Random(0), kifuset.folder / "mutants"
    folder.mkdir()
    seeds = [CASES / case["file"] for case in EXPECTED]
    for number in range(6000):
        seed = dice.choice(seeds)
        data = bytearray(seed.read_bytes())
        for _ in range(dice.randint(1, 3)):
            at, source = dice.randrange(len(data) + 1), dice.choice(seeds).read_bytes()
            inserted = dice.choice(
                [b"", dice.randbytes(1), source[dice.randrange(len(source)) :][:9]]
            )
            data[at : at + dice.choice([0, 1, 1, 7, 9999])] = inserted
        (folder / f"{number}{seed.suffix}").write_bytes(data)
    refused = {fault["file"] for fault in kifuset.faults(folder)}
    read = {game["file"] for game in kifuset.games(folder)}
    assert len(refused | read) == 6000 and len(read) > 300
    kifuset("replay", folder, "--game", "shogi", "--storage", "bits", "-o", "out")
