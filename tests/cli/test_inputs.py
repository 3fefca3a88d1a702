"""Tests how folders and archives are read."""

import gzip
import io
import lzma
import tarfile
import zipfile

import py7zr
import pytest
import zstandard

from support.readback import files

GAME = "V2.2\nN+先手太郎\nPI\n+\n+7776FU\nT3\n-3334FU\nT4\n%TORYO\n"


def tar(members):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return data.getvalue()


def test_folders_are_read_in_sorted_order_and_archives_in_stored_order(kifuset):
    folder = kifuset.folder / "棋譜 [1]"
    (folder / "b").mkdir(parents=True)
    for name in "c.CSA", "b/z.txt", "a.csa":
        (folder / name).write_text(GAME)
    (folder / "notes.md").write_text("# Notes\n\nPlayed in May.\n")
    members = {
        "y.csa": GAME.encode(),
        "logo.png": b"\x89PNG",
        "._x.csa": b"\0\5\x16\7",
        "x.csa": GAME.encode(),
    }
    (folder / "b/more.tar.gz").write_bytes(gzip.compress(tar(members)))
    names = [
        game["file"].removeprefix("棋譜 [1]/") for game in kifuset.games(folder.name, "--strict")
    ]
    assert names == ["a.csa", "b/more.tar.gz/y.csa", "b/more.tar.gz/x.csa", "b/z.txt", "c.CSA"]
    assert "3 other files ignored" in kifuset("check", folder).stderr


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: gzip.compress(data)[:-30],
        lambda data: gzip.compress(data)[:-8] + b"\0" * 8,
        lambda data: data[: 1024 + 512 + GAME.encode().index(b"-3334FU\nT4")],
        lambda data: data[:2048],
    ],
    ids=["cut gzip", "wrong checksum", "cut tar", "tar cut between members"],
)
def test_a_damaged_archive_fails_the_job(kifuset, damage):
    (kifuset.folder / "games").write_bytes(
        damage(tar({f"{n}.csa": GAME.encode() for n in range(300)}))
    )
    refused = kifuset("replay", "games", "-o", "out", status=1)
    assert "games: the archive is damaged" in refused.stderr
    assert not (kifuset.folder / "out/manifest.json").exists()


@pytest.mark.parametrize(
    ("good", "long", "line"),
    [(b"startpos\r\n", b"startpos x%s\r\n", 4), (b"PI\n+\n/\n", b"PI\n+\n'%s\n%%TORYO\n/\n", 10)],
    ids=["usi", "csa"],
)
def test_a_record_past_the_size_limit_is_refused_and_the_rest_is_read(kifuset, good, long, line):
    data = gzip.compress(good * 3 + long % (b"x" * (40 << 20)) + good * 1000, 1)
    [fault] = kifuset.faults("-", stdin=data)
    assert (fault["cause"], fault["game"], fault["line"]) == ("too-large", 3, line)
    assert [game["game"] for game in kifuset.games("-", stdin=data)] == [0, 1, 2, *range(4, 1004)]


def zip_of(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def seven_zip_of(members):
    data = io.BytesIO()
    with py7zr.SevenZipFile(data, "w") as archive:
        for name, content in members.items():
            archive.writestr(content, name)
    return data.getvalue()


def zstd(data):
    """Compresses `data` as two zstd frames, with a skippable frame between them."""
    pack = zstandard.ZstdCompressor(write_checksum=True).compress
    return pack(data[:700]) + b"\x50\x2a\x4d\x18\2\0\0\0ab" + pack(data[700:])


PACKERS = {
    "tar": tar,
    "tar.gz": lambda members: gzip.compress(tar(members)),
    "tar.xz": lambda members: lzma.compress(tar(members)),
    "tar.zst": lambda members: zstd(tar(members)),
    "zip": zip_of,
    "7z": seven_zip_of,
    "zip.gz": lambda members: gzip.compress(zip_of(members)),
}
MEMBERS = {
    "z/棋譜.csa": GAME.encode(),
    "photo.bin": bytes(range(256)) * 2000,
    "many.csa": "/\n".join([GAME] * 3000).encode(),
    "inner.zip": zip_of({"a.kif.gz": gzip.compress("1 ７六歩(77)".encode())}),
}


@pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)
def test_every_archive_is_read_by_its_content_from_a_file_or_a_pipe(kifuset, pack):
    data = pack(MEMBERS)
    (kifuset.folder / "games").write_bytes(data)
    for source, name in ("games", "games"), ("-", "<stdin>"):
        names = [game["file"] for game in kifuset.games(source, "--strict", stdin=data)]
        members = ["z/棋譜.csa", *["many.csa"] * 3000, "inner.zip/a.kif.gz"]
        assert names == [f"{name}/{member}" for member in members]


@pytest.mark.parametrize("kind", ["tar.xz", "tar.zst", "zip", "7z"])
def test_a_cut_or_altered_archive_is_reported(kifuset, kind):
    data = PACKERS[kind]({f"{n}.csa": f"'{n**9}\n{GAME}".encode() for n in range(3)} | MEMBERS)
    for damaged in data[:-25], data[:70] + bytes([data[70] ^ 16]) + data[71:]:
        assert kifuset.faults("-", stdin=damaged)[-1]["cause"] == "damaged-archive"


def test_a_zip_from_japanese_windows_keeps_its_names(kifuset):
    data = zip_of({"AAAA/a.csa": GAME.encode()}).replace(b"AAAA/", "表示\\".encode("cp932"))
    assert kifuset.games("-", stdin=data)[0]["file"] == "<stdin>/表示/a.csa"


def test_archives_that_nest_or_expand_too_far_are_refused(kifuset):
    nested = GAME.encode()
    for _ in range(7):
        nested = gzip.compress(nested)
    huge = tarfile.TarInfo("zeros")
    huge.size = 1 << 33
    pack = zstandard.ZstdCompressor().compress
    for data, words in (
        (nested, "nested"),
        (pack(huge.tobuf()) + pack(bytes(1 << 24)) * 512, "expand"),
    ):
        [fault] = kifuset.faults("-", stdin=data)
        assert fault["cause"] == "too-large"
        assert words in fault["message"]


def test_no_member_is_written_outside_the_output_folder(kifuset):
    names = ["../../a.csa", "/abs/b.csa", "x/../../../c.csa", "..\\..\\d.csa", "C:/e.csa"]
    (kifuset.folder / "games.tar").write_bytes(tar(dict.fromkeys(names, GAME.encode())))
    kifuset("augment", "games.tar", "-o", "deep/er/out")
    written = [path.as_posix() for path in files(kifuset.folder) if path.name != "games.tar"]
    assert len(written) == 5
    assert all(path.startswith("deep/er/out/games/") for path in written)
