"""Builds the command of another commit."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def build(revision: str) -> Path:
    """Returns the program. It is kept under the target folder, so each commit is built once."""
    find = ["git", "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"]
    found = subprocess.run(find, cwd=ROOT, stdout=subprocess.PIPE, text=True)
    if found.returncode != 0:
        sys.exit(f"{revision} is not a commit")
    commit = found.stdout.strip()
    folder = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).absolute() / "against"
    program = folder / f"kifuset-{commit}"
    if not program.exists():
        print(f"building {revision}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as sources:
            archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
            # -m gives the files the present time, so that cargo reuses nothing of another commit.
            subprocess.run(["tar", "-xm"], input=archive, cwd=sources, check=True)
            cargo = ["cargo", "build", "--release", "--locked", "--quiet", "--bin", "kifuset"]
            subprocess.run([*cargo, "--target-dir", str(folder)], cwd=sources, check=True)
        shutil.copy(folder / "release/kifuset", program)
    return program
