"""Tests that a given option wins over a config, and that random sets of options work together."""

import json
import random
import subprocess

import kifuset as package
import pytest

from support.paths import GAMES
from support.readback import lines, load, manifest

CONFIG = """
n = 20
nodes = 5
shuffle = true
dedup = "first"
extra = ["flags"]
no-hands = true
force = true
"""


@pytest.mark.parametrize(
    "flags, keywords, key, value",
    [
        ("--no-shuffle", {"shuffle": False}, "shuffle", None),
        ("--no-shuffle --shuffle", {"shuffle": True}, "shuffle", True),
        ("--no-dedup", {"dedup": False}, "dedup", None),
        ("--dedup merge --no-dedup", {"dedup": False}, "dedup", None),
        ("--no-extra", {"extra": []}, "extra", None),
        ("--hands", {"no_hands": False}, "no-hands", None),
        ("--depth 1", {"depth": 1}, "nodes", None),
        ("--resume", {"resume": True}, "shuffle", True),
    ],
)
def test_a_given_option_wins_over_the_config(kifuset, flags, keywords, key, value):
    path = kifuset.folder / "job.toml"
    path.write_text(CONFIG)
    kifuset("run", path, *flags.split(), "-o", "command")
    package.run(path, output=kifuset.folder / "python", **keywords)
    for name in "command", "python":
        assert (manifest(kifuset.folder / name)["config"].get(key) or None) == value


@pytest.mark.parametrize(
    "command, flag",
    [
        (["replay", GAMES, "-o", "out", "--seed", 1], "--seed"),
        (["sample", "-n", 5, "-o", "out", "--no-handicap"], "--no-handicap"),
        (["sample", "-n", 5, "-o", "out", "--label", "none", "--max-eval", 9], "--max-eval"),
        (["convert", GAMES, "--to", "usi", "--all-results"], "--all-results"),
        (["convert", GAMES, "--to", "usi", "--has-eval"], "--has-eval"),
        (["convert", GAMES, "--to", "usi", "--force"], "--force"),
    ],
)
def test_an_option_without_effect_gets_a_warning(kifuset, command, flag):
    assert f"warning: {flag} has no effect" in kifuset(*command).stderr


def test_the_summary_of_a_playout_job_says_what_its_value_is_worth(kifuset):
    assert "random play" in kifuset("sample", "-n", 5, "-o", "a").stderr
    selfplay = ["--method", "selfplay", "--nodes", 20]
    assert "random play" not in kifuset("sample", "-n", 5, *selfplay, "-o", "b").stderr


SOURCES = [
    "sample -n 300 --nodes 5",
    "sample -n 300 --game minishogi --method uniform --label none",
    "sample -n 200 --game judkins --method selfplay --nodes 10 --save-records",
    "sample -n 200 --game shogi --label mate --plies 1 --only-mates",
    "sample -n 300 --game go --size 9",
    "replay in",
    "replay in -n 333",
    "replay in --label search --nodes 2",
    "replay stored",
    "replay stored in -n 777",
    "replay stored -n 50 --label none",
    "replay rows.hcpe rows.hcpe3 in",
]
OPTIONS = [
    ["--length 20..", "--length ..110"],
    ["--ending resignation,mate"],
    ["--unique-games"],
    ["--ply 4..", "--ply ..60"],
    ["--has-eval"],
    ["--max-eval 300"],
    ["--winner-only"],
    ["--no-check"],
    ["--fraction 0.5"],
    ["--split 2/1", "--split 1/1/1"],
    ["--exclude few"],
    ["--dedup first", "--dedup merge"],
    ["--shuffle"],
    ["--view mover", "--encoding dlshogi"],
    ["--augment none", "--augment mirror", "--augment all"],
    ["--extra legal", "--extra flags,soft"],
    ["--storage bits", "--storage compact"],
    ["--shard-size 64", "--shard-size 333"],
    ["--threads 1", "--threads 3"],
    ["--memory 1M"],
]


@pytest.mark.parametrize("seed", range(4))
def test_random_options_give_counts_that_add_up_and_a_sound_dataset(kifuset, seed):
    (kifuset.folder / "in").mkdir()
    (kifuset.folder / "in/bad.usi").write_text("startpos moves 7g7f 7g7f\n")
    kifuset("convert", GAMES, GAMES / "game-1.csa", "--to", "csa", "-o", "in/games.csa")
    kifuset("replay", "in", "--shuffle", "--storage", "compact", "-o", "stored")
    kifuset("replay", "in", "-n", 30, "--storage", "compact", "-o", "few")
    for target in "hcpe", "hcpe3":
        kifuset("convert", GAMES, "--to", target, "-o", f"rows.{target}")
    games = kifuset.games("in")
    positions = sum(len(game["moves"]) for game in games)
    read_in_all = {"replay in": positions, "replay stored": positions}

    dice = random.Random(seed)
    written = 0
    for number in range(60):
        source = dice.choice(SOURCES)
        job = " ".join([source, *(dice.choice(each) for each in OPTIONS if dice.random() < 0.25)])
        out = kifuset.folder / f"out{number}"
        command = kifuset.command(*job.split(), "--json", "-o", out)
        done = subprocess.run(command, cwd=kifuset.folder, capture_output=True, text=True)
        if done.returncode != 0:
            assert done.returncode in (1, 2), (job, done.stderr)
            assert "error: " in done.stderr, job
            assert not out.exists(), job
            continue
        written += 1
        summary = json.loads(done.stdout)
        words = source.split()
        read = int(words[words.index("-n") + 1]) if "-n" in words else read_in_all.get(source)
        assert read in (None, summary["positions"]), job
        arrays = load(out)
        kept = int((arrays["symmetry"] == 0).sum())
        assert summary["positions"] == kept + sum(summary["removed"].values()), job
        assert summary["rows"] == len(arrays["symmetry"]) == sum(summary["splits"].values()), job
        assert summary["games"] == len(lines(out / "games.jsonl")), job
        if source in read_in_all:
            assert summary["games"] + sum(summary["removed_games"].values()) == len(games), job
        assert sum(summary["rejected"].values()) == len(lines(out / "rejected.jsonl")), job
        kifuset("verify", out)
    assert written > 30
