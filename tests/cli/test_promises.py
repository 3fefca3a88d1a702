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
