"""Tests what `convert` and `augment` write to, their config files, and inputs inside archives."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
from pathlib import Path

import pytest
from cshogi import KIF

from support.paths import GAMES
from support.readback import files, lines, without_place

AFTER_TWO = "lnsgkgsnl/1r5b1/pppppp1pp/6p2/9/2P6/PP1PPPPPP/1B5R1/LNSGKGSNL b - 3"


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_file_is_compressed_as_its_name_says(kifuset, suffix, module):
    kifuset("convert", GAMES, "-o", f"games.csa.{suffix}")
    packed = (kifuset.folder / f"games.csa.{suffix}").read_bytes()
    assert module.decompress(packed) == kifuset("convert", GAMES, "--to", "csa", "-o", "-").raw


def test_zstd_and_a_single_kif(kifuset):
    kifuset("convert", GAMES, "--to", "csa", "-o", "games.ZST")
    assert (kifuset.folder / "games.ZST").read_bytes()[:4] == b"\x28\xb5\x2f\xfd"
    assert without_place(kifuset.games("games.ZST")) == without_place(kifuset.games(GAMES))
    kifuset("convert", GAMES / "game-1.csa", "-o", "one.kif.gz")
    assert "先手" in gzip.decompress((kifuset.folder / "one.kif.gz").read_bytes()).decode("cp932")
    assert "holds one file" in kifuset("convert", GAMES, "-o", "all.kif.gz", status=2).stderr
    assert "7z" in kifuset("convert", GAMES, "-o", "all.csa.7z", status=2).stderr
    assert "needs --to" in kifuset("convert", GAMES, "-o", "all.zip", status=2).stderr
    assert "its name says csa" in kifuset("convert", GAMES, "--to", "usi", "-o", "a.csa").stderr
    assert {path.name for path in kifuset.folder.iterdir()} == {"games.ZST", "one.kif.gz", "a.csa"}


def members(path):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            return {Path(name): archive.read(name) for name in archive.namelist()}
    with tarfile.open(path) as archive:
        return {Path(each.name): archive.extractfile(each).read() for each in archive}


@pytest.mark.parametrize("archive", ["out.zip", "out.tar", "out.tar.gz", "out.txz"])
@pytest.mark.parametrize(
    "job", ["convert --to kif", "convert --to usi", "augment --symmetry all --originals"]
)
def test_an_archive_holds_what_a_folder_would(kifuset, job, archive):
    (kifuset.folder / "将棋.usi").write_text(
        "".join(f"startpos moves {n}g{n}f\n" for n in "123456")
    )
    flags = [*job.split(), GAMES, GAMES, "将棋.usi", "--unique-games", "--split", "50/50"]
    kifuset(*flags, "-o", "folder")
    kifuset(*flags, "-o", archive)
    written = members(kifuset.folder / archive)
    assert written == files(kifuset.folder / "folder")
    assert {path.parts[0] for path in written} == {"train", "val", "duplicates.jsonl"}
    assert "--force" in kifuset(*flags, "-o", archive, status=1).stderr
    assert len(kifuset.games(archive, "--unique-games")) == 11


def test_a_failed_job_leaves_no_archive(kifuset):
    (kifuset.folder / "bad.usi").write_text("startpos moves 7g7e\n")
    kifuset("augment", GAMES, "bad.usi", "--strict", "-o", "out.zip", status=1)
    assert [path.name for path in kifuset.folder.iterdir()] == ["bad.usi"]


def test_a_dash_is_standard_output(kifuset):
    printed = kifuset("augment", GAMES, "--symmetry", "all", "--originals", "-o", "-").raw
    kifuset("augment", GAMES, "--symmetry", "all", "--originals", "-o", "copies")
    games = without_place(kifuset.games("-", stdin=printed))
    assert len(games) == 20
    assert all(game in games for game in without_place(kifuset.games("copies")))
    assert all(game in games for game in without_place(kifuset.games(GAMES)))
    (kifuset.folder / "a.usi").write_text("startpos moves 7g7f\n")
    assert "one format" in kifuset("augment", GAMES, "a.usi", "-o", "-", status=1).stderr
    for job in ["sample", "-n", 1], ["replay", GAMES]:
        assert "standard output" in kifuset(*job, "-o", "-", status=2).stderr
    kifuset("sample", "-n", 5, "-o", "data")
    assert kifuset("report", "data", "-o", "-").stdout.startswith("<!DOCTYPE html>")
    assert not (kifuset.folder / "-").exists()


@pytest.mark.parametrize("to", ["kif", "ki2"])
def test_a_kif_outside_shift_jis_names_its_charset(kifuset, to):
    for name, player in ("a", "羽生"), ("b", "𠮷田"):
        (kifuset.folder / f"{name}.csa").write_text(f"N+{player}\nPI\n+\n+7776FU\n%TORYO\n")
    said = kifuset("convert", "a.csa", "b.csa", "--to", to, "-o", "out").stderr
    assert "kif-in-utf8 1" in said
    line = f"#{to.upper()} version=2.0 encoding=UTF-8\n".encode()
    assert "kif-in-utf8 1" in kifuset("augment", "out", "-o", "copies").stderr
    for folder in "out", "copies":
        plain, marked = (text for _, text in sorted(files(kifuset.folder / folder).items()))
        assert "羽生" in plain.decode("cp932")
        assert not plain.startswith(b"#")
        assert marked.startswith(line)
        assert marked.count(b"version") == 1
        assert [len(game["moves"]) for game in kifuset.games(folder)] == [1, 1]
        if to == "kif":
            assert "𠮷田" in KIF.Parser.parse_str(marked.decode()).names


def test_the_copy_of_a_damaged_kif_names_its_charset(kifuset):
    text = "先手：羽生?\r\n手合割：平手\r\n1 ７六歩(77)\r\n2 投了\r\n".encode("cp932")
    (kifuset.folder / "a.kif").write_bytes(text.replace(b"?", b"\x82"))
    assert "kif-in-utf8 1" in kifuset("augment", "a.kif", "-o", "out").stderr
    copy = (kifuset.folder / "out/a.rotate.kif").read_bytes().decode()
    assert copy.startswith("#KIF version=2.0 encoding=UTF-8\r\n")
    assert "後手：羽生\ufffd" in copy


@pytest.fixture
def archives(tmp_path):
    inner = io.BytesIO()
    with zipfile.ZipFile(inner, "w") as archive:
        archive.write(GAMES / "game-4.csa", "deep.csa")
        archive.write(GAMES / "game-5.csa", "other.csa")
    (tmp_path / "inner.zip").write_bytes(inner.getvalue())
    with tarfile.open(tmp_path / "all.tar.gz", "w:gz") as archive:
        archive.add(GAMES / "game-1.csa", "./2024/a b.csa")
        archive.add(GAMES / "game-2.csa", "2024/b.csa")
        archive.add(GAMES / "game-3.csa", "2024-old/b.csa")
        archive.add(tmp_path / "inner.zip", "inner.zip")


def test_the_file_of_a_hit_is_an_input(kifuset, archives):
    every = kifuset.games("all.tar.gz")
    hits = kifuset.json("search", "all.tar.gz", "--sfen", "startpos", "--json")
    assert len(hits) == 5
    for hit, game in zip(hits, every, strict=True):
        assert kifuset.games(hit["file"]) == [game]
        assert kifuset.json("show", hit["file"], "--json")[0]["sfen"] == game["final"]
    assert kifuset.games("all.tar.gz/2024/") == every[:2]
    assert kifuset.games("all.tar.gz/inner.zip") == every[3:]
    asked = kifuset("search", "all.tar.gz", "--json", stdin=b"all.tar.gz/2024/a b.csa 40\n")
    assert '"ply":40' in asked.stdout
    kifuset("augment", "all.tar.gz/inner.zip/deep.csa", "-o", "copies")
    assert list(files(kifuset.folder / "copies")) == [Path("deep.rotate.csa")]
    for missing in "2024/c.csa", "202", "2024/b.csa/x", "inner.zip/x":
        said = kifuset("check", f"all.tar.gz/{missing}", status=1).stderr
        assert f"all.tar.gz has no member {missing}" in said
    assert (
        "among the inputs"
        in (
            kifuset(
                "convert",
                "inner.zip/deep.csa",
                "--to",
                "csa",
                "-o",
                "inner.zip",
                "--force",
                status=1,
            )
        ).stderr
    )


def test_an_append_of_one_member_leaves_the_others_to_add(kifuset, archives):
    for source in "all.tar.gz/2024/b.csa", "all.tar.gz":
        kifuset("replay", source, "--append", "-o", "data")
    assert len(lines(kifuset.folder / "data/games.jsonl")) == 5


@pytest.mark.parametrize("line", ["startpos moves 7g7f 3c3d", "position startpos moves c3c4 g7g6"])
def test_moves_may_follow_a_position(kifuset, line):
    assert kifuset.json("show", line, "--json")[0]["sfen"] == AFTER_TWO
    for command in ["perft", "--depth", 2], ["search", GAMES]:
        expected = kifuset(*command, "--sfen", AFTER_TWO).stdout
        assert kifuset(*command, "--sfen", line).stdout == expected
    assert "`7g7e`" in kifuset("show", "startpos moves 7g7e", status=1).stderr
    small = kifuset.json("show", "--game", "minishogi", "startpos moves 5d5c", "--json")
    assert small[0]["sfen"] == "rbsgk/4p/P4/5/KGSBR w - 2"


def test_a_config_does_what_its_flags_do(kifuset):
    keys = f"command = 'augment'\ninputs = ['{GAMES}']\nlength = [90, 200]\nsplit = [50, 50]\n"
    keys += "symmetry = 'all'\noriginals = true\nplayer_contains = 'search'\noutput = 'a'\n"
    (kifuset.folder / "job.toml").write_text(keys)
    kifuset("run", "job.toml")
    flags = ["--length", "90..200", "--split", "50/50", "--symmetry", "all", "--originals"]
    kifuset("augment", GAMES, *flags, "-o", "b")
    assert files(kifuset.folder / "a") == files(kifuset.folder / "b")
    overrides = ["--symmetry", "mirror", "--no-split", "--no-originals", "--no-length"]
    kifuset("run", "job.toml", GAMES / "game-1.csa", *overrides, "-o", "c")
    assert list(files(kifuset.folder / "c")) == [Path("game-1.mirror.csa")]
    (kifuset.folder / "job.toml").write_text(f"command = 'convert'\ninputs = ['{GAMES}']\n")
    expected = kifuset("convert", GAMES, "--to", "usi").stdout
    assert kifuset("run", "job.toml", "--to", "usi").stdout == expected


@pytest.mark.parametrize(
    ("key", "message"),
    [
        (
            "command = 'augment'\nsymetry = 'all'",
            "job.toml:2: unknown field `symetry`; did you mean",
        ),
        ("command = 'augment'\nto = 'kif'", "job.toml:2: augment has no option to"),
        ("command = 'convert'\n\nshuffle = true", "job.toml:3: convert has no option shuffle"),
        ("command = 'convert'\nply = '3..'", "job.toml:2: --ply chooses positions"),
        ("command = 'convert'\nto = 'kiff'", "job.toml:2: unknown variant `kiff`"),
        ("symmetry = 'all'", "job.toml:1: `symmetry` needs the key `command`"),
        ("command = 'search'", "job.toml:1: command is convert or augment"),
        ("command = 'convert'", "convert needs an input"),
    ],
)
def test_a_fault_in_a_config_has_its_line(kifuset, key, message):
    (kifuset.folder / "job.toml").write_text(key)
    assert message in kifuset("run", "job.toml", status=2).stderr
