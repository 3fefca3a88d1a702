"""Tests `--extra time,rating,rank,last-move`, and the encoding `dlshogi-nyugyoku`."""

import subprocess
import sys

import cshogi.CSA
import kifuset as package
import numpy as np
import pytest

from support.paths import GAMES
from support.readback import load

EXTRA = ["--extra", "time,rating,rank,last-move", "--storage", "compact"]
CSA = "V3.0\nN+a 三段\nN-b\n'black_rate:a:1500.5\nPI\n+\n"
CSA += "+7776FU\nT3\n-3334FU\n+2726FU\nT0.25\n%TORYO\n"


def rows_of(kifuset, name, text, *flags):
    (kifuset.folder / name).write_text(text)
    kifuset("replay", name, *EXTRA, "--augment", "none", *flags, "--force", "-o", "out")
    return load(kifuset.folder / "out")


@pytest.mark.parametrize("flags", [[], ["--dedup", "merge", "--memory", "1M"]])
def test_the_labels_are_from_the_movers_side_and_unknown_stays_unknown(kifuset, flags):
    rows = rows_of(kifuset, "a.csa", CSA, *flags)
    nan = np.nan
    np.testing.assert_array_equal(rows["time"], [3, nan, 0.25])
    np.testing.assert_array_equal(rows["rating"], [[1500.5, nan], [nan, 1500.5], [1500.5, nan]])
    assert rows["rank"].tolist() == [[3, 0], [0, 3], [3, 0]]
    assert rows["last_move"].tolist() == [0, *rows["move"][:2]]
    [batch] = package.Loader(kifuset.folder / "out", extra=["time", "last-move"])
    assert (batch["time"].tolist(), batch["has_time"].tolist()) == (
        [3, 0, 0.25],
        [True, False, True],
    )
    assert batch["has_rating"].tolist() == [[True, False], [False, True], [True, False]]
    table = package.open(kifuset.folder / "out").to_arrow()
    assert table["last_move"].to_pylist() == [None, "7g7f", "3c3d"]
    assert table["rank"][0].as_py() == [3, None]


@pytest.mark.parametrize(
    ("line", "rank"),
    [
        ("先手段級：初段", 1),
        ("先手段級：１２級", -12),
        ("先手段級：二十五級", -25),
        ("下手段級：3-Dan", 3),
        ("先手：加藤一二三九段", 9),
        ("先手：name 3級", -3),
        ("先手：Lv3 Ren(R1600 2段)", 2),
        ("先手：name 三段(1850)", 3),
        ("先手：name (2 Dan)", 2),
        ("先手：name 11-kyu", -11),
        ("先手段級：アマ四段", 4),
        ("先手：Jordan", 0),
        ("先手：中原十段", 0),
        ("先手：name13段", 0),
        ("先手：player 3d", 0),
        ("先手：羽生名人", 0),
    ],
)
def test_ranks_of_shogi(kifuset, line, rank):
    text = f"{line}\n手数----指手---------消費時間--\n   1 ７六歩(77)   ( 1:05/00:01:05)\n"
    rows = rows_of(kifuset, "a.kifu", text)
    assert (rows["rank"].tolist(), rows["time"].tolist()) == ([[rank, 0]], [65])


def test_ranks_of_go(kifuset):
    ranks = {
        "3d": 3,
        "15k?": -15,
        "9p": 19,
        "P6段": 16,
        "5级": -5,
        "七段": 7,
        "2500": 0,
        "10d": 0,
        "?": 0,
    }
    games = "".join(f"(;GM[1]CA[UTF-8]SZ[9]WR[{text}];B[cc];W[dd])\n" for text in ranks)
    rows = rows_of(kifuset, "a.sgf", games)
    assert rows["rank"][1::2, 0].tolist() == rows["rank"][::2, 1].tolist() == list(ranks.values())
    assert rows["rating"][13, 0] == 2500


def test_copies_and_filters_keep_the_move_before(kifuset):
    kifuset("replay", GAMES, *EXTRA, "--augment", "all", "-o", "all")
    kifuset(
        "replay", "all", "--storage", "compact", "--augment", "all", "--ply", "5..", "-o", "late"
    )
    rows = load(kifuset.folder / "all")
    follows = np.flatnonzero(rows["ply"] > 0)
    np.testing.assert_array_equal(rows["last_move"][follows], rows["move"][follows - 4])
    for name, array in load(kifuset.folder / "late").items():
        np.testing.assert_array_equal(array, rows[name][rows["ply"] >= 5], err_msg=name)
    kifuset("verify", "all")


def test_real_games_have_the_times_and_ratings_that_cshogi_reads(kifuset, shared):
    paths = sorted((shared / "corpus/shogi").rglob("wdoor*.csa"))[:30]
    kifuset("replay", *paths, *EXTRA, "--augment", "none", "-o", "out")
    data = package.open(kifuset.folder / "out")
    for number, line in enumerate(data.games):
        [game] = cshogi.CSA.Parser.parse_file(line["file"])
        rows = data[data.column("game") == number]
        assert rows["time"].tolist() == game.times[: len(game.moves)]
        np.testing.assert_allclose(
            np.nan_to_num(rows["rating"][:1]), [game.ratings][: len(game.moves)]
        )


def test_a_loader_names_the_flag_for_an_array_that_the_dataset_lacks(tmp_path):
    package.sample(5, tmp_path)
    with pytest.raises(ValueError, match="with --extra last-move"):
        package.Loader(tmp_path, extra="last-move")


# cshogi's switch holds for its whole process.
CSHOGI_PLANES = """
import sys, cshogi, cshogi.dlshogi as dlshogi, numpy as np
dlshogi.use_nyugyoku_features(True)
for sfen in sys.stdin:
    planes = np.zeros((181, 9, 9), np.float32)
    dlshogi.make_input_features(cshogi.Board(sfen), planes[:62], planes[62:])
    sys.stdout.buffer.write(planes.astype(np.uint8).tobytes())
"""


@pytest.mark.parametrize("storage", ["dense", "compact"])
def test_the_entering_king_planes_are_cshogis(tmp_path, storage):
    package.sample(1000, tmp_path / "random", game="shogi", method="uniform", label="none")
    # With these hands, a side has from 12 to 38 points.
    hands = [
        f"4k4/9/9/9/9/9/9/9/4K4 {turn} {major}{pawns}P 1"
        for turn in "bw"
        for major in ("2R", "2R2B")
        for pawns in range(2, 19)
    ]
    hands += [sfen[:22] + sfen[22:].lower() for sfen in hands]
    (tmp_path / "hands.sfen").write_text("\n".join(hands))
    inputs = [tmp_path / "random", tmp_path / "hands.sfen"]
    package.replay(inputs, tmp_path / "out", encoding="dlshogi-nyugyoku", storage=storage)
    data = package.open(tmp_path / "out")
    sfens = "\n".join(data.board(row).sfen() for row in range(len(data)))
    done = subprocess.run(
        [sys.executable, "-c", CSHOGI_PLANES], input=sfens.encode(), capture_output=True, check=True
    )
    expected = np.frombuffer(done.stdout, np.uint8).reshape(-1, 181, 9, 9)
    np.testing.assert_array_equal(data[:]["planes"], expected)
    assert expected[:, 119:].any(axis=(0, 2, 3)).all()
    assert next(iter(package.Loader(tmp_path / "out")))["features2"].shape[1] == 119
