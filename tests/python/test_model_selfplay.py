"""Tests self-play by a network as a job. test_tree_search.py tests its search."""

import os
import signal
import sys
import threading
import time

import kifuset as package
import numpy as np
import pytest
import torch

from support.generated import rows
from support.models import blank_model, hashed_model, linear_model, write_onnx
from support.readback import SETS, files, lines, manifest
from support.selfplay import assert_true_results

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SHAPE = (41, 6, 5)
LABELS = 810
SMALL = {"simulations": 4, "max_moves": 30, "storage": "compact", "augment": "none"}


@pytest.mark.parametrize("game", SETS)
def test_rows_carry_the_move_played_and_the_true_result(kifuset, game):
    model = hashed_model(len(package.Board(game=game).legal_mask()))
    options = SMALL | {"game": game, "games": 2 if game == "shogi" else 8, "max_moves": 512}
    summary = package.selfplay(model, kifuset.folder / "out", save_records=True, **options)
    found = rows(kifuset.folder / "out")
    assert assert_true_results(kifuset, game, found)["mate"]
    assert summary["games"] == options["games"]
    assert all(sum(row.soft.values()) == pytest.approx(1) for row in found)
    assert package.verify(kifuset.folder / "out")


def test_a_game_of_go_ends_with_two_passes_and_is_counted(tmp_path):
    options = {"game": "go", "size": 9, "games": 6, "simulations": 2, "opening_plies": 3}
    package.selfplay(blank_model(82), tmp_path, augment="none", **options)
    data = package.open(tmp_path)
    arrays = data[:]
    for number, game in enumerate(lines(tmp_path / "games.jsonl")):
        chosen = np.flatnonzero(arrays["game"] == number)
        board = data.board(chosen[0])
        assert board.sfen().count("X") == 2
        for row in chosen:
            assert board == data.board(row)
            assert arrays["value"][row] == (1 if board.turn == game["result"] else -1)
            board.push(board.decode_move(arrays["policy"][row]))
        assert board.outcome() == (game["result"], "score")
    assert package.verify(tmp_path)


def test_threads_and_the_size_of_batches_do_not_change_the_games(tmp_path):
    model = linear_model(SHAPE, LABELS)
    for threads, batch_size in (1, None), (3, 7):
        folder = tmp_path / str(threads)
        package.selfplay(model, folder, games=150, threads=threads, batch_size=batch_size, **SMALL)
    assert files(tmp_path / "1") == files(tmp_path / "3")
    assert len({game["hash"] for game in lines(tmp_path / "1/games.jsonl")}) > 140


@pytest.mark.parametrize("size", [{"games": 300}, {"n": 5000}])
def test_the_batches_are_large_and_do_not_depend_on_the_threads(tmp_path, size):
    batches = []

    def moody(planes):
        batches.append(len(planes))
        return np.zeros((len(planes), LABELS)), np.full(len(planes), len(planes) / 1000)

    for threads in 1, 4:
        package.selfplay(moody, tmp_path / str(threads), threads=threads, **size, **SMALL)
    assert files(tmp_path / "1") == files(tmp_path / "4")
    assert max(batches) > 80


def test_a_stopped_job_keeps_its_finished_blocks(tmp_path):
    calls = 0
    limit = None

    def model(planes):
        nonlocal calls
        calls += 1
        if calls == limit:
            raise KeyboardInterrupt
        return linear(planes)

    linear = linear_model(SHAPE, LABELS)
    options = SMALL | {"games": 64, "batch_size": 4, "threads": 1, "shuffle": True}
    package.selfplay(model, tmp_path / "whole", **options)
    all_calls = calls
    limit = all_calls + all_calls * 2 // 3
    with pytest.raises(KeyboardInterrupt):
        package.selfplay(model, tmp_path / "stopped", **options)
    package.selfplay(model, tmp_path / "stopped", resume=True, **options)
    assert files(tmp_path / "stopped") == files(tmp_path / "whole")
    assert calls - limit < all_calls * 0.6


def test_ctrl_c_does_not_wait_for_the_running_games(tmp_path):
    started = threading.Event()
    calls = []

    def slow(planes):
        if not started.is_set():
            started.set()
            os.kill(os.getpid(), signal.SIGINT)
        calls.append(time.sleep(0.01))
        return blank_model(LABELS)(planes)

    with pytest.raises(KeyboardInterrupt):
        package.selfplay(slow, tmp_path / "out", games=200, simulations=200, threads=2)
    # One move of one game takes this many calls.
    assert len(calls) < 200


def test_generations_of_players_grow_one_dataset(tmp_path):
    package.selfplay(
        None, tmp_path, games=3, nodes=10, extra="soft", storage="compact", augment="none"
    )
    network = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(1230, LABELS))

    class Player(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.network = network

        def forward(self, planes):
            return self.network(planes), torch.zeros(len(planes))

    package.selfplay(Player(), tmp_path, games=4, simulations=2, append=True)
    package.selfplay(blank_model(LABELS), tmp_path, games=5, temperature=2, append=True)
    games = lines(tmp_path / "games.jsonl")
    assert len({game["hash"] for game in games}) == 12
    first, second = manifest(tmp_path)["appends"]
    assert len(first["engine"]["sha256"]) == 64
    assert (second["config"]["simulations"], second["engine"]) == (2, {"name": "<blank>"})
    for option in {"scale": 6}, {"top_k": 0}:
        with pytest.raises(ValueError, match=r"its --(scale|top-k) is"):
            package.selfplay(blank_model(LABELS), tmp_path, games=1, append=True, **option)
    package.selfplay(None, tmp_path, games=1, nodes=5, append=True)
    first_plies = {row.game: row.ply for row in reversed(rows(tmp_path))}
    assert [first_plies[game] > 0 for game in (0, 3, 12)] == [True, False, True]
    assert package.verify(tmp_path)


def test_the_command_plays_with_an_onnx_file(kifuset):
    write_onnx(kifuset.folder / "net.onnx", [SHAPE], LABELS)
    flags = "--method selfplay --model net.onnx --simulations 4 --games 5 --max-moves 20 --top-k 2"
    with_python = os.environ | {"KIFUSET_PYTHON": sys.executable}
    kifuset("sample", *flags.split(), "-o", "out", env=with_python)
    found = rows(kifuset.folder / "out")
    assert max(len(row.soft) for row in found) == 2
    assert {row.symmetry for row in found} == {0, 1}
    assert max(row.game for row in found) == 4


def test_a_teacher_file_gets_the_results_of_a_models_games(tmp_path):
    options = {"game": "shogi", "games": 2, "simulations": 2, "max_moves": 9, "at_limit": "draw"}
    package.selfplay(hashed_model(2187), tmp_path / "set", augment="none", **options)
    package.selfplay(hashed_model(2187), tmp_path / "direct.psv", to="psv", **options)
    package.replay(tmp_path / "set", tmp_path / "later.psv", to="psv")
    assert len((tmp_path / "direct.psv").read_bytes()) == 18 * 40
    assert (tmp_path / "direct.psv").read_bytes() == (tmp_path / "later.psv").read_bytes()


def test_with_label_model_the_built_in_search_still_plays(tmp_path):
    options = {"games": 2, "nodes": 5, "storage": "compact"}
    package.selfplay(blank_model(LABELS), tmp_path / "labelled", label="model", **options)
    package.selfplay(None, tmp_path / "plain", **options)
    assert lines(tmp_path / "labelled/games.jsonl") == lines(tmp_path / "plain/games.jsonl")
    assert {row.eval for row in rows(tmp_path / "labelled")} == {0}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"games": None}, "needs -n, the number of positions, or --games"),
        ({"nodes": 5}, "use --simulations"),
        ({"engine": "x"}, "cannot both play"),
        ({"label": "search"}, "--label cannot be another"),
        ({"label": "model", "simulations": 3}, "for a model that plays"),
        ({"simulations": 10**6}, "100000 at most"),
        ({"komi": 6.5}, "for Go"),
    ],
)
def test_options_that_do_not_fit_are_refused(tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        package.selfplay(blank_model(LABELS), tmp_path / "out", **{"games": 1} | options)
    assert not (tmp_path / "out").exists()


def test_a_nan_deep_in_a_search_stops_the_job(tmp_path):
    def flawed(planes):
        is_white = planes[:, -1, 0, 0] == 1
        return np.zeros((len(planes), LABELS)), np.where(is_white, np.nan, 0)

    with pytest.raises(package.DataError, match=r"the value NaN, .* w \S+ 1"):
        package.selfplay(flawed, tmp_path / "out", games=1)
