"""Makes each read, write and rename of a job fail in turn, and checks that nothing is lost."""

import functools
import gzip
import itertools
import os
import shutil
import subprocess
import sys

import pytest

from support.paths import GAMES, ROOT
from support.readback import files, manifest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it needs LD_PRELOAD")

STREAMING = "replay in --storage compact --augment none --shard-size 256 --threads 1 -q"
SORTED = STREAMING + " --dedup first --shuffle --seed 3 --split 3/1 --unique-games"
SPILLED = SORTED + " --memory 1M"
OLD = "sample -n 30 --label none --storage compact --shard-size 40 --save-records --seed 5"


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    built = tmp_path_factory.mktemp("preload") / "failing_io.so"
    source = ROOT / "tests/support/failing_io.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", built, source, "-ldl"], check=True)
    return built


def write_inputs(folder):
    shutil.copytree(GAMES, folder)
    (folder / "bad.usi").write_text("startpos moves 7g7f 7g7f\n")
    (folder / "game-2.csa.gz").write_bytes(gzip.compress((folder / "game-2.csa").read_bytes()))


def run_with_failure(kifuset, library, job, number, fault, *flags):
    variables = {"LD_PRELOAD": str(library), "FAIL_AT": str(number), "FAIL_WITH": fault}
    command = kifuset.command(*job.split(), *flags)
    return subprocess.run(
        command, cwd=kifuset.folder, env=os.environ | variables, capture_output=True, text=True
    )


def failures_in_copies(kifuset, library, job, fault, *flags):
    """Runs the job on `out`, a new copy of `before`, once for each operation that can fail.

    Yields the operation's number, whether the job has failed, and words for an assertion.
    """
    for number in itertools.count(1):
        shutil.rmtree(kifuset.folder / "out", ignore_errors=True)
        shutil.copytree(kifuset.folder / "before", kifuset.folder / "out")
        done = run_with_failure(kifuset, library, job, number, fault, *flags)
        if "failed on purpose" not in done.stderr:
            return
        context = f"operation {number}: {done.stderr}"
        assert done.returncode in ((-9,) if fault == "kill" else (0, 1)), context
        yield number, done.returncode != 0, context


def dataset_in(folder):
    """Returns the folder's files without those of an unfinished job."""
    found = files(folder) if folder.exists() else {}
    return {path: data for path, data in found.items() if not path.parts[0].startswith(".")}


@pytest.mark.parametrize("fault", ["error", pytest.param("kill", marks=pytest.mark.slow)])
@pytest.mark.parametrize("start", ["empty", "force", "resume"])
@pytest.mark.parametrize("job", [STREAMING, SORTED, SPILLED], ids=["stream", "sort", "spill"])
def test_every_failure_leaves_a_whole_dataset_or_one_that_resumes(
    kifuset, library, job, start, fault
):
    run_failing = functools.partial(run_with_failure, kifuset, library, job)
    out = kifuset.folder / "out"
    before = kifuset.folder / "before"
    write_inputs(kifuset.folder / "in")
    inputs = files(kifuset.folder / "in")
    kifuset(*job.split(), "-o", "whole")
    expected = files(kifuset.folder / "whole")
    if start == "force":
        kifuset(*OLD.split(), "-o", before)
    elif start == "resume":
        for number in itertools.count(1, 5):
            shutil.rmtree(before, ignore_errors=True)
            assert run_failing(number, "kill", "-o", before).returncode < 0
            if (before / "train/00000").exists():
                break
    old = dataset_in(before)

    failures = 0
    for number in itertools.count(1):
        shutil.rmtree(out, ignore_errors=True)
        if before.exists():
            shutil.copytree(before, out)
        done = run_failing(number, fault, "-o", out, *([] if start == "empty" else [f"--{start}"]))
        if "failed on purpose" not in done.stderr:
            break
        context = f"operation {number}: {done.stderr}"
        assert done.returncode in ((-9,) if fault == "kill" else (0, 1)), context
        assert files(kifuset.folder / "in") == inputs, context
        if done.returncode == 0:
            assert files(out) == expected, context
            continue
        failures += 1
        # Only a kill among the last renames can hide the old dataset. The new one is whole then.
        if (out / "manifest.json").exists() or (start == "force" and fault == "error"):
            assert dataset_in(out) in (old, expected), context
        has_not_begun = start == "force" and dataset_in(out) == old
        has_not_begun &= not list(out.glob(".kifuset-work/*/stamp.json"))
        kifuset(*job.split(), "-o", out, "--force" if has_not_begun else "--resume")
        assert files(out) == expected, context
    assert files(out) == expected
    assert failures > 30


@pytest.mark.parametrize("fault", ["error", pytest.param("kill", marks=pytest.mark.slow)])
@pytest.mark.parametrize("flags", ["", "--shuffle --memory 1M", "--dedup first --split 3/1"])
def test_every_failure_leaves_whole_teacher_files(kifuset, library, flags, fault):
    job = f"replay in --to psv --shard-size 200 --threads 1 -q {flags}"
    out = kifuset.folder / "out"
    output = ["-o", out if "--split" in flags else out / "a.psv"]
    write_inputs(kifuset.folder / "in")
    kifuset(*job.split(), *output)
    expected = files(out)

    failures = 0
    for number in itertools.count(1):
        for path in expected:
            (out / path).write_bytes(b"old")
        done = run_with_failure(kifuset, library, job, number, fault, *output, "--force")
        if "failed on purpose" not in done.stderr:
            break
        context = f"operation {number}: {done.stderr}"
        for path, data in expected.items():
            assert (out / path).read_bytes() in (b"old", data), context
        if done.returncode != 0:
            failures += 1
            has_begun = list(out.glob(".kifuset-*/.kifuset-work/*/stamp.json"))
            kifuset(*job.split(), *output, "--resume" if has_begun else "--force")
        assert files(out) == expected, context
        assert not list(out.glob(".kifuset*")), context
    assert failures > 20


def test_tasks_that_take_turns_at_a_large_shard_survive_a_failure(kifuset, library):
    job = "replay in --extra soft --augment all --storage bits --shard-size 100000 -q"
    write_inputs(kifuset.folder / "in")
    kifuset(*job.split(), "--threads", 1, "-o", "whole")
    # With this memory, the rows of a shard cannot wait for one task.
    job += " --threads 2 --memory 1M"
    for number in itertools.count(1, 2):
        shutil.rmtree(kifuset.folder / "out", ignore_errors=True)
        failed = run_with_failure(kifuset, library, job, number, "error", "-o", "out")
        assert failed.returncode in (0, 1), failed.stderr
        kifuset(*job.split(), "--resume", "-o", "out")
        assert dataset_in(kifuset.folder / "out") == files(kifuset.folder / "whole")
        if failed.returncode == 0 and number > 40:
            break


@pytest.mark.parametrize("fault", ["error", pytest.param("kill", marks=pytest.mark.slow)])
@pytest.mark.parametrize("job", [STREAMING, SPILLED], ids=["stream", "spill"])
def test_every_failure_of_an_append_leaves_the_old_dataset_whole(kifuset, library, job, fault):
    out = kifuset.folder / "out"
    before = kifuset.folder / "before"
    write_inputs(kifuset.folder / "in")
    kifuset(*job.replace(" in ", " in/game-2.csa ").split(), "-o", before)
    old_shards = {path: data for path, data in files(before).items() if len(path.parts) > 1}
    job += " --append"
    kifuset(*job.split(), "-o", shutil.copytree(before, kifuset.folder / "whole"))
    expected = files(kifuset.folder / "whole")
    sizes = [manifest(folder)["counts"]["rows"] for folder in (before, kifuset.folder / "whole")]

    failures = 0
    for number, has_failed, context in failures_in_copies(kifuset, library, job, fault, "-o", out):
        if has_failed:
            failures += 1
            assert files(out).items() >= old_shards.items(), context
            assert kifuset.json("verify", out, "--json")[-1]["rows"] in sizes, context
            kifuset(*job.split(), "-o", out, *(["--resume"] if number % 2 else []))
        assert files(out) == expected, context
    assert failures > 30


@pytest.mark.parametrize("fault", ["error", pytest.param("kill", marks=pytest.mark.slow)])
@pytest.mark.parametrize("replaces", [False, True])
def test_every_failure_of_label_leaves_a_whole_dataset(kifuset, library, replaces, fault):
    out = kifuset.folder / "out"
    before = kifuset.folder / "before"
    kifuset(*OLD.split(), "-o", before)
    own_files = {path: data for path, data in files(before).items() if path.suffix == ".npy"}
    job = "label out deep --nodes 5 --threads 1 -q"
    flags = ["--force"] if replaces else []
    if replaces:
        kifuset("label", before, "deep", "--label", "mate")
    shutil.copytree(before, out)
    kifuset(*job.split(), *flags)
    expected = files(out)

    failures = 0
    for _, has_failed, context in failures_in_copies(kifuset, library, job, fault, *flags):
        if has_failed:
            failures += 1
            assert files(out).items() >= own_files.items(), context
            kifuset("verify", out)
            has_begun = list(out.glob(".kifuset-layers/deep/plan.json"))
            kifuset(*job.split(), *(["--resume"] if has_begun else flags))
        assert files(out) == expected, context
    assert failures > 30
