"""Exact scores, `--ignore-moves` and `--quiescent`, judged by cshogi."""

import kifuset as package
import numpy as np
import pytest
from cshogi import move16_from_psv, move_cap, move_is_promotion

from support.engines import FakeEngine
from support.generated import PLAIN, rows, sample
from support.paths import GAMES
from support.readback import SETS, load
from support.teacher import (
    as_hcpe,
    board_of,
    has_legal_move,
    position_of,
    random_rows,
    read_rows,
    with_stale_moves,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
MATES = [31999, -31990, 30000, -30001, 32000, 32767, -32768, 29999]


def replay(kifuset, given, *flags, to="psv"):
    """Writes `given` as a file, and returns the rows and the summary of a job on it."""
    name = "in.psv" if "sfen" in given.dtype.names else "in.hcpe"
    given.tofile(kifuset.folder / name)
    job = ["replay", name, "--to", to, "-o", f"out.{to}", "--force", "--json", *flags]
    (summary,) = kifuset.json(*job)
    return read_rows(kifuset.folder / f"out.{to}"), summary


def numbered(given):
    """Each row gets a score of its own, by which a test finds it again."""
    given["score"] = np.arange(1, len(given) + 1)
    return given


def is_quiet(row):
    board = board_of(row)
    move = board.move_from_move16(move16_from_psv(row["move"]))
    is_forcing = row["move"] != 0 and (move_cap(move) or move_is_promotion(move))
    return not board.is_check() and not is_forcing


@pytest.mark.parametrize(
    "flags", [[], ["--dedup", "first"], ["--fraction", "1"], ["--dedup", "merge"], ["--shuffle"]]
)
@pytest.mark.parametrize("to", ["psv", "hcpe"])
def test_scores_plies_and_results_stay_exact(kifuset, flags, to):
    given = random_rows(100)[10:]
    given["score"][: len(MATES)] = MATES
    given["gamePly"][:2] = 0, 65535
    given["move"][20:25] *= to == "hcpe"
    given = as_hcpe(given) if to == "hcpe" else given
    found, _ = replay(kifuset, given, *flags, to=to)
    assert sorted(map(bytes, found)) == sorted(map(bytes, given))
    assert kifuset("convert", f"in.{to}", "--to", to).raw == given.tobytes()


def test_a_dataset_and_max_eval_still_see_every_mate_as_32000(kifuset):
    given = random_rows(len(MATES))
    given["score"] = MATES
    found, _ = replay(kifuset, given, "--max-eval", 31999)
    assert found["score"].tolist() == [29999]
    kifuset("replay", "in.psv", *PLAIN)
    expected = [*(32000 * np.sign(MATES[:-1])), 29999]
    assert load(kifuset.folder / "out")["eval"].tolist() == expected


@pytest.mark.parametrize("flags", [[], ["--no-check"], ["--dedup", "first"]])
def test_ignore_moves_keeps_the_legal_moves_and_counts_the_others(kifuset, flags):
    given = numbered(with_stale_moves(random_rows(3000)))
    is_legal = np.array([has_legal_move(row) for row in given])
    found, summary = replay(kifuset, given, "--ignore-moves", *flags)
    kept = found["score"] - 1
    assert (found["move"] == (given["move"] * is_legal)[kept]).all()
    assert (found["sfen"] == given["sfen"][kept]).all()
    assert len(found) == 3000 - sum(summary["removed"].values())
    assert summary["notes"] == {"ignored-move": (~is_legal).sum()}
    assert 50 < is_legal.sum() < 2000


def test_a_file_whose_every_move_is_stale_needs_the_flag_and_is_told_so(kifuset):
    given = random_rows(5)
    given["move"] = 0xFFFE
    given.tofile(kifuset.folder / "all.bin")
    assert "--ignore-moves" in kifuset("replay", "all.bin", "-o", "out", status=1).stderr
    kifuset("replay", "all.bin", "--ignore-moves", *PLAIN)
    assert load(kifuset.folder / "out")["policy"].tolist() == [-1] * 5
    kifuset("replay", GAMES, *PLAIN)
    (summary,) = kifuset.json(
        "replay", "all.bin", "--ignore-moves", "--append", "--json", "-o", "out"
    )
    assert summary["rows"] == 5


@pytest.mark.parametrize("to", ["psv", "hcpe"])
@pytest.mark.parametrize("flags", [[], ["--fraction", "1"]])
def test_drop_keeps_exactly_the_quiet_rows(kifuset, to, flags):
    given = numbered(random_rows(4000))
    given["move"][::9] *= to == "hcpe"
    quiet = np.array([is_quiet(row) for row in given])
    given = as_hcpe(given) if to == "hcpe" else given
    found, summary = replay(kifuset, given, "--quiescent", "drop", *flags, to=to)
    assert found.tobytes() == given[quiet].tobytes()
    assert summary["removed"]["quiescent"] == (~quiet).sum() > 300
    assert any("no move" in warning for warning in summary["warnings"]) == (to == "psv")


def test_drop_judges_the_moves_of_records_and_of_a_labeller(kifuset):
    for flags in [], ["--label", "search", "--nodes", 50, "--shuffle"]:
        job = ["replay", GAMES, "--to", "psv", "--force", *flags]
        kifuset(*job, "-o", "all.psv")
        kifuset(*job, "--quiescent", "drop", "-o", "quiet.psv")
        expected = [bytes(row) for row in read_rows(kifuset.folder / "all.psv") if is_quiet(row)]
        assert sorted(map(bytes, read_rows(kifuset.folder / "quiet.psv"))) == sorted(expected)


def reaches(board, goal, plies):
    """Whether so many captures and evasions lead to the position `goal`."""
    if plies == 0:
        return position_of(board) == position_of(goal)
    # Each move changes two squares at most.
    if sum(a != b for a, b in zip(board.pieces, goal.pieces, strict=True)) > 2 * plies:
        return False
    for move in [move for move in board.legal_moves if move_cap(move) or board.is_check()]:
        board.push(move)
        is_found = reaches(board, goal, plies - 1)
        board.pop()
        if is_found:
            return True
    return False


def assert_leaves(roots, leaves, summary):
    lengths = leaves["gamePly"].astype(int) - roots["gamePly"]
    for root, leaf, plies in zip(roots, leaves, lengths, strict=True):
        sign = 1 if board_of(root).turn == board_of(leaf).turn else -1
        assert reaches(board_of(root), board_of(leaf), plies)
        assert leaf["score"] == sign * root["score"]
        assert leaf["game_result"] == sign * root["game_result"]
        assert leaf["move"] == (root["move"] if plies == 0 else 0)
        assert not board_of(leaf).is_check() or not len(board_of(leaf).legal_moves)
    assert summary["notes"]["moved-to-leaf"] == (lengths > 0).sum()
    assert summary["notes"]["signs-changed"] == (lengths % 2).sum()
    return lengths


def test_every_leaf_follows_from_its_root_with_the_signs_of_its_mover(kifuset):
    kifuset("replay", GAMES, "--to", "psv", "-o", "games.psv")
    roots = np.concatenate([read_rows(kifuset.folder / "games.psv"), random_rows(130)])
    roots["score"][::7] = -31985
    leaves, summary = replay(kifuset, roots, "--quiescent", "leaf")
    assert {0, 1, 2, 3} <= set(assert_leaves(roots, leaves, summary))
    again, summary = replay(kifuset, leaves, "--quiescent", "leaf")
    assert again.tobytes() == leaves.tobytes()
    assert summary["notes"] == {}


def test_the_leaves_of_real_rows(kifuset, shared):
    roots = read_rows(shared / "corpus/teacher/tatara.psv")
    assert_leaves(roots, *replay(kifuset, roots, "--quiescent", "leaf"))


@pytest.mark.parametrize(
    ("root", "leaf"),
    [
        # A free rook is taken, a defended pawn is not, and an exchange is played to its end.
        ("4k4/9/9/4r4/4P4/9/9/9/3K5 b - 1", "4k4/9/9/4P4/9/9/9/9/3K5 w R 1"),
        ("4k4/9/4g4/4p4/9/9/9/4R4/3K5 b - 1", "4k4/9/4g4/4p4/9/9/9/4R4/3K5 b - 1"),
        ("9/9/9/k3g4/4r4/4P4/9/9/3K5 b - 1", "9/9/9/k8/4g4/9/9/9/3K5 b Rp 1"),
    ],
)
def test_a_line_takes_only_what_gains(kifuset, root, leaf):
    kifuset("replay", "-", "--quiescent", "leaf", *PLAIN, stdin=root.encode())
    assert [row.sfen for row in rows(kifuset.folder / "out")] == [leaf]


def test_duplicates_are_judged_among_the_leaves(kifuset):
    roots = random_rows(400)
    leaves, _ = replay(kifuset, roots, "--quiescent", "leaf")
    both = np.concatenate([roots, leaves])
    found, _ = replay(kifuset, both, "--quiescent", "leaf", "--dedup", "first")
    expected, _ = replay(kifuset, leaves, "--dedup", "first")
    assert found.tobytes() == expected.tobytes()


def test_the_labels_of_the_players_follow_the_mover_of_a_leaf(kifuset):
    record = "N+a\nN-b\n'black_rate:a:1500\n'white_rate:b:2500\nPI\n+\n+7776FU\nT3\n-3334FU\nT4\n"
    record += "+8822UM\nT5\n-3122GI\nT6\n%TORYO\n"
    flags = ["--extra", "rating,time,last-move,soft", "--quiescent", "leaf", *PLAIN]
    kifuset("replay", "-", *flags, stdin=record.encode())
    found = rows(kifuset.folder / "out")
    assert [row.ply for row in found][::3] == [0, 4]
    leaf = found[3]
    assert (leaf.rating.tolist(), leaf.value, leaf.soft, leaf.usi) == ([1500, 2500], -1, {}, None)
    assert np.isnan(leaf.time)
    assert found[0].soft == {"7g7f": 1}
    assert package.verify(kifuset.folder / "out")


@pytest.mark.parametrize("game", SETS)
def test_sampled_leaves_get_labels_of_their_own(kifuset, game):
    found = sample(kifuset, game, 200, "--quiescent", "leaf", "--nodes", 30)
    for row in found:
        board = package.Board(row.sfen, game)
        assert (row.usi, row.eval) == board.search(30)
        assert (row.ply % 2 == 1) == (board.turn == "white")


def test_one_command_runs_the_chain_with_an_engine_or_a_model(kifuset):
    given = with_stale_moves(random_rows(30))
    chain = ["--ignore-moves", "--quiescent", "leaf", "--dedup", "first"]
    leaves, _ = replay(kifuset, given, *chain)
    sfens = [position_of(board_of(row)) + " 1" for row in leaves]
    found, _ = replay(kifuset, given, *chain, "--engine", FakeEngine(kifuset.folder, sfens).path)
    assert all(map(has_legal_move, found))
    assert (found["game_result"] == leaves["game_result"]).all()

    def model(planes):
        return np.zeros((len(planes), 2187)), np.full(len(planes), 0.5)

    options = {"ignore_moves": True, "quiescent": "leaf", "dedup": "first", "to": "psv"}
    folder = kifuset.folder
    package.replay(folder / "in.psv", folder / "net.psv", model=model, scale=756, **options)
    found = read_rows(folder / "net.psv")
    assert (found["sfen"] == leaves["sfen"]).all()
    assert set(found["score"]) == {int(756 * np.log(3))}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--game go --quiescent drop", "for shogi"),
        ("--encoding minimal --quiescent leaf", "minimal encoding"),
        ("--ignore-moves", "for replay"),
    ],
)
def test_options_that_do_not_fit_are_refused(kifuset, flags, message):
    assert message in kifuset("sample", "-n", 1, *flags.split(), "-o", "out", status=2).stderr
