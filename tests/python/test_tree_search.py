"""Tests the tree search against a naive one from the paper, and against the rules."""

import math
import random

import kifuset
import numpy as np
import pytest
from kifuset import Board, TreeSearch

from oracles import naive_gumbel as naive
from support.models import blank_model, hashed_model, write_onnx

VARIANTS = ["gorogoro", "gorogoro-plus", "minishogi", "judkins", "shogi"]


def start_of(game):
    if game == "go":
        return Board(game="go", size=9, encoding="alphazero")
    return Board(game=game, view="mover")


def labels_of(board):
    return len(board.legal_mask())


def random_boards(game, games, seed=0):
    """Yields every position of some random games, with its moves."""
    dice = random.Random(seed)
    for _ in range(games):
        board = start_of(game)
        while not board.is_game_over() and board.ply < 150:
            yield board
            board = naive.after(board, dice.choice(board.legal_moves()))


def assert_equal_to_naive(found, board, model, simulations, noise):
    move, value, policy = naive.search(board, model, simulations, noise)
    assert found.move == move, board.usi()
    assert math.tanh(found.eval / 1200) == pytest.approx(value, abs=1e-4)
    assert {move: found.policy.get(move, 0) for move in policy} == pytest.approx(policy, abs=2e-4)
    assert list(found.policy.values()) == sorted(found.policy.values(), reverse=True)


@pytest.mark.parametrize("game", [*VARIANTS, "go"])
@pytest.mark.parametrize(
    ("simulations", "temperature"), [(0, 0), (1, 1), (5, 1), (32, 1), (50, 0.5), (300, 1)]
)
def test_the_move_and_the_improved_policy_are_those_of_the_paper(game, simulations, temperature):
    boards = [board for board in random_boards(game, 3) if not naive.mating_moves(board)]
    boards = random.Random(simulations).sample(boards, 3 if simulations > 50 else 10)
    model = hashed_model(labels_of(boards[0]))
    search = TreeSearch(model, simulations, temperature=temperature, seed=7, batch_size=4)
    for draw, (board, found) in enumerate(zip(boards, search.analyse_all(boards), strict=True)):
        noise = naive.gumbel_noise(naive.random_words(7, draw), len(board.legal_moves()))
        assert_equal_to_naive(found, board, model, simulations, temperature * noise)


@pytest.mark.parametrize("game", ["gorogoro", "go"])
def test_the_rows_of_selfplay_are_those_of_the_paper(tmp_path, game):
    board = start_of(game)
    model = hashed_model(labels_of(board))
    planes = {"size": 9, "encoding": "alphazero"} if game == "go" else {"view": "mover"}
    options = {"games": 1, "simulations": 12, "max_moves": 40, "augment": "none", "seed": 3}
    kifuset.selfplay(model, tmp_path / "out", game=game, **planes, **options)
    data = kifuset.open(tmp_path / "out")
    rows = data[:]
    words = naive.random_words(3, 0)
    # The first number draws the length of the opening, which is 0.
    next(words)
    for row in range(len(data)):
        assert (rows["planes"][row] == board.encode()).all()
        move = board.decode_move(rows["policy"][row])
        soft = slice(*rows["soft_offsets"][row : row + 2])
        names = map(board.decode_move, rows["soft_labels"][soft])
        policy = dict(zip(names, rows["soft_weights"][soft].tolist(), strict=True))
        noise = naive.gumbel_noise(words, len(board.legal_moves()))
        if mates := naive.mating_moves(board):
            assert (set(policy), rows["eval"][row]) == (set(mates), 32000)
        else:
            found = kifuset._search.Analysis(move, rows["eval"][row], policy)
            assert_equal_to_naive(found, board, model, 12, noise)
        board.push(move)
    assert board.ply == 40 or board.is_game_over()


@pytest.mark.parametrize("game", VARIANTS)
def test_a_model_that_knows_nothing_finds_every_mate_in_one(game):
    boards = list(random_boards(game, 12 if game == "shogi" else 60))
    mates = list(map(naive.mating_moves, boards))
    search = TreeSearch(blank_model(labels_of(boards[0])), 1, temperature=1)
    assert sum(map(bool, mates)) > 5
    for expected, found in zip(mates, search.analyse_all(boards), strict=True):
        assert (found.eval == 32000) == bool(expected)
        assert not expected or (found.move in expected and set(found.policy) == set(expected))


def test_a_side_in_check_finds_its_mate_in_one():
    boards = [board for board in random_boards("minishogi", 600) if board.is_check()]
    boards = [board for board in boards if naive.mating_moves(board)]
    assert len(boards) > 5
    search = TreeSearch(blank_model(labels_of(boards[0])), 1)
    assert all(found.eval == 32000 for found in search.analyse_all(boards))


def blank_search(board, simulations=400):
    return TreeSearch(blank_model(labels_of(board)), simulations).analyse(board)


def test_a_move_that_leaves_no_legal_reply_wins():
    board = Board("k4/5/KP3/5/5 b - 1", "minishogi")
    assert not naive.mating_moves(board)
    assert naive.after(board, blank_search(board).move).outcome() == ("black", "mate")


def test_the_search_knows_who_wins_by_a_repetition():
    cycle = " 5e4d 1a2b 4d5e 2b1a"
    line = "4k/5/5/5/K4 b - 1 moves" + cycle * 2 + " 5e4d 1a2b 4d5e"
    found = blank_search(Board(line, "minishogi"))
    assert (found.move, found.eval > 3000) == ("2b1a", True)
    # The same repetition is a draw in Gorogoro.
    assert blank_search(Board(line.replace("/K4", "/K4/5"), "gorogoro")).eval < 10


def test_the_search_avoids_the_last_check_of_a_perpetual_one():
    line = "k5/6/6/1R4/6/5K b - 1 moves" + " 5d6d 6a5a 6d5d 5a6a" * 2 + " 5d6d 6a5a"
    board = Board(line, "judkins")
    assert naive.after(naive.after(board, "6d5d"), "5a6a").outcome().winner == "white"
    assert "6d5d" not in blank_search(board, 3000).policy


def test_the_search_walks_into_a_declaration():
    board = Board("+R+R+B+BGGGGS/S8/9/4K4/9/9/9/9/4k4 b 2S4N 1")
    assert not board.can_declare()
    found = blank_search(board, 4000)
    assert found.move in ("5d4c", "5d5c", "5d6c") or found.move[:2] in ("S*", "N*")
    assert found.eval > 1000


@pytest.mark.parametrize(("komi", "passes"), [(7.5, True), (81.5, False)])
def test_in_go_a_side_ends_the_game_only_if_it_wins(komi, passes):
    board = Board("startpos moves ee pass", "go", size=9, komi=komi)
    found = blank_search(board, 1400)
    assert (found.move == "pass") == passes
    assert ("pass" in found.policy) == passes


def test_a_game_that_is_over_has_no_move():
    mated = Board("k4/G4/K4/5/5 w - 1", "minishogi")
    start = Board(game="minishogi")
    first, second = TreeSearch(blank_model(labels_of(start))).analyse_all([mated, start])
    assert first == (None, -32000, {})
    assert start.is_legal(second.move)
    assert start.moves == []


def test_a_board_searches_with_an_onnx_file(tmp_path):
    board = Board("startpos moves 3d3c", "gorogoro")
    model = write_onnx(tmp_path / "net.onnx", [board.encode().shape], labels_of(board))
    found = board.search(model=tmp_path / "net.onnx", simulations=20, view="mover")
    expected = TreeSearch(model, 20, view="mover").analyse(board)
    assert (found.move, found.eval) == (expected.move, pytest.approx(expected.eval, abs=0.01))
    assert found != board.search(model=model, simulations=20)


def test_masked_and_huge_logits_give_a_policy():
    board = Board(game="gorogoro")

    def extreme(planes):
        logits = np.full((len(planes), labels_of(board)), -3e38, np.float32)
        logits[:, board.policy_label("3d3c")] = 3e38
        logits[:, board.policy_label("2d2c")] = -np.inf
        return logits, np.ones(len(planes))

    found = TreeSearch(extreme, 2000, temperature=100).analyse(board)
    assert sum(found.policy.values()) == pytest.approx(1)
    assert math.isfinite(found.eval)


def test_what_a_search_cannot_do_is_refused():
    board = Board(game="gorogoro")
    model = blank_model(labels_of(board))
    with pytest.raises(ZeroDivisionError):
        board.search(model=lambda planes: 1 / 0)
    with pytest.raises(kifuset.DataError, match="policy has the shape"):
        board.search(model=blank_model(3))
    with pytest.raises(ValueError, match="one game"):
        TreeSearch(model).analyse_all([board, Board()])
    with pytest.raises(ValueError, match="100000 at most"):
        board.search(model=model, simulations=100_001)
    with pytest.raises(ValueError, match="temperature takes 0 to 100"):
        TreeSearch(model, temperature=-1).analyse(board)
    with pytest.raises(ValueError, match="use simulations"):
        board.search(100, model=model)
    with pytest.raises(ValueError, match="need a model"):
        board.search(simulations=8)
