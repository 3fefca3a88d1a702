"""`--to psv` and `--to hcpe`: jobs that write a teacher file in place of a dataset."""

import json
import os
import random
import subprocess

import cshogi
import numpy as np
import pytest

from support.paths import GAMES
from support.readback import files, lines
from support.teacher import DTYPES, random_rows

HANDICAP = "lnsgkgsn1/7b1/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL w - 1"
ODD_GAMES = f"""startpos moves 7g7f 3c3d
startpos moves 7g7f 7g7f
sfen {HANDICAP} moves 3c3d 7g7f resign
sfen 4k4/9/4P4/9/9/9/9/9/9 b G 1 moves G*5b resign
"""


@pytest.fixture
def inputs(kifuset):
    """Writes games with odd cases, and rows with duplicates, symmetric copies and a bad row."""
    folder = kifuset.folder
    (folder / "in").mkdir()
    (folder / "in/odd.usi").write_text(ODD_GAMES)
    kifuset("convert", GAMES, GAMES / "game-1.csa", "--to", "csa", "-o", "in/games.csa")
    rows = random_rows(9000)
    rows["move"][::50] = 0
    rows["score"][::70] = 32000
    rows["padding"][::3] = 7
    rows["sfen"][4000] = 255
    rows.tofile(folder / "rows.psv")
    kifuset("convert", "rows.psv", "--to", "hcpe", "-o", "rows.hcpe")
    kifuset("convert", GAMES, "--to", "hcpe3", "-o", "rows.hcpe3")
    kifuset("replay", "rows.psv", "-n", 4000, "--augment", "all", "--to", "psv", "-o", "all.psv")
    kifuset("replay", "rows.psv", "-n", 300, "--storage", "compact", "-o", "few")


SOURCES = [
    "replay in",
    "replay rows.psv",
    "replay rows.psv -n 5000",
    "replay all.psv rows.psv",
    "replay rows.hcpe",
    "replay in rows.psv rows.hcpe rows.hcpe3 few",
    "replay in --label search --nodes 2",
    "sample --game shogi --method selfplay --nodes 5 -n 400",
]
OPTIONS = [
    ["--unique-games"],
    ["--ply 4.."],
    ["--has-eval", "--max-eval 900"],
    ["--no-check", "--winner-only"],
    ["--fraction 0.5"],
    ["--split 2/1", "--split 1/1/1"],
    ["--exclude few"],
    ["--dedup first", "--dedup merge"],
    ["--dedup first"],
    ["--shuffle"],
    ["--shuffle --seed 4"],
    ["--shard-size 333"],
    ["--threads 1", "--threads 3"],
    ["--memory 1M"],
]


@pytest.mark.parametrize("seed", range(3))
def test_the_rows_are_those_of_a_dataset_that_is_converted(kifuset, inputs, seed):
    dice = random.Random(seed)
    compared = 0
    for number in range(25):
        to = dice.choice(list(DTYPES))
        flags = [dice.choice(each) for each in OPTIONS if dice.random() < 0.25]
        job = " ".join([dice.choice(SOURCES), *flags]).split()
        dataset = f"dataset{number}"
        command = kifuset.command(*job, "--augment", "none", "--storage", "compact", "-o", dataset)
        if subprocess.run(command, cwd=kifuset.folder, capture_output=True).returncode != 0:
            continue
        out = kifuset.folder / f"out{number}"
        [summary] = kifuset.json(*job, "--to", to, "--json", "-o", out)
        removed = sum(summary["removed"].values()) + sum(summary.get("skipped", {}).values())
        assert summary["positions"] == summary["rows"] + removed, job
        for split, rows in summary["splits"].items():
            written = (out / f"{split}.{to}" if "--split" in job else out).read_bytes()
            assert len(written) == rows * DTYPES[to].itemsize, job
            if rows:
                converted = kifuset("convert", dataset, "--split", split, "--to", to)
                assert written == converted.raw, job
                compared += 1
    assert compared > 15
    assert not list(kifuset.folder.rglob(".kifuset*"))


@pytest.mark.parametrize("memory", ["1M", "1G"])
def test_dedup_and_shuffle_keep_the_first_row_of_each_position(kifuset, memory):
    rows = random_rows(20000)
    rows.tofile(kifuset.folder / "a.psv")
    job = ["replay", "a.psv", "a.psv", "--to", "psv", "--memory", memory]
    kifuset(*job, "--dedup", "first", "--shuffle", "-o", "b.psv")
    kifuset(*job, "--shuffle", "-o", "c.psv")

    board = cshogi.Board()
    firsts = {}
    for row in rows:
        board.set_psfen(row["sfen"])
        firsts.setdefault(min(symmetric_copies(board)), row.tobytes())
    deduplicated = [row.tobytes() for row in np.fromfile(kifuset.folder / "b.psv", rows.dtype)]
    assert sorted(deduplicated) == sorted(firsts.values())
    assert deduplicated != list(firsts.values())
    shuffled = np.fromfile(kifuset.folder / "c.psv", rows.dtype)
    assert sorted(map(bytes, shuffled)) == sorted(2 * [row.tobytes() for row in rows])


def symmetric_copies(board):
    pieces = np.reshape(board.pieces, (9, 9))
    turned = np.where(pieces, pieces ^ 16, 0)[::-1, ::-1]
    black, white = board.pieces_in_hand
    for squares, rest in (
        (pieces, (board.turn, black, white)),
        (turned, (1 - board.turn, white, black)),
    ):
        yield repr((squares.tolist(), rest))
        yield repr((squares[::-1].tolist(), rest))


def test_cshogi_reads_the_rows_of_games(kifuset):
    for to in DTYPES:
        kifuset("replay", GAMES / "game-1.csa", "--to", to, "-o", f"game.{to}")
    psv, hcpe = (np.fromfile(kifuset.folder / f"game.{to}", DTYPES[to]) for to in DTYPES)
    game = cshogi.Parser()
    game.parse_csa_file(str(GAMES / "game-1.csa"))
    played = cshogi.Board()
    read = cshogi.Board()
    for move, psv_row, hcpe_row in zip(game.moves, psv, hcpe, strict=True):
        read.set_psfen(psv_row["sfen"])
        assert read.sfen().split()[:3] == played.sfen().split()[:3]
        assert read.move_from_psv(int(psv_row["move"])) == move
        assert psv_row["game_result"] == (1 if game.win == played.turn + 1 else -1)
        read.set_hcp(hcpe_row["hcp"])
        assert read.sfen().split()[:3] == played.sfen().split()[:3]
        assert read.move_from_move16(int(hcpe_row["bestMove16"])) == move
        assert hcpe_row["gameResult"] == game.win
        played.push(move)


def test_real_teacher_files_pass_through_unchanged(kifuset, shared):
    for name, to in ("dlshogi2.hcpe", "hcpe"), ("tatara.psv", "psv"):
        source = shared / "corpus/teacher" / name
        kifuset("replay", source, "--to", to, "-o", name)
        assert (kifuset.folder / name).read_bytes() == kifuset("convert", source, "--to", to).raw


def test_what_is_left_out_is_counted_and_listed(kifuset, inputs):
    done = kifuset("replay", "in/odd.usi", "rows.psv", "--to", "hcpe", "--json", "-o", "out.hcpe")
    summary = json.loads(done.stdout)
    assert summary["skipped"] == {"no-king": 1, "no-move": 179, "no-result": 2}
    assert "rows skipped: no-king 1, no-move 179, no-result 2" in done.stderr
    assert "the unknown eval of 2 rows was written as 0" in done.stderr
    assert "listed in out.hcpe.rejected.jsonl" in done.stderr
    rejected = lines(kifuset.folder / "out.hcpe.rejected.jsonl")
    assert [(line["game"], line["cause"]) for line in rejected] == [
        (1, "illegal-move"),
        (4000, "bad-position"),
    ]

    again = kifuset("replay", GAMES, "--to", "hcpe", "--force", "-o", "out.hcpe")
    assert "out.hcpe.rejected.jsonl is from an earlier job" in again.stderr


def test_a_file_that_is_cut_short_loses_only_its_last_row(kifuset):
    (kifuset.folder / "a.psv").write_bytes(random_rows(7000).tobytes()[:-3])
    [summary] = kifuset.json("replay", "a.psv", "--to", "psv", "--json", "-o", "b.psv")
    assert (summary["rows"], summary["rejected"]) == (6999, {"syntax": 1})
    assert [fault["game"] for fault in kifuset.faults("a.psv")] == [6999]


def test_nothing_is_replaced_without_force_and_an_input_never_is(kifuset, inputs):
    before = files(kifuset.folder)
    job = ["replay", "rows.psv", "--to", "psv"]
    assert "--force replaces it" in kifuset(*job, "-o", "all.psv", status=1).stderr
    assert "among the inputs" in kifuset(*job, "-o", "rows.psv", "--force", status=1).stderr
    assert "part of a dataset" in kifuset(*job, "-o", "few/games.jsonl", "--force", status=1).stderr
    assert "is a folder" in kifuset(*job, "-o", "in", "--force", status=2).stderr
    assert "cannot resume" in kifuset(*job, "-o", "all.psv", "--resume", status=1).stderr
    assert "stopped at" in kifuset(*job, "-o", "all.psv", "--force", "--strict", status=1).stderr
    none = ["sample", "-n", 5, "--method", "uniform", "--label", "none", "--to", "psv"]
    assert "5 no-result" in kifuset(*none, "-o", "all.psv", "--force", status=1).stderr
    other_game = ["sample", "--game", "gorogoro", "-n", 5, "--to", "psv", "-o", "new.psv"]
    assert "holds only shogi" in kifuset(*other_game, status=2).stderr
    assert files(kifuset.folder) == before
    assert not list(kifuset.folder.rglob(".kifuset*"))


def test_resume_knows_the_file_of_its_own_job_and_no_other(kifuset):
    job = ["replay", GAMES, "--to", "psv", "--shuffle", "--resume", "-o", "a.psv"]
    kifuset(*job)
    if "user.kifuset.job" not in os.listxattr(kifuset.folder / "a.psv"):
        pytest.skip("the file system has no extended attributes")
    assert "complete already" in kifuset(*job).stderr
    assert "cannot resume" in kifuset(*job, "--seed", 1, status=1).stderr
    assert os.listdir(kifuset.folder) == ["a.psv"]


def test_options_for_arrays_have_no_effect(kifuset):
    kifuset("replay", GAMES, "--to", "psv", "-o", "plain.psv")
    arrays = ["--encoding", "minimal", "--storage", "bits"]
    done = kifuset("replay", GAMES, "--to", "psv", *arrays, "-o", "other.hcpe")
    assert "--encoding has no effect" in done.stderr
    assert "its name ends in .hcpe" in done.stderr
    assert (kifuset.folder / "other.hcpe").read_bytes() == (
        kifuset.folder / "plain.psv"
    ).read_bytes()


def test_an_output_inside_an_input_folder_hides_only_the_jobs_own_files(kifuset):
    (kifuset.folder / "in/out").mkdir(parents=True)
    random_rows(100).tofile(kifuset.folder / "in/out/mine.psv")
    (kifuset.folder / "in/cut.psv").write_bytes(random_rows(50, seed=1).tobytes()[:-1])
    job = ["replay", "in", "--to", "psv", "--split", "1/1", "--resume", "-o", "in/out"]
    [summary] = kifuset.json(*job, "--json")
    assert summary["positions"] == 149
    if os.listxattr(kifuset.folder / "in/out/train.psv"):
        assert "complete already" in kifuset(*job).stderr


def test_an_old_split_that_would_leak_is_refused(kifuset):
    job = ["replay", GAMES, "--to", "psv", "--force", "-o", "out", "--split"]
    assert "written as 0" in kifuset(*job, "1/1/1", "--quiet").stderr
    assert "could leak into out/test.psv" in kifuset(*job, "1/1", status=1).stderr


def test_options_that_cannot_work_are_refused(kifuset):
    job = ["replay", GAMES, "--to", "psv"]
    kifuset(*job, "-o", "a.psv")
    assert "standard output" in kifuset(*job, "-o", "-", status=2).stderr
    assert "is a file" in kifuset(*job, "--split", "1/1", "-o", "a.psv", status=2).stderr
    erased = ["--label", "none", "--has-eval"]
    assert "removes every eval" in kifuset(*job, *erased, "-o", "b.psv", status=2).stderr
