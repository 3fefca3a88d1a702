"""Tests the notations of pychess and Fairy-Stockfish: PGN, FEN and UCI."""

import json
import random
import re

import numpy as np
import pyffish
import pytest

from oracles import naive_shogi, pychess_pgn
from support.generated import PLAIN
from support.paths import FOUND_CASES, SHOGI_CASES
from support.readback import SETS, lines, load, outline, without_place

pyffish.load_variant_config(
    "[gorogoroplus:gorogoro]\nstartFen = sgkgs/5/1ppp1/1PPP1/5/SGKGS[LNln] w 0 1\n"
    "lance = l\nshogiKnight = n\npromotedPieceType = l:g n:g\n"
)
MINI = "rbsgk/4p/5/P4/KGSBR"


def pgn(movetext, **tags):
    tags = {"Event": "?", "Variant": "Minishogi", "FEN": f"{MINI}[-] w 0 1"} | tags
    head = "".join(f'[{key} "{value}"]\n' for key, value in tags.items() if value)
    return f"{head}\n{movetext}\n\n".encode()


def random_games(kifuset, variant):
    """Returns USI lines of games that the naive rules play. Either side may start."""
    generator = random.Random(variant)
    start = kifuset.json("show", "startpos", "--game", variant, "--json")[0]["sfen"]
    games = []
    for index in range(6 if variant == "shogi" else 30):
        sfen = start.replace(" b ", " w ") if index % 3 == 0 else start
        position = naive_shogi.parse_sfen(variant, sfen)
        moves = []
        while len(moves) < 80 and (legal := sorted(naive_shogi.legal_moves(position))):
            moves.append(generator.choice(legal))
            position = naive_shogi.apply_move(position, moves[-1])
        ending = generator.choice(["resign", "timeout", "draw", "win", ""])
        games.append(f"sfen {sfen} moves {' '.join(moves)} {ending}\n")
    return "".join(games).encode()


@pytest.mark.parametrize("variant", SETS)
def test_written_games_are_read_back_and_fairy_stockfish_writes_the_same_moves(kifuset, variant):
    usi = random_games(kifuset, variant)
    games = without_place(kifuset.games("-", stdin=usi))
    written = {to: kifuset("convert", "-", "--to", to, stdin=usi) for to in ["pgn", "fen"]}
    for done in written.values():
        assert without_place(kifuset.games("-", "--strict", stdin=done.raw)) == games

    pattern = r'\[Variant "(.*)"\]\n\[FEN "(.*)"\]\n.*\n\n(.*) \S+\n'
    pgn_games = re.findall(pattern, written["pgn"].stdout)
    fen_lines = written["fen"].stdout.splitlines()
    for game, (name, fen, movetext), line in zip(games, pgn_games, fen_lines, strict=True):
        name = name.lower()
        assert pyffish.validate_fen(fen, name) == pyffish.FEN_OK
        moves = line.removeprefix(f"position fen {fen} moves ").split()[: len(game["moves"])]
        sans = [word for word in movetext.split() if not word.endswith(".")]
        # This raises an error at an illegal move.
        assert sans == pyffish.get_san_moves(name, fen, moves, False, pyffish.NOTATION_SAN)
        [final] = kifuset.json("show", pyffish.get_fen(name, fen, moves), "--json")
        assert final["sfen"].split()[:3] == game["final"].split()[:3]


@pytest.mark.slow
@pytest.mark.parametrize("month", ["2019-12", "2020-07"])
def test_a_real_dump_reads_as_the_oracle_does_and_goes_to_shards(kifuset, shared, month):
    dump = shared / f"corpus/pychess/{month}.pgn.bz2"
    wanted = list(pychess_pgn.games(dump.read_bytes()))
    games = kifuset.games(dump, "--strict")
    for game, right in zip(games, wanted, strict=True):
        start = game["start"].rsplit(" ", 1)[0] + " 1"
        assert outline(game) | {"variant": game["variant"], "start": start} == right

    kifuset("replay", dump, "--game", "minishogi", "--strict", *PLAIN)
    kifuset("verify", "out")
    listed = lines(kifuset.folder / "out/games.jsonl")
    assert [game["result"] for game in listed] == [
        game["winner"] for game in wanted if game["variant"] == "minishogi"
    ]
    arrays = load(kifuset.folder / "out")
    has_value = [
        game["result"] is not None and game["reason"] not in ("foul", "perpetual-check")
        for game in listed
    ]
    np.testing.assert_array_equal(~np.isnan(arrays["value"]), np.take(has_value, arrays["game"]))


@pytest.mark.parametrize(
    ("tags", "winner", "reason", "value"),
    [
        ({}, "black", "unstated", 1),
        ({"Termination": "time forfeit"}, "black", "time", np.nan),
        ({"Site": "https://www.pychess.org/a", "Date": "2020.03.31"}, None, None, np.nan),
        ({"Site": "https://www.pychess.org/a", "Date": "2020.04.01"}, "black", "unstated", 1),
        ({"Site": "a club", "Date": "2015.01.01"}, "black", "unstated", 1),
    ],
)
def test_a_result_without_a_reason_gives_a_value(kifuset, tags, winner, reason, value):
    text = pgn("1. Pa3 Pe3 1-0", Result="1-0", **tags)
    [game] = kifuset.games("-", stdin=text)
    assert (game["winner"], game["reason"]) == (winner, reason)
    for to in ["pgn", "csa", "kif"]:
        converted = kifuset("convert", "-", "--to", to, stdin=text).raw
        kifuset("replay", "-", *PLAIN, stdin=converted)
        np.testing.assert_array_equal(load(kifuset.folder / "out")["value"], [value, -value])


def test_comments_variations_marks_and_escapes(kifuset):
    movetext = "{first}\n1.Pa3!? $1 {a\nb} (1. Kb2 (1. Gb2) 1... Pe3) 1... Pe3 ; c\n2. Pa4 * {last}"
    [game] = kifuset.games("-", stdin=pgn(movetext.replace("Kb2", "Sc2"), White=r"A \"x\" \\"))
    assert game["header"] == {"black": 'A "x" \\'}
    assert game["comments"] == ["first"]
    assert [move["comments"] for move in game["moves"]] == [["a", "b"], ["c"], ["last"]]
    assert [line["moves"] for line in game["variations"]] == [["3e3d", "1b1c"], ["4e4d"]]

    for path in [SHOGI_CASES / "jkf-forks.jkf", SHOGI_CASES / "csa-v2-server-evals.csa"]:
        [game] = kifuset.games(path)
        [again] = kifuset.games("-", stdin=kifuset("convert", path, "--to", "pgn").raw)
        for key in ["comments", "eval", "pv"]:
            assert [move[key] for move in again["moves"]] == [move[key] for move in game["moves"]]
        assert [v["moves"] for v in again["variations"]] == [v["moves"] for v in game["variations"]]


def test_a_name_or_a_comment_cannot_start_another_game(kifuset):
    trick = '"]\n\n1-0\n[Event "x"]} 1-0'
    jkf = {"header": {"先手": trick, "Result": "0-1"}, "moves": [{"comments": [trick]}]}
    text = kifuset("convert", "-", "--to", "pgn", stdin=json.dumps(jkf).encode()).raw
    [game] = kifuset.games("-", "--strict", stdin=text)
    assert (game["header"]["black"], game["winner"]) == (trick.replace("\n", " "), None)


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (pgn("1. Pa3 Pe3", Result="1-0"), 6, "cut short"),
        (pgn("1. Pa3 Pe3 0-1", Result="1-0"), 6, "Result tag"),
        (pgn("1. Pa4 *"), 5, "no such piece"),
        (pgn("1. Pa3=D *"), 5, "not a move"),
        (pgn("1. Pa3 * Pe3"), 5, "follows the end"),
        (pgn("1. Pa3 {open *"), 5, "no }"),
        (pgn("1. Pa3 " + "(1. Sc2 " * 300), 5, "200 deep"),
        (pgn("1. Rc3 *", FEN="2Rgk/4p/5/5/K1R2[] w 0 1"), 5, "several pieces"),
        (pgn("*", Variant="Shogi"), 3, "not a board of shogi"),
        (pgn("1. Pc4 Pg6 2. Bxh8+ *", Variant="shogi", FEN=None), 4, "XBoard"),
    ],
)
def test_a_bad_game_is_refused_at_its_line(kifuset, text, line, message):
    [fault] = kifuset.faults("-", stdin=text)
    assert fault["line"] == line
    assert message in fault["message"]


def test_other_variants_are_counted_and_are_no_fault(kifuset):
    dump = FOUND_CASES / "pgn-mixed-dump.pgn.bz2"
    [summary] = kifuset.json("replay", dump, "--game", "minishogi", "--strict", "--json", *PLAIN)
    assert summary["other_variants"] == {"chess": 1, "crazyhouse": 1, "shogi": 1}
    assert (summary["games"], summary["rejected"]) == (1, {})
    assert "--game takes one" in kifuset("replay", dump, *PLAIN, status=1).stderr
    assert (
        "kyotoshogi 1"
        in kifuset("check", "-", stdin=pgn("*", Variant="Kyotoshogi"), status=1).stderr
    )


@pytest.mark.parametrize(
    ("name", "line", "side"),
    [
        ("a.txt", f"{MINI}[] b", "w"),
        ("a.txt", f"{MINI}[-] b - 1", "w"),
        ("a.txt", f"{MINI} b 0 1", "w"),
        ("a.txt", f"{MINI} b 0", "w"),
        ("a.sfen", f"{MINI} b - - 0 1", "w"),
        ("a.txt", f"position fen {MINI} b - 1", "w"),
        ("a.txt", f"{MINI} b - 1 moves e4e3", "w"),
        ("a.txt", f'{MINI} b - - bm e4e3; id "x";', "w"),
        ("a.epd", f"{MINI} b - 1", "w"),
        ("a.epd", f"{MINI} b - 1\nrbsgk/4p/5/5/KGSBR b P 1", "b"),
        ("a.txt", f"{MINI} b - 1", "b"),
        ("a.txt", f"sfen {MINI} b - 1 moves a2a3", "b"),
    ],
)
def test_a_fen_is_not_taken_for_an_sfen(kifuset, name, line, side):
    (kifuset.folder / name).write_text(line + "\n")
    assert kifuset.games(name, "--strict")[0]["start"] == f"{MINI} {side} - 1"


@pytest.mark.parametrize(("name", "side"), [("book.txt", "b"), ("book.sfen", "w")])
def test_a_fen_decides_the_other_lines_unless_the_name_says_sfen(kifuset, name, side):
    (kifuset.folder / name).write_text("rbsgk/4p/5/5/KGSBR[P] w - 1\nrbsgk/4p/5/P4/KGSBR w - 1\n")
    assert [game["start"].split()[1] for game in kifuset.games(name)] == ["b", side]


def test_a_chess_book_in_a_folder_is_ignored(kifuset):
    folder = kifuset.folder / "in"
    folder.mkdir()
    (folder / "a.epd").write_text("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1\n")
    (folder / "b.usi").write_text("startpos moves 7g7f\n")
    assert len(kifuset.games("in", "--strict")) == 1


def test_an_sfen_without_its_hands_is_not_taken_for_a_fen(kifuset):
    assert kifuset.faults("-", stdin=f"{MINI} b 1".encode())[0]["cause"] == "bad-position"


def test_a_fen_is_accepted_as_an_argument(kifuset):
    fen = f"{MINI}[-] w 0 1"
    assert kifuset("perft", "--sfen", fen, "--depth", 2).stdout.split() == ["181"]
    games = FOUND_CASES / "pgn-minishogi-three-games.pgn"
    assert len(kifuset.json("search", games, "--sfen", fen, "--same-turn", "--json")) == 3


@pytest.mark.parametrize(
    "line",
    [
        "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1",
        "rnbakabnr/9/1c5c1/p1p1p1p1p/9/9/P1P1P1P1P/1C5C1/9/RNBAKABNR w - - 0 1",
        "p+nks+l/5/5/5/+LSK+NP[-] w 0 1",
    ],
)
def test_a_book_of_a_game_that_kifuset_does_not_play_gives_one_message(kifuset, line):
    (kifuset.folder / "book.epd").write_text(f"{line}\n" * 9000)
    [fault] = kifuset.faults("book.epd")
    assert "a book of a game that kifuset does not play" in fault["message"]


def test_a_book_of_another_variant_gives_one_message_and_a_bad_line_its_own(kifuset):
    (kifuset.folder / "book.epd").write_text(f"{MINI}[] w 0 1\n" * 9000 + f"{MINI}[X] w 0 1\n")
    faults = kifuset.faults("book.epd", "--game", "gorogoro")
    assert [(fault["line"], fault["cause"]) for fault in faults] == [
        (1, "other-game"),
        (9001, "bad-position"),
    ]
