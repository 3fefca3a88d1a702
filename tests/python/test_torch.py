"""Tests the PyTorch loader and dataset."""

import itertools
import json
import os
import re
import subprocess
import sys

import kifuset as package
import numpy as np
import pytest
import torch
from kifuset.torch import Dataset, Loader

from support.hcpe3 import hcpe3_game
from support.paths import GAMES, ROOT
from support.readback import load


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Writes the same games in each storage, with all symmetric copies, and as dlshogi's planes."""
    folder = tmp_path_factory.mktemp("data")
    for storage in "dense", "bits", "compact":
        package.replay(GAMES, folder / storage, storage=storage, augment="none", shard_size=100)
    package.replay(GAMES, folder / "all", augment="all")
    package.replay(GAMES, folder / "dlshogi", encoding="dlshogi", extra="legal")
    return folder


def joined(batches):
    batches = list(batches)
    return {name: torch.cat([batch[name] for batch in batches]) for name in batches[0]}


def names(batches):
    """Returns a number for each row that identifies its game and ply."""
    return [row for batch in batches for row in (1000 * batch["game"] + batch["ply"]).tolist()]


def assert_same(first, second):
    torch.testing.assert_close(first, second, rtol=0, atol=0)


@pytest.mark.parametrize("dtype", [torch.float32, "float16", "bfloat16", torch.uint8])
@pytest.mark.parametrize("channels_last", [False, True])
def test_batches_are_the_stored_rows_ready_for_a_loss(data, dtype, channels_last):
    batches = list(Loader(data / "compact", 400, dtype=dtype, channels_last=channels_last))
    layout = torch.channels_last if channels_last else torch.contiguous_format
    assert all(batch["planes"].is_contiguous(memory_format=layout) for batch in batches)
    rows = joined(batches)
    stored = load(data / "dense")
    assert str(dtype) in str(rows["planes"].dtype)
    assert rows["policy"].dtype == torch.int64
    np.testing.assert_array_equal(rows["planes"].float(), stored["planes"])
    for name in "policy", "game", "ply", "value", "eval":
        np.testing.assert_array_equal(rows[name], np.nan_to_num(stored[name]))
    np.testing.assert_array_equal(rows["has_eval"], ~np.isnan(stored["eval"]))
    assert rows["has_value"].all()
    assert not rows["has_eval"].all()


@pytest.mark.parametrize("channels_last", [False, True])
def test_the_tensors_are_the_arrays_of_the_numpy_loader(data, tmp_path, channels_last):
    (tmp_path / "a.hcpe3").write_bytes(hcpe3_game())
    package.replay(tmp_path / "a.hcpe3", tmp_path / "soft", encoding="dlshogi")
    extra = ["legal", "flags", "index", "source", "symmetry", "turn", "position", "move"]
    options = {"shuffle_buffer": 50, "augment": "mirror", "channels_last": channels_last}
    shares = {data / "dlshogi": 3, tmp_path / "soft": 1}
    pairs = (kind(shares, 200, extra=extra, **options) for kind in (Loader, package.Loader))
    for tensors, arrays in zip(*pairs, strict=True):
        assert_same(tensors, {name: torch.from_numpy(array) for name, array in arrays.items()})


def test_missing_labels_are_masked(tmp_path):
    package.sample(5, tmp_path, method="uniform", label="none")
    [batch] = Loader(tmp_path)
    assert (batch["policy"] == -100).all()
    assert not batch["has_value"].any()
    assert (batch["value"] == 0).all()


def test_every_storage_and_thread_count_gives_the_same_batches(data):
    first, *others = (
        list(Loader(data / storage, 64, shuffle=True, augment="all", threads=threads))
        for storage, threads in [("dense", 1), ("bits", 2), ("compact", 5)]
    )
    for other in others:
        assert_same(other, first)


def test_each_row_gets_a_random_symmetry_with_its_label(data):
    stored = load(data / "all")
    loader = Loader(data / "compact", augment="all", dtype="uint8")
    epochs = []
    for rows in joined(loader), joined(loader):
        # Each loaded row is compared with the four stored symmetric copies of its position.
        copies = stored["planes"].reshape(-1, 4, 105 * 81)
        same_planes = (copies == rows["planes"].reshape(-1, 1, 105 * 81).numpy()).all(2)
        same_policy = stored["policy"].reshape(-1, 4) == rows["policy"][:, None].numpy()
        matches = same_planes & same_policy
        assert matches.any(1).all()
        assert (abs(matches.mean(0) - 0.25) < 0.07).all()
        epochs.append(matches.argmax(1))
    assert 0.15 < (epochs[0] == epochs[1]).mean() < 0.35


def test_a_colour_swap_hides_a_result_that_would_not_survive_it(tmp_path):
    (tmp_path / "a.usi").write_text("k4/5/5/5/4K b - 1 moves 1e2e rep_draw\n" * 50)
    package.replay(tmp_path / "a.usi", tmp_path / "data", augment="none")
    [batch] = Loader(tmp_path / "data", augment="rotate")
    swapped = batch["planes"][:, -1, 0, 0] == 1
    assert swapped.any()
    assert (batch["has_value"] == ~swapped).all()


def test_another_encoding_is_chosen_at_load_time(data):
    rows = joined(Loader(data / "compact", encoding="dlshogi", extra="legal"))
    stored = load(data / "dlshogi")
    np.testing.assert_array_equal(rows["features1"], stored["planes"][:, :62])
    np.testing.assert_array_equal(rows["features2"], stored["planes"][:, 62:])
    np.testing.assert_array_equal(rows["policy"], stored["policy"])
    np.testing.assert_array_equal(np.packbits(rows["legal"], axis=1), stored["legal"])


def test_bits_unpacked_as_on_a_gpu_equal_the_planes(data):
    [bits] = Loader(data / "compact", dtype="bits")
    loader = Loader(data / "compact", dtype=torch.float16, channels_last=True)
    sent = loader._on_device(bits)
    assert_same(sent, next(iter(loader)))
    assert sent["planes"].is_contiguous(memory_format=torch.channels_last)
    [batch] = Loader(data / "compact", device="meta", encoding="dlshogi", extra="legal")
    assert batch["features2"].is_meta
    assert batch["features2"].shape[1:] == (57, 9, 9)


def test_a_held_batch_never_changes_and_a_dropped_one_is_reused(data):
    held = []
    addresses = set()
    for number, batch in enumerate(Loader(data / "compact", 8, threads=1)):
        addresses.add(batch["planes"].data_ptr())
        if number % 10 == 0:
            held.append((batch["planes"][1:3], batch["planes"][1:3].clone()))
        batch["planes"][0] = 7
    assert all(torch.equal(view, copy) and view.max() == 1 for view, copy in held)
    assert len(addresses) <= len(held) + 6


@pytest.mark.parametrize(("world_size", "batch_size"), [(1, 64), (2, 101), (4, 151), (7, 2)])
def test_ranks_see_every_row_once_in_equally_many_batches(data, world_size, batch_size):
    options = {"shuffle": True, "dtype": "bits", "world_size": world_size}
    loaders = [
        Loader(data / "compact", batch_size, rank=rank, **options) for rank in range(world_size)
    ]
    everything = names(Loader(data / "compact"))
    orders = []
    for _ in range(2):
        ranks = [list(loader) for loader in loaders]
        assert {len(batches) for batches in ranks} == {len(loaders[0])}
        orders.append(names(itertools.chain(*ranks)))
        assert sorted(orders[-1]) == everything
    assert abs(np.corrcoef([everything, *orders])[np.triu_indices(3, 1)]).max() < 0.15


@pytest.mark.parametrize("stop", [0, 3, 10])
def test_a_resumed_epoch_equals_an_unbroken_one(data, stop):
    def loader():
        return Loader(data / "compact", 64, shuffle=True, augment="all", seed=5, dtype="uint8")

    unbroken = loader()
    broken = loader()
    resumed = loader()
    expected = [list(unbroken) for _ in range(3)]
    list(broken)
    before = list(itertools.islice(broken, stop))
    resumed.load_state_dict(broken.state_dict())
    resumed.set_epoch(1)
    assert_same([before + list(resumed), list(resumed)], expected[1:])
    with pytest.raises(ValueError, match="shuffle=True, not False"):
        Loader(data / "compact", 64).load_state_dict(broken.state_dict())


@pytest.mark.parametrize("context", [None, "fork", pytest.param("spawn", marks=pytest.mark.slow)])
def test_the_dataset_works_in_a_stock_data_loader(data, context):
    workers = {"num_workers": 2, "multiprocessing_context": context} if context else {}
    unfinished = iter(Loader(data / "compact", 4))
    next(unfinished)
    stock = torch.utils.data.DataLoader(Dataset(data / "compact"), batch_size=50, **workers)
    assert_same(joined(stock), joined(Loader(data / "compact")))


def test_the_soft_policy_comes_as_labels_and_as_a_dense_target(tmp_path):
    (tmp_path / "a.hcpe3").write_bytes(hcpe3_game())
    package.replay(tmp_path / "a.hcpe3", tmp_path / "data", encoding="dlshogi")
    [batch] = Loader(tmp_path / "data")
    assert batch["soft_offsets"].tolist() == [0, 2, 3]
    assert batch["soft_labels"][0] == 59
    assert batch["soft_policy"][0, 59] == 0.75
    assert batch["soft_policy"].sum(1).tolist() == [1, 1]
    assert_same(Dataset(tmp_path / "data")[1]["soft_policy"], batch["soft_policy"][1])


@pytest.mark.slow
def test_two_ddp_ranks_begin_an_epoch_and_three_finish_it(data, tmp_path):
    def train(world_size, batch_size, steps):
        script = ROOT / "tests/support/ddp_rank.py"
        shared = [data / "compact", tmp_path, world_size, batch_size, steps]
        ranks = [
            subprocess.Popen(
                [sys.executable, script, *map(str, [*shared, rank])],
                stdout=subprocess.PIPE,
                env={**os.environ, "GLOO_SOCKET_IFNAME": "lo"},
            )
            for rank in range(world_size)
        ]
        try:
            reports = [json.loads(rank.communicate(timeout=120)[0]) for rank in ranks]
        finally:
            for rank in ranks:
                rank.kill()
        assert len({report["weights"] for report in reports}) == 1
        return [row for report in reports for row in report["rows"]]

    begun = train(2, 32, 4)
    assert len(begun) == 256
    assert sorted(begun + train(3, 20, 1000)) == list(range(len(Dataset(data / "compact"))))


@pytest.mark.slow
def test_the_training_script_beats_a_random_legal_move(tmp_path):
    package.sample(12_000, tmp_path, storage="compact", augment="none", nodes=100)
    flags = ["--steps=120", "--width=24", "--depth=1"]
    command = [sys.executable, ROOT / "scripts/train.py", tmp_path, *flags]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    network, chance = map(float, re.findall(r"([\d.]+)%", printed))
    assert network > 2 * chance
