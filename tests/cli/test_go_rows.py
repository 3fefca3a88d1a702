"""Tests datasets of Go: planes, labels, symmetries and playouts."""

import random

import numpy as np
import pytest

from oracles import go_records, naive_go
from oracles.naive_go import SYMMETRIES, after, encoded, labels, random_game, region, turned
from support.paths import GAMES, GO_CASES
from support.readback import files, lines, load, manifest

PLAIN = ["--augment", "none"]
# The oracle is slow, so it checks only every 50th game of the large archives.
STEP = 50


def board_of(planes):
    return {(x, y): "BW"[side] for side, y, x in np.argwhere(planes[:2]).tolist()}


@pytest.mark.parametrize(
    ("size", "encoding", "storage"),
    [
        (size, encoding, ["bits", "dense"][(size + len(encoding)) // 2 % 2])
        for size in (9, 13, 19)
        for encoding in ("pieces", "alphazero", "leela")
    ],
)
def test_every_row_under_every_symmetry(kifuset, tmp_path, size, encoding, storage):
    text, steps = random_game(random.Random(size), size, 200)
    job = ["--encoding", encoding, "--storage", storage, "--augment", "all"]
    kifuset("replay", "-", "-o", "data", *job, stdin=text.encode())
    rows = load(tmp_path / "data")
    about = manifest(tmp_path / "data")
    assert (about["symmetries"], about["policy_size"]) == (SYMMETRIES, size * size + 1)
    planes, policy = encoded(steps, size, encoding)
    way_up = np.s_[..., :: -1 if encoding == "leela" else 1, :]
    for index, symmetry in enumerate(SYMMETRIES):
        assert np.array_equal(rows["planes"][index::8], turned(planes, symmetry)[way_up])
        assert np.array_equal(rows["policy"][index::8], labels(turned(policy, symmetry)[way_up]))
        assert np.array_equal(rows["move"][index::8], 1 + labels(turned(policy, symmetry)))
    assert rows["value"][::8].tolist() == [1 if color == "W" else -1 for _, color, _ in steps]

    stones = np.unpackbits(rows["position"][::8, 2:].reshape(200, 2, -1), axis=2, count=size * size)
    pieces = encoded(steps, size, "pieces")[0]
    assert np.array_equal(stones.reshape(200, 2, size, size), pieces[:, :2])
    assert np.array_equal(rows["position"][::8, 0] & 1, pieces[:, 2, 0, 0])
    [shown] = kifuset.json("show", "data", "--row", 8 * 150, "--json")
    assert shown["move"] == naive_go.name(steps[150][2])
    kifuset("replay", "data", "-o", "again", *job)
    assert files(tmp_path / "again/train") == files(tmp_path / "data/train")


def test_legal_moves_leave_out_suicide_and_the_ko(kifuset, tmp_path):
    moves = "B[ba];W[ca];B[ab];W[db];B[bc];W[cc];B[ee];W[bb];B[cb];W[];B[];W[bb]"
    job = ["replay", "-", "-o", "data", "--extra", "legal,flags", "--augment", "all"]
    kifuset(*job, stdin=f"(;SZ[9];{moves})".encode())
    rows = load(tmp_path / "data")
    legal = np.unpackbits(rows["legal"], axis=1, count=82)
    banned = 1 - legal[:, :81].reshape(-1, 9, 9) - rows["planes"][:, :2].sum(axis=1)
    assert legal[:, 81].all()
    # Each entry is (ply, y, x).
    expected = [[3, 0, 0], [5, 0, 0], [7, 0, 0], [9, 0, 0], [9, 1, 1], [11, 0, 0]]
    assert np.argwhere(banned[::8]).tolist() == expected
    for index, symmetry in enumerate(SYMMETRIES):
        assert np.array_equal(banned[index::8], turned(banned[::8], symmetry))
    assert np.flatnonzero(rows["flags"][::8]).tolist() == [8, 11]


def test_a_dataset_has_one_size_and_true_labels(kifuset, tmp_path):
    games = [
        "SZ[9]RE[B+T]KM[375]PB[Ann];B[aa]",
        "SZ[19];B[aa]",
        "SZ[9:5];B[aa]",
        "SZ[9]HA[2]RE[W+R];W[aa]",
        "SZ[9]HA[2]RE[W];AB[cc][gg];W[aa]",
        "SZ[9]HA[2]RE[0];B[cc];B[gg];W[aa]",
    ]
    (tmp_path / "a.sgf").write_text("".join(f"(;{game})\n" for game in games))
    assert "--size takes one" in kifuset("replay", "a.sgf", "-o", "data", status=1).stderr
    job = ["replay", "a.sgf", "--size", 9, *PLAIN, "--json"]
    (summary,) = kifuset.json(*job, "-o", "data")
    assert summary["rejected"] == {"other-size": 2, "bad-position": 1}
    assert [fault["line"] for fault in lines(tmp_path / "data/rejected.jsonl")] == [2, 3, 4]
    assert np.array_equal(load(tmp_path / "data")["value"], [np.nan, 1, 0], equal_nan=True)
    first = lines(tmp_path / "data/games.jsonl")[0]
    assert (first["komi"], first["players"]["black"], first["reason"]) == (7.5, "Ann", "time")
    kifuset(*job, "-o", "all", "--all-results")
    assert load(tmp_path / "all")["value"][0] == 1
    row = kifuset.games("-", stdin=kifuset("convert", "data", "--to", "sgf").raw)[1]
    assert (row["start"].count("X"), row["moves"][0]["color"]) == (2, "W")


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (
            ["replay", GO_CASES / "passes.sgf", "--encoding", "leela", "--storage", "compact"],
            2,
            "bits",
        ),
        (["replay", GO_CASES / "passes.sgf", "--encoding", "dlshogi"], 2, "is for shogi"),
        (["replay", GO_CASES / "passes.sgf", "--label", "search"], 2, "no search"),
        (["replay", GO_CASES / "passes.sgf", "--size", 7], 2, "9, 13 or 19"),
        (["replay", GO_CASES / "captures.sgf"], 1, "the board is 5x5"),
        (["replay", GO_CASES / "passes.sgf", GAMES], 1, "mix games"),
        (["replay", GAMES, "--encoding", "alphazero"], 2, "is for Go"),
        (["sample", "--game", "go", "-n", 1, "--method", "uniform"], 2, "only --method playout"),
        (["convert", GO_CASES / "passes.sgf", "--to", "csa"], 1, "not Go"),
        (["convert", GAMES, "--to", "sgf"], 1, "holds Go"),
    ],
)
def test_what_makes_no_sense_is_refused(kifuset, tmp_path, arguments, status, words):
    assert words in kifuset(*arguments, "-o", "out", status=status).stderr
    assert not (tmp_path / "out").exists()


def test_playouts_are_legal_and_repeatable(kifuset, tmp_path):
    job = ["sample", "--game", "go", "--size", 9, "-n", 2400, "--encoding", "alphazero", *PLAIN]
    kifuset(*job, "-o", "data", "--threads", 1)
    kifuset(*job, "-o", "again", "--threads", 3)
    assert files(tmp_path / "data") == files(tmp_path / "again")
    rows = load(tmp_path / "data")
    games = lines(tmp_path / "data/games.jsonl")
    endings = 0
    for planes, policy, value, ply, game in zip(
        *(rows[name] for name in ("planes", "policy", "value", "ply", "game")), strict=True
    ):
        # These planes show the mover's stones first, so `board_of` calls the mover "B".
        boards = [board_of(planes[2 * age :]) for age in range(8)]
        is_black = planes[16, 0, 0]
        game = games[game]
        assert is_black == (ply % 2 == 0)
        assert value == (1 if (game["result"] == "black") == is_black else -1)
        if policy < 81:
            point = int(policy % 9), int(policy // 9)
            following = after(boards[0], "B", point, 9)
            assert point not in boards[0]
            assert point in following
            assert following not in boards
        if ply >= game["moves"] - 2:
            owners = [
                {boards[0][point]} if point in boards[0] else region(boards[0], point, 9)[1]
                for point in np.ndindex(9, 9)
            ]
            lead = owners.count({"B"}) - owners.count({"W"}) + (-7.5 if is_black else 7.5)
            assert (policy, value) == (81, np.sign(lead))
            endings += 1
    assert endings > 20
    kifuset("sample", "--game", "go", "-n", 10, "-o", "usual")
    assert load(tmp_path / "usual")["planes"].shape == (40, 3, 19, 19)


@pytest.mark.slow
def test_real_games_have_the_oracles_planes(kifuset, shared, tmp_path):
    corpus = shared / "corpus/go"
    job = ["--size", 19, "--encoding", "alphazero", "--storage", "bits", "--all-results", *PLAIN]
    kifuset("replay", corpus, "-o", "data", *job, "--shard-size", 1 << 20)
    missing = ["handicap" in fault["message"] for fault in lines(tmp_path / "data/rejected.jsonl")]
    assert sum(missing) == 16
    rows = {path.stem: np.load(path, "r") for path in (tmp_path / "data/train/00000").iterdir()}
    texts = {f"{corpus}/{name}": text for name, text in go_records.records(corpus)}
    known = {f"{corpus}/{answer['file']}" for answer in lines(corpus / "expected.jsonl")}
    compared = 0
    for index, game in enumerate(lines(tmp_path / "data/games.jsonl")):
        if game["file"] in known and (index % STEP == 0 or "/dialects/" in game["file"]):
            tree = go_records.trees(texts[game["file"]])[game["game"]]
            planes, policy, value = go_records.planes(go_records.load(tree))
            ours = np.s_[slice(*np.searchsorted(rows["game"], [index, index + 1]))]
            assert np.array_equal(rows["planes"][ours], np.packbits(planes.reshape(-1, 6137), 1))
            assert np.array_equal(rows["policy"][ours], policy)
            assert np.array_equal(np.nan_to_num(rows["value"][ours]), value)
            compared += len(policy)
    assert compared > 10_000
