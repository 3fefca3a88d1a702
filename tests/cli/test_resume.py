"""Tests that resumed jobs, and jobs on a Dask cluster, write the bytes of an unbroken local run."""

import contextlib
import json
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support.models import write_onnx
from support.paths import GAMES, SHOGI_CASES
from support.readback import files

SAMPLE = "sample -n 30000 --nodes 30 --storage bits --shard-size 700 --save-records"
REPLAY = (
    "replay in --storage bits --shard-size 3000 --ply 3.. --label search --nodes 1 --game gorogoro"
)


@pytest.fixture
def records(kifuset):
    """Writes the dataset `drawn`, and six files in `in` with games, duplicates and bad lines."""
    flags = "--label none --save-records --storage compact"
    kifuset("sample", "-n", 8000, *flags.split(), "-o", "drawn")
    games = (kifuset.folder / "drawn/records.usi").read_text().splitlines(keepends=True)
    (kifuset.folder / "in").mkdir()
    for part in range(6):
        text = "".join(games[50 * part :][:80]) + "bad\n"
        # The first games lose their result, so some games have a poor copy and a rich one.
        (kifuset.folder / f"in/{part}.usi").write_text(text.replace(" resign", "", 60))


def shards(folder):
    """Returns the inode of each finished shard. A shard that is written again gets a new inode."""
    return {path: path.stat().st_ino for path in folder.glob("*/0*/position.npy")}


@pytest.mark.slow
@pytest.mark.parametrize(
    "job",
    [
        SAMPLE,
        SAMPLE + " --dedup merge --split 8/1/1 --shuffle --memory 1M",
        REPLAY.replace(" in ", " in drawn ") + " --unique-games",
        REPLAY + " --exclude drawn --dedup first --shuffle --memory 1M",
        REPLAY + " --unique-games --keep richest",
        "sample --game go --size 9 -n 30000 --extra komi,score,ownership --augment none"
        " --save-records --shard-size 700",
    ],
    ids=["sample", "sample-sorted", "replay", "replay-sorted", "richest", "go"],
)
def test_twenty_kills_end_in_the_bytes_of_an_unbroken_run(kifuset, records, job):
    started = time.monotonic()
    kifuset(*job.split(), "-o", "whole")
    seconds = time.monotonic() - started
    dice = random.Random(0)
    kills = 0
    expected = files(kifuset.folder / "whole")
    attempt = 0
    while kills < 20:
        attempt += 1
        out = kifuset.folder / f"out{attempt}"
        finished = {}
        status = None
        while status != 0:
            command = kifuset.command(
                *job.split(), "-o", out, "--resume", "-q", "--threads", dice.randint(1, 3)
            )
            with subprocess.Popen(command, cwd=kifuset.folder, stderr=subprocess.PIPE) as process:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(dice.uniform(0, seconds / 3) if kills < 20 else None)
                process.send_signal(signal.SIGKILL)
                status = process.wait()
                assert status <= 0, process.stderr.read()
            if status != 0:
                kills += 1
            assert finished.items() <= shards(out).items()
            finished = shards(out)
        assert files(out) == expected
        assert sorted(os.listdir(out)) == sorted(os.listdir(kifuset.folder / "whole"))


@pytest.mark.parametrize("more", [[], ["--shuffle", "--memory", "1M", "--threads", 1]])
def test_a_job_that_ran_out_of_room_or_met_ctrl_c_resumes(kifuset, more):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (3 << 20, 3 << 20))

    job = [*SAMPLE.split(), *more]
    out = kifuset.folder / "out"
    kifuset(*job, "-o", "whole")
    assert "cannot write" in kifuset(*job, "-o", out, status=1, preexec_fn=limit_file_size).stderr
    assert "--resume finishes it" in kifuset(*job, "-o", out, status=1).stderr
    before = len(shards(out))
    with subprocess.Popen(kifuset.command(*job, "-o", out, "--resume")) as process:
        while len(shards(out)) == before and process.poll() is None:
            time.sleep(0.002)
        process.send_signal(signal.SIGINT)
    if not (out / "manifest.json").exists():
        next(iter(shards(out))).write_bytes(b"lost in a power cut")
    kifuset(*job, "-o", out, "--resume")
    assert files(out) == files(kifuset.folder / "whole")


@pytest.mark.parametrize("is_complete", [False, True])
def test_resume_refuses_another_job_and_changes_nothing(kifuset, is_complete):
    game = kifuset.folder / "a.csa"
    out = kifuset.folder / "out"
    game.write_bytes((GAMES / "game-1.csa").read_bytes())
    job = ["replay", "a.csa", *[GAMES] * 30]
    job += ["--storage", "compact", "--shard-size", 500, "--threads", 1]
    if not is_complete:
        job += [SHOGI_CASES / "bad-csa-wrong-piece.csa", "--strict"]
    kifuset(*job, "-o", out, status=0 if is_complete else 1)
    before = files(out)
    job += ["-o", out, "--resume"]
    assert "seed was 0, and is 1" in kifuset(*job, "--seed", 1, status=1).stderr
    assert "standard input" in kifuset("replay", "-", "-o", out, "--resume", status=2).stderr
    if is_complete:
        [summary] = kifuset.json(*job, "--json")
        assert summary["games"] == 151
    game.write_bytes(game.read_bytes().replace(b"N+", b"N+x"))
    assert "inputs have changed" in kifuset(*job, status=1).stderr
    assert files(out) == before
    stamp = next(out.glob("manifest.json" if is_complete else ".*/*/stamp.json"))
    stamp.write_text(stamp.read_text().replace('"0.', '"00.', 1))
    assert "kifuset 00." in kifuset(*job, status=1).stderr


def test_a_complete_dataset_is_not_passed_off_for_other_inputs(kifuset):
    shutil.copytree(GAMES, kifuset.folder / "in")
    job = ["replay", "in", "--storage", "compact", "-o", "out", "--resume"]
    kifuset(*job)
    assert "complete already" in kifuset(*job).stderr
    (kifuset.folder / "in/game-3.csa").rename(kifuset.folder / "aside")
    assert "inputs have changed" in kifuset(*job, status=1).stderr
    (kifuset.folder / "aside").rename(kifuset.folder / "in/game-3.csa")
    shutil.rmtree(kifuset.folder / "out/train")
    assert "train/00000" in kifuset(*job, status=1).stderr


def test_resume_leaves_a_strangers_folder_alone(kifuset):
    (kifuset.folder / "out").mkdir()
    (kifuset.folder / "out/notes.txt").touch()
    refused = kifuset("sample", "-n", 9, "-o", "out", "--resume", status=1)
    assert "no job to resume" in refused.stderr


@pytest.fixture
def cluster(tmp_path_factory):
    """Starts a real scheduler and two workers. Their working folder is not the job's."""
    home = tmp_path_factory.mktemp("cluster")
    dask = Path(sys.executable).with_name("dask")
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    local += ["--scheduler-file", home / "scheduler.json"]
    worker = [dask, "worker", *local, "--nthreads", "1", "--no-nanny", "--local-directory", home]
    commands = [[dask, "scheduler", *local, "--port", "0"], worker, worker]
    processes = [
        subprocess.Popen(command, cwd=home, stderr=subprocess.DEVNULL) for command in commands
    ]
    try:
        from distributed import Client

        with Client(scheduler_file=home / "scheduler.json", timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            yield client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_bytes(kifuset, records, cluster, monkeypatch):
    import kifuset as package

    client, _ = cluster
    monkeypatch.chdir(kifuset.folder)
    keys = {"inputs": ["in"], "label": "search", "nodes": 1, "shard-size": 4000, "storage": "bits"}
    Path("job.toml").write_text(
        "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
    )
    kifuset("run", "job.toml", "-o", "local")
    for name, config in ("file", "job.toml"), ("keys", keys):
        with pytest.warns(UserWarning):
            package.dask.run(config, client, output=name)
        assert files(Path(name)) == files(Path("local"))


def test_a_cluster_writes_the_local_teacher_files(kifuset, cluster, monkeypatch):
    import kifuset as package

    client, _ = cluster
    monkeypatch.chdir(kifuset.folder)
    common = {"to": "psv", "shuffle": True, "split": "3/1", "shard-size": 100}
    played = {"n": 600, "method": "selfplay", "nodes": 5}
    for number, keys in enumerate([played, {"inputs": [str(GAMES)], "augment": "all"}]):
        with pytest.warns(UserWarning):
            package.run(common | keys, output=f"local{number}")
        with pytest.warns(UserWarning):
            package.dask.run(common | keys, client, output=f"remote{number}")
        assert files(Path(f"remote{number}")) == files(Path(f"local{number}"))


@pytest.mark.slow
def test_a_cluster_gives_the_local_bytes_even_when_a_worker_dies(
    kifuset, records, cluster, monkeypatch
):
    client, workers = cluster
    monkeypatch.chdir(kifuset.folder)
    job = SAMPLE.replace("30000 --nodes 30", "6000 --nodes 600").split()
    job += ["--dedup", "merge", "--split", "8/1/1", "--shuffle", "--exclude", "drawn", "--seed", 1]
    kifuset(*job, "-o", "whole")
    command = kifuset.command(*job, "-o", "out", "--scheduler", client.scheduler.address)
    with subprocess.Popen(command, env=os.environ | {"KIFUSET_PYTHON": sys.executable}) as process:
        while not list(Path("out").glob(".*/*/stage-refining-0.json")):
            assert process.poll() is None
            time.sleep(0.002)
        workers[0].kill()
        assert not Path("out/manifest.json").exists()
    assert process.returncode == 0
    assert files(Path("out")) == files(Path("whole"))


def test_a_cluster_appends_the_local_bytes(kifuset, cluster, monkeypatch):
    import kifuset as package

    client, _ = cluster
    monkeypatch.chdir(kifuset.folder)
    job = "sample -n 3000 --nodes 5 --storage compact --split 3/1 --dedup first --shuffle"
    kifuset(*job.split(), "-o", "local")
    shutil.copytree("local", "remote")
    keys = {"n": 2000, "append": True, "freeze": ["val"]}
    assert package.run(keys, output="local")["removed"]["leak"] > 0
    package.dask.run(keys, client, output="remote")
    assert files(Path("remote")) == files(Path("local"))


def test_a_cluster_labels_with_the_local_bytes(kifuset, cluster, monkeypatch):
    import kifuset as package

    client, _ = cluster
    monkeypatch.chdir(kifuset.folder)
    keys = {"n": 500, "storage": "compact", "shard-size": 300, "batch-size": 8}
    shape = package.Board(game="gorogoro").encode().shape
    policy_size = len(package.Board(game="gorogoro").legal_mask())
    # The workers cannot import the tests, so the function travels by value.
    function = write_onnx("net.onnx", [shape], policy_size)
    package.run(keys, model=function, output="local")
    package.dask.run(keys, client, model=function, output="remote")
    for name, options in ("deep", {"nodes": 20}), ("net", {"model": "net.onnx", "batch_size": 8}):
        package.label("local", name, **options)
        package.label("remote", name, scheduler=client, **options)
    assert files(Path("remote")) == files(Path("local"))

    Path("book.usi").write_text("startpos moves 3d3c\nstartpos moves 2d2c\n")
    games = {"method": "selfplay", "games": 30, "start": "book.usi", "max_moves": 20}
    games |= {"model": "net.onnx", "simulations": 4, "batch_size": 2}
    package.run(games, output="local games")
    package.dask.run(games, client, output="remote games")
    assert files(Path("remote games")) == files(Path("local games"))
    with pytest.raises(OSError, match="ZeroDivisionError"):
        package.label("remote", "bad", model=lambda planes: 1 / 0, scheduler=client)
