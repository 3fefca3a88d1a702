"""Tests Go with `open`, the loader and `encode`."""

import random

import kifuset as package
import numpy as np
import pytest
from kifuset.torch import Loader

from oracles.naive_go import SYMMETRIES, encoded, labels, name, random_game, turned

TEXT, STEPS = random_game(random.Random(1), 13, 120)


def dataset(folder, encoding, storage):
    (folder / "game.sgf").write_text(TEXT)
    options = {"encoding": encoding, "storage": storage, "augment": "none", "shard_size": 50}
    package.replay(folder / "game.sgf", folder / "data", **options)
    return folder / "data"


@pytest.mark.parametrize(
    ("stored", "storage", "wanted"),
    [
        ("pieces", "compact", "pieces"),
        ("alphazero", "bits", "alphazero"),
        ("leela", "dense", "alphazero"),
        ("alphazero", "dense", "leela"),
        ("leela", "bits", "pieces"),
    ],
)
def test_the_loader_turns_history_and_label_together(tmp_path, stored, storage, wanted):
    data = dataset(tmp_path, stored, storage)
    (batch,) = Loader(data, 120, shuffle=True, augment="all", encoding=wanted, dtype="uint8")
    planes, policy = (array[batch["ply"].numpy()] for array in encoded(STEPS, 13, wanted))
    way_up = np.s_[..., :: -1 if wanted == "leela" else 1, :]
    matches = np.array(
        [
            (batch["planes"].numpy() == turned(planes, symmetry)[way_up]).all(axis=(1, 2, 3))
            & (batch["policy"].numpy() == labels(turned(policy, symmetry)[way_up]))
            for symmetry in SYMMETRIES
        ]
    )
    assert matches.any(axis=0).all()
    assert matches.sum(axis=1).min() > 4


def test_history_is_never_made_up(tmp_path):
    with pytest.raises(ValueError, match="earlier boards"):
        package.open(dataset(tmp_path, "pieces", "bits"), encoding="alphazero")


def test_inference_sees_what_training_saw():
    steps = random_game(random.Random(4), 9, 12)[1]
    moves = " ".join(f"{color}:{name(point)}" for _, color, point in steps[:-1])
    planes = package.encode(f"startpos moves {moves}", "go", "alphazero", size=9)
    assert np.array_equal(planes, encoded(steps, 9, "alphazero")[0][-1])
    assert package.decode_move("startpos", 72, "go", "alphazero") == "pd"
    assert package.decode_move("startpos", 300, "go", "leela") == "pd"
    board = "/".join([".X.......", "X........", *["." * 9] * 7])
    legal = package.legal_moves(f"{board} w", "go")
    assert (len(legal), legal[2], legal[81], 0 in legal) == (79, "ca", "pass", False)
    with pytest.raises(package.DataError, match="not an empty point"):
        package.encode(f"{board} w moves ba", "go")
