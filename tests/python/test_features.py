"""The NNUE features, against a naive encoder, wherever an encoding can be named."""

import json
import re
import subprocess
import sys

import kifuset as package
import numpy as np
import pytest
import torch

from oracles import naive_shogi as naive
from oracles.nnue_features import features
from support.paths import GAMES, ROOT
from support.readback import SETS, load, manifest
from support.teacher import board_of, read_rows

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ENCODINGS = ["halfkp", "halfka-hm"]


def sorted_views(row):
    """The padding must come last."""
    views = [[index for index in view if index >= 0] for view in row.tolist()]
    assert all((given[len(view) :] == -1).all() for given, view in zip(row, views, strict=True))
    return list(map(sorted, views))


def assert_features(data, encoding):
    found = data[:]["features"]
    assert (found.dtype, found.shape[1:]) == (np.int32, data.shape)
    for row, views in enumerate(found):
        assert sorted_views(views) == features(data.board(row).sfen(), encoding)


@pytest.mark.parametrize(
    ("encoding", "shape", "size", "total"),
    [("halfkp", (2, 38), 125_388, 2_605_103), ("halfka-hm", (2, 40), 73_305, 2_887_063)],
)
@pytest.mark.parametrize("storage", ["dense", "bits", "compact"])
def test_a_dataset_stores_features(kifuset, encoding, shape, size, total, storage):
    folder = kifuset.folder / "out"
    package.replay(GAMES, folder, encoding=encoding, storage=storage, augment="mirror", n=250)
    data = package.open(folder)
    assert (data.shape, data.feature_size, manifest(folder)["feature_size"]) == (shape, size, size)
    assert data[0]["features"].sum(1).tolist() == [total, total]
    assert_features(data, encoding)
    stored = load(folder).get("features")
    assert stored is None if storage == "compact" else (stored == data[:]["features"]).all()
    assert (
        data[:]["policy"] == package.open(folder, encoding="pieces", view="mover")[:]["policy"]
    ).all()
    assert package.verify(folder)
    assert f"2 x {shape[1]} of {size:,}" in kifuset("info", folder).stdout
    assert "sfen" in kifuset("show", folder, "--row", 3).stdout
    assert package.report(folder)["rows"] == 500


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_real_rows_under_every_symmetry(shared, encoding):
    teacher = shared / "corpus/teacher"
    given = [*read_rows(teacher / "tatara.psv"), *read_rows(teacher / "dlshogi2.hcpe")[::40]]
    boards = [package.Board(board_of(row).sfen()) for row in given]
    sfens = [copy.sfen() for board in boards for copy in board.symmetries().values()]
    for sfen, found in zip(sfens, package.encode(sfens, encoding=encoding), strict=True):
        assert sorted_views(found) == features(sfen, encoding)
    assert_features(package.open(teacher / "tatara.psv", encoding=encoding), encoding)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_crowded_hands_and_missing_pieces(tmp_path, encoding):
    package.sample(600, tmp_path, game="shogi", method="uniform", label="none", augment="none")
    assert_features(package.open(tmp_path, encoding=encoding), encoding)
    for sfen in [
        "4k4/9/9/9/9/9/9/9/4K4 w 2R2B4G4S4N4L18P 1",
        "k8/9/9/9/9/9/9/9/8K b RB2G2S2N2L9Prb2g2s2n2l9p 1",
        "lnsgkgsnl/9/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL w - 1",
    ]:
        assert sorted_views(package.Board(sfen).encode(encoding)) == features(sfen, encoding)
    attacker, defender = sorted_views(
        package.encode("4k4/9/4P4/9/9/9/9/9/9 b G 1", "shogi", encoding)
    )
    assert (len(attacker), len(defender)) == (0, 2 + (encoding == "halfka-hm"))


def numbering(game):
    """The first number of each piece in a hand and on the board, as the manual describes them."""
    start = naive.parse_sfen(game, "startpos")
    pieces = [*start.board.values(), *(piece for piece, n in start.hands.items() for _ in range(n))]
    copies = {kind: [piece.upper() for piece in pieces].count(kind) for kind in "PLNSGBR"}
    ranks, files = package.Board(game=game).encode().shape[1:]
    bases = {}
    number = 0
    for kind in filter(copies.get, "PLNSGBR"):
        for is_enemy in False, True:
            bases["hand", kind, is_enemy] = number + 1
            number += copies[kind] + 1
    for kind in ["P", "L", "N", "S", "G", "B", "+B", "R", "+R"]:
        for is_enemy in (False, True) if copies[kind[-1]] else ():
            bases["board", kind, is_enemy] = number
            number += ranks * files
    return bases | {("board", "K", False): number, ("board", "K", True): number}, ranks, files


def view_in_variant(game, position, side, has_kings):
    bases, ranks, files = numbering(game)
    board = {
        (file, rank) if side == "b" else (files + 1 - file, ranks + 1 - rank): piece
        for (file, rank), piece in position.board.items()
    }
    king = next(square for square, piece in board.items() if piece == naive.coloured("K", side))
    is_mirrored = has_kings and king[0] > (files + 1) // 2

    def number_of(file, rank):
        return ranks * (files - file if is_mirrored else file - 1) + rank - 1

    numbers = []
    for square, piece in board.items():
        kind = "G" if piece.upper() in ("+P", "+L", "+N", "+S") else piece.upper()
        if has_kings or kind != "K":
            numbers.append(bases["board", kind, naive.owner(piece) != side] + number_of(*square))
    for piece, count in position.hands.items():
        base = bases["hand", piece.upper(), naive.owner(piece) != side]
        numbers += range(base, base + count)
    per_king = bases["board", "K", False] + has_kings * ranks * files
    return sorted(per_king * number_of(*king) + number for number in numbers)


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("game", SETS)
def test_the_variants_follow_the_same_scheme(tmp_path, game, encoding):
    package.sample(80, tmp_path, game=game, method="uniform", label="none", encoding=encoding)
    data = package.open(tmp_path)
    assert 0 <= data[:]["features"].min() < data[:]["features"].max() < data.feature_size
    for row, found in enumerate(data[:]["features"]):
        position = naive.parse_sfen(game, data.board(row).sfen())
        sides = position.turn, naive.OTHER[position.turn]
        expected = [view_in_variant(game, position, side, encoding != "halfkp") for side in sides]
        assert sorted_views(found) == expected
    row_in_manual = f"| `{game}` |.* {data.feature_size:,} "
    assert re.search(row_in_manual.replace("|", r"\|"), (ROOT / "docs/encodings.md").read_text())


def test_the_loaders_turn_the_features_with_the_moves(tmp_path):
    package.replay(GAMES, tmp_path, storage="compact", augment="none", n=200)
    data = package.open(tmp_path)
    options = {
        "encoding": "halfka-hm",
        "augment": "mirror",
        "extra": ["index", "symmetry", "legal"],
    }
    (batch,) = package.Loader(tmp_path, 200, shuffle=True, **options)
    assert "planes" not in batch
    assert batch["legal"][np.arange(200), batch["policy"]].all()
    for found, row, symmetry in zip(
        *map(batch.get, ["features", "index", "symmetry"]), strict=True
    ):
        board = data.board(row).symmetries()[["identity", "mirror"][symmetry]]
        assert sorted_views(found) == features(board.sfen(), "halfka-hm")
    (tensors,) = package.torch.Loader(tmp_path, 200, shuffle=True, **options)
    assert (tensors["features"].numpy() == batch["features"]).all()
    (elsewhere,) = package.torch.Loader(tmp_path, 200, device="meta", **options)
    assert (elsewhere["features"].shape, elsewhere["features"].dtype) == ((200, 2, 40), torch.int32)
    assert package.torch.Dataset(tmp_path, encoding="halfkp")[0]["features"].shape == (2, 38)


def test_a_module_that_reads_features_can_label(tmp_path):
    class Counter(torch.nn.Module):
        def forward(self, indices):
            assert indices.dtype == torch.int32
            return torch.zeros(len(indices), 2187), (indices[:, 0].sum(1) % 100) / 100

    package.replay(GAMES, tmp_path, encoding="halfkp", n=20, model=Counter())
    arrays = package.open(tmp_path)[:]
    assert arrays["value"] == pytest.approx(arrays["features"][:, 0].sum(1) % 100 / 100)


def test_what_has_no_features_is_refused():
    with pytest.raises(ValueError, match="only the mover's view"):
        package.encode("startpos", encoding="halfkp", view="absolute")
    with pytest.raises(ValueError, match="halfkp"):
        package.encode("startpos", "go", "halfkp")


@pytest.mark.slow
def test_the_example_learns_the_scores_of_the_search(tmp_path):
    package.sample(30_000, tmp_path, to="psv", nodes=1, split="90/10", quiescent="leaf")
    files = [tmp_path / "train.psv", tmp_path / "val.psv"]
    command = [sys.executable, ROOT / "scripts/train_nnue.py", *files, "--steps=150", "--width=8"]
    printed = subprocess.check_output([*command, "--batch-size=256"], text=True)
    network, constant = map(json.loads, re.findall(r"(?:network|guess): (\S+)", printed))
    assert network < constant / 2
