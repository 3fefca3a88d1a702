"""The fixtures that all tests can use."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from support.paths import ROOT

BINARY = os.environ.get("KIFUSET_BIN", ROOT / "target/debug/kifuset")

# A shell makes its background jobs ignore Ctrl-C, and the tests would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Kifuset:
    """Runs the command in a scratch folder, and checks its exit status."""

    def __init__(self, folder):
        self.folder = folder

    def command(self, *arguments):
        return [str(Path(BINARY).absolute()), *map(str, arguments)]

    def __call__(self, *arguments, status=0, stdin=b"", **options):
        """Returns the process, with `stdout` and `stderr` as text and stdout's bytes in `raw`."""
        done = subprocess.run(
            self.command(*arguments), input=stdin, capture_output=True, cwd=self.folder, **options
        )
        done.raw = done.stdout
        done.stdout = done.stdout.decode(errors="replace")
        done.stderr = done.stderr.decode()
        assert done.returncode == status, done.stderr
        return done

    def json(self, *arguments, **options):
        lines = self(*arguments, **options).stdout.split("\n")
        return [json.loads(line) for line in lines if line]

    def games(self, *inputs, **options):
        """Returns the games in the inputs, as `convert --to json` writes them."""
        return self.json("convert", *inputs, "--to", "json", **options)

    def faults(self, *inputs, **options):
        """Returns the faults that `check` reports. There must be at least one."""
        return self.json("check", *inputs, "--json", status=1, **options)


@pytest.fixture
def kifuset(tmp_path):
    return Kifuset(tmp_path)


@pytest.fixture(scope="session")
def shared():
    """The folder whose `corpus/` holds real records. They are not part of the repository."""
    if not os.environ.get("KIFUSET_SHARED"):
        pytest.skip("KIFUSET_SHARED does not name the folder of real records")
    return Path(os.environ["KIFUSET_SHARED"]).absolute()
