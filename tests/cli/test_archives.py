"""Tests that a sound archive is read whole, and that a job fails if a part cannot be reached."""

import io
import lzma
import tarfile

import pytest

from support.paths import FAULT_CASES, GAMES

ARCHIVES = FAULT_CASES / "archives"


@pytest.mark.parametrize(
    "name, games",
    [
        ("bzip2.zip", 1),
        ("lzma.zip", 1),
        ("bzip2.7z", 3),
        ("deflate.7z", 3),
        ("games.tar.bz2", 3),
        ("v7.tar", 3),
        ("zero-padded.csa.gz", 3),
        ("same-name.zip", 3),
    ],
)
def test_a_sound_archive_gives_all_its_games(kifuset, name, games):
    assert len(kifuset.games(ARCHIVES / name, "--strict")) == games


def test_an_encrypted_member_is_rejected_alone(kifuset):
    [fault] = kifuset.faults(ARCHIVES / "one-encrypted-member.zip")
    assert "encrypted" in fault["message"]
    assert len(kifuset.games(ARCHIVES / "one-encrypted-member.zip")) == 3


def test_a_long_zstd_window_is_too_large_and_not_damaged(kifuset):
    [fault] = kifuset.faults(ARCHIVES / "long-window.csa.zst")
    assert fault["cause"] == "too-large"


class Zeros(io.RawIOBase):
    def read(self, size):
        return bytes(size)


@pytest.mark.slow
def test_an_archive_past_its_expansion_limit_fails_the_job(kifuset):
    log = tarfile.TarInfo("b.log")
    log.size = 700 << 20
    with (
        lzma.open(kifuset.folder / "in.tar.xz", "wb", preset=0) as packed,
        tarfile.open(fileobj=packed, mode="w|", bufsize=1 << 20, copybufsize=1 << 20) as archive,
    ):
        archive.add(GAMES / "game-1.csa", "a.csa")
        archive.addfile(log, Zeros())
        archive.add(GAMES / "game-2.csa", "c.csa")
    assert "in.tar.xz" in kifuset("replay", "in.tar.xz", "-o", "out", status=1).stderr
    assert not (kifuset.folder / "out/manifest.json").exists()
    kifuset("convert", "in.tar.xz", "--to", "usi", "-o", "out.usi", status=1)
    assert not (kifuset.folder / "out.usi").exists()
