"""Tests the scripts that train a network on self-played games and let it play a match."""

import re
import subprocess
import sys

import kifuset as package
import pytest

from support.paths import ROOT


def script(name, *arguments):
    command = [sys.executable, ROOT / "scripts" / name, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.mark.slow
def test_a_network_that_learns_from_selfplay_beats_a_random_mover(tmp_path):
    data = tmp_path / "data"
    network = tmp_path / "network.pt"
    package.run(ROOT / "configs/gorogoro-selfplay.toml", n=8000, nodes=100, output=data)
    script("train.py", data, "--steps=100", "--width=24", "--depth=1", "--save", network)
    wins, draws, losses = map(
        int, re.findall(r"\d+", script("match.py", network, "random", "--games=40"))[:3]
    )
    assert wins + draws + losses == 40
    assert wins > 32


def test_the_training_script_scores_and_saves_a_network(tmp_path):
    data = tmp_path / "data"
    network = tmp_path / "network.pt"
    package.sample(400, data, nodes=1)
    flags = ["--steps=3", "--batch-size=64", "--width=4", "--depth=1"]
    assert "held-out rows" in script("train.py", data, *flags, "--save", network)
    assert network.exists()


def test_the_score_is_the_first_players():
    printed = script("match.py", "random", "search", "--game=minishogi", "--games=6")
    assert printed == "wins 0, draws 0, losses 6: 0.0%\n"
