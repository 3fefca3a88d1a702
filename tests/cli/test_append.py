"""Tests `--append`. What a grown dataset holds is judged with Python's own sets."""

import json
import os
import pickle
import random
import shutil

import kifuset as package
import numpy as np
import pytest

from support.paths import GAMES, GO_CASES, ROOT
from support.readback import files, lines, load, manifest

FIRST = ["--game", "gorogoro", "--storage", "compact", "--shard-size", 300]
SORTED = [*FIRST, "--split", "6/2/2", "--dedup", "first", "--shuffle"]


def random_games(seed, count):
    """Short games, so that many of their positions and some whole games occur again."""
    dice = random.Random(seed)
    for _ in range(count):
        board = package.Board(game="gorogoro")
        for _ in range(dice.randint(1, 8)):
            if moves := sorted(board.legal_moves())[:5]:
                board.push(dice.choice(moves))
        board = dice.choice(list(board.symmetries().values()))
        yield f"{board.usi()} resign\n"


def write_week(kifuset, week, count=200):
    path = kifuset.folder / "in" / f"week{week}.usi"
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(random_games(week, count)))
    return path


def canonical(board):
    return min(copy.sfen().rsplit(" ", 1)[0] for copy in board.symmetries().values())


def positions(folder, split):
    """Returns each position of a split that is no copy, with its game's line."""
    data = package.open(folder, split)
    games = list(data.games)
    numbers = data.column("game")
    originals = np.flatnonzero(data.column("symmetry") == 0)
    return [(canonical(data.board(row)), games[numbers[row]]) for row in originals]


def shard_files(folder):
    return {path: data for path, data in files(folder).items() if len(path.parts) > 1}


@pytest.mark.parametrize("dedup", ["first", "merge", None])
@pytest.mark.parametrize("flags", [[], ["--memory", "1M", "--threads", 1]], ids=["", "spill"])
def test_three_appends_have_no_leak_and_no_duplicate(kifuset, dedup, flags):
    out = kifuset.folder / "out"
    options = [*FIRST, "--split", "6/2/2", "--shuffle", *(["--dedup", dedup] if dedup else [])]
    kifuset("replay", write_week(kifuset, 0), *options, "-o", out)
    for week in 1, 2, 3:
        before = files(out)
        [summary] = kifuset.json(
            "replay", write_week(kifuset, week), "--append", *flags, "--json", "-o", out
        )
        after = files(out)
        assert all(
            after[path].startswith(data)
            for path, data in before.items()
            if path.name != "manifest.json"
        )
        assert shard_files(out).items() > {(p, d) for p, d in before.items() if len(p.parts) > 1}
        assert summary["positions"] == summary["rows"] / 2 + sum(summary["removed"].values())
        assert summary["removed"]["leak"] > 0
    kifuset("verify", out)

    records = {
        (r.file, r.game): set(map(canonical, r.boards()))
        for r in package.read(kifuset.folder / "in")
    }
    held = [positions(out, split) for split in ("train", "val", "test")]
    sets = [{position for position, _ in rows} for rows in held]
    assert sum(map(len, sets)) == len(set().union(*sets))
    assert set().union(*sets) == set().union(*records.values())
    assert (sum(map(len, held)) == sum(map(len, sets))) == (dedup is not None)
    for position, game in (row for rows in held for row in rows):
        assert position in records[game["file"], game["game"]]
    assert manifest(out)["counts"]["games"] == len(lines(out / "games.jsonl")) == 800


def test_a_plain_dataset_grows_by_the_rows_of_one_job(kifuset):
    weeks = [write_week(kifuset, week) for week in range(3)]
    kifuset("replay", *weeks, *FIRST, "--unique-games", "-o", "whole")
    for week in weeks:
        kifuset("replay", week, *FIRST, "--unique-games", "--append", "-o", "out")
    whole = kifuset.folder / "whole"
    out = kifuset.folder / "out"
    for name, array in load(whole).items():
        np.testing.assert_array_equal(load(out)[name], array, err_msg=name)
    assert lines(out / "games.jsonl") == lines(whole / "games.jsonl")
    for key in "rows", "games", "positions", "removed", "removed_games", "splits":
        assert manifest(out)["counts"][key] == manifest(whole)["counts"][key]


@pytest.mark.parametrize("first", [[], ["--append"]], ids=["plain", "append"])
def test_one_command_can_run_every_night(kifuset, first):
    def night(folder="in"):
        return kifuset.json("replay", folder, "--append", "--json", "-o", "out")[0]

    out = kifuset.folder / "out"
    week = write_week(kifuset, 0)
    kifuset("replay", "in", *FIRST, *first, "-o", "out")
    assert night()["rows"] == 0
    before = files(out)
    assert (night()["added_before"], files(out)) == (1, before)

    write_week(kifuset, 1, 30)
    (kifuset.folder / "in/bad.usi").write_text("startpos moves 9a9b\n")
    summary = night()
    assert (summary["added_before"], summary["games"], len(summary["rejected"])) == (1, 30, 1)

    week.write_text(week.read_text() + "".join(random_games(9, 7)))
    summary = night()
    assert (summary["games"], summary["removed_games"]) == (7, {"added-before": 200})
    shutil.copytree(kifuset.folder / "in", kifuset.folder / "moved")
    assert (night("moved")["added_before"], len(lines(out / "rejected.jsonl"))) == (3, 1)
    kifuset("verify", out)


def test_a_teacher_file_is_known_by_its_content(kifuset):
    def append():
        return kifuset.json("replay", "in", "--append", "--json", "-o", "out")[0]

    rows = kifuset("convert", GAMES, "--to", "psv").raw
    path = kifuset.folder / "in/rows.psv"
    path.parent.mkdir()
    path.write_bytes(rows[:4000])
    kifuset("replay", "in", "--storage", "compact", "-o", "out")
    assert append()["added_before"] == 1
    path.write_bytes(rows[4000:8000])
    os.utime(path, (0, 0))
    assert append()["positions"] == 100
    path.write_bytes(rows[4000:12000])
    assert "has grown" in "".join(append()["warnings"])


def test_frozen_splits_stay_as_they_are(kifuset):
    out = kifuset.folder / "out"
    kifuset("replay", write_week(kifuset, 0), *SORTED, "-o", out)
    before = {split: positions(out, split) for split in ("train", "val", "test")}
    week = write_week(kifuset, 1)
    [summary] = kifuset.json(
        "replay", week, "--append", "--freeze", "val,test", "--json", "-o", out
    )
    assert [positions(out, split) for split in ("val", "test")] == [before["val"], before["test"]]
    assert summary["games"] + summary["removed_games"]["freeze"] == 200
    assert summary["games"] > 150
    frozen = {game["hash"] for _, game in before["val"] + before["test"]}
    assert not frozen & {game["hash"] for _, game in positions(out, "train")}
    kifuset("verify", out)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--split 9/1", 'its --split is "6/2/2", but this job\'s is "9/1"'),
        ("--dedup merge", "its --dedup"),
        ("--storage bits", "its --storage"),
        ("--extra legal", "its --extra"),
        ("--ply 3..", "its --ply is not set"),
        ("--game minishogi", "its --game"),
        ("--force", "give one of them"),
        ("--freeze train", "takes val and test"),
    ],
)
def test_an_option_that_differs_is_refused(kifuset, flags, words):
    kifuset("replay", write_week(kifuset, 0), *SORTED, "-o", "out")
    before = files(kifuset.folder / "out")
    for week in 0, 1:
        command = ["replay", write_week(kifuset, week), "--append", *flags.split(), "-o", "out"]
        assert words in kifuset(*command, status=2).stderr
    assert files(kifuset.folder / "out") == before


def test_inputs_that_cannot_be_added_change_nothing(kifuset):
    kifuset("replay", write_week(kifuset, 0), *FIRST, "-o", "out")
    kifuset("replay", "in", "--dedup", "merge", "-o", "merged")
    (kifuset.folder / "out/train/00099").mkdir()
    before = files(kifuset.folder / "out")
    assert (
        "no usable game"
        in kifuset("replay", GO_CASES / "captures.sgf", "--append", "-o", "out", status=1).stderr
    )
    assert "cannot append" in kifuset("replay", "merged", "--append", "-o", "out", status=2).stderr
    assert "it is an input" in kifuset("replay", "out", "--append", "-o", "out", status=1).stderr
    assert "only replay" in kifuset("sample", "-n", 5, "--append", "-o", "out", status=2).stderr
    assert files(kifuset.folder / "out") == before


def test_each_append_of_sample_draws_new_positions(kifuset):
    job = ["sample", "--method", "uniform", "--label", "none", "--storage", "compact", "-n", 50]
    kifuset(*job, "-o", "out")
    kifuset("sample", "-n", 70, "--append", "-o", "out")
    (kifuset.folder / "job.toml").write_text('n = 70\nappend = true\noutput = "out"\n')
    kifuset("run", "job.toml")
    assert "complete already" in kifuset("run", "job.toml", "--resume").stderr
    assert len(np.unique(load(kifuset.folder / "out")["position"], axis=0)) == 2 * 190
    [info] = kifuset.json("info", "out", "--json")
    assert [command.split()[-1] for command in info["appends"]] == ["--append"] * 2


def test_what_was_opened_keeps_its_rows(kifuset):
    out = kifuset.folder / "out"
    kifuset("replay", write_week(kifuset, 0), *SORTED, "-o", out)
    data = package.open(out)
    loader = package.Loader(out, 16, shuffle=True, shuffle_buffer=64, extra="index")
    batches = iter(loader)
    seen = [next(batches)["index"]]
    kifuset("replay", write_week(kifuset, 1), "--append", "-o", out)
    assert sorted(np.concatenate(seen + [batch["index"] for batch in batches])) == list(
        range(len(data))
    )
    assert len(pickle.loads(pickle.dumps(data))[:]["ply"]) == len(data) < len(package.open(out))
    assert len(data.games) == 200


@pytest.mark.parametrize(
    "folder", sorted((ROOT / "tests/released/format-1").iterdir()), ids=lambda path: path.name
)
def test_a_released_dataset_can_grow(kifuset, folder):
    out = shutil.copytree(folder, kifuset.folder / "out")
    about = json.loads((out / "manifest.json").read_text())
    if about["inputs"]:
        new = ["replay", "-"]
        text = package.convert(GAMES, to="usi").encode()
    else:
        new = ["sample", "-n", 20]
        text = b""
    kifuset(*new, "--append", "-o", out, stdin=text)
    kifuset("verify", out)
    assert shard_files(out).items() > shard_files(folder).items()
    assert manifest(out)["format"] == 1


@pytest.mark.parametrize(
    "game", ["shogi", "gorogoro", "judkins", "go --size 9 --encoding leela --storage bits"]
)
def test_no_symmetric_copy_of_an_old_position_is_added(kifuset, game):
    flags = ["--game", *game.split(), "--augment", "none"]
    kifuset("sample", "-n", 3000, "--label", "none", *flags, "-o", "drawn")
    if game.startswith("go "):
        name = "game.sgf"
        text = "(;SZ[9];B[ab];W[cg];B[hd];W[ee])"
    else:
        name = "game.usi"
        board = package.Board(game=game)
        for _ in range(4):
            board.push(board.legal_moves()[0])
        text = board.usi()
    (kifuset.folder / name).write_text(text)
    kifuset("replay", name, "drawn", *flags, "--dedup", "first", "-o", "out")
    kifuset("augment", name, "--symmetry", "all", "-o", "copies")
    [summary] = kifuset.json("replay", "copies", "--append", "--json", "-o", "out")
    assert (summary["rows"], summary["removed"]["dedup"]) == (0, summary["positions"])
    assert summary["positions"] >= 12


def test_files_that_a_wrong_from_has_rejected_can_be_added_later(kifuset):
    kifuset("replay", GAMES / "game-1.csa", "--storage", "compact", "-o", "out")
    kifuset("convert", GAMES / "game-2.csa", "--to", "usi", "-o", "a.usi")
    kifuset("replay", GAMES / "game-3.csa", "a.usi", "--from", "usi", "--append", "-o", "out")
    [summary] = kifuset.json("replay", GAMES / "game-3.csa", "--append", "--json", "-o", "out")
    assert summary["games"] == 1


def test_single_positions_that_are_added_again_are_reported(kifuset):
    rows = kifuset("convert", GAMES, "--to", "psv").raw
    (kifuset.folder / "a.psv").write_bytes(rows[:4000])
    kifuset("replay", "a.psv", "--storage", "compact", "-o", "first")
    kifuset("replay", "first", "--storage", "compact", "-o", "second")
    (kifuset.folder / "a.psv").write_bytes(rows[:8000])
    assert "has grown" in kifuset("replay", "./a.psv", "--append", "-o", "first").stderr
    assert "has grown" in kifuset("replay", "first", "--append", "-o", "second").stderr
    kifuset("convert", GAMES, "--to", "hcpe3", "-o", "a.hcpe3")
    assert (
        "no soft policy" in kifuset("replay", "a.hcpe3", "--append", "-o", "first", status=2).stderr
    )
    assert (
        "is for datasets"
        in kifuset("replay", GAMES, "--append", "--to", "psv", "-o", "a.psv", status=2).stderr
    )
