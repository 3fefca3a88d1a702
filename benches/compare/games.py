"""The games of a benchmark, laid out in the ways that users keep them."""

import functools
import random
import re
import subprocess
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .measure import program

MOVE = re.compile(rb"(?m)^[+-]\d{4}[A-Z]{2}")
FEW_GAMES = 500
FEW_POSITIONS = 100_000


@dataclass(frozen=True, eq=False)
class Games:
    texts: list[bytes]
    suffix: str
    # Whether every job is to be small, because it runs under Valgrind.
    is_few: bool = False

    @classmethod
    def read(cls, source: Path, suffix: str) -> "Games":
        """Reads a folder or a tar archive in which each file holds one game."""
        if source.is_dir():
            return cls([path.read_bytes() for path in sorted(source.rglob(f"*{suffix}"))], suffix)
        with tarfile.open(source) as archive:
            files = (archive.extractfile(item) for item in archive if item.name.endswith(suffix))
            return cls([file.read() for file in files if file], suffix)

    @classmethod
    def played(cls, positions: int) -> "Games":
        """Lets kifuset's own search play games of shogi."""
        with tempfile.TemporaryDirectory() as scratch:
            jobs = [
                f"sample --game shogi --method selfplay --nodes 200 -n {positions} --save-records"
                " --storage compact -o played",
                "convert played/records.usi --to csa -o games/",
            ]
            for job in jobs:
                command = [program(), *job.split(), "--quiet"]
                subprocess.run(command, cwd=scratch, check=True)
            made = cls.read(Path(scratch, "games"), ".csa")
        # The peers start every game from PI, with Black to move.
        return cls([text for text in made.texts if b"\nPI\n+" in text], ".csa")

    @functools.cached_property
    def positions(self) -> int:
        return sum(len(MOVE.findall(text)) for text in self.texts)

    def copies_for(self, positions: int) -> int:
        """How many copies of the games have about this many positions."""
        return 1 if self.is_few else max(1, round(positions / self.positions))

    def scaled(self, positions: int) -> int:
        """The size of a job that is not made of copies of the games."""
        return FEW_POSITIONS if self.is_few else positions

    def few(self) -> "Games":
        return Games(self.texts[:FEW_GAMES], self.suffix, is_few=True)

    def with_evals(self) -> "Games":
        """Adds what floodgate writes after each move: a time, an eval and up to 20 next moves."""
        dice = random.Random(0)

        def annotate(text: bytes) -> bytes:
            moves = MOVE.findall(text)
            opening = MOVE.split(text, maxsplit=1)[0]
            lines = [
                b"%s\nT%d\n'** %d %s\n"
                % (move, dice.randrange(30), dice.randint(-999, 999), b" ".join(moves[at:][:20]))
                for at, move in enumerate(moves, 1)
            ]
            ratings = b"'black_rate:a+00:3100.0\n'white_rate:b+00:2950.0\n"
            return opening + ratings + b"".join(lines) + b"%TORYO\n"

        return Games([annotate(text) for text in self.texts], self.suffix, self.is_few)

    def as_files(self, folder: Path, copies: int) -> Path:
        for copy in range(copies):
            (folder / str(copy)).mkdir(parents=True)
            for index, text in enumerate(self.texts):
                (folder / str(copy) / f"{index:06}{self.suffix}").write_bytes(text)
        return folder

    def as_one_file(self, path: Path, copies: int) -> Path:
        joined = b"".join(text.rstrip() + b"\n/\n" for text in self.texts)
        with open(path, "wb") as file:
            for _ in range(copies):
                file.write(joined)
        return path
