"""Tests the scripts that train a network on self-played games and let it play a match."""

import math
import re
import subprocess
import sys

import kifuset as package
import pytest

from support.models import write_onnx
from support.paths import ROOT
from support.readback import manifest


def script(name, *arguments, typed=""):
    command = [sys.executable, ROOT / "scripts" / name, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True, input=typed).stdout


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
    # Wilson's interval for 0 of 6 ends at 39.0%.
    assert printed == "wins 0, draws 0, losses 6: 0.0%\nElo -inf, 95% interval -inf to -77\n"


def test_a_search_makes_a_network_stronger(tmp_path):
    write_onnx(tmp_path / "net.onnx", [(41, 6, 5)], 810)
    flags = ["--simulations=1", "--second-simulations=16", "--games=60"]
    printed = script("match.py", tmp_path / "net.onnx", tmp_path / "net.onnx", *flags)
    wins, draws, losses, _, _, elo, _, low, high = map(int, re.findall(r"-?\d+", printed))
    assert wins < losses / 2
    assert elo == round(400 * math.log10((wins + draws / 2) / (losses + draws / 2)))
    assert low < elo < high < 0


def test_a_tiny_loop_resumes_and_its_network_can_be_played(tmp_path):
    flags = ["--first-games=4", "--games=2", "--simulations=2", "--match-games=2", "--width=4"]
    script("loop.py", tmp_path, *flags, "--generations=1")
    first = (tmp_path / "network-001.pt").read_bytes()
    # This is how a stop between the games and the end of their generation leaves the folder.
    curve = tmp_path / "curve.csv"
    curve.write_text("".join(curve.read_text().splitlines(keepends=True)[:-1]))
    printed = script("loop.py", tmp_path, *flags, "--generations=2")
    assert re.findall(r"generation (\d)", printed) == ["1", "2"]
    assert (tmp_path / "network-001.pt").read_bytes() == first
    assert first != (tmp_path / "network-000.pt").read_bytes()
    assert manifest(tmp_path / "games-002")["engine"]["name"] == "<Network>"

    with pytest.raises(subprocess.CalledProcessError) as refused:
        script("loop.py", tmp_path, *flags, "--game=minishogi")
    assert "began with --game gorogoro" in refused.value.stderr

    typed = "9z9z\nmoves\n3d3c\nundo\nquit\n"
    printed = script("play.py", tmp_path / "latest.pt", "--simulations=4", typed=typed)
    assert " 3d3c " in printed
    assert printed.count("the network plays") == 1
    assert printed.count("|   | 歩| 歩| 歩|   | d") == 2
