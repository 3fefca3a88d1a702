"""Tests that no command destroys a user's files, and that no job passes over a changed input."""

import gzip
import json
import os
import shutil
import signal
import subprocess

import kifuset as package
import pytest

from support.engines import wait_until
from support.paths import GAMES
from support.readback import files, lines, manifest

COMPACT = ["--storage", "compact", "--augment", "none"]


@pytest.fixture
def games(kifuset):
    """Writes the dataset `gen`, and returns the lines of its 600 shogi games."""
    flags = ["--game", "shogi", "-n", 4800, "--label", "none", "--save-records", *COMPACT]
    kifuset("sample", *flags, "-o", "gen")
    return (kifuset.folder / "gen/records.usi").read_bytes().splitlines(keepends=True)


def test_a_failed_job_with_force_leaves_the_old_dataset_as_it_was(kifuset, games):
    (kifuset.folder / "cut.usi.gz").write_bytes(gzip.compress(b"".join(games))[:400_000])
    before = files(kifuset.folder / "gen")
    flags = [*COMPACT, "--shard-size", 1000, "--force", "-o", "gen"]
    assert "cut.usi.gz" in kifuset("replay", "cut.usi.gz", *flags, status=1).stderr
    assert files(kifuset.folder / "gen") == before


def test_force_refuses_before_writing_if_the_disk_cannot_hold_both(kifuset, games):
    before = files(kifuset.folder / "gen")
    refused = kifuset("sample", "-n", 10**13, "--force", "-o", "gen", status=1)
    assert "old dataset" in refused.stderr
    assert files(kifuset.folder / "gen") == before


def test_force_never_removes_an_input_that_a_link_leads_to(kifuset, games):
    (kifuset.folder / "in").mkdir()
    (kifuset.folder / "in/selfplay.usi").symlink_to("../gen/records.usi")
    before = files(kifuset.folder / "gen")
    assert "input" in kifuset("replay", "in", *COMPACT, "--force", "-o", "gen", status=1).stderr
    assert files(kifuset.folder / "gen") == before


@pytest.mark.parametrize("job", [["replay", "gen"], ["replay", GAMES]], ids=["input", "other"])
def test_force_does_not_follow_a_linked_split(kifuset, games, job):
    shutil.copytree(kifuset.folder / "gen", kifuset.folder / "b", ignore=lambda *_: ["train"])
    (kifuset.folder / "b/train").symlink_to("../gen/train")
    before = files(kifuset.folder / "gen")
    subprocess.run(kifuset.command(*job, *COMPACT, "--force", "-o", "b"), cwd=kifuset.folder)
    assert files(kifuset.folder / "gen") == before


def test_force_keeps_a_users_file_that_has_one_of_our_names(kifuset):
    job = ["sample", "-n", 10, "--label", "none", "--force", "-o", "out"]
    kifuset(*job)
    mine = [kifuset.folder / "out" / name for name in ("records.usi", "train/notes.txt")]
    for path in mine:
        path.write_text("mine")
    kifuset(*job, "--seed", 1)
    assert "records.usi" in kifuset(*job, "--save-records", status=1).stderr
    assert [path.read_text() for path in mine] == ["mine", "mine"]
    kifuset("verify", "out")


@pytest.mark.parametrize("name", ["manifest.json", "games.jsonl", "train/00000/move.npy"])
def test_no_command_writes_over_a_file_of_a_dataset(kifuset, games, name):
    before = files(kifuset.folder / "gen")
    for command in ["report", "gen"], ["convert", GAMES, "--to", "usi"]:
        refused = kifuset(*command, "-o", f"gen/{name}", "--force", status=1)
        assert "part of a dataset" in refused.stderr
    assert files(kifuset.folder / "gen") == before


def shrink(path):
    os.truncate(path, path.stat().st_size // 2)


def edit(path):
    with path.open("r+b") as file:
        file.write(b"#")


@pytest.mark.parametrize("change", [shrink, edit, os.remove])
@pytest.mark.parametrize("more", [[], ["--shuffle"]], ids=["streaming", "sorted"])
def test_an_input_that_changes_during_a_job_fails_it(kifuset, games, change, more):
    path = kifuset.folder / "in.usi"
    path.write_bytes(b"".join(games) * 4)
    job = ["replay", path, *COMPACT, *more, "--threads", 1, "--shard-size", 10_000, "-o", "out"]
    with subprocess.Popen(kifuset.command(*job), cwd=kifuset.folder, stderr=subprocess.PIPE) as run:
        while not list(kifuset.folder.glob("out/.kifuset-work/*/stamp.json")):
            assert run.poll() is None
        run.send_signal(signal.SIGSTOP)
        change(path)
        run.send_signal(signal.SIGCONT)
        assert b"in.usi" in run.stderr.read()
    assert run.returncode == 1
    assert not (kifuset.folder / "out/manifest.json").exists()


def without_root(command):
    """Root can read a file whatever its mode says, unless it gives up these capabilities."""
    dropped = "--bounding-set=-dac_override,-dac_read_search"
    return ["setpriv", dropped, *command] if os.geteuid() == 0 else command


@pytest.mark.parametrize("modes", [(0o644, 0), (0, 0o644)], ids=["lost", "gained"])
def test_resume_refuses_an_input_that_was_readable_in_only_one_attempt(kifuset, games, modes):
    (kifuset.folder / "in").mkdir()
    path = kifuset.folder / "in/a.usi"
    path.write_bytes(b"".join(games[:200]))
    (kifuset.folder / "in/b.usi").write_bytes(b"".join(games[200:]) * 4)
    job = ["replay", "in", *COMPACT, "--shard-size", 4096, "--threads", 1, "-q", "-o", "out"]
    path.chmod(modes[0])
    with subprocess.Popen(without_root(kifuset.command(*job)), cwd=kifuset.folder) as run:
        while not (kifuset.folder / "out/train/00005").exists():
            assert run.poll() is None
        run.kill()
    path.chmod(modes[1])
    resume = without_root(kifuset.command(*job, "--resume"))
    done = subprocess.run(resume, cwd=kifuset.folder, capture_output=True, text=True)
    assert done.returncode == 1
    assert "inputs have changed" in done.stderr


def test_check_fails_even_if_its_reader_stops_early(kifuset):
    (kifuset.folder / "bad.usi").write_text("startpos moves 7g7f 7g7f\n" * 20_000)
    command = kifuset.command("check", "bad.usi")
    with subprocess.Popen(command, cwd=kifuset.folder, stdout=subprocess.PIPE) as run:
        assert run.stdout.readline().startswith(b"error")
        run.stdout.close()
    assert run.returncode == 1


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_convert_leaves_no_file(kifuset, games, stop):
    command = kifuset.command("convert", "-", "--to", "json", "-o", "out/a.json", "--threads", 1)
    with subprocess.Popen(command, cwd=kifuset.folder, stdin=subprocess.PIPE) as run:
        run.stdin.write(b"".join(games))
        wait_until((kifuset.folder / "out").exists)
        run.send_signal(stop)
        run.wait()
    assert os.listdir(kifuset.folder / "out") == []


def test_long_file_names_are_shortened_and_kept_apart(kifuset, games):
    (kifuset.folder / "in").mkdir()
    names = ["a", "x" * 250, "x" * 249 + "y", "将" * 83, "z"]
    for name, game in zip(names, games, strict=False):
        (kifuset.folder / f"in/{name}.usi").write_bytes(game)
    kifuset("augment", "in", "--symmetry", "rotate-mirror", "-o", "turned")
    kifuset("convert", "in", "--to", "kif", "-o", "kif")
    assert len(kifuset.games("turned")) == len(kifuset.games("kif")) == len(names)


def listed_twice(about):
    about["shards"][1] = about["shards"][0]


@pytest.mark.parametrize(
    "damage, words",
    [
        (lambda about: about.update(board=[0, 0]), "board"),
        (listed_twice, "listed twice"),
        (lambda about: about["files"].update({"/dev/zero": "0"}), "not a file of a dataset"),
        (lambda about: about["shards"][0].update(path="../other/train/00000"), "outside"),
        (lambda about: about["shards"].pop(0), "do not add up"),
    ],
)
def test_every_reader_refuses_a_manifest_that_contradicts_itself(kifuset, damage, words):
    folder = kifuset.folder / "data"
    kifuset("sample", "-n", 400, "--label", "none", "--shard-size", 200, "-o", folder)
    about = manifest(folder)
    damage(about)
    (folder / "manifest.json").write_text(json.dumps(about))
    for command in ["verify"], ["report"], ["show", "--row", 0], ["replay", "-o", "again"]:
        done = kifuset(*command, folder, status=1, timeout=20)
        assert words in done.stdout + done.stderr
    with pytest.raises(package.DataError, match=words):
        package.open(folder)


def test_n_on_a_dataset_copies_only_the_games_that_it_uses(kifuset):
    kifuset("replay", GAMES, "--shuffle", *COMPACT, "-o", "all")
    [summary] = kifuset.json("replay", "all", "-n", 2, *COMPACT, "-o", "few", "--json")
    originals = lines(kifuset.folder / "all/games.jsonl")
    copies = lines(kifuset.folder / "few/games.jsonl")
    used = [originals[game] for game in package.open(kifuset.folder / "all")[:2]["game"]]
    assert [copies[game] for game in package.open(kifuset.folder / "few")[:]["game"]] == used
    assert len(copies) == summary["games"] == len({game["hash"] for game in used})
