"""The USI engines that tests use: Fairy-Stockfish, and the fake one in fake_engine.py."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import cshogi
import pytest

FAIRY = shutil.which("fairy-stockfish", path=f"{os.environ['PATH']}{os.pathsep}/usr/games")
needs_fairy = pytest.mark.skipif(not FAIRY, reason="fairy-stockfish is not installed")

START = cshogi.Board().sfen()
OPTION_LINES = [
    "option name MultiPV type spin default 1 min 1 max 8",
    "option name Eval File type string default <empty>",
    "option name Contempt type spin default 24 min -100 max 100",
]
# A fault with this count happens more often than kifuset ever retries.
ALWAYS = 99


def legal(sfen):
    return sorted(map(cshogi.move_to_usi, cshogi.Board(sfen).legal_moves))


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class FakeEngine:
    """Writes an executable into `folder` that runs fake_engine.py for the positions `sfens`."""

    def __init__(self, folder, sfens, faults=None, option_lines=OPTION_LINES):
        self.moves = {sfen: legal(sfen) for sfen in [START, *sfens]}
        self.option_lines = option_lines
        self.table = folder / "table.json"
        self.set_faults(faults or {})

        self.path = folder / "an engine"
        command = [sys.executable, Path(__file__).with_name("fake_engine.py"), self.table]
        # The script has no `exec`, so the engine is kifuset's grandchild, as in a user's wrapper.
        self.path.write_text(f"#!/bin/sh\n{shlex.join(map(str, command))}\nexit $?\n")
        self.path.chmod(0o755)
        self.flags = ["--label", "usi", "--engine", self.path]

    def set_faults(self, faults):
        table = {"moves": self.moves, "faults": faults, "option_lines": self.option_lines}
        self.table.write_text(json.dumps(table))

    def log(self):
        log = self.table.with_suffix(".log")
        return log.read_text().splitlines() if log.exists() else []

    def assert_gone(self):
        """Waits until every process that the engine started has ended."""
        pids = ",".join(line[4:] for line in self.log() if line.startswith("pid "))
        assert pids

        def only_zombies_remain():
            states = subprocess.getoutput(shlex.join(["ps", "-o", "stat=", "-p", pids])).split()
            return all(state[0] == "Z" for state in states)

        wait_until(only_zombies_remain)
