"""Tests layers: making, listing and removing them, and reading them."""

import pickle
import shutil

import kifuset as package
import numpy as np
import pytest

from support.models import linear_model
from support.paths import ROOT
from support.readback import files, load, manifest

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
PLAIN = {"storage": "compact", "augment": "none", "shard_size": 100}


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "data"
    package.sample(500, path, nodes=1, split="3/1", view="mover", **PLAIN)
    return path


def joined(batches):
    batches = list(batches)
    return {
        key: np.concatenate([np.asarray(batch[key]) for batch in batches]) for key in batches[0]
    }


@pytest.mark.parametrize("flags", ["--label search --nodes 200", "--label mate --plies 3"])
def test_a_layer_has_the_labels_of_a_replay(kifuset, flags):
    arrays = ["--storage", "compact", "--augment", "none", "--extra", "flags"]
    kifuset("sample", "-n", 400, "--nodes", 1, "--shard-size", 150, *arrays, "-o", "data")
    kifuset("replay", "data", *flags.split(), *arrays, "-o", "anew")
    kifuset("label", "data", "deep", *flags.split())
    layer = package.open(kifuset.folder / "data", labels="deep")[:]
    for name, array in load(kifuset.folder / "anew").items():
        np.testing.assert_array_equal(layer[name], array, err_msg=name)
    stored = np.concatenate(
        [np.load(path) for path in sorted(kifuset.folder.glob("data/*/*/deep.eval.npy"))]
    )
    np.testing.assert_array_equal(stored, layer["eval"])

    same = [["data", "--labels", "deep"], ["anew"]]
    for command in ["show", "--row", 7], ["report"]:
        [ours], [theirs] = (kifuset.json(*command, *names, "--json") for names in same)
        for key in {"move", "eval", "value", "result", "mate_evals"} & theirs.keys():
            assert ours[key] == theirs[key]
    [shown] = kifuset.json("show", "data", "--row", 7, "--json")
    assert (
        shown["layers"]["deep"]["move"]
        == kifuset.json("show", "anew", "--row", 7, "--json")[0]["move"]
    )
    assert "layer deep" in package.report(kifuset.folder / "data").html
    assert "deep: 400 rows" in kifuset("info", "data").stdout


def test_after_an_append_only_the_new_rows_are_labelled(kifuset, folder):
    kifuset("label", folder, "deep", "--nodes", 50)
    package.add_column(folder, "weight", np.arange(len(package.open(folder, None))))
    before = files(folder)
    added = package.sample(200, folder, append=True)["rows"]
    assert package.layers(folder)["deep"]["missing_rows"] == added
    assert package.verify(folder)
    for options in {"labels": "deep"}, {"extra": "deep"}, {"extra": "weight"}:
        with pytest.raises(package.DataError, match="lacks .* rows"):
            package.Loader(folder, **options)
    assert "with --nodes 50" in kifuset("label", folder, "deep", "--nodes", 60, status=2).stderr
    assert "with --label" in kifuset("label", folder, "deep", "--label", "mate", status=2).stderr
    assert kifuset.json("label", folder, "deep", "--json")[0]["rows"] == added
    assert "complete already" in kifuset("label", folder, "deep").stderr

    data = package.open(folder, None)
    with pytest.raises(ValueError, match=f"but {added} rows"):
        package.add_column(folder, "weight", np.arange(len(data)))
    package.add_column(folder, "weight", np.arange(len(data))[-added:])
    assert all(
        files(folder)[path] == data for path, data in before.items() if path.suffix == ".npy"
    )
    kifuset("label", folder, "whole", "--nodes", 50)
    data = package.open(folder, None)
    np.testing.assert_array_equal(data.column("deep.move"), data.column("whole.move"))
    np.testing.assert_array_equal(data.column("weight"), np.arange(len(data)))


def test_a_layer_is_replaced_or_removed_without_a_trace(kifuset, folder):
    before = files(folder)
    kifuset("label", folder, "deep", "--label", "mate")
    opened = package.open(folder, labels="deep")
    plain = package.open(folder)
    assert "other splits" in kifuset("label", f"{folder}:val", "deep", "--force", status=2).stderr
    kifuset("label", folder, "deep", "--nodes", 9, "--force")
    assert kifuset.json("layers", folder, "--json")[0]["deep"]["config"]["nodes"] == 9
    assert not list(folder.rglob("deep.mate.npy"))
    with pytest.raises(package.DataError, match="replaced"):
        opened[:]
    assert len(plain[:]["ply"]) == len(plain)
    kifuset("layers", folder, "--remove", "deep")
    assert files(folder) == before
    with pytest.raises(ValueError, match="has no layer"):
        package.remove_layer(folder, "deep")

    kifuset("label", f"{folder}:val", "deep")
    assert package.layers(folder)["deep"]["rows"] == len(package.open(folder, "val", labels="deep"))
    package.sample(5, folder, force=True)
    assert not list(folder.rglob("deep.*"))


def test_a_users_file_is_not_overwritten(kifuset, folder):
    (folder / "val/00000/deep.eval.npy").write_text("mine")
    before = files(folder)
    assert "in the way" in kifuset("label", folder, "deep", "--force", status=1).stderr
    for name in "value", "planes", "Net", "../x", "":
        kifuset("label", folder, name, status=2)
    assert "takes no --shuffle" in kifuset("label", folder, "x", "--shuffle", status=2).stderr
    assert files(folder) == before


@pytest.mark.parametrize("name", ["deep.eval.npy", "weight.values.npy"])
def test_damage_to_a_layer_is_found(folder, name):
    package.label(folder, "deep", nodes=5)
    package.add_column(folder, "weight", np.ones(len(package.open(folder, None))))
    path = folder / "train/00001" / name
    path.write_bytes(path.read_bytes()[:-4] + b"\1\0\0\0")
    [error] = package.verify(folder)["errors"]
    assert name in error["message"]
    layer = name.split(".")[0]
    with pytest.raises(package.DataError, match=name):
        list(package.Loader(folder, extra=layer))
    with pytest.raises(package.DataError, match=name):
        package.open(folder).column("weight" if layer == "weight" else "deep.eval")


def test_a_damaged_shard_is_not_labelled(folder):
    path = folder / "val/00000/position.npy"
    path.write_bytes(path.read_bytes()[:-4] + b"\xff" * 4)
    with pytest.raises(package.DataError, match="position.npy"):
        package.label(folder, "deep")
    assert not package.layers(folder)


@pytest.mark.parametrize("dtype", [*"?bBhHiIqQefdFD", ">i4"])
@pytest.mark.parametrize("shape", [(), (2, 3)])
def test_a_column_has_any_numeric_type_and_shape(folder, dtype, shape):
    rows = len(package.open(folder, None))
    array = np.asfortranarray(
        np.random.default_rng(0).uniform(0, 100, (rows, *shape)).astype(dtype)
    )
    package.add_column(folder, "mine", array)
    data = package.open(folder, None, extra="mine")
    assert data.column("mine").dtype == np.dtype(dtype).newbyteorder("=")
    np.testing.assert_array_equal(data.column("mine"), array)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(data))[[300, 2]]["mine"], array[[300, 2]]
    )
    np.testing.assert_array_equal(np.load(folder / "train/00001/mine.values.npy"), array[100:200])


def test_a_column_that_does_not_fit_is_refused(folder):
    train = len(package.open(folder))
    before = files(folder)
    with pytest.raises(ValueError, match="split= names one"):
        package.add_column(folder, "weight", np.ones(train))
    with pytest.raises(TypeError, match="numbers"):
        package.add_column(folder, "weight", ["a"] * train)
    assert files(folder) == before
    package.add_column(folder, "weight", np.ones(train), split="train")
    with pytest.raises(ValueError, match="already"):
        package.add_column(folder, "weight", np.zeros(train), split="train")
    package.add_column(f"{folder}:train", "weight", [2] * train, force=True)
    assert set(package.open(folder).column("weight")) == {2}
    with pytest.raises(ValueError, match="is a column"):
        package.open(folder, labels="weight")
    with pytest.raises(ValueError, match='no layer "weigth", only weight; the other values'):
        package.open(folder, extra="weigth")


@pytest.mark.parametrize("order", [{"shuffle": True}, {"shuffle_buffer": 64}])
@pytest.mark.parametrize("loader", ["numpy", "torch"])
def test_symmetries_turn_a_layers_moves_and_keep_to_swappable(tmp_path, order, loader):
    folder = tmp_path / "data"
    # In minishogi, the result of a repetition depends on the colours.
    (tmp_path / "a.usi").write_text("k4/5/5/5/4K b - 1 moves 1e2e rep_draw\n" * 50)
    package.sample(200, tmp_path / "played", game="minishogi", label="none", augment="none")
    package.replay([tmp_path / "played", tmp_path / "a.usi"], folder, **PLAIN)
    data = package.open(folder)
    package.label(folder, "net", model=linear_model(data.shape, data.policy_size), top_k=3)
    package.add_column(folder, "weight", np.arange(len(data), dtype=np.float32))
    make = package.Loader if loader == "numpy" else package.torch.Loader
    options = {"augment": "all", "batch_size": 50, **order}
    extra = ["index", "symmetry", "legal"]
    beside = joined(make(folder, extra=["net", "weight", *extra], **options))
    instead = joined(make(folder, labels="net", extra=extra, **options))
    stored = joined(make(folder, extra=extra, **options))
    for key in "policy", "value", "has_value", "eval", "has_eval", "soft_policy":
        np.testing.assert_array_equal(beside[f"net.{key}"], instead[key], err_msg=key)
    for key in stored:
        np.testing.assert_array_equal(beside[key], stored[key], err_msg=key)
    np.testing.assert_array_equal(beside["weight"], beside["index"])

    # `replay` makes the four copies of each row, from a dataset that has the layer's labels.
    model = linear_model(data.shape, data.policy_size)
    package.replay(
        folder, tmp_path / "copies", model=model, top_k=3, augment="all", storage="compact"
    )
    copies = package.open(tmp_path / "copies")[4 * instead["index"] + instead["symmetry"]]
    np.testing.assert_array_equal(instead["policy"], copies["policy"])
    np.testing.assert_array_equal(instead["soft_labels"], copies["soft_labels"])
    np.testing.assert_array_equal(instead["has_value"], ~np.isnan(copies["value"]))
    assert instead["legal"][np.arange(len(data)), instead["policy"]].all()
    assert not instead["has_value"].all()


def test_a_table_has_the_layers_that_were_asked_for(folder):
    rows = len(package.open(folder, None))
    package.label(folder, "deep", nodes=50)
    package.add_column(folder, "pair", np.arange(2 * rows).reshape(rows, 2))
    table = package.open(folder, None, extra=["deep", "pair"]).to_arrow()
    instead = package.open(folder, None, labels="deep").to_arrow()
    for name in "move", "eval", "policy":
        assert table[f"deep.{name}"] == instead[name]
    assert table["pair"][3].as_py() == [6, 7]


def test_verify_counts_the_positions_that_two_datasets_share(kifuset):
    def positions(name, split):
        data = package.open(kifuset.folder / name, split)
        boards = [data.board(row) for row in range(len(data))]
        return [
            min(copy.sfen().rsplit(" ", 1)[0] for copy in board.symmetries().values())
            for board in boards
        ]

    for name, seed in ("a", 1), ("b", 2):
        kifuset(
            "sample",
            "-n",
            2000,
            "--method",
            "selfplay",
            "--nodes",
            3,
            "--opening-plies",
            "2..4",
            "--split",
            "1/1",
            "--seed",
            seed,
            "--storage",
            "compact",
            "--shard-size",
            500,
            "-o",
            name,
        )
    held = {(name, split): positions(name, split) for name in "ab" for split in ("train", "val")}
    shared = package.verify(kifuset.folder / "a", kifuset.folder / "b")["shared"]
    expected = set(held["a", "train"] + held["a", "val"]) & set(
        held["b", "train"] + held["b", "val"]
    )
    assert (
        shared["positions"] == len(expected) == sum(pair["positions"] for pair in shared["splits"])
    )
    for pair in shared["splits"]:
        first, second = held["a", pair["splits"][0]], held["b", pair["splits"][1]]
        assert pair["positions"] == len(set(first) & set(second))
        assert first[pair["example"][0]] == second[pair["example"][1]]
    assert f"they share {len(expected)} positions" in kifuset("verify", "a", "b").stdout
    assert "they share 0 positions" in kifuset("verify", "a:train", "a:val").stdout
    (kifuset.folder / "b/val/00000/ply.npy").unlink()
    assert kifuset("verify", "a", "b", status=1).stdout.startswith("b: val/00000: ")


@pytest.mark.parametrize(
    "released", sorted((ROOT / "tests/released/format-1").iterdir()), ids=lambda path: path.name
)
def test_a_released_dataset_can_be_labelled(tmp_path, released):
    folder = shutil.copytree(released, tmp_path / "data")
    data = package.open(folder, None)
    package.label(folder, "net", model=linear_model(data.shape, data.policy_size))
    assert package.verify(folder)
    assert manifest(folder)["format"] == 1
    np.testing.assert_array_equal(
        package.open(folder, None, labels="net")[:]["planes"], data[:]["planes"]
    )
