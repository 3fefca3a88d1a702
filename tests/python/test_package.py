"""Tests jobs, `open` and `encode` from Python."""

import json
import resource
import signal
import subprocess
import sys
import threading
import time

import kifuset as package
import numpy as np
import pytest

from support.paths import GAMES, ROOT, SHOGI_CASES
from support.readback import files, load, manifest, move_to_usi, position_to_sfen


def test_jobs_write_what_the_command_writes(kifuset, tmp_path):
    summary = package.replay(GAMES, tmp_path / "a", storage="bits", shard_size=500, extra="flags")
    kifuset(
        "replay", GAMES, "-o", "b", "--storage", "bits", "--shard-size", 500, "--extra", "flags"
    )
    assert files(tmp_path / "a") == files(tmp_path / "b")
    assert summary["games"] == 5
    package.sample(np.int64(9), tmp_path / "c", augment="all", storage="bits")
    package.run(ROOT / "configs/gorogoro.toml", n=9, output=tmp_path / "d")
    assert files(tmp_path / "c") == files(tmp_path / "d")


def test_failures_are_exceptions_and_skipped_games_a_warning(tmp_path):
    out = tmp_path / "out"
    bad = SHOGI_CASES / "bad-csa-cut-move.csa"
    with pytest.raises(ValueError, match="unknown field `storgae`"):
        package.sample(1, out, storgae="bits")
    with pytest.raises(FileNotFoundError, match="missing.csa"):
        package.replay("missing.csa", out)
    with pytest.raises(package.DataError, match="bad-csa-cut-move.csa:8"):
        package.replay([bad, GAMES], out, strict=True)
    with pytest.warns(UserWarning, match="syntax"):
        package.replay([bad, GAMES], out, storage="compact")


def test_other_threads_run_during_a_job_and_ctrl_c_stops_it(tmp_path):
    def interrupt():
        while not (tmp_path / "out").exists():
            time.sleep(0.01)
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        package.sample(10**6, tmp_path / "out", storage="compact")
    assert not (tmp_path / "out").exists()


def test_the_package_carries_the_command_and_needs_no_torch():
    code = "import kifuset.__main__ as m, sys; assert 'torch' not in sys.modules; m.main()"
    done = subprocess.run(
        [sys.executable, "-c", code, "perft", "--depth", "2"], capture_output=True
    )
    assert (done.returncode, done.stdout) == (0, b"900\n")


@pytest.mark.parametrize("storage", ["dense", "bits", "compact"])
def test_open_gives_the_stored_arrays_for_every_kind_of_index(tmp_path, storage):
    package.replay(GAMES, tmp_path / "plain", extra=["flags", "legal"])
    package.replay(
        GAMES, tmp_path / "data", extra=["flags", "legal"], storage=storage, shard_size=300
    )
    stored = load(tmp_path / "plain")
    data = package.open(tmp_path / "data", split="train")
    assert len(data) == len(stored["ply"])
    assert data.shape == (105, 9, 9)
    for index in (
        7,
        -1,
        np.int32(300),
        slice(None),
        slice(900, 5, -7),
        [],
        [5, -5, 5],
        stored["ply"] == 3,
    ):
        rows = data[index]
        assert rows.keys() == stored.keys()
        for name, array in stored.items():
            np.testing.assert_array_equal(rows[name], array[index], strict=True)
    for index in len(data), [0, -len(data) - 1], 1.5:
        with pytest.raises(IndexError):
            data[index]


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("gorogoro", {}),
        ("judkins", {"view": "mover"}),
        ("minishogi", {"encoding": "minimal"}),
        ("shogi", {"encoding": "dlshogi"}),
        ("shogi", {"encoding": "pydlshogi"}),
    ],
)
def test_encode_and_decode_move_agree_with_a_dataset(tmp_path, game, options):
    package.sample(40, tmp_path / "data", game=game, **options)
    about = manifest(tmp_path / "data")
    stored = load(tmp_path / "data")
    sfens = [position_to_sfen(packed, about) for packed in stored["position"]]
    np.testing.assert_array_equal(package.encode(sfens, game=game, **options), stored["planes"])
    np.testing.assert_array_equal(
        package.encode(sfens[3], game, dtype=np.float16, **options), stored["planes"][3]
    )
    for sfen, label, code in zip(sfens, stored["policy"], stored["move"], strict=True):
        if code:
            decoded = package.decode_move(sfen, label, game=game, **options)
            assert decoded == move_to_usi(code, about)


def test_encode_and_decode_move_refuse_what_they_cannot_do():
    with pytest.raises(package.DataError, match="position 1: bad SFEN"):
        package.encode(["startpos", "9/9 x"])
    with pytest.raises(package.DataError, match="cannot show"):
        package.encode("k4/5/5/5/5/4K b P", "gorogoro", "minimal")
    with pytest.raises(package.DataError, match="no legal move"):
        package.decode_move("startpos", 0)
    with pytest.raises(ValueError, match="is for shogi"):
        package.encode([], "gorogoro", "dlshogi")


def flip_last_bit(path):
    data = path.read_bytes()
    path.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))


@pytest.mark.parametrize(
    ("name", "damage", "words"),
    [
        ("train/00001/planes.npy", flip_last_bit, "00001/planes.npy was altered"),
        ("train/00001/value.npy", flip_last_bit, "00001/value.npy was altered"),
        (
            "train/00000/ply.npy",
            lambda path: path.write_bytes(path.read_bytes()[:-2]),
            "ply.npy is damaged",
        ),
        ("train/00000/move.npy", lambda path: path.unlink(), "cannot read .*00000/move.npy"),
        ("manifest.json", lambda path: path.unlink(), "no manifest.json: it is incomplete"),
        (
            "manifest.json",
            lambda path: path.write_text(json.dumps({"format": 2, "kifuset_version": "9"})),
            "manifest.json: format 2 is newer",
        ),
    ],
)
def test_damage_is_named(tmp_path, name, damage, words):
    package.sample(10, tmp_path / "data", shard_size=8)
    damage(tmp_path / "data" / name)
    with pytest.raises((package.DataError, FileNotFoundError), match=words):
        package.open(tmp_path / "data")[:]
    with pytest.raises((package.DataError, FileNotFoundError), match=words):
        package.replay(tmp_path / "data", tmp_path / "again")


@pytest.mark.slow
def test_thousands_of_shards_need_few_file_handles(tmp_path):
    package.sample(1000, tmp_path / "data", label="none", storage="compact", shard_size=1)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (100, limits[1]))
    try:
        assert package.open(tmp_path / "data")[:]["planes"].shape == (2000, 41, 6, 5)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
