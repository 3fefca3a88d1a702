"""Tests labels from a user's network, against the same network called by hand."""

import os
import sys

import cshogi
import kifuset as package
import numpy as np
import onnx
import pytest
import torch

from support.models import assert_labels, labels_by_hand, linear_model, write_onnx
from support.paths import GAMES
from support.readback import files, manifest

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
WITH_PYTHON = {"env": os.environ | {"KIFUSET_PYTHON": sys.executable}}


def sampled(folder, n=150, **options):
    options = {"label": "none", "storage": "compact", "shard_size": 128} | options
    package.sample(n, folder, **options)
    return package.open(folder, None)


def model_for(data, seed=0):
    return linear_model(data.shape, data.policy_size, seed)


@pytest.mark.parametrize(
    ("options", "planes"),
    [
        ({"game": "gorogoro"}, {}),
        ({"game": "gorogoro", "encoding": "minimal", "storage": "dense"}, {}),
        ({"game": "minishogi", "extra": ["flags", "legal", "soft"]}, {"view": "mover"}),
        ({"game": "shogi", "storage": "bits", "split": "2/1"}, {"encoding": "dlshogi"}),
        ({"game": "go", "size": 9, "n": 40}, {}),
        ({"game": "go", "size": 9, "n": 40, "encoding": "leela", "storage": "bits"}, {}),
        (
            {"game": "go", "size": 9, "n": 40, "encoding": "leela", "storage": "bits"},
            {"encoding": "pieces"},
        ),
    ],
)
def test_a_layer_equals_the_model_called_by_hand(tmp_path, options, planes):
    sampled(tmp_path, **options)
    before = files(tmp_path)
    data = package.open(tmp_path, None, **planes)
    summary = package.label(
        tmp_path, "net", model=model_for(data), batch_size=7, top_k=5, scale=100, **planes
    )
    assert summary["rows"] == len(data)
    expected = labels_by_hand(data, model_for(data), top_k=5, scale=100)
    assert_labels(package.open(tmp_path, None, labels="net", **planes)[:], expected)
    assert_labels(package.open(tmp_path, None, extra="net", **planes)[:], expected, "net.")
    assert [path.name for path, data in before.items() if files(tmp_path)[path] != data] == [
        "manifest.json"
    ]
    assert package.verify(tmp_path)


@pytest.mark.parametrize("top_k", [1, 9, 1000])
def test_any_number_of_best_moves(tmp_path, top_k):
    data = sampled(tmp_path)
    package.label(tmp_path, "net", model=model_for(data), top_k=top_k)
    expected = labels_by_hand(data, model_for(data), top_k)
    assert_labels(package.open(tmp_path, labels="net")[:], expected)
    package.label(tmp_path, "best", model=model_for(data), top_k=0)
    best = package.open(tmp_path, labels="best")[:]
    assert best["policy"].tolist() == package.open(tmp_path).column("net.policy").tolist()
    assert "soft_offsets" not in best


def test_the_bytes_do_not_depend_on_threads_or_batches(tmp_path):
    for name, options in ("a", {"threads": 1, "batch_size": 3}), ("b", {"threads": 2}):
        package.label(tmp_path / name, "net", model=model_for(sampled(tmp_path / name)), **options)
    assert files(tmp_path / "a") == files(tmp_path / "b")


class Net(torch.nn.Module):
    def __init__(self, data):
        super().__init__()
        torch.manual_seed(0)
        self.body = torch.nn.Sequential(
            torch.nn.BatchNorm2d(data.shape[0]), torch.nn.Flatten(), torch.nn.Dropout()
        )
        self.head = torch.nn.Linear(int(np.prod(data.shape)), data.policy_size + 1)

    def forward(self, planes):
        out = self.head(self.body(planes))
        return out[:, 1:], out[:, :1].tanh()


def test_a_module_works_as_it_is(tmp_path):
    data = sampled(tmp_path)
    net = Net(data).double()
    package.label(tmp_path, "net", model=net)
    assert all(part.training for part in net.modules())

    def by_hand(planes):
        return [out.detach().numpy() for out in net.eval()(torch.from_numpy(planes).double())]

    assert_labels(package.open(tmp_path, labels="net")[:], labels_by_hand(data, by_hand))
    package.sample(10, tmp_path, append=True)
    with pytest.raises(ValueError, match="by another model"):
        package.label(tmp_path, "net", model=Net(data).bfloat16())
    assert package.label(tmp_path, "net", model=net)["rows"] == 20
    package.label(tmp_path, "half", model=Net(data).bfloat16())


def with_item(array, index, item):
    array[index] = item
    return array


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda p, v: p, "must return .policy logits, value., not ndarray"),
        (lambda p, v: (v, p), r"policy has the shape \(\d+,\), not"),
        (lambda p, v: (p[:, 1:], v), "policy has the shape"),
        (lambda p, v: (p, v[1:]), "value has the shape"),
        (lambda p, v: (p, "a"), "arrays of numbers"),
        (
            lambda p, v: (with_item(p, (-1, 0), np.nan), v),
            "NaN among its policy logits for .*/.* [bw] ",
        ),
        (lambda p, v: (p - np.inf, v), "-inf as the logit"),
        (lambda p, v: (p, with_item(v, -1, np.nan)), "the value NaN"),
        (lambda p, v: (p, with_item(v, 0, 1.5)), "the value 1.5, which is not from -1 to 1"),
    ],
)
def test_a_bad_answer_stops_the_job_and_leaves_nothing(tmp_path, answer, words):
    model = model_for(sampled(tmp_path))
    before = files(tmp_path)
    with pytest.raises(package.DataError, match=words):
        package.label(tmp_path, "net", model=lambda planes: answer(*model(planes)))
    assert files(tmp_path) == before
    assert not list(tmp_path.glob(".*"))


def test_a_job_that_the_model_stopped_resumes(tmp_path):
    model = model_for(sampled(tmp_path / "whole"))
    package.label(tmp_path / "whole", "net", model=model, batch_size=2)
    sampled(tmp_path / "out")
    seen = []

    def linear(planes):
        seen.append(len(planes))
        if len(seen) == 100:
            raise MemoryError("too large")
        return model(planes)

    options = {"model": linear, "batch_size": 2, "threads": 1}
    with pytest.raises(MemoryError, match="too large"):
        package.label(tmp_path / "out", "net", **options)
    assert package.layers(tmp_path / "out")["net"]["unfinished"]
    with pytest.raises(package.DataError, match="--resume finishes it"):
        package.label(tmp_path / "out", "net", **options)
    with pytest.raises(ValueError, match="with --top-k 8"):
        package.label(tmp_path / "out", "net", resume=True, top_k=2, **options)
    package.label(tmp_path / "out", "net", resume=True, **options)
    assert sum(seen) <= 300 + 32
    assert files(tmp_path / "out") == files(tmp_path / "whole")


@pytest.mark.parametrize("rows", ["rows", 4])
def test_an_onnx_file_labels_from_the_command_line(kifuset, rows):
    data = sampled(kifuset.folder / "data", n=51)
    by_hand = write_onnx(kifuset.folder / "net.onnx", [data.shape], data.policy_size, rows)
    kifuset("label", "data", "net", "--model", "net.onnx", **WITH_PYTHON)
    kifuset("sample", "-n", 10, "--append", "-o", "data")
    assert kifuset.json("label", "data", "net", "--json", **WITH_PYTHON)[0]["rows"] == 20
    data = package.open(kifuset.folder / "data", labels="net")
    assert_labels(data[:], labels_by_hand(data, by_hand))
    (kifuset.folder / "bad.onnx").write_text("no model")
    for name, words in ("bad.onnx", "is not an ONNX model"), ("none.onnx", "No such file"):
        assert (
            words in kifuset("label", "data", "x", "--model", name, status=1, **WITH_PYTHON).stderr
        )


@pytest.mark.parametrize(("encoding", "planes"), [("dlshogi", 57), ("dlshogi-nyugyoku", 119)])
def test_a_model_of_dlshogi_works_as_it_is(tmp_path, encoding, planes):
    by_hand = write_onnx(tmp_path / "net.onnx", [(62, 9, 9), (planes, 9, 9)], 2187, win_rate=True)
    sampled(tmp_path / "data", game="shogi", n=40)
    package.label(tmp_path / "data", "net", model=tmp_path / "net.onnx")
    data = package.open(tmp_path / "data", encoding=encoding, labels="net")
    assert_labels(data[:], labels_by_hand(data, by_hand))


@pytest.mark.parametrize("job", [{"inputs": [GAMES]}, {"n": 60, "game": "go", "size": 9}])
def test_a_model_labels_a_job(tmp_path, job):
    options = job | {"augment": "none", "storage": "compact", "view": "mover"}
    package.run(options, output=tmp_path / "plain")
    plain = package.open(tmp_path / "plain")
    package.run(options, output=tmp_path / "out", model=model_for(plain), batch_size=50)
    assert_labels(package.open(tmp_path / "out")[:], labels_by_hand(plain, model_for(plain)))
    assert manifest(tmp_path / "out")["config"]["model"] == "<linear>"
    with pytest.raises(package.DataError, match="give it as model="):
        package.run(job, output=tmp_path / "out", append=True)


def test_a_model_relabels_a_teacher_file_and_keeps_its_results(kifuset):
    by_hand = write_onnx(kifuset.folder / "net.onnx", [(62, 9, 9), (57, 9, 9)], 2187, win_rate=True)
    kifuset("replay", GAMES, "--to", "psv", "-o", "old.psv")
    kifuset(
        "replay", "old.psv", "--model", "net.onnx", "--to", "psv", "-o", "new.psv", **WITH_PYTHON
    )
    kifuset("replay", "old.psv", "--encoding", "dlshogi", "--augment", "none", "-o", "data")
    kifuset("label", "data", "net", "--model", "net.onnx", **WITH_PYTHON)
    kifuset("convert", "data", "--labels", "net", "--to", "psv", "-o", "layer.psv")
    data = package.open(kifuset.folder / "data")
    expected = labels_by_hand(data, by_hand)
    moves = [
        data.board(row).decode_move(labels["labels"][0]) for row, labels in enumerate(expected)
    ]
    old = np.fromfile(kifuset.folder / "old.psv", cshogi.PackedSfenValue)
    for name in "new.psv", "layer.psv":
        new = np.fromfile(kifuset.folder / name, cshogi.PackedSfenValue)
        for field in "sfen", "gamePly", "game_result":
            np.testing.assert_array_equal(new[field], old[field])
        np.testing.assert_allclose(new["score"], [row["eval"] for row in expected], atol=1)
        assert [cshogi.move_to_usi(cshogi.move16_from_psv(move)) for move in new["move"]] == moves


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"top_k": 3}, "--top-k needs --model"),
        ({"label": "model"}, "needs --model"),
        ({"label": "none"}, "a layer needs"),
        ({"model": print, "label": "search"}, "cannot be another"),
        ({"model": print, "nodes": 5}, "--nodes needs"),
        ({"model": print, "scale": 0}, "positive"),
        ({"model": print, "encoding": "dlshogi"}, "is for shogi"),
        ({"model": print, "encoding": "minimal"}, "cannot show"),
    ],
)
def test_options_that_do_not_fit_are_refused(tmp_path, options, words):
    sampled(tmp_path, n=5)
    with pytest.raises(ValueError, match=words):
        package.label(tmp_path, "net", **options)
    assert not list(tmp_path.glob(".*"))


def test_a_models_value_does_not_become_a_games_result(tmp_path):
    package.replay(GAMES, tmp_path / "plain", n=5)
    model = model_for(package.open(tmp_path / "plain"))
    package.replay(GAMES, tmp_path / "labelled", n=5, model=model)
    package.replay(tmp_path / "labelled", tmp_path / "copy")
    for name in "labelled", "copy":
        for job in package.replay, package.convert:
            with pytest.raises(package.DataError, match="a model's values"):
                job(tmp_path / name, tmp_path / "out.psv", to="psv")


def test_weights_in_a_file_of_their_own_tell_models_apart(tmp_path):
    data = sampled(tmp_path / "data", n=5)
    path = tmp_path / "net.onnx"
    write_onnx(path, [data.shape], data.policy_size)
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="net.weights")
    package.label(tmp_path / "data", "net", model=path)
    weights = np.fromfile(tmp_path / "net.weights", np.float32)
    (weights / 2).tofile(tmp_path / "net.weights")
    with pytest.raises(ValueError, match="by another model"):
        package.label(tmp_path / "data", "net", model=path)
