"""Tests `Board` against the naive rules, cshogi, and the rows of datasets."""

import copy
import pickle
import random
import xml.etree.ElementTree as ElementTree

import cshogi
import kifuset
import numpy as np
import pytest
from kifuset import Board

from oracles import naive_go, naive_shogi

DECLARABLE = "+R+BKGGSS+P+P/+P+P7/9/9/9/9/9/9/4k4 b RB4P 1"


def random_board(game, moves, **options):
    dice = random.Random(1)
    board = Board(game=game, **options)
    while len(board.moves) < moves and not board.is_game_over():
        board.push(dice.choice(board.legal_moves()))
    return board


@pytest.mark.parametrize("game", naive_shogi.VARIANTS)
def test_random_games_follow_the_naive_rules(game):
    dice = random.Random(0)
    mates = 0
    for _ in range(3 if game == "shogi" else 12):
        board = Board(game=game)
        position = naive_shogi.parse_sfen(game, "startpos")
        sfens = []
        earlier_moves = set()
        while len(sfens) < 300:
            legal = naive_shogi.legal_moves(position)
            assert sorted(board.legal_moves()) == legal
            assert board.sfen() == naive_shogi.to_sfen(position)
            assert board.is_check() == bool(naive_shogi.checkers(position))
            assert board.is_checkmate() == naive_shogi.is_checkmate(position)
            earlier_moves.update(legal)
            assert sorted(filter(board.is_legal, earlier_moves)) == legal
            if not legal:
                assert board.outcome() == ({"b": "white", "w": "black"}[position.turn], "mate")
                mates += 1
                break
            sfens.append(board.sfen())
            move = dice.choice(legal)
            board.push(move)
            position = naive_shogi.apply_move(position, move)
        for move, sfen in zip(reversed(board.moves), reversed(sfens), strict=True):
            assert (board.pop(), board.sfen()) == (move, sfen)
        with pytest.raises(IndexError):
            board.pop()
    assert mates > 0 or game == "shogi"


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_real_games_are_as_in_cshogi(shared):
    positions = 0
    for record in kifuset.read([shared / "corpus/shogi", shared / "corpus/pychess"], game="shogi"):
        board = record.board()
        # cshogi needs both kings.
        if not {"k", "K"} <= set(record.start):
            continue
        peer = cshogi.Board(record.start)
        for move in record.moves:
            board.push(move.usi)
            peer.push_usi(move.usi)
            assert board.sfen() == peer.sfen()
            assert set(board.legal_moves()) == set(map(cshogi.move_to_usi, peer.legal_moves))
            assert (board.is_check(), board.can_declare()) == (peer.is_check(), peer.is_nyugyoku())
            positions += 1
    assert positions > 250_000


@pytest.mark.parametrize(
    ("start", "cycle", "outcome"),
    [
        ("startpos", "5i5h 5a5b 5h5i 5b5a", ("draw", "repetition")),
        ("rbsgk/4p/5/P4/KGSBR b - 1", "5e4d 1a2b 4d5e 2b1a", ("white", "repetition")),
        ("8k/9/7R1/9/9/9/9/9/K8 b - 1", "2c1c 1a2a 1c2c 2a1a", ("white", "perpetual-check")),
    ],
)
def test_the_fourth_occurrence_ends_the_game(start, cycle, outcome):
    board = Board(f"{start} moves {cycle} {cycle}")
    assert (board.is_repetition(3), board.is_repetition(), board.outcome()) == (True, False, None)
    for move in cycle.split():
        assert not board.is_game_over()
        board.push(move)
    assert board.outcome() == outcome
    assert pickle.loads(pickle.dumps(board)).outcome() == outcome
    board.pop()
    assert board.outcome() is None


@pytest.mark.parametrize(("hand", "can_declare"), [("RB", True), ("R4P", False)])
def test_a_declaration_needs_its_points(hand, can_declare):
    sfen = DECLARABLE.replace("RB4P", hand)
    board = Board(sfen)
    assert board.can_declare() == cshogi.Board(sfen).is_nyugyoku() == can_declare
    assert board.outcome() == (("black", "declaration") if can_declare else None)


@pytest.mark.parametrize(
    ("sfen", "move", "rule"),
    [
        ("startpos", "7g7e", "7g7e is illegal: the pawn on 7g cannot reach 7e"),
        ("startpos", "resign", "not a USI move of shogi"),
        ("startpos", "7g7g", "7g7g is illegal"),
        ("4k4/9/9/9/9/9/4P4/9/4K4 b P 1", "P*5e", "already has a pawn on file 5"),
        ("8k/9/7+R1/9/9/9/9/9/K8 b P 1", "P*1b", "a dropped pawn may not give mate"),
    ],
)
def test_an_illegal_move_names_its_rule_and_changes_nothing(sfen, move, rule):
    board = Board(sfen)
    with pytest.raises(ValueError, match=rule):
        board.push(move)
    with pytest.raises(ValueError, match=rule):
        board.policy_label(move)
    with pytest.raises(ValueError, match=f"move 1: .*{rule}"):
        Board(f"{sfen} moves {move}")
    assert (board, board.moves) == (Board(sfen), [])


def test_a_position_tells_its_game():
    assert Board("position startpos moves 7g7f").sfen().endswith(" w - 2")
    assert Board("sgkgs/5/1ppp1/1PPP1/5/SGKGS b - 1") == Board(game="gorogoro")
    assert Board("rbsgk/4p/5/P4/KGSBR w - 1 moves a2a3").moves == ["5d5c"]
    assert Board("/".join(["." * 9] * 9) + " b") == Board(game="go", size=9) != Board(game="go")
    for wrong in {"game": "gorogoro", "size": 9}, {"komi": 6.5}, {"game": "chess"}, {"size": 7}:
        with pytest.raises(ValueError):
            Board(**wrong)


def test_go_follows_the_naive_rules():
    dice = random.Random(0)
    points = [(x, y) for x in range(9) for y in range(9)]
    refused = set()
    for _ in range(3):
        board = Board(game="go", size=9)
        earlier = stones = {}
        steps = []
        for color in "BW" * 90:
            legal = [None]
            for point in points:
                after = None if point in stones else naive_go.after(stones, color, point, 9)
                rule = "occupied" if after is None else "ko" if after == earlier else None
                rule = "suicide" if after is not None and point not in after else rule
                if rule is None:
                    legal.append(point)
                    continue
                refused.add(rule)
                with pytest.raises(ValueError, match=rule):
                    board.push(naive_go.name(point))
            assert sorted(board.legal_moves()) == sorted(map(naive_go.name, legal))
            point = dice.choice(legal)
            steps.append((stones, color, point))
            planes = board.encode("alphazero")
            board.push(naive_go.name(point))
            earlier, stones = stones, naive_go.after(stones, color, point, 9)
        np.testing.assert_array_equal(planes, naive_go.encoded(steps, 9, "alphazero")[0][-1])
    assert refused == {"occupied", "suicide", "ko"}


@pytest.mark.parametrize(("komi", "winner"), [(None, "black"), (81, "draw"), (81.5, "white")])
def test_two_passes_end_a_game_of_go(komi, winner):
    board = Board("startpos moves ee pass", size=9, komi=komi)
    assert board.outcome() is None
    board.push("pass")
    assert copy.copy(board).outcome() == (winner, "score")


@pytest.mark.parametrize("game", ["shogi", "judkins", "go"])
def test_copies_and_pickles_have_the_moves_and_change_on_their_own(game):
    board = random_board(game, 10, view="absolute" if game == "go" else "mover")
    board.pop()
    copies = [
        board.copy(),
        copy.copy(board),
        copy.deepcopy(board),
        pickle.loads(pickle.dumps(board)),
    ]
    for other in copies:
        assert (other, other.moves, other.sfen()) == (board, board.moves, board.sfen())
        np.testing.assert_array_equal(other.encode(), board.encode())
        other.pop()
        assert (len(other.moves), len(board.moves)) == (8, 9)
    assert Board(board.usi()).moves == board.moves


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("shogi", {"encoding": "dlshogi"}),
        ("gorogoro", {"view": "mover"}),
        ("go", {"size": 9, "encoding": "alphazero"}),
    ],
)
def test_the_board_of_a_row_gives_the_arrays_of_that_row(tmp_path, game, options):
    kifuset.sample(40, tmp_path, game=game, extra="legal", augment="all", **options)
    data = kifuset.open(tmp_path)
    stored = {path.stem: np.load(path) for path in (tmp_path / "train/00000").glob("*.npy")}
    for row in range(len(data)):
        board = pickle.loads(pickle.dumps(data.board(row)))
        np.testing.assert_array_equal(board.encode(), stored["planes"][row])
        mask = np.unpackbits(stored["legal"][row], count=data.policy_size)
        np.testing.assert_array_equal(board.legal_mask(), mask)
        label = stored["policy"][row]
        assert board.policy_label(board.decode_move(label)) == label
        assert board.ply == stored["ply"][row]
        if stored["symmetry"][row] == 0:
            copies = board.symmetries()
        name = data.manifest["symmetries"][stored["symmetry"][row]]
        np.testing.assert_array_equal(copies[name].encode(), stored["planes"][row])
    with pytest.raises(ValueError, match="names no legal move"):
        board.decode_move(-1)


def test_dlshogi_labels_are_those_of_cshogi():
    from cshogi.dlshogi import make_move_label

    board = random_board("shogi", 41)
    peer = cshogi.Board(board.sfen())
    for move in peer.legal_moves:
        label = make_move_label(move, peer.turn)
        assert board.policy_label(cshogi.move_to_usi(move), "dlshogi") == label


def test_a_symmetric_copy_has_the_turned_moves():
    copies = Board("startpos moves 7g7f 3c3d").symmetries()
    assert {name: board.moves for name, board in copies.items()} == {
        "identity": ["7g7f", "3c3d"],
        "rotate": ["3c3d", "7g7f"],
        "mirror": ["3g3f", "7c7d"],
        "rotate-mirror": ["7c7d", "3g3f"],
    }
    assert (copies["rotate"].pop(), copies["rotate"].turn) == ("7g7f", "black")


def test_the_search_and_the_solver_give_what_the_labels_and_the_naive_solver_do(tmp_path):
    kifuset.sample(120, tmp_path, game="gorogoro", augment="none")
    data = kifuset.open(tmp_path)
    lengths = set()
    for row in range(len(data)):
        board = data.board(row)
        assert board.search() == (board.decode_move(data[row]["policy"]), data[row]["eval"])
        position = naive_shogi.parse_sfen("gorogoro", board.sfen())
        mate = board.solve_mate(3)
        assert (mate and mate.plies) == naive_shogi.shortest_mate(position, 3)
        assert mate is None or mate.move in naive_shogi.mating_moves(position, mate.plies)
        lengths.add(mate and mate.plies)
    assert lengths == {None, 1, 3}
    assert board.search(nodes=1e3) == board.search("1k")
    for wrong in (
        Board(game="go").search,
        lambda: board.search(depth=0),
        lambda: board.solve_mate(99),
    ):
        with pytest.raises(ValueError):
            wrong()


def test_the_picture_has_the_pieces_the_hands_and_the_last_move():
    image = ElementTree.fromstring(Board("startpos moves 7g7f 3c3d 8h2b+")._repr_svg_())
    classes = [element.get("class") for element in image.iter()]
    assert [classes.count(name) for name in ("piece", "from", "to")] == [39, 1, 1]
    assert {"White to move", "Black 角", "馬"} <= {text.strip() for text in image.itertext()}
    image = ElementTree.fromstring(Board("startpos moves ee cc", size=9).svg())
    assert len(image.findall(".//{*}circle")) == 2
