"""The folders of the repository that tests read."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
GAMES = ROOT / "datasets/games"
SHOGI_CASES = ROOT / "tests/cases/shogi"
GO_CASES = ROOT / "tests/cases/go"
FAULT_CASES = ROOT / "tests/cases/faults"
FOUND_CASES = ROOT / "tests/cases/found"
