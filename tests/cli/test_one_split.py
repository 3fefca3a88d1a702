"""Tests `DIR:val` wherever a dataset is an input, and `info`."""

import shlex
import shutil

import kifuset as package
import numpy as np
import pytest

from support.paths import GAMES, ROOT
from support.readback import lines, load, manifest

SELFPLAY = "sample --method selfplay -n 1500 --nodes 20 --split 6/2/2 --shard-size 300"


@pytest.fixture
def val(kifuset):
    """Writes the dataset `data`, and returns the arrays of its split `val`."""
    kifuset(*SELFPLAY.split(), "--storage", "compact", "-o", "data")
    shards = sorted((kifuset.folder / "data/val").iterdir())
    names = ["position", "game", "symmetry"]
    return {
        name: np.concatenate([np.load(shard / f"{name}.npy") for shard in shards]) for name in names
    }


def test_a_job_takes_the_rows_and_the_games_of_one_split(kifuset, val):
    [summary] = kifuset.json("replay", "data:val", "--json", "-o", "out")
    out = load(kifuset.folder / "out")
    np.testing.assert_array_equal(out["position"], val["position"])
    old_games = lines(kifuset.folder / "data/games.jsonl")
    new_games = lines(kifuset.folder / "out/games.jsonl")
    assert [new_games[game] for game in out["game"]] == [old_games[game] for game in val["game"]]
    assert (summary["games"], summary["warnings"]) == (len(set(val["game"])), [])

    [both] = kifuset.json("replay", "data:val", "data", "--json", "-o", "both")
    assert both["games"] == summary["games"] + len(old_games)
    [rest] = kifuset.json("replay", "data", "--exclude", "data:val", "--json", "-o", "rest")
    assert rest["removed"]["exclude"] == sum(val["symmetry"] == 0)
    assert "input" in kifuset("replay", "data:val", "-o", "data", "--force", status=1).stderr


def test_the_other_commands_take_one_split(kifuset, val):
    sfens = kifuset("convert", "data", "--split", "val", "--to", "sfen").stdout
    assert kifuset("convert", "data:val", "--to", "sfen").stdout == sfens
    assert f"{sum(val['symmetry'] == 0):,} positions" in kifuset("check", "data:val").stderr
    [row] = kifuset.json("show", "data:val", "--json")
    assert (row["shard"], row["sfen"].split()[:3]) == ("val/00000", sfens.split()[:3])
    for command in "verify", "report", "info":
        assert kifuset.json(command, "data:val", "--json")[0]["rows"] == len(val["game"])
    assert kifuset.json("report", "data:val", "--json")[0]["games"] == len(set(val["game"]))
    (kifuset.folder / "data/test/00000/value.npy").unlink()
    kifuset("verify", "data:val")
    kifuset("verify", "data:test", status=1)


def test_python_takes_one_split(kifuset, val):
    path = f"{kifuset.folder}/data:val"
    np.testing.assert_array_equal(package.open(path).column("position"), val["position"])
    batches = package.Loader(path, 100, extra="position")
    np.testing.assert_array_equal(np.concatenate([b["position"] for b in batches]), val["position"])
    assert sum(1 for _ in package.read(path)) == sum(val["symmetry"] == 0)
    with pytest.raises(ValueError, match="names one split"):
        package.open(path, "train")


def test_a_wrong_split_is_refused_and_a_real_name_with_a_colon_is_kept(kifuset, val):
    for command in "check", "verify", "info", "show":
        assert "only test, train, val" in kifuset(command, "data:dev", status=2).stderr
    assert "not a dataset" in kifuset("check", f"{GAMES}:val", status=1).stderr
    (kifuset.folder / "data:val").write_text("startpos moves 7g7f\n")
    assert "1 position in 1 game" in kifuset("check", "data:val").stderr


@pytest.mark.parametrize(
    "job",
    [
        SELFPLAY,
        "sample -n 20 --seed 7 --encoding minimal",
        "sample -n 900 --material GS2Pg3p --on-board 4.. --only-mates --plies 3",
        "sample -n 20 --method reachable --depth 2 --extra flags,legal --view mover",
        "sample -n 20 --game go --size 9 --encoding leela --storage bits",
        'replay "it\'s $games" --dedup merge --shuffle --ply 8.. --ending resign,mate',
        "replay ./-games -n 99 --from csa --all-results --encoding dlshogi --fraction 0.5",
    ],
)
def test_the_command_that_info_prints_writes_the_same_dataset(kifuset, job):
    for name in "it's $games", "-games":
        shutil.copytree(GAMES, kifuset.folder / name)
    kifuset(*shlex.split(job), "-o", "my data")
    before = manifest(kifuset.folder / "my data")
    fields = dict(
        (line[:12].strip(), line[12:]) for line in kifuset("info", "my data").stdout.splitlines()
    )
    assert fields["rows"].startswith(f"{before['counts']['rows']:,} in ")
    shutil.rmtree(kifuset.folder / "my data")
    kifuset(*shlex.split(fields["command"])[1:])
    after = manifest(kifuset.folder / "my data")
    assert (after["shards"], after["config"]) == (before["shards"], before["config"])


def test_info_reads_every_released_dataset(kifuset):
    for folder in (ROOT / "tests/released/format-1").iterdir():
        [info] = kifuset.json("info", folder, "--json")
        assert f"{info['game']}-{info['storage']}" == folder.name
