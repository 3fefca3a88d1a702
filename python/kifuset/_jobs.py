"""Writing datasets. Keyword arguments are the command's flags, with `_` for `-`."""

import json
import os
import warnings
from collections.abc import Iterable
from typing import TypedDict

from . import _convert, _native
from ._convert import Path


class Summary(TypedDict):
    """What a job did. `rejected` counts the skipped games by cause."""

    games: int
    rejected: dict[str, int]
    ignored_files: int
    rows: int
    rows_with_policy: int
    rows_with_value: int
    rows_with_eval: int
    shards: int
    bytes: int
    seconds: float


def _job(command: str, file: Path | None, flags: dict[str, object]) -> Summary:
    flags |= {key: _convert.names(flags[key]) for key in ("inputs", "extra") if key in flags}
    summary: Summary = json.loads(_native.job(command, file, _convert.options(**flags)))
    if summary["rejected"]:
        message = f"games were skipped: {summary['rejected']}; rejected.jsonl lists them"
        warnings.warn(message, stacklevel=3)
    return summary


def sample(n: int, output: Path, **flags: object) -> Summary:
    """Writes `n` random legal positions, and their symmetric copies, to the folder `output`."""
    return _job("sample", None, {"n": n, "output": output, **flags})


def replay(inputs: Path | Iterable[Path], output: Path, **flags: object) -> Summary:
    """Writes the position before each move of files, folders, archives or datasets."""
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    return _job("replay", None, {"inputs": paths, "output": output, **flags})


def run(config: Path, **flags: object) -> Summary:
    """Runs the job in a TOML file. `flags` override its keys."""
    return _job("run", config, flags)
