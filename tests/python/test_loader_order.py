"""Tests which rows a loader gives, in which order, and how it goes on from a saved state."""

import collections
import copy
import itertools
import json
import pickle
import random

import kifuset
import numpy as np
import pytest
import xxhash
from kifuset import Loader

from support.paths import GAMES, ROOT
from support.readback import load

SIZES = {"a": 3001, "b": 700, "c": 40}


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    """Gorogoro datasets whose rows all differ."""
    folder = tmp_path_factory.mktemp("sets")
    for seed, (name, rows) in enumerate(SIZES.items()):
        options = {"storage": "compact", "augment": "none", "shard_size": 512, "seed": seed}
        kifuset.sample(rows, folder / name, method="uniform", label="none", **options)
    return [folder / name for name in SIZES]


def loader(path, batch_size=64, **options):
    return Loader(path, batch_size, **{"dtype": "bits", "extra": ["index"], **options})


def column(batches, name="index"):
    return [item for batch in batches for item in batch[name].tolist()]


def random_order(draw, sets):
    """Returns the datasets and options of a loader, and the rows that an epoch must hold."""
    paths = draw.sample(sets, draw.randint(1, 3))
    rows = list(range(sum(SIZES[path.name] for path in paths)))
    options = {"seed": draw.randrange(9), "augment": draw.choice(["none", "all"])}
    options |= draw.choice(
        [{}, {"shuffle": True}, {"shuffle_buffer": draw.choice([3, 50, 400, 10**4])}]
    )
    if draw.random() < 0.3:
        options["newest"] = draw.randint(20, 2000)
        rows = rows[-options["newest"] :]
    elif draw.random() < 0.3:
        rows = options["indices"] = draw.choices(rows, k=draw.randint(20, 300))
    return paths, options, rows


@pytest.mark.parametrize("seed", range(40))
def test_each_row_comes_once_through_changes_of_ranks_and_batch_size(sets, seed):
    draw = random.Random(seed)
    paths, options, expected = random_order(draw, sets)
    options["extra"] = ["index", "position", "symmetry"]
    stored = np.concatenate([load(path)["position"] for path in paths])
    state = None
    seen = []
    for stops_left in range(draw.randint(0, 3), -1, -1):
        batch_size = draw.choice([2, 7, 64, 300])
        world_size = draw.randint(1, 5)
        drop_last = stops_left > 0 and draw.random() < 0.3
        stop = draw.randint(0, len(expected) // batch_size // world_size) if stops_left else None
        lengths = set()
        states = []
        for rank in range(world_size):
            runs = []
            for threads in 1, 3:
                ranks = {"rank": rank, "world_size": world_size, "drop_last": drop_last}
                ours = loader(paths, batch_size, threads=threads, **ranks, **options)
                if state:
                    ours.load_state_dict(json.loads(json.dumps(state)))
                # A pass that is run past its end moves on to the next epoch.
                most = stop and min(stop, len(list(pickle.loads(pickle.dumps(ours)))))
                runs.append(list(itertools.islice(ours, most)))
            np.testing.assert_equal(*runs)
            for batch in runs[0]:
                is_upright = batch["symmetry"] == 0
                assert (batch["position"] == stored[batch["index"]])[is_upright].all()
            seen += column(runs[0])
            lengths.add(len(runs[0]))
            states.append(ours.state_dict())
        assert len(lengths) == 1
        assert all(other == states[0] for other in states)
        state = draw.choice(states)
    assert sorted(seen) == sorted(expected)


@pytest.mark.parametrize(
    "options", [{"shuffle": True}, {"shuffle_buffer": 300}, {"weights": np.arange(3001)}]
)
def test_a_resumed_epoch_has_the_batches_of_an_unbroken_one(sets, options):
    unbroken, broken, resumed = (loader(sets[0], augment="all", **options) for _ in range(3))
    before = list(itertools.islice(broken, 29))
    resumed.load_state_dict(broken.state_dict())
    np.testing.assert_equal(before + list(resumed), list(unbroken))
    np.testing.assert_equal(list(resumed), list(unbroken))


@pytest.mark.parametrize("stop", [4, 11])
def test_the_calls_that_lightning_makes_skip_no_batch_and_no_epoch(sets, stop):
    unbroken, broken, resumed = (loader(sets[1], shuffle=True) for _ in range(3))
    seen = column(itertools.islice(broken, stop))
    resumed.load_state_dict(broken.state_dict())
    iter(resumed)
    batches = iter(resumed)
    epoch = stop // len(resumed)
    resumed.sampler.set_epoch(epoch)
    assert seen + column(batches) == [row for _ in range(epoch + 1) for row in column(unbroken)]


def test_the_rest_of_an_epoch_may_have_fewer_rows_than_ranks(sets):
    first = loader(sets[2], 19)
    taken = column(itertools.islice(first, 2))
    rests = []
    for rank in range(3):
        later = loader(sets[2], rank=rank, world_size=3)
        later.load_state_dict(first.state_dict())
        [batch] = later
        rests.append(batch["index"].tolist())
        assert len(batch["planes"]) == len(batch["policy"]) == len(rests[-1])
    assert (taken, rests) == (list(range(38)), [[38], [39], []])


@pytest.mark.parametrize(
    "change",
    [{"shuffle_buffer": 9}, {"seed": 1}, {"newest": 5}, {"epoch_rows": 9}, {"indices": [2, 1]}],
)
def test_a_state_of_another_order_is_refused(sets, change):
    state = loader(sets[0], shuffle=True).state_dict()
    other = loader(sets[0], shuffle=True, **change)
    with pytest.raises(ValueError, match=f"saved with {next(iter(change))}="):
        other.load_state_dict(state)


def test_a_state_fits_the_same_shares_but_not_a_list_in_another_order(sets):
    state = loader({sets[0]: 3, sets[1]: 1}).state_dict()
    loader({sets[0]: 0.75, sets[1]: 0.25}).load_state_dict(state)
    with pytest.raises(ValueError, match="rows_of_datasets"):
        loader(sets[::-1]).load_state_dict(loader(sets).state_dict())


def test_a_copy_of_a_loader_has_its_own_place(sets):
    first = loader(sets[1])
    second = copy.copy(first)
    assert column(first) == column(second) == list(range(700))


SAVED = json.loads((ROOT / "tests/released/loader-states.json").read_text())


@pytest.mark.parametrize("saved", SAVED, ids=lambda saved: saved["name"])
def test_a_released_state_goes_on_with_the_same_batches(sets, saved):
    paths = [sets[0].parent / name for name in saved["datasets"]]
    path = dict(zip(paths, saved["shares"], strict=True)) if "shares" in saved else paths
    ours = Loader(path, dtype="bits", **saved["options"])
    ours.load_state_dict(saved["state"])
    batches = [batch["planes"] for _ in range(2) for batch in ours]
    assert len(batches) == saved["batches"]
    assert xxhash.xxh3_64_hexdigest(np.concatenate(batches).tobytes()) == saved["xxh3 of planes"]


def test_a_buffer_mixes_all_parts_of_a_set_and_differs_by_epoch(tmp_path):
    options = {"storage": "compact", "augment": "none", "shard_size": 30_000}
    kifuset.sample(200_000, tmp_path, method="uniform", label="none", **options)
    ours = loader(tmp_path, 1024, shuffle_buffer=20_000)
    epochs = [[batch["index"] for batch in ours] for _ in range(2)]
    for batch in epochs[0][:-1]:
        assert np.bincount(batch // 20_000, minlength=10).min() > 60
        # The buffer holds 1,000 such stretches, and a random sample of it would have 640.
        assert len(np.unique(batch // 20)) > 550
    places = [np.argsort(np.concatenate(epoch)) for epoch in epochs]
    correlations = np.corrcoef([np.arange(200_000), *places])[np.triu_indices(3, 1)]
    assert abs(correlations).max() < 0.15


def test_an_explicit_shuffle_false_keeps_the_order(sets):
    assert column(loader(sets[1], shuffle=False, shuffle_buffer=100)) == list(range(700))
    assert column(loader(sets[1], shuffle_buffer=1e2)) != list(range(700))


def test_drop_last_gives_only_full_batches_on_every_rank(sets):
    for rank in range(3):
        ours = loader(sets[1], 100, drop_last=True, rank=rank, world_size=3)
        assert [len(batch["index"]) for batch in ours] == [100] * len(ours) == [100, 100]
    assert list(loader(sets[2], drop_last=True)) == []


def test_a_list_is_its_datasets_one_after_another(sets):
    batches = list(loader(sets, extra=["index", "source", "position"]))
    assert column(batches) == list(range(sum(SIZES.values())))
    assert column(batches, "source") == np.repeat([0, 1, 2], list(SIZES.values())).tolist()
    stored = np.concatenate([load(path)["position"] for path in sets])
    assert column(batches, "position") == stored.tolist()


def test_indices_keep_their_order_and_may_be_a_mask_or_a_range(sets):
    assert column(loader(sets, indices=[3700, 5, -1, 5])) == [3700, 5, 3740, 5]
    assert column(loader(sets[2], indices=np.arange(40) % 20 == 3)) == [3, 23]
    assert column(loader(sets[2], indices=range(30, 0, -10), newest=25)) == [30, 20]
    sparse = [3000, 0, 1, 1500, 3001, 3740]
    assert sorted(column(loader(sets, indices=sparse, shuffle_buffer=1000))) == sorted(sparse)


@pytest.mark.parametrize("options", [{}, {"shuffle": True}, {"shuffle_buffer": 200}])
def test_a_mixture_has_its_shares_in_each_batch_and_uses_its_rows_evenly(sets, options):
    shares = dict(zip(sets, [5, 3, 2], strict=True))
    ours = loader(shares, 100, epoch_rows=3000, extra=["index", "source"], **options)
    batches = [batch for _ in range(3) for batch in ours]
    assert len(batches) == 3 * len(ours) == 90
    for batch in batches:
        assert np.bincount(batch["source"]).tolist() == [50, 30, 20]
        assert len(set(batch["source"][:50])) == 3
    counts = np.bincount(column(batches), minlength=3741)
    # Each dataset goes on in the next epoch, and repeats a row only after it has given all.
    assert [set(part) for part in np.split(counts, [3001, 3701])] == [{1, 2}, {3, 4}, {45}]


def test_a_mixture_resumes_on_other_ranks_with_the_same_rows(sets):
    def mixture(*arguments, **options):
        shares = {sets[0]: 0.71, sets[1]: 0, sets[2]: 0.29}
        return loader(shares, *arguments, shuffle_buffer=100, **options)

    whole = column(mixture())
    assert len(whole) == 3041
    ranks = [mixture(50, rank=rank, world_size=2) for rank in range(2)]
    seen = [row for ours in ranks for row in column(itertools.islice(ours, 7))]
    for rank in range(3):
        later = mixture(33, rank=rank, world_size=3)
        later.load_state_dict(ranks[1].state_dict())
        seen += column(later)
    assert collections.Counter(seen) == collections.Counter(whole)
    assert not set(seen) & set(range(3001, 3701))


def test_short_epochs_go_through_a_set_without_repeats(sets):
    ours = loader(sets[1], shuffle=True, epoch_rows=100)
    assert sorted(row for _ in range(7) for row in column(ours)) == list(range(700))


@pytest.mark.parametrize("options", [{}, {"shuffle_buffer": 100}])
def test_rows_are_drawn_by_their_weights_with_replacement(sets, options):
    weights = np.arange(700) % 4 * (np.arange(700) // 100)
    ours = loader(sets[1], 1000, weights=weights, epoch_rows=20_000, **options)
    counts = np.bincount(column(ours), minlength=700)
    assert not counts[weights == 0].any()
    expected = weights[weights > 0] * 20_000 / weights.sum()
    chi_square = ((counts[weights > 0] - expected) ** 2 / expected).sum()
    assert 0.75 < chi_square / len(expected) < 1.25


def test_weights_may_be_given_for_the_chosen_rows_alone(sets):
    assert set(column(loader(sets, newest=3, weights=[0, 1, 0]))) == {3739}
    assert set(column(loader(sets, indices=[9, 4], weights=[1, 0], shuffle_buffer=8))) == {9}
    assert set(column(loader(sets, indices=[9, 4], weights=np.arange(3741) == 4))) == {4}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"weights": [1, 2]}, "each of the 40 rows"),
        ({"weights": [-1] * 40}, "0 or more"),
        ({"weights": [np.nan] * 40}, "finite"),
        ({"weights": [0] * 40}, "add up to 0"),
        ({"indices": [40]}, "out of range"),
        ({"indices": [0.5]}, "array of numbers"),
        ({"indices": [True]}, "40 bools"),
        ({"indices": []}, "no row"),
        ({"newest": 0}, "newest must be"),
        ({"epoch_rows": 1.5}, "epoch_rows must be"),
        ({"shuffle_buffer": True}, "shuffle_buffer must be"),
        ({"extra": "ownership"}, "ownership"),
        ({"dtype": "bfloat16"}, "kifuset.torch.Loader"),
        ({"device": "cuda"}, "kifuset.torch.Loader"),
    ],
)
def test_a_wrong_argument_is_refused_at_once(sets, options, words):
    with pytest.raises((ValueError, IndexError), match=words):
        loader(sets[2], **options)


def test_datasets_that_cannot_be_read_together_are_refused_with_the_reason(sets, tmp_path):
    kifuset.replay(GAMES, tmp_path / "shogi", storage="compact", augment="none")
    kifuset.replay(GAMES, tmp_path / "dlshogi", storage="bits", encoding="dlshogi")
    kifuset.replay(GAMES, tmp_path / "mover", storage="compact", view="mover")
    for path, words in [
        ([sets[0], tmp_path / "shogi"], "a is gorogoro, but .*shogi is shogi"),
        ({tmp_path / "shogi": 1, tmp_path / "dlshogi": 1}, "choose one with encoding="),
        ([tmp_path / "shogi", tmp_path / "mover"], "choose one with view="),
        ([], "is empty"),
        ({sets[0]: 0}, "add up to 0"),
        ({sets[0]: 1, sets[1]: -1}, "0 or more"),
    ]:
        with pytest.raises(ValueError, match=words):
            loader(path)
    with pytest.raises(ValueError, match="not a dict"):
        loader({sets[0]: 1}, newest=5)
    [both] = loader([tmp_path / "shogi", tmp_path / "dlshogi"], 9999, encoding="dlshogi")
    np.testing.assert_array_equal(*np.split(both["planes"], 2))
