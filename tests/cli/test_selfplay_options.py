"""Tests the options that every kind of self-play has: its starts, its variety and its limit."""

import math
from collections import Counter

import kifuset as package
import numpy as np
import pytest

from support.engines import FAIRY, needs_fairy
from support.generated import PLAIN, rows
from support.models import hashed_model
from support.paths import GAMES
from support.readback import files, lines

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SELFPLAY = ["sample", "--method", "selfplay", *PLAIN]
PLAYERS = [
    {"model": None, "nodes": 50},
    {"model": hashed_model(810), "simulations": 4},
    pytest.param({"model": None, "engine": FAIRY, "nodes": 200}, marks=needs_fairy),
]


def play(folder, player, **options):
    options = {"storage": "compact", "augment": "none", "force": True} | player | options
    summary = package.selfplay(output=folder, **options)
    return rows(folder), lines(folder / "games.jsonl"), summary


def first_rows(found):
    return list({row.game: row for row in reversed(found)}.values())


def without_number(sfen):
    return sfen.rsplit(" ", 1)[0]


@pytest.mark.parametrize("player", PLAYERS)
def test_each_line_of_a_book_starts_as_many_games(tmp_path, player):
    book = ["startpos moves 3d3c", "startpos moves 2d2c 1a2b", "2k2/5/2p2/2P2/5/2K2 w GS 21"]
    (tmp_path / "book.usi").write_text("\n".join([*book, book[0]]))
    options = {"start": tmp_path / "book.usi", "games": 6, "max_moves": 4, "save_records": True}
    found, games, _ = play(tmp_path / "out", player, **options)
    boards = [package.Board(line, "gorogoro") for line in book]
    starts = Counter((without_number(row.sfen), row.ply) for row in first_rows(found))
    assert starts == {(without_number(board.sfen()), board.ply): 2 for board in boards}
    assert sum(game.get("handicap", False) for game in games) == 2
    package.replay(tmp_path / "out/records.usi", tmp_path / "again", augment="none")
    again = [(row.sfen, row.ply, row.usi) for row in rows(tmp_path / "again")]
    assert again == [(row.sfen, row.ply, row.usi) for row in found]


@pytest.mark.parametrize(("flags", "plies"), [([], range(8, 25)), (["--start-ply", "30"], [30])])
def test_finished_games_give_their_early_positions(kifuset, flags, plies):
    expected = set()
    for record in package.read(GAMES):
        board = record.board(0)
        for ply, move in enumerate(record.moves[:31]):
            expected |= {(without_number(board.sfen()), ply)} if ply in plies else set()
            board.push(move)
    limits = ["--games", 100, "--max-moves", 1, "--nodes", 1]
    kifuset(*SELFPLAY, "--game", "shogi", "--start", GAMES, *limits, *flags)
    assert {(without_number(row.sfen), row.ply) for row in rows(kifuset.folder / "out")} == expected


def test_go_starts_from_a_record_with_its_earlier_boards(tmp_path):
    (tmp_path / "a.sgf").write_text("(;SZ[9];B[ee];W[cc];B[gg])")
    options = {"game": "go", "size": 9, "encoding": "leela", "games": 1, "max_moves": 2}
    package.selfplay(hashed_model(82), tmp_path / "out", start=tmp_path / "a.sgf", **options)
    expected = package.Board("startpos moves ee cc gg", "go", size=9).encode("leela")
    first = package.open(tmp_path / "out")[0]
    assert (first["planes"] == expected).all()
    assert first["ply"] == 3


def test_a_dataset_gives_its_rows_as_starts(kifuset):
    kifuset("sample", "-n", 10, "--augment", "none", "-o", "starts")
    kifuset(*SELFPLAY, "--start", "starts", "--games", 10, "--max-moves", 1)
    starts = {(row.sfen, row.ply) for row in rows(kifuset.folder / "starts")}
    assert {(row.sfen, row.ply) for row in rows(kifuset.folder / "out")} == starts


@pytest.mark.parametrize("to", ["psv", "hcpe"])
def test_a_teacher_file_gives_its_rows_as_starts(kifuset, to):
    kifuset("sample", "-n", 10, "--to", to, "-o", f"starts.{to}")
    kifuset(
        *SELFPLAY, "--game", "shogi", "--start", f"starts.{to}", "--games", 10, "--max-moves", 1
    )
    kifuset("replay", f"starts.{to}", "--augment", "none", "-o", "starts")
    starts = {row.sfen for row in rows(kifuset.folder / "starts")}
    assert {row.sfen for row in rows(kifuset.folder / "out")} == starts


def test_starts_that_cannot_be_used_are_counted(kifuset):
    over = "k4/G4/K4/5/5/5 w - 1"
    (kifuset.folder / "book.usi").write_text(f"startpos\nstartpos moves 1a1f\n{over}\n")
    flags = [*SELFPLAY, "--start", "book.usi", "--games", 1, "--max-moves", 2]
    (summary,) = kifuset.json(*flags, "--json")
    assert sum(summary["rejected"].values()) == 1
    assert lines(kifuset.folder / "out/rejected.jsonl")[0]["line"] == 2
    assert "passed over 1 record" in summary["warnings"][0]
    assert "book.usi:2" in kifuset(*flags, "--strict", status=1).stderr
    wrong_game = kifuset(*SELFPLAY, "--start", GAMES, "--games", 1, status=1).stderr
    assert "no position of gorogoro to play from: 5 records rejected" in wrong_game


def test_the_start_is_never_replaced_and_may_not_change(kifuset):
    flags = ["--games", 2, "--max-moves", 20, "--nodes", 1, "--save-records"]
    kifuset(*SELFPLAY, *flags)
    before = files(kifuset.folder / "out")
    kifuset(*SELFPLAY, *flags, "--start", "out/records.usi", status=1)
    assert files(kifuset.folder / "out") == before

    job = ["sample", "--method", "selfplay", *flags, "--start", "book.usi", "-o", "new"]
    (kifuset.folder / "book.usi").write_text("startpos\n")
    kifuset(*job)
    (kifuset.folder / "book.usi").write_text("startpos moves 3d3c\n")
    assert "inputs have changed" in kifuset(*job, "--resume", status=1).stderr


@pytest.mark.parametrize("player", PLAYERS)
def test_the_temperature_varies_the_games(tmp_path, player):
    options = {"games": 20, "opening_plies": 0, "max_moves": 8}
    distinct = []
    for temperature in 0, 1:
        found, games, _ = play(tmp_path, player, temperature=temperature, **options)
        distinct.append(len({game["hash"] for game in games}))
        assert package.verify(tmp_path)
    assert distinct[0] == 1
    assert distinct[1] > 10


def test_the_built_in_search_draws_its_move_from_the_softmax_of_the_scores(tmp_path):
    sfen = "k4/5/5/4p/4G/4K b - 1"
    (tmp_path / "book.usi").write_text(sfen)
    options = {"start": tmp_path / "book.usi", "games": 4000, "max_moves": 1, "depth": 1}
    best = package.Board(sfen, "gorogoro").search(depth=1)
    odds = []
    for temperature in 1, 2:
        found, _, _ = play(tmp_path / "out", {"model": None}, temperature=temperature, **options)
        assert {row.eval for row in found} == {best.eval}
        counts = Counter(row.usi for row in found)
        assert counts.most_common(1)[0][0] == best.move
        odds.append(math.log(counts[best.move] / counts["1f2f"]))
    # In a softmax, twice the temperature halves the logarithm of the odds.
    assert odds[0] > 1
    assert odds[1] == pytest.approx(odds[0] / 2, abs=0.2)


@pytest.mark.parametrize("player", PLAYERS)
@pytest.mark.parametrize("at_limit", ["unknown", "draw", "eval"])
def test_a_game_at_the_limit_gets_the_chosen_result(tmp_path, player, at_limit):
    options = {"games": 30, "opening_plies": 12, "max_moves": 15, "save_records": True}
    options |= {"scale": 3000} if player["model"] else {}
    found, games, _ = play(tmp_path, player, at_limit=at_limit, **options)
    results = Counter()
    for number, game in enumerate(games):
        assert game["moves"] <= 15
        if game["reason"] == "mate":
            continue
        own = [row for row in found if row.game == number]
        by_eval = np.sign(own[-1].eval) * (abs(own[-1].eval) >= 300)
        # The last row is after 14 moves, so Black is to move in it.
        for_black = {"unknown": np.nan, "draw": 0, "eval": by_eval}[at_limit]
        assert game["result"] == {1: "black", 0: "draw", -1: "white"}.get(for_black)
        assert game["reason"] == ("unfinished" if at_limit == "unknown" else "move-limit")
        for row in own:
            if abs(row.eval) < 32000:
                assert np.array_equal(row.value, for_black * (-1) ** int(row.ply), equal_nan=True)
        results[game["result"]] += 1
    assert len(results) >= (2 if at_limit == "eval" else 1)
    for record, game in zip(package.read(tmp_path / "records.usi"), games, strict=True):
        assert record.winner == game["result"] or (record.winner, at_limit) == (None, "eval")


def test_games_and_n_stop_a_job_at_whichever_comes_first(kifuset):
    def counts(*flags):
        (summary,) = kifuset.json("sample", *PLAIN, "--json", *flags)
        return summary["games"], summary["rows"]

    assert counts("--games", 300) == (300, 2400)
    assert counts("--games", 300, "-n", 20) == (3, 20)
    assert counts("--games", 2, "-n", 20) == (2, 16)
    (kifuset.folder / "job.toml").write_text("n = 8\n")
    assert kifuset.json("run", "job.toml", "--games", 3, *PLAIN, "--json")[0]["games"] == 3


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--method uniform", "--games needs --method selfplay or playout"),
        ("--temperature 1", "--temperature needs --method selfplay"),
        ("--start x", "--start needs --method selfplay"),
        ("--method selfplay --simulations 4", "--simulations needs --model"),
        ("--method selfplay --temperature nan", "--temperature takes 0 to 100"),
        ("--method selfplay --max-moves 12", "--max-moves must be more than 12"),
        ("--method selfplay --max-moves 65535", "65534 at most"),
        ("--method selfplay --start-ply 3", "--start-ply needs --start"),
        ("--method selfplay --start -", "save it to a file"),
        ("--method selfplay --game go", "selfplay by a --model"),
        ("--method selfplay --temperature 1 --engine x --engine-option MultiPV=1", "MultiPV=1"),
    ],
)
def test_options_that_do_not_fit_are_refused(kifuset, flags, message):
    assert message in kifuset("sample", "--games", 1, *flags.split(), "-o", "out", status=2).stderr
