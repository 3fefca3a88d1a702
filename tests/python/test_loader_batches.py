"""Tests what the batches of `kifuset.Loader` hold, and what happens in its background threads."""

import json
import os
import signal
import subprocess
import sys
import threading
import time

import kifuset
import numpy as np
import pytest
import xxhash
from kifuset import Loader

from support.hcpe3 import hcpe3_game
from support.paths import GAMES
from support.readback import load, manifest

ORDERS = [{}, {"shuffle": True}, {"shuffle_buffer": 60}]


def joined(batches):
    batches = list(batches)
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


@pytest.fixture(scope="module")
def games(tmp_path_factory):
    folder = tmp_path_factory.mktemp("games")
    kifuset.replay(GAMES, folder, storage="compact", augment="none", shard_size=100)
    return folder


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize(
    "job",
    [
        {"game": "gorogoro", "method": "selfplay", "nodes": 50, "dedup": "merge"},
        {"game": "go", "size": 9, "method": "playout", "encoding": "alphazero"},
    ],
)
def test_a_row_is_the_stored_copy_that_its_index_and_symmetry_name(tmp_path, job, order):
    kifuset.sample(300, tmp_path / "plain", storage="bits", augment="none", shard_size=70, **job)
    kifuset.replay(
        tmp_path / "plain", tmp_path / "all", augment="all", encoding=job.get("encoding")
    )
    stored = load(tmp_path / "all")
    copies = len(manifest(tmp_path / "all")["symmetries"])
    extra = ["index", "symmetry", "turn", "position", "move"]
    rows = joined(Loader(tmp_path / "plain", 50, augment="all", extra=extra, **order))
    assert set(rows["symmetry"]) == set(range(copies))
    places = copies * rows["index"] + rows["symmetry"]
    for name in "planes", "position", "move", "policy", "ply", "value":
        np.testing.assert_array_equal(rows[name], np.nan_to_num(stored[name][places]), name)
    # The last plane shows the side to move: White in Gorogoro, and Black in Go.
    assert (rows["turn"] == (rows["planes"][:, -1, 0, 0] == (job["game"] != "go"))).all()
    if "soft_policy" in rows:
        whole = kifuset.open(tmp_path / "all")
        for soft, place in zip(rows["soft_policy"], places, strict=True):
            row = whole[place]
            np.testing.assert_array_equal(soft[row["soft_labels"]], row["soft_weights"])
            assert np.count_nonzero(soft) == len(row["soft_labels"])


def test_symmetry_is_0_for_a_stored_copy_that_the_loader_did_not_turn(tmp_path):
    kifuset.replay(GAMES, tmp_path, storage="compact", augment="all")
    assert not joined(Loader(tmp_path, dtype="bits", extra="symmetry"))["symmetry"].any()


@pytest.mark.parametrize("order", ORDERS)
def test_a_label_that_one_dataset_lacks_is_unknown_there(games, tmp_path, order):
    (tmp_path / "a.hcpe3").write_bytes(hcpe3_game())
    options = {"storage": "compact", "augment": "none", "dedup": "merge"}
    kifuset.replay([tmp_path / "a.hcpe3"] * 2, tmp_path / "soft", **options)
    rows = joined(Loader({games: 1, tmp_path / "soft": 1}, 64, extra="source", **order))
    np.testing.assert_allclose(rows["soft_policy"].sum(1), rows["source"])
    np.testing.assert_array_equal(rows["count"], 1 + rows["source"])


def test_mate_is_masked_in_the_rows_of_a_dataset_without_it(tmp_path):
    for label in "mate", "none":
        kifuset.sample(20, tmp_path / label, method="uniform", label=label, augment="none")
    [batch] = Loader([tmp_path / "none", tmp_path / "mate"])
    assert batch["has_mate"].tolist() == [False] * 20 + [True] * 20


def test_it_runs_without_pytorch(games):
    code = (
        "import sys; sys.modules['torch'] = None; import kifuset;"
        "print(next(iter(kifuset.Loader(sys.argv[1], 8, shuffle_buffer=99)))['planes'].shape)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, games]) == b"(8, 105, 9, 9)\n"


def test_transform_runs_ahead_in_another_thread_and_the_state_does_not(games):
    threads = []

    def transform(batch):
        threads.append(threading.current_thread())
        return (batch["index"][0],)

    loader = Loader(games, 100, extra="index", transform=transform)
    batches = iter(loader)
    assert next(batches) == (0,)
    deadline = time.monotonic() + 30
    while len(threads) < 2 and time.monotonic() < deadline:
        time.sleep(0.01)
    assert len(threads) >= 2
    assert loader.state_dict()["batch"] == 1
    assert list(batches) == [(100 * number,) for number in range(1, len(loader))]
    assert threading.current_thread() not in threads


def test_an_error_of_transform_reaches_the_caller_after_the_batches_before_it(games):
    loader = Loader(
        games, 100, extra="index", transform=lambda batch: 1 // int(batch["index"][0] - 200)
    )
    seen = []
    with pytest.raises(ZeroDivisionError):
        seen.extend(loader)
    assert len(seen) == loader.state_dict()["batch"] == 2


def test_passes_that_are_left_early_leave_no_threads(games):
    def threads():
        return len(os.listdir("/proc/self/task"))

    before = threads()
    for _ in range(20):
        next(iter(Loader(games, 8, shuffle_buffer=50, transform=dict)))
    deadline = time.monotonic() + 30
    while threads() > before and time.monotonic() < deadline:
        time.sleep(0.01)
    assert threads() <= before


STALLED = """
import os, sys, kifuset

loader = kifuset.Loader(sys.argv[1], **eval(sys.argv[2]))
# A pipe in the place of an array stalls the thread that reads it.
path = sys.argv[1] + "/train/00000/move.npy"
os.remove(path)
os.mkfifo(path)
try:
    print("waiting", flush=True)
    next(iter(loader))
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.mark.parametrize(
    "options",
    [{}, {"verify": False, "shuffle": True}, {"verify": False, "transform": "id"}],
)
def test_ctrl_c_ends_a_wait_for_a_stalled_disk(tmp_path, options):
    kifuset.sample(10, tmp_path, method="uniform", label="none")
    command = [sys.executable, "-c", STALLED, tmp_path, repr(options).replace("'id'", "id")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline() == "waiting\n"
            with open(tmp_path / "train/00000/move.npy", "wb"):
                child.send_signal(signal.SIGINT)
                assert child.communicate(timeout=30)[0] == "interrupted\n"
        finally:
            child.kill()


@pytest.mark.parametrize("order", ORDERS)
def test_a_small_damaged_set_gives_no_batch(tmp_path, order):
    kifuset.sample(1000, tmp_path, method="uniform", label="none", shard_size=100)
    np.load(tmp_path / "train/00017/value.npy", "r+")[5] = 1
    with pytest.raises(kifuset.DataError, match="00017/value.npy was altered"):
        next(iter(Loader(tmp_path, 10, **order)))


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A dataset that is too large to be checked before the first batch. Its shards are one file."""
    folder = tmp_path_factory.mktemp("large")
    options = {"game": "shogi", "method": "uniform", "label": "none", "augment": "none"}
    kifuset.sample(60_000, folder, storage="compact", **options)
    about = manifest(folder)
    [shard] = about["shards"]
    for number in range(1, 80):
        (folder / f"train/{number:05}").mkdir()
        for file in (folder / "train/00000").iterdir():
            os.link(file, folder / f"train/{number:05}" / file.name)
        about["shards"].append({**shard, "path": f"train/{number:05}"})
    (folder / "manifest.json").write_text(json.dumps({**about, "counts": {}}))
    return folder


def damaged_copy(large, folder, shard, array, damage):
    subprocess.run(["cp", "-al", large, folder], check=True)
    path = folder / f"train/{shard:05}/{array}.npy"
    rows = np.load(path)
    damage(rows)
    path.unlink()
    np.save(path, rows)
    assert (
        xxhash.xxh3_64_hexdigest(path.read_bytes())
        != manifest(large)["shards"][0]["checksums"][array]
    )
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("order", [{"shuffle": True}, {"shuffle_buffer": 100_000}])
def test_damage_in_a_large_set_is_found_before_the_epoch_ends(large, tmp_path, order):
    folder = damaged_copy(large, tmp_path / "set", 79, "value", lambda rows: rows.put(7, 1))
    loader = Loader(folder, 4096, dtype="bits", rank=7, world_size=8, **order)
    seen = []
    with pytest.raises(kifuset.DataError, match="00079/value.npy was altered"):
        seen.extend(len(batch["value"]) for batch in loader)
    assert len(seen) < len(loader)
    if "shuffle_buffer" in order:
        assert len(seen) > len(loader) // 2


@pytest.mark.parametrize(
    "options", [{"encoding": "dlshogi"}, {"augment": "all"}, {"extra": "legal"}]
)
def test_a_damaged_position_whose_checksum_is_not_checked_yet_is_an_error(large, tmp_path, options):
    def damage(rows):
        random = np.random.default_rng(0)
        rows[np.arange(len(rows)), random.integers(36, size=len(rows))] = random.integers(
            256, size=len(rows)
        )

    folder = damaged_copy(large, tmp_path / "set", 79, "position", damage)
    errors = []
    # The other shards make the set large, and the damaged one is the last to be checked.
    others = np.arange(79) * 60_000
    for row in range(79 * 60_000, 79 * 60_000 + 40):
        loader = Loader(folder, 1, indices=[row, *others], dtype="bits", **options)
        try:
            next(iter(loader))
        except kifuset.DataError as error:
            errors.append(str(error))
    assert len(errors) > 10
    assert all("train/00079" in error for error in errors)


def test_an_epoch_checks_the_shards_of_its_indices(large, tmp_path):
    folder = damaged_copy(large, tmp_path / "set", 79, "ply", lambda rows: rows.fill(1))
    for indices in [-1], np.arange(80) * 60_000:
        with pytest.raises(kifuset.DataError, match="00079/ply.npy was altered"):
            list(Loader(folder, 8, indices=indices, shuffle_buffer=100))


PEAK_MEMORY = """
import sys, kifuset

def peak():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) << 10

loader = kifuset.Loader(sys.argv[1], dtype="bits", **eval(sys.argv[2]))
before = peak()
print(sum(len(batch["value"]) for batch in loader), peak() - before)
"""


@pytest.mark.slow
@pytest.mark.parametrize("order", [{}, {"shuffle_buffer": 200_000}])
def test_memory_is_the_buffer_and_not_the_set(large, order):
    output = subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, large, repr(order)])
    rows, growth = map(int, output.split())
    assert rows == 4_800_000
    assert growth < 50 << 20
