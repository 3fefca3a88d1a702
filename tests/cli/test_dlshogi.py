"""Tests other projects' encodings and binary formats against cshogi and naive implementations."""

import gzip

import cshogi
import numpy as np
import pytest
from cshogi import dlshogi

from oracles import reference_tensors as reference
from support.hcpe3 import hcpe3_game
from support.paths import GAMES, SHOGI_CASES
from support.readback import files, lines, load, manifest, move_to_usi, position_to_sfen

HCPE = cshogi.HuffmanCodedPosAndEval
PSV = cshogi.PackedSfenValue


def positions(kifuset, *inputs):
    """Yields each board with the move played there and the game's winner. The board is reused."""
    for line in kifuset("convert", *inputs, "--to", "usi").stdout.splitlines():
        start, moves = line.removeprefix("position ").split(" moves ")
        board = cshogi.Board()
        (*moves, ending) = moves.split()
        board.set_position(start)
        assert ending == "resign"
        winner = (board.turn + len(moves) + 1) % 2
        for usi in moves:
            move = board.move_from_usi(usi)
            yield board, move, winner
            board.push(move)


@pytest.mark.slow
def test_every_real_position_equals_cshogis_planes_labels_and_bytes(kifuset, shared):
    inputs = shared / "corpus/shogi/bulk/wars-csa.tar.gz", SHOGI_CASES / "csa-pi-removed-pieces.csa"
    kifuset("replay", *inputs, "--encoding", "dlshogi", "--storage", "bits", "-o", "out")
    shards = sorted((kifuset.folder / "out/train").iterdir())
    bits, policy = (
        np.concatenate([np.load(shard / name) for shard in shards])
        for name in ("planes.npy", "policy.npy")
    )
    hcpe = np.zeros(len(bits), HCPE)
    psv = np.zeros(len(bits), PSV)
    planes = np.zeros((119, 9, 9), np.float32)
    labels = []
    for row, (board, move, winner) in enumerate(positions(kifuset, *inputs)):
        dlshogi.make_input_features(board, planes[:62], planes[62:])
        assert np.packbits(planes.astype(bool)).tobytes() == bits[row].tobytes(), board.sfen()
        labels.append(dlshogi.make_move_label(move, board.turn))
        move16 = cshogi.move16(move)
        result = 1 if winner == board.turn else -1
        hcpe[row] = 0, 0, np.uint16(move16).view(np.int16), winner + 1, 0
        psv[row] = 0, 0, cshogi.move16_to_psv(move16), board.move_number, result, 0
        board.to_hcp(hcpe["hcp"][row])
        board.to_psfen(psv["sfen"][row])
    assert len(labels) > 225_000
    assert labels == policy.tolist()
    for target, expected in ("hcpe", hcpe), ("psv", psv):
        assert kifuset("convert", *inputs, "--to", target).raw == expected.tobytes()
        again = kifuset("convert", "-", "--from", target, "--to", target, stdin=expected.tobytes())
        assert again.raw == expected.tobytes()


@pytest.mark.parametrize("encoding", ["dlshogi", "pydlshogi", "pydlshogi2"])
@pytest.mark.parametrize("storage", ["dense", "bits"])
def test_scattered_positions_equal_the_naive_encoders(kifuset, encoding, storage):
    flags = ["--game", "shogi", "--method", "uniform", "--nodes", 1, "--augment", "all"]
    kifuset("sample", "-n", 100, *flags, "--encoding", encoding, "--storage", storage, "-o", "out")
    about = manifest(kifuset.folder / "out")
    arrays = load(kifuset.folder / "out")
    for planes, label, packed, code in zip(
        *map(arrays.get, ["planes", "policy", "position", "move"]), strict=True
    ):
        board, hands, turn = reference.parse(position_to_sfen(packed, about))
        view = reference.movers_view(board, hands, turn)
        expected = reference.pydlshogi_planes(*view)
        index = reference.by_file
        drops = reference.HAND
        if encoding == "dlshogi":
            expected = np.concatenate(reference.dlshogi_planes(*view))
            drops = reference.APERY
        elif encoding == "pydlshogi":
            index = reference.by_rank
        else:
            pieces = reference.dlshogi_planes(*view)[0]
            expected = np.concatenate([pieces[:14], pieces[31:45], expected[14:52], expected[66:]])
        np.testing.assert_array_equal(planes, expected)
        if code:
            assert label == reference.label(move_to_usi(code, about), turn, index, drops)
        else:
            assert label == -1


@pytest.mark.parametrize("target", ["hcpe", "hcpe3", "psv"])
def test_exported_rows_come_back_with_their_labels(kifuset, target):
    kifuset("replay", GAMES, "--storage", "compact", "--augment", "all", "-o", "first")
    exported = kifuset("convert", "first", "--split", "train", "--to", target).raw
    (kifuset.folder / f"rows.{target}.gz").write_bytes(gzip.compress(exported * 9))
    kifuset(
        "replay", f"rows.{target}.gz", "--storage", "compact", "--augment", "all", "-o", "again"
    )
    first = load(kifuset.folder / "first")
    again = load(kifuset.folder / "again")
    assert sum(array[0].nbytes for array in first.values()) <= 64
    first["eval"] = np.nan_to_num(first["eval"])
    names = ["position", "move", "policy", "value", "eval"]
    if target == "psv":
        names.append("ply")
    for name in names:
        np.testing.assert_array_equal(again[name], np.concatenate([first[name]] * 9))


def test_export_skips_and_counts_what_it_cannot_hold(kifuset):
    names = ["csa-rest-in-hand-one-king.csa", "kif-short-times-time-up.kif", "usi-resign.usi"]
    job = ["convert", *(SHOGI_CASES / name for name in names), "--to", "hcpe"]
    done = kifuset(*job)
    assert len(done.raw) == 3 * 38
    assert "skipped 4 positions" in done.stderr
    assert len(kifuset(*job, "--all-results").raw) == 6 * 38
    refused = kifuset("convert", "-", "--to", "psv", status=1, stdin=b"k4/5/5/5/4K b -")
    assert "only shogi" in refused.stderr


@pytest.mark.parametrize("memory", ["1G", "1K"])
def test_visit_counts_become_a_soft_policy(kifuset, memory):
    (kifuset.folder / "a.hcpe3").write_bytes(hcpe3_game() * 200)
    kifuset("replay", "a.hcpe3", "-o", "out", "--storage", "compact", "--memory", memory)
    about = manifest(kifuset.folder / "out")
    arrays = load(kifuset.folder / "out")
    assert list(np.diff(arrays["soft_offsets"])) == [2, 2, 1, 1] * 200
    moves = [move_to_usi(code, about) for code in arrays["soft_moves"]]
    assert moves == ["7g7f", "2g2f", "3c3d", "8c8d", "1g1f", "9c9d"] * 200
    assert list(arrays["soft_weights"]) == [0.75, 0.25, 0.75, 0.25, 1, 1] * 200
    assert list(arrays["ply"][:4:2]) == [0, 2]
    assert list(arrays["value"][:4:2]) == [-1, -1]
    assert list(arrays["eval"][:4:2]) == [40, -7]
    kifuset("replay", "out", "-o", "again", "--storage", "compact")
    assert files(kifuset.folder / "again/train") == files(kifuset.folder / "out/train")


def test_bad_binary_records_are_named_by_their_number(kifuset):
    rows = np.frombuffer(kifuset("convert", GAMES, "--to", "hcpe").raw, HCPE).copy()
    rows["bestMove16"][5] = rows["bestMove16"][4]
    rows["gameResult"][7] = 3
    rows["hcp"][9] = 255
    (kifuset.folder / "a.hcpe").write_bytes(rows[:12].tobytes()[:-1])
    found = [(fault["game"], fault["cause"]) for fault in kifuset.faults("a.hcpe")]
    assert found == [(5, "illegal-move"), (7, "syntax"), (9, "bad-position"), (11, "syntax")]
    noise = np.random.default_rng(0).bytes(1 << 18)
    for name in "hcpe", "hcpe3", "psv":
        assert kifuset.faults("-", "--from", name, stdin=noise)


def test_a_dataset_encoded_again_equals_one_made_from_the_records(kifuset):
    other = SHOGI_CASES / "csa-three-games.csa"
    kifuset("replay", GAMES, "--storage", "compact", "--shard-size", 100, "-o", "compact")
    kifuset("replay", other, "compact", other, "--encoding", "dlshogi", "-o", "again")
    kifuset("replay", other, GAMES, other, "--encoding", "dlshogi", "-o", "direct")
    assert files(kifuset.folder / "again/train") == files(kifuset.folder / "direct/train")
    games = lines(kifuset.folder / "again/games.jsonl")
    assert games == lines(kifuset.folder / "direct/games.jsonl")
    refused = kifuset("convert", "compact", "--split", "val", "--to", "psv", status=2)
    assert "only train" in refused.stderr
