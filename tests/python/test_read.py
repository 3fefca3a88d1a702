"""Tests `read`, and the commands that take its records."""

import json
import os
import pickle
import random
import zipfile

import kifuset as package
import numpy as np
import pytest

from oracles import naive_go
from support.paths import FOUND_CASES, GAMES, GO_CASES, SHOGI_CASES
from support.readback import files, lines, load, manifest

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*(skipped|left out|understood|replaced|duplicates)"
)
GOOD = "startpos moves 7g7f 3c3d resign"
BAD = "startpos moves 7g7e"


def fields_of(record, game):
    """Returns the record's attributes that are named like the keys of `game`."""
    fields = {key: getattr(record, key) for key in game}
    pairs = zip(record.moves, game["moves"], strict=True)
    return fields | {"moves": [{key: getattr(move, key) for key in keys} for move, keys in pairs]}


def assert_same_as_json(kifuset, path):
    wanted = kifuset.games(path)
    records = list(package.read(path))
    assert len(records) == len(wanted) > 0
    for record, game in zip(records, wanted, strict=True):
        assert fields_of(record, game) == game == record.to_dict()
        assert list(record.header) == list(game["header"])
        assert [move.usi for move in record.moves] == [
            m.get("usi", m.get("point")) for m in game["moves"]
        ]


@pytest.mark.parametrize("folder", [GAMES, SHOGI_CASES, FOUND_CASES, GO_CASES], ids=str)
def test_records_have_the_fields_of_the_json(kifuset, folder):
    assert_same_as_json(kifuset, folder)


@pytest.mark.slow
def test_real_records_have_the_fields_of_the_json(kifuset, shared):
    assert_same_as_json(kifuset, shared / "corpus/shogi/dialects")


def test_a_record_gives_its_boards_and_writes_itself(kifuset):
    path = sorted(GAMES.iterdir())[0]
    [record] = package.read(path)
    sfens = kifuset("convert", path, "--to", "sfen").stdout.splitlines()
    boards = list(record.boards())
    assert [board.sfen() for board in [*boards, record.board(-1)]] == sfens
    assert boards[3].moves == [move.usi for move in record.moves[:3]]
    with pytest.raises(IndexError, match="only"):
        record.board(len(sfens))
    for to in "usi", "csa", "kif", "ki2", "jkf", "pgn", "json":
        assert record.write(to) == kifuset("convert", path, "--to", to).stdout
    with pytest.warns(UserWarning, match="unknown eval"):
        assert record.write("hcpe") == kifuset("convert", path, "--to", "hcpe").raw
    assert record.moves[0].from_ == record.moves[0].usi[:2]
    with pytest.raises(AttributeError, match="komi"):
        _ = record.komi


def test_the_boards_of_a_go_record_have_its_history_and_its_setup(tmp_path):
    text, steps = naive_go.random_game(random.Random(0), 9, 150)
    (tmp_path / "a.sgf").write_text(text)
    [record] = package.read(tmp_path / "a.sgf")
    boards = [pickle.loads(pickle.dumps(board)) for board in record.boards()]
    planes = [board.encode("alphazero") for board in boards]
    assert all(package.Board(board.usi()) == board for board in boards)
    np.testing.assert_array_equal(planes, naive_go.encoded(steps, 9, "alphazero")[0])
    with pytest.raises(package.DataError, match="9x9, 13x13 or 19x19"):
        next(package.read(GO_CASES / "rectangular.sgf")).board()


def test_a_bad_game_is_a_warning_or_with_strict_an_error(tmp_path):
    path = tmp_path / "games.usi"
    path.write_text(f"{GOOD}\n{BAD}\n{GOOD}\n")
    records = package.read(path)
    with pytest.warns(UserWarning, match="games.usi:2:16: .* cannot reach 7e") as caught:
        assert [record.game for record in records] == [0, 2]
    assert [warning.filename for warning in caught] == [__file__]
    assert records.summary["rejected"] == {"illegal-move": 1}
    records = package.read(path, strict=True)
    assert next(records).winner == "white"
    with pytest.raises(package.DataError, match="games.usi:2"):
        next(records)
    path.write_text(f"{BAD}\n" * 500)
    with pytest.warns(UserWarning) as caught:
        assert list(package.read(path)) == []
    assert (len(caught), str(caught[-1].message)[:22]) == (21, "500 games were skipped")
    with pytest.raises(FileNotFoundError):
        package.read(tmp_path / "missing.csa")


def test_reading_is_lazy(tmp_path):
    path = tmp_path / "games.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("games.usi", f"{GOOD}\n" * 1_000_000)

    def bytes_read():
        with open("/proc/self/io") as counters:
            return int(counters.readline().split()[1])

    before = bytes_read()
    assert next(package.read(path, threads=2)).file == f"{path}/games.usi"
    assert bytes_read() - before < path.stat().st_size / 4


def test_a_forked_process_gets_an_error_and_not_a_hang(tmp_path):
    (tmp_path / "games.usi").write_text(f"{GOOD}\n" * 200_000)
    records = package.read(tmp_path / "games.usi")
    next(records)
    if (child := os.fork()) == 0:
        try:
            list(records)
        except ValueError as error:
            os._exit(7 if "another process" in str(error) else 1)
        os._exit(2)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
    assert sum(1 for _ in records) == 199_999


@pytest.mark.parametrize("options", [{}, {"split": (3, 2), "dedup": "merge", "shuffle": True}])
def test_replaying_records_gives_what_replaying_their_files_does(tmp_path, options):
    paths = sorted(GAMES.iterdir())
    kept = (record for record in package.read(GAMES) if record.file != str(paths[1]))
    package.replay(kept, tmp_path / "records", storage="compact", **options)
    package.replay(paths[:1] + paths[2:], tmp_path / "files", storage="compact", **options)
    assert manifest(tmp_path / "records")["shards"] == manifest(tmp_path / "files")["shards"]
    assert lines(tmp_path / "records/games.jsonl") == lines(tmp_path / "files/games.jsonl")


def test_lines_of_usi_are_replayed_and_a_bad_one_has_its_number(tmp_path):
    games = [GOOD, "# a comment", BAD, package.Board("startpos moves 2g2f").usi()]
    summary = package.replay(iter(games), tmp_path / "out", augment="none")
    assert (summary["games"], summary["rows"]) == (2, 3)
    [reject] = lines(tmp_path / "out/rejected.jsonl")
    assert (reject["file"], reject["line"], reject["text"]) == ("<strings>", 3, BAD)
    assert package.replay(GOOD, tmp_path / "one")["games"] == 1
    with pytest.raises(FileNotFoundError):
        package.replay("startpos.csa", tmp_path / "none")
    with pytest.raises(package.DataError, match="the input is empty"):
        package.replay(iter([]), tmp_path / "none")


def test_a_record_stays_the_game_that_it_was_read_as(tmp_path):
    (tmp_path / "a.usi").write_text("startpos moves 3d3c resign\n")
    records = list(package.read(tmp_path / "a.usi", game="gorogoro"))
    package.replay(records, tmp_path / "out")
    assert manifest(tmp_path / "out")["game"] == "gorogoro"
    assert json.loads(package.convert(records, to="json"))["variant"] == "gorogoro"
    assert package.replay([GOOD, *records], tmp_path / "shogi", game="shogi")["rejected"] == {
        "other-game": 1
    }


def test_an_exception_in_the_iterable_reaches_the_caller_and_leaves_no_dataset(tmp_path):
    def games():
        yield from [GOOD] * 20_000
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        package.replay(games(), tmp_path / "out", storage="compact", shard_size=1000)
    assert not (tmp_path / "out/manifest.json").exists()
    with pytest.raises(TypeError, match="not int"):
        package.replay([GOOD, 5], tmp_path / "other")
    assert not (tmp_path / "other").exists()


def test_rows_of_a_dataset_keep_their_labels_and_name_no_game(tmp_path):
    package.replay(GAMES, tmp_path / "all", storage="compact", augment="none")
    with pytest.warns(UserWarning, match="lose their game"):
        package.replay(package.read(tmp_path / "all"), tmp_path / "again", augment="none")
    before = load(tmp_path / "all")
    after = load(tmp_path / "again")
    for name in "position", "move", "value", "eval", "ply":
        np.testing.assert_array_equal(after[name], before[name])
    assert set(after["game"]) == {-1}
    assert package.verify(tmp_path / "again")

    package.sample(5, tmp_path / "go", game="go", size=9, encoding="leela")
    with pytest.raises(package.DataError, match="earlier boards"):
        package.replay(
            package.read(tmp_path / "go"), tmp_path / "no", encoding="leela", strict=True
        )
    with pytest.raises(package.DataError, match="earlier boards"):
        next(package.read(tmp_path / "go")).board().copy().encode("leela")
    with pytest.raises(package.DataError, match="earlier boards"):
        pickle.loads(
            pickle.dumps(package.open(tmp_path / "go", encoding="pieces").board(0))
        ).encode("leela")


@pytest.mark.filterwarnings("ignore:.*unknown eval")
@pytest.mark.parametrize("to", ["hcpe", "psv", "hcpe3", "pack"])
def test_training_data_has_the_winners_and_the_evals_of_its_games(kifuset, tmp_path, to):
    def labels(path):
        games = package.read(path)
        return [(game.winner, move.usi, move.eval) for game in games for move in game.moves]

    path = tmp_path / f"rows.{to}"
    package.convert(GAMES, path, to=to)
    assert labels(path) == [(winner, usi, score or 0) for winner, usi, score in labels(GAMES)]
    assert_same_as_json(kifuset, path)


def test_positions_without_games_that_are_split_get_their_warning(tmp_path):
    package.convert(GAMES, tmp_path / "rows.psv", to="psv", has_eval=True)
    with pytest.warns(UserWarning, match="split one by one"):
        package.replay(package.read(tmp_path / "rows.psv"), tmp_path / "out", split=(1, 1))


def test_force_does_not_replace_what_the_records_are_read_from(tmp_path):
    package.convert(GAMES, tmp_path / "all.csa", to="csa")
    package.replay(GAMES, tmp_path / "data", storage="compact")
    before = files(tmp_path)
    with pytest.raises(package.DataError, match="is an input"):
        package.convert(
            package.read(tmp_path / "all.csa"), tmp_path / "all.csa", to="usi", force=True
        )
    with pytest.raises(package.DataError, match="is an input"):
        package.replay(package.read(tmp_path / "data"), tmp_path / "data", force=True)
    assert files(tmp_path) == before


def test_strings_follow_the_named_notation():
    line = "rbsgk/4p/5/P4/KGSBR w - 1"
    assert package.convert([line], to="sfen", from_="fen").split()[1] == "b"
    with pytest.raises(ValueError, match="must be a line of USI"):
        package.convert("PI\n+\n", to="usi", from_="csa")
