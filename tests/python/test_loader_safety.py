"""Tests that reading a dataset gives each row once, or says why it cannot."""

import pickle
import subprocess
import sys
import warnings

import kifuset
import pytest
import torch
from kifuset.torch import Dataset, Loader


def write(folder, n=2000, **options):
    options = {"augment": "none", "shard_size": 500, **options}
    kifuset.sample(
        n, folder, method="uniform", label="none", storage="compact", force=True, **options
    )
    return folder


def run_python(code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.mark.parametrize(
    "stored, options, words",
    [
        ("rotate", {"view": "mover"}, "each row comes twice"),
        ("all", {"encoding": "dlshogi"}, "each row comes twice"),
        ("rotate", {"augment": "all"}, "makes again"),
        ("mirror", {"augment": "mirror", "view": "mover"}, "makes again"),
        ("rotate", {"augment": "mirror"}, None),
        ("mirror", {"view": "mover"}, None),
        ("none", {"augment": "all", "view": "mover"}, None),
    ],
)
@pytest.mark.parametrize("reader", [Loader, Dataset])
def test_redundant_stored_copies_get_a_warning(tmp_path, reader, stored, options, words):
    write(tmp_path, n=10, game="shogi", augment=stored)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        reader(tmp_path, **options)
    assert [words in str(warning.message) for warning in caught] == ([True] if words else [])
    assert all(warning.filename == __file__ for warning in caught)


def test_the_rank_is_looked_up_when_a_pass_starts(tmp_path, monkeypatch):
    early = Loader(write(tmp_path), 100, shuffle=True)
    resumed = Loader(tmp_path, 100, shuffle=True)
    resumed.load_state_dict({**early.state_dict(), "batch": 3})
    expected = Loader(tmp_path, 100, shuffle=True, rank=1, world_size=4)
    monkeypatch.setattr(torch.distributed, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.distributed, "get_rank", lambda: 1)
    monkeypatch.setattr(torch.distributed, "get_world_size", lambda: 4)
    assert len(early) == 5
    for batch, wanted in zip(early, expected, strict=True):
        assert torch.equal(batch["planes"], wanted["planes"])
    assert [len(batch["planes"]) for batch in resumed] == [100, 100, 100, 100, 25]


@pytest.mark.parametrize("verify", [False, True])
def test_a_dataset_that_is_replaced_during_reading_is_an_error(tmp_path, verify):
    data = kifuset.open(write(tmp_path), verify=verify)
    first = data[0]["position"]
    pickled = pickle.dumps(data)
    # The same rows again are no replacement.
    write(tmp_path)
    data[500]
    write(tmp_path, seed=1)
    assert (data[0]["position"] == first).all()
    with pytest.raises(kifuset.DataError, match="was replaced"):
        data[:]
    with pytest.raises(kifuset.DataError, match="was replaced"):
        pickle.loads(pickled)


def test_a_failed_read_can_be_tried_again(tmp_path):
    data = kifuset.open(write(tmp_path / "data"))
    (tmp_path / "data").rename(tmp_path / "away")
    with pytest.raises(OSError):
        data[0]
    (tmp_path / "away").rename(tmp_path / "data")
    assert len(data[:]["position"]) == 2000


FORK_DURING_FIRST_READ = """
import os, signal, sys, threading, kifuset

data = kifuset.open(sys.argv[1])
path = sys.argv[1] + "/train/00000/move.npy"
# A pipe in the place of an array holds the first read, until the child has been forked.
os.rename(path, path + ".aside")
os.mkfifo(path)
threading.Thread(target=lambda: data[0], daemon=True).start()
pipe = open(path, "wb")
os.rename(path + ".aside", path)
if os.fork() == 0:
    signal.alarm(10)
    data[0]
    os._exit(0)
print(os.wait()[1], flush=True)
os._exit(0)
"""


def test_a_process_that_is_forked_during_a_first_read_can_read(tmp_path):
    assert run_python(FORK_DURING_FIRST_READ, write(tmp_path)) == "0\n"


TAKE_TOO_MUCH = """
import resource, sys, numpy, kifuset

data = kifuset.open(sys.argv[1])
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
for index in slice(None), numpy.zeros(10**6, int):
    try:
        data[index]
    except MemoryError:
        print("MemoryError")
"""


def test_more_rows_than_memory_holds_raise_memory_error(tmp_path):
    write(tmp_path, n=300_000, game="shogi", shard_size=None)
    assert run_python(TAKE_TOO_MUCH, tmp_path) == "MemoryError\n" * 2
