"""Tests the habits of single sites and programs: their starts, endings, scores and ratings."""

import json
import math
import struct

import cshogi
import numpy as np
import pytest

from support.generated import PLAIN, rows
from support.paths import FAULT_CASES, FOUND_CASES, GAMES
from support.readback import lines, outline

EXPECTED = json.loads((FOUND_CASES / "expected.json").read_text())
SHOGI = [case["file"] for case in EXPECTED if not case["file"].endswith(".sgf")]
LISHOGI = "場所：https://lishogi.org/aaaabbbb\n"
TWO_MOVES = "手数----指手--\n1 ７六歩(77)\n2 ３四歩(33)\n"
OTHER_SIDE = {"black": "white", "white": "black", "draw": "draw", None: None}


def without_number(sfen):
    return sfen.rsplit(" ", 1)[0]


def evals(game):
    return [move["eval"] for move in game["moves"]]


def read(kifuset, text, *flags):
    [game] = kifuset.games("-", "--strict", *flags, stdin=text.encode())
    return game


@pytest.mark.parametrize("case", EXPECTED, ids=lambda case: case["file"])
def test_each_case_gives_its_games(kifuset, case):
    path = FOUND_CASES / case["file"]
    games = kifuset.games(path, "--strict")
    assert [game["winner"] for game in games] == [game["winner"] for game in case["games"]]
    if path.suffix == ".sgf":
        return
    for game, wanted in zip(games, case["games"], strict=True):
        found = game | outline(game) | {"evals": evals(game)}
        for key in wanted.keys() & {"variant", "moves", "reason", "evals"}:
            assert found[key] == wanted[key], key
        for key in wanted.keys() & {"start", "final"}:
            assert without_number(game[key]) == without_number(wanted[key])
    for key in case["games"][0].keys() & {"ratings", "players"}:
        kifuset("replay", path, *PLAIN)
        listed = [list(game[key].values()) for game in lines(kifuset.folder / "out/games.jsonl")]
        assert listed == [game[key] for game in case["games"]]


@pytest.mark.parametrize("file", SHOGI)
def test_a_rotated_copy_has_the_other_winner_and_the_negated_evals(kifuset, file):
    kifuset("augment", FOUND_CASES / file, "--strict", "-o", "once")
    kifuset("augment", "once", "--strict", "-o", "twice")
    games = kifuset.games(FOUND_CASES / file)
    for game, once, twice in zip(games, kifuset.games("once"), kifuset.games("twice"), strict=True):
        assert once["winner"] == OTHER_SIDE[game["winner"]]
        assert evals(once) == [score and -score for score in evals(game)]
        assert once["header"].get("black") == game["header"].get("white")
        assert without_number(twice["final"]) == without_number(game["final"])
        assert (twice["winner"], evals(twice)) == (game["winner"], evals(game))
        assert once["reason"] == twice["reason"] == game["reason"]


@pytest.mark.parametrize("target", ["csa", "kif", "ki2", "pgn"])
def test_every_case_keeps_its_result_and_its_evals_in_another_format(kifuset, target):
    def facts(games):
        # Only PGN can say that a trusted result has no reason.
        reasons = [game["reason"] if target == "pgn" else None for game in games]
        return [(g["winner"], outline(g)["moves"], evals(g)) for g in games], reasons

    paths = [FOUND_CASES / file for file in SHOGI]
    converted = kifuset("convert", *paths, "--to", target).raw
    assert facts(kifuset.games("-", "--strict", stdin=converted)) == facts(kifuset.games(*paths))


@pytest.mark.parametrize(
    ("file", "variant", "moves", "winner", "reason"),
    [
        ("declaration-word", "shogi", "7g7f 3c3d", "black", "declaration"),
        ("try-rule", "shogi", "7g7f 3c3d", "white", "try-rule"),
        ("gorogoro-by-name", "gorogoro", "3d3c 4c4d 3c3b+ 2a3b", "white", "resignation"),
    ],
)
def test_the_words_of_other_libraries(kifuset, file, variant, moves, winner, reason):
    [game] = kifuset.games(FAULT_CASES / f"records/{file}.kifu", "--strict")
    assert (game["variant"], outline(game)["moves"]) == (variant, moves)
    assert (game["winner"], game["reason"]) == (winner, reason)


@pytest.mark.parametrize(
    ("header", "ending", "winner", "reason"),
    [
        ("", "*接続切れにて終局", None, "disconnection"),
        ("", "*時間切れにて終局\nまで2手で後手の勝ち", "white", "time"),
        ("", "3 投了\n後手時間切れ", "black", "time"),
        ("", "3 中断\nまで2手で後手の勝ち", "white", "disconnection"),
        ("", "3 中断\nまで2手で時間切れにより先手の勝ち", "black", "time"),
        ("", "3 投了\nまで2手で先手の勝ち", "white", "resignation"),
        ("勝者：先手\n", "3 中断", "black", "disconnection"),
        ("勝者：▲\n", "3 投了", "white", "resignation"),
        (LISHOGI, "3 千日手", "draw", "repetition"),
        (LISHOGI, "* Gote resigns.", "black", "resignation"),
        (LISHOGI, "* Sente wins.", "black", "unstated"),
        (LISHOGI, "* Gote wins by checkmate.", "white", "mate"),
        (LISHOGI, "* Gote wins by try rule.", "white", "try-rule"),
        (LISHOGI, "* Gote left the game.", "black", "disconnection"),
        (LISHOGI, "* Sente lost due to perpetual check.", "white", "perpetual-check"),
        (LISHOGI, "* The game is a draw.", "draw", "agreement"),
        (LISHOGI, "* Gote resigns.\n3 ２六歩(27)", None, None),
    ],
)
def test_a_result_that_is_stated_outside_of_the_ending(kifuset, header, ending, winner, reason):
    game = read(kifuset, header + TWO_MOVES + ending)
    assert (game["winner"], game["reason"]) == (winner, reason)
    if winner in ("black", "white"):
        for target in ["kif", "ki2"]:
            text = kifuset(
                "convert", "-", "--to", target, stdin=(header + TWO_MOVES + ending).encode()
            )
            again = read(kifuset, text.stdout)
            assert again["winner"] == winner
            assert again["reason"] == reason or reason == "unstated"


def test_a_line_of_dashes_hides_no_result_and_no_eval(kifuset):
    game = read(kifuset, TWO_MOVES + "-----\nmy page\n*#形勢[28]\n3 投了\n")
    assert (game["winner"], evals(game)) == ("white", [None, 28])
    text = "後手: B / 先手: A\n▲７六歩△３四歩\n-----\n  my page\nまで2手で後手の勝ち\n"
    game = read(kifuset, text)
    assert (game["winner"], game["header"]) == ("white", {"white": "B", "black": "A"})


@pytest.mark.parametrize("rates", ["v=0.550,r=0.500", "0.550,r=0.500", "0.550"])
def test_a_win_rate_of_aobazero_may_lack_its_name(kifuset, rates):
    game = read(kifuset, f"PI\n+\n+7776FU,'{rates},800,7776FU,500,2726FU,300\n%TORYO\n")
    assert evals(game) == [round(-756.0865 * math.log(1 / 0.55 - 1))]


def test_a_minishogi_repetition_of_lishogi_has_the_same_winner_in_ndjson(kifuset):
    game = {"id": "x", "variant": "minishogi", "status": "repetition", "moves": "5d5c"}
    assert read(kifuset, json.dumps(game | {"players": {"sente": {}}}))["winner"] == "white"


def test_a_ki2_ending_is_no_move_and_a_signature_hides_none(kifuset):
    moves = "先手：A\n▲７六歩 △３四歩 ▲２六歩 "
    assert read(kifuset, moves + "△千日手\nまで3手で千日手")["winner"] == "draw"
    assert len(read(kifuset, moves + "\n-----\n2013 a program: 1.0\n△８四歩")["moves"]) == 4
    [fault] = kifuset.faults("-", stdin=(moves + "△投了\nまで5手で先手の勝ち").encode())
    assert fault["message"] == "the game has 3 moves, not 5"


@pytest.mark.parametrize(
    ("site", "name", "white_ranks", "hands"),
    [
        (LISHOGI, "三枚落ち", "1nsgkgsnl/9/ppppppppp", "-"),
        ("", "三枚落ち", "lnsgkgsn1/9/ppppppppp", "-"),
        (LISHOGI, "トンボ＋桂香", "ln2k2nl/1r5b1/ppppppppp", "-"),
        (LISHOGI, "兩香得", "1nsgkgsn1/1r5b1/ppppppppp", "2L"),
        (LISHOGI, "三枚得", "1nsgkgsnl/9/ppppppppp", "RBL"),
        (LISHOGI, "飛車得", "lnsgkgsnl/7b1/ppppppppp", "R"),
        (LISHOGI, "九枚得", "4kg3/9/ppppppppp", "RBG2S2N2L"),
    ],
)
def test_a_named_handicap(kifuset, site, name, white_ranks, hands):
    game = read(kifuset, f"{site}手合割：{name}\n1 ５二玉(51)\n")
    assert game["start"] == f"{white_ranks}/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL w {hands} 1"


def test_a_lishogi_game_is_not_written_with_a_name_that_lishogi_reads_otherwise(kifuset):
    csa = "$SITE:https://lishogi.org/aaaabbbb\nPI82HI22KA11KY\n-\n-5152OU\n"
    kif = kifuset("convert", "-", "--to", "kif", stdin=csa.encode()).stdout
    assert read(kifuset, kif)["start"] == read(kifuset, csa)["start"]


@pytest.mark.parametrize(
    "file", ["lishogi-two-games.csa", "lishogi-games.ndjson", "lishogi-resigns-out-of-turn.kif"]
)
def test_a_large_export_is_cut_between_its_games(kifuset, file):
    games = [(outline(game), game["header"]) for game in kifuset.games(FOUND_CASES / file)]
    joined = (FOUND_CASES / file).read_bytes() * 700
    found = kifuset.games("-", "--strict", stdin=joined)
    assert [(outline(game), game["header"]) for game in found] == games * 700


def test_ndjson_passes_over_other_variants_and_may_be_indented(kifuset):
    first = lines(FOUND_CASES / "lishogi-games.ndjson")[0]
    games = [
        first,
        first | {"variant": "kyotoshogi"},
        first | {"status": "started", "winner": None},
    ]
    for indent in [None, 2]:
        text = "\n".join(json.dumps(game, indent=indent) for game in games).encode()
        found = kifuset.games("-", "--strict", stdin=text)
        assert [game["winner"] for game in found] == ["white", None]
        assert found[0]["header"]["start_time"] == "2025/02/03 10:00:00"
        assert "kyotoshogi 1" in kifuset("check", "-", stdin=text).stderr


@pytest.mark.parametrize(
    ("comment", "score", "position"),
    [
        ("*<analyze>-99990 △３四歩</analyze>", -32000, "before"),
        ("*<analyze>0 定跡手 △３四歩</analyze>", None, None),
        ("*#形勢[+120] ▲２六歩", 120, "after"),
        ("* [%clk 0:01:00] [%eval mate5]", 32000, "after"),
        ("* [%eval -0.07]", -7, "after"),
    ],
)
def test_a_score_in_a_comment(kifuset, comment, score, position):
    move = read(kifuset, TWO_MOVES + comment)["moves"][1]
    assert (move["eval"], move["eval_of"]) == (score, position)


AOBAZERO = (
    "PI\n+\n+7776FU,'v=0.550,r=0.500,800,7776FU,500A,2726FU,300b\n-3334FU,'400,3334FU,400\n"
    "+8822UM,'v=0.900,800,8822UM,600,8822KA,200\n%TORYO\n"
)


def test_aobazero_gives_evals_and_a_soft_policy(kifuset):
    (kifuset.folder / "a.csa").write_text(AOBAZERO)
    kifuset("replay", "a.csa", *PLAIN)
    found = rows(kifuset.folder / "out")
    assert [row.soft for row in found] == [
        {"7g7f": 0.625, "2g2f": 0.375},
        {"3c3d": 1},
        {"8h2b+": 0.75, "8h2b": 0.25},
    ]
    wanted = [-756.0865 * math.log(1 / v - 1) for v in (0.55, math.nan, 0.9)]
    np.testing.assert_allclose([row.eval for row in found], wanted, atol=0.5)

    kifuset("augment", "a.csa", "-o", "turned")
    kifuset("replay", "turned", *PLAIN)
    turned = rows(kifuset.folder / "out")[0]
    assert (turned.eval, turned.soft) == (found[0].eval, {"3c3d": 0.625, "8c8d": 0.375})


def test_visits_that_cannot_be_used_are_counted(kifuset):
    (kifuset.folder / "a.csa").write_text(AOBAZERO.replace("2726FU", "2725FU"))
    (kifuset.folder / "many.usi").write_text("startpos moves 7g7f\n" * 20_000)
    [summary] = kifuset.json("replay", "many.usi", "a.csa", "--json", *PLAIN)
    assert summary["omitted"] == {"bad-visits": 1, "late-visits": 1}
    [summary] = kifuset.json("replay", "many.usi", "a.csa", "--json", "--extra", "soft", *PLAIN)
    assert summary["omitted"] == {"bad-visits": 1}


def test_a_book_may_lack_its_heading_its_scores_and_its_moves(kifuset):
    start = "sfen lnsgkgsnl/1r5b1/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL"
    text = f"{start} b - 0\n// a note\n7g7f none\n{start} w - 1\nnone\n{start} w - 9\n3c3d none 5\n"
    kifuset("replay", "-", *PLAIN, stdin=text.encode())
    found = rows(kifuset.folder / "out")
    assert [(row.usi, row.ply) for row in found] == [("7g7f", 65535), (None, 0), ("3c3d", 8)]
    np.testing.assert_array_equal([row.eval for row in found], [np.nan, np.nan, 5])


def pack_games(data):
    """Reads `.pack` with cshogi: each game's SFEN, its moves and scores, its result and reason."""
    at = 0
    while at < len(data):
        board = cshogi.Board()
        if data[at] == 0:
            board.set_hcp(np.frombuffer(data, np.uint8, 32, at + 1).copy())
            [board.move_number] = struct.unpack_from("<H", data, at + 33)
        at += 1 if data[at] else 35
        sfen = board.sfen()
        moves = []
        while (word := struct.unpack_from("<H", data, at)[0]) & 127 != word >> 7:
            move = board.push_move16(word)
            moves.append((cshogi.move_to_usi(move), *struct.unpack_from("<h", data, at + 2)))
            at += 4
        yield sfen, moves, word // 0x81, data[at + 2]
        at += 3


def test_pack_is_written_as_cshogi_reads_it_and_keeps_its_bytes(kifuset):
    written = kifuset("convert", GAMES, "--to", "pack").raw
    games = [game for game in kifuset.games(GAMES) if game["winner"]]
    for game, (sfen, moves, result, _) in zip(games, pack_games(written), strict=True):
        usi = " ".join(move for move, _ in moves)
        winner = ["draw", "black", "white"][result]
        assert outline(game) == {"start": sfen, "moves": usi, "winner": winner}

    case = (FOUND_CASES / "teacher-yaneuraou.pack").read_bytes()
    # A mate in ten, a loss on time, and a suspended game.
    more = b"".join(
        b"\x01\x3b\x1e" + struct.pack("<h", 31990) + end for end in (b"\x81\0\4", b"\0\0\3")
    )
    data = (case + more) * 3000
    assert kifuset("convert", "-", "--from", "pack", "--to", "pack", stdin=data).raw == data
    games = kifuset.games("-", "--from", "pack", stdin=more)
    assert [(game["winner"], game["reason"], evals(game)) for game in games] == [
        ("black", "time", [32000]),
        (None, "suspended", [32000]),
    ]


def test_damage_in_a_pack_costs_only_its_own_game(kifuset):
    case = (FOUND_CASES / "teacher-yaneuraou.pack").read_bytes()
    (kifuset.folder / "a.pack").write_bytes(case + b"\x07" + case[1:] + case[:-2])
    assert [fault["game"] for fault in kifuset.faults("a.pack")] == [2, 5]
    assert len(kifuset.games("a.pack")) == 4


def test_a_named_bin_file_is_psv_or_else_the_error_names_the_flag(kifuset):
    for target in ["psv", "hcpe"]:
        kifuset("convert", GAMES, "--to", target, "-o", f"bins/{target}.bin")
    as_psv = kifuset("convert", "bins/psv.bin", "--from", "psv", "--to", "usi").stdout
    assert kifuset("convert", "bins/psv.bin", "--to", "usi").stdout == as_psv
    [fault] = kifuset.faults("bins/hcpe.bin")
    assert "--from" in fault["message"]
    kifuset("check", "bins/hcpe.bin", "--from", "hcpe")
    assert ".bin 2" in kifuset("check", "bins", status=1).stderr
