"""The loaders read PSV and HCPE in place. A dataset of the same rows gives the expected batches."""

import gzip
import os
import pickle

import kifuset
import numpy as np
import pytest

from support.teacher import as_hcpe, has_legal_move, random_rows, with_stale_moves

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ROWS = 2500


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Has `a.psv`, `b.hcpe` and `c.bin`, and beside each the dataset `a`, `b` or `c`."""
    folder = tmp_path_factory.mktemp("teacher")
    given = random_rows(ROWS + 1000)
    given["score"][::17] = -31980
    given[:ROWS].tofile(folder / "a.psv")
    as_hcpe(given[ROWS:-300]).tofile(folder / "b.hcpe")
    given[-300:].tofile(folder / "c.bin")
    for name in "a.psv", "b.hcpe", "c.bin":
        kifuset.replay(folder / name, folder / name[0], storage="compact", augment="none")
    return folder


def assert_same_batches(found, expected):
    count = 0
    for ours, theirs in zip(found, expected, strict=True):
        assert ours.keys() == theirs.keys()
        for name in ours:
            np.testing.assert_array_equal(ours[name], theirs[name], err_msg=name)
        count += 1
    assert count


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"shuffle": True, "encoding": "halfkp", "augment": "mirror"},
        {"shuffle_buffer": 300, "encoding": "dlshogi", "dtype": "bits", "extra": "legal"},
        {"shuffle": True, "rank": 1, "world_size": 3, "encoding": "halfka-hm", "extra": "source"},
        {"shuffle_buffer": 100, "indices": range(5, 2400, 7), "augment": "all", "dtype": "bits"},
        {"newest": 400, "shuffle": True, "encoding": "halfkp"},
    ],
)
@pytest.mark.parametrize("names", [["a.psv"], ["b.hcpe", "a.psv", "c.bin"], ["a", "b.hcpe", "c"]])
def test_files_give_the_batches_of_their_datasets(folder, names, options):
    found = kifuset.Loader([folder / name for name in names], 500, **options)
    expected = kifuset.Loader([folder / name[0] for name in names], 500, **options)
    assert_same_batches(found, expected)


@pytest.mark.parametrize("order", [{"shuffle": True}, {"shuffle_buffer": 200}])
def test_a_mix_of_files_resumes(folder, order):
    def loader(*names):
        mix = {folder / names[0]: 3, folder / names[1]: 1}
        return kifuset.torch.Loader(mix, 128, encoding="halfkp", **order)

    first = loader("a.psv", "b.hcpe")
    batches = iter(first)
    taken = [next(batches) for _ in range(3)]
    second = pickle.loads(pickle.dumps(loader("a.psv", "b.hcpe")))
    second.load_state_dict(first.state_dict())
    assert_same_batches([*taken, *second], loader("a", "b"))


def test_a_file_takes_the_encoding_of_the_datasets_beside_it(folder, tmp_path):
    kifuset.replay(folder / "c.bin", tmp_path, encoding="halfkp")
    assert kifuset.Loader([folder / "a.psv", tmp_path]).shape == (2, 38)
    kifuset.sample(5, tmp_path, force=True)
    with pytest.raises(ValueError, match="cannot be read together"):
        kifuset.Loader([folder / "a.psv", tmp_path])


def test_open_reads_a_file(folder):
    found = kifuset.open(folder / "a.psv")
    expected = kifuset.open(folder / "a")
    assert_same_batches([found[::3]], [expected[::3]])
    assert found.board(77) == expected.board(77)
    assert (found.column("eval") == expected.column("eval")).all()
    assert found.to_arrow().equals(expected.to_arrow())
    with pytest.raises(ValueError, match="no games"):
        len(found.games)


@pytest.mark.parametrize("order", [{}, {"shuffle": True}, {"shuffle_buffer": 64}])
@pytest.mark.parametrize("field", ["sfen", "game_result", "move"])
def test_a_damaged_row_is_an_error_with_its_number(folder, tmp_path, order, field):
    given = random_rows(ROWS)
    given[field][1234] = 0x7E
    given.tofile(tmp_path / "bad.psv")
    loader = kifuset.Loader([folder / "c.bin", tmp_path / "bad.psv"], encoding="halfkp", **order)
    with pytest.raises(kifuset.DataError, match=r"row 1234 of .*bad.psv is damaged") as raised:
        list(loader)
    assert ("ignore_moves=True" in str(raised.value)) == (field == "move")


def test_stale_moves_can_be_ignored(tmp_path):
    given = with_stale_moves(random_rows(600))
    given.tofile(tmp_path / "stale.psv")
    (batch,) = kifuset.Loader(tmp_path / "stale.psv", encoding="halfkp", ignore_moves=True)
    assert (batch["policy"] >= 0).tolist() == list(map(has_legal_move, given))
    assert (batch["eval"] == given["score"]).all()


def test_files_that_cannot_be_read_in_place_are_refused(folder, tmp_path):
    psv = (folder / "a.psv").read_bytes()
    cases = {
        "cut.psv": (psv[:1010], "ends inside row 25"),
        "empty.psv": (b"", "is empty"),
        "other.bin": ((folder / "b.hcpe").read_bytes(), "must end in .hcpe"),
        "a.psv.gz": (gzip.compress(psv), "nor a plain"),
    }
    for name, (content, message) in cases.items():
        (tmp_path / name).write_bytes(content)
        with pytest.raises(kifuset.DataError, match=message):
            kifuset.Loader(tmp_path / name)
    with pytest.raises(ValueError, match="no split"):
        kifuset.Loader(folder / "a.psv", split="val")


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_file_that_changes_is_noticed(folder, tmp_path, shuffle):
    path = tmp_path / "a.psv"
    path.write_bytes((folder / "a.psv").read_bytes())
    loader = kifuset.Loader(path, encoding="halfkp", shuffle=shuffle)
    list(loader)
    os.truncate(path, 4000)
    with pytest.raises(kifuset.DataError, match="has changed"):
        list(loader)
