"""Tests what every later release must keep: old datasets, flags and names.

The datasets in tests/released are never written again. When a change is meant to alter a seeded
job's bytes, put the checksum that the failure shows into checksums.json.
"""

import inspect
import json
import re
import shutil

import kifuset as package
import numpy as np
import pytest
import xxhash

from support.paths import GAMES, ROOT
from support.readback import load, manifest

RELEASED = ROOT / "tests/released"
DATASETS = sorted((RELEASED / "format-1").iterdir())
# One that has grown, and one each with layers, features, a network's games and Go's targets.
EXTENDED = sorted((RELEASED / "format-1-extended").iterdir())
CHECKSUMS = json.loads((RELEASED / "checksums.json").read_text())
SURFACE = json.loads((RELEASED / "surface.json").read_text())


def test_every_game_and_storage_has_a_dataset(kifuset):
    def choices(flag):
        complaint = kifuset("sample", flag, "?", status=2).stderr
        return re.search(r"possible values: (.*)\]", complaint)[1].split(", ")

    stored = {(manifest(folder)["game"], manifest(folder)["storage"]) for folder in DATASETS}
    assert stored == {(game, form) for game in choices("--game") for form in choices("--storage")}


@pytest.mark.parametrize("folder", DATASETS, ids=lambda folder: folder.name)
def test_a_released_dataset_opens_whole(kifuset, folder):
    kifuset("verify", folder)
    stored = load(folder)
    opened = package.open(folder, None)[:]
    if "planes" not in stored:
        stored["planes"] = load(folder.with_name(folder.name.replace("compact", "dense")))["planes"]
    for name, array in stored.items():
        np.testing.assert_array_equal(opened[name], array, err_msg=name)
    kifuset("replay", folder, "--augment", "none", "-o", "again")
    positions = load(kifuset.folder / "again")["position"]
    np.testing.assert_array_equal(positions, stored["position"][stored["symmetry"] == 0])


@pytest.mark.parametrize("folder", EXTENDED, ids=lambda folder: folder.name)
def test_a_released_dataset_opens_with_its_appends_and_layers(kifuset, folder):
    kifuset("verify", folder)
    about = manifest(folder)
    opened = package.open(folder, None, extra=list(about.get("layers", {})))[:]
    stored = {name: f"{name}.npy" for name in about["arrays"]}
    for name, layer in about.get("layers", {}).items():
        for array in layer["arrays"]:
            stored[name if array == "values" else f"{name}.{array}"] = f"{name}.{array}.npy"
    for key, name in stored.items():
        parts = [np.load(folder / shard["path"] / name) for shard in about["shards"]]
        np.testing.assert_array_equal(opened[key], np.concatenate(parts), err_msg=key)


def test_a_released_dataset_knows_the_inputs_that_it_has(kifuset):
    shutil.copytree(RELEASED / "format-1-extended/grown", kifuset.folder / "out")
    [summary] = kifuset.json("replay", GAMES, "--append", "--json", "-o", "out")
    assert (summary["added_before"], summary["rows"]) == (len(list(GAMES.iterdir())), 0)


@pytest.mark.parametrize("job", CHECKSUMS)
def test_a_seeded_job_has_its_checksum(kifuset, job):
    shutil.copytree(GAMES, kifuset.folder / "games")
    kifuset(*job.split(), "-o", "out")
    shards = json.dumps(manifest(kifuset.folder / "out")["shards"], sort_keys=True)
    assert xxhash.xxh3_64_hexdigest(shards.encode()) == CHECKSUMS[job]


@pytest.mark.parametrize("command", SURFACE["commands"])
def test_a_released_command_has_its_flags_and_an_example(kifuset, command):
    text = kifuset(command, "--help").stdout
    assert set(SURFACE["commands"][command].split()) <= set(re.findall(r"--?[a-z][a-z-]*", text))
    assert re.search(rf"Examples?:\s.*kifuset {command} ", text)


@pytest.mark.parametrize("name", SURFACE["python"])
def test_a_released_function_has_its_parameters(name):
    if name.startswith("torch"):
        pytest.importorskip("torch")
    function = package
    for part in name.split("."):
        function = getattr(function, part)
    released = SURFACE["python"][name].split()
    assert [p for p in inspect.signature(function).parameters if p in released] == released
