"""Tests the columns and the games of a dataset, and its rows as Arrow and Parquet."""

import duckdb
import kifuset
import numpy as np
import pyarrow.parquet
import pytest

from support.generated import rows
from support.paths import GAMES
from support.readback import lines, load, move_to_usi

pytestmark = pytest.mark.filterwarnings("ignore:.*(duplicates|rotated copies)")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables") / "data"
    options = {"split": (3, 2), "dedup": "merge", "extra": ["flags", "legal"], "shard_size": 100}
    kifuset.replay(GAMES, folder, storage="compact", **options)
    return folder


def test_a_column_is_the_array_of_all_shards(folder):
    data = kifuset.open(folder, None)
    for name, array in load(folder).items():
        if not name.startswith("soft"):
            np.testing.assert_array_equal(data.column(name), array, strict=True)
    for name in "planes", "soft_moves", "evl":
        with pytest.raises(ValueError, match="only .*eval"):
            data.column(name)


def test_a_column_of_labels_follows_the_encoding(folder):
    data = kifuset.open(folder, "val", encoding="pydlshogi2", verify=False)
    stored = kifuset.open(folder, "val")
    for name in "policy", "legal":
        np.testing.assert_array_equal(data.column(name), data[:][name])
        assert not np.array_equal(data.column(name), stored.column(name))


def test_a_damaged_column_or_list_of_games_is_an_error(tmp_path):
    kifuset.sample(9, tmp_path)
    for name in "train/00000/eval.npy", "games.jsonl":
        data = bytearray((tmp_path / name).read_bytes())
        data[-3] ^= 1
        (tmp_path / name).write_bytes(data)
    with pytest.raises(kifuset.DataError, match="eval.npy"):
        kifuset.open(tmp_path).column("eval")
    with pytest.raises(kifuset.DataError, match="games.jsonl"):
        kifuset.open(tmp_path).games[0]


def test_games_are_the_lines_with_their_numbers(folder):
    games = kifuset.open(folder, "val").games
    wanted = [{"id": number} | line for number, line in enumerate(lines(folder / "games.jsonl"))]
    assert (list(games), games[np.int64(3)], games[1:3]) == (wanted, wanted[3], wanted[1:3])
    with pytest.raises(IndexError, match="from no game"):
        games[-1]
    with pytest.raises(IndexError, match="has 5"):
        games[5]


def test_a_table_has_each_row_with_null_for_the_unknown(folder):
    data = kifuset.open(folder, None)
    table = data.to_arrow()
    table.validate(full=True)
    assert table.column("eval").null_count > 0
    for number, (found, row) in enumerate(zip(table.to_pylist(), rows(folder), strict=True)):
        assert found.pop("sfen") == data.board(number).sfen() == f"{row.sfen[:-2]} {row.ply + 1}"
        assert found.pop("move") == row.usi
        soft = data[number]
        moves = [move_to_usi(code, data.manifest) for code in soft["soft_moves"]]
        assert found.pop("soft_moves") == moves != []
        assert found.pop("soft_weights") == soft["soft_weights"].tolist()
        assert {"policy", "value", "eval", "ply", "game", "count", "flags"} <= set(found)
        for name, value in found.items():
            wanted = getattr(row, name)
            assert value == (None if np.isnan(wanted) else wanted)


def test_parquet_is_written_in_batches_and_duckdb_reads_it(tmp_path):
    kifuset.sample(7e4, tmp_path / "data", method="uniform", label="none", storage="compact")
    data = kifuset.open(tmp_path / "data")
    path = tmp_path / "rows.parquet"
    data.to_parquet(path)
    assert pyarrow.parquet.ParquetFile(path).num_row_groups == 3
    assert pyarrow.parquet.read_table(path) == data.to_arrow(stream=True).read_all()
    counts = "count(sfen), count(move), count(policy), count(value), count(ply), count(game)"
    assert duckdb.execute(f"select {counts} from '{path}'").fetchone() == (140_000, 0, 0, 0, 0, 0)
    with pytest.raises(ValueError, match="force"):
        data.to_parquet(path)
    with pytest.raises(ValueError, match="dataset"):
        data.to_parquet(tmp_path / "data/manifest.json", force=True)
    data.to_parquet(path, force=True)
