"""Writing datasets. Keyword arguments are the command's flags, with `_` for `-`."""

import json
import os
import warnings
from collections.abc import Iterable, Mapping
from typing import NotRequired, TypedDict

from . import _convert, _native
from ._cluster import Cluster
from ._convert import Path

Config = Path | Mapping[str, object]
LISTS = ("inputs", "extra", "exclude", "ending", "player", "engine_option")


class Summary(TypedDict):
    """What a job did. `rejected` counts the skipped games by cause."""

    games: int
    games_without_result: int
    moves_with_eval: int
    other_variants: dict[str, int]
    omitted: dict[str, int]
    examples: dict[str, str]
    rejected: dict[str, int]
    ignored_files: int
    ignored_extensions: dict[str, int]
    duplicate_games: int
    removed_games: dict[str, int]
    positions: int
    removed: dict[str, int]
    notes: dict[str, int]
    rows: int
    skipped: NotRequired[dict[str, int]]
    splits: dict[str, int]
    rows_with_policy: int
    rows_with_value: int
    rows_with_eval: int
    shards: int
    warnings: list[str]
    remarks: list[str]
    bytes: int
    seconds: float


def job(
    command: str, file: Config | None, flags: dict[str, object], client: object = None
) -> Summary:
    if isinstance(file, Mapping):
        flags = {key.replace("-", "_"): value for key, value in file.items()} | flags
        file = None
    flags |= {key: _convert.names(flags[key]) for key in LISTS if key in flags}
    with Cluster(client) as cluster:
        summary: Summary = json.loads(
            _native.job(command, file, _convert.options(**flags), cluster)
        )
    for message in summary["warnings"]:
        warnings.warn(message, stacklevel=3)
    if summary["rejected"]:
        message = f"games were skipped: {summary['rejected']}; rejected.jsonl lists them"
        warnings.warn(message, stacklevel=3)
    if "skipped" in summary:
        message = f"the format cannot hold some rows, which were skipped: {summary['skipped']}"
        warnings.warn(message, stacklevel=3)
    return summary


def sample(n: int, output: Path, **flags: object) -> Summary:
    """Writes `n` random legal positions, and their symmetric copies, to the folder `output`."""
    return job("sample", None, {"n": n, "output": output, **flags})


def replay(inputs: Path | Iterable[Path], output: Path, **flags: object) -> Summary:
    """Writes the position before each move of files, folders, archives or datasets."""
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    return job("replay", None, {"inputs": paths, "output": output, **flags})


def run(config: Config, **flags: object) -> Summary:
    """Runs the job in a TOML file, or in a dict of its keys. `flags` override them.

    `False` turns a key of the file off, as in `dedup=False`.
    """
    return job("run", config, flags)
