"""Writing datasets. Keyword arguments are the command's flags, with `_` for `-`."""

import json
from collections.abc import Mapping
from typing import Unpack

from . import _convert, _native
from ._call import paths_or_feed
from ._convert import Path
from ._help import with_options
from ._host import Host
from ._messages import Progress, warn
from ._model import Network
from ._options import Count, ReplayOptions, RunOptions, SampleOptions, SelfplayOptions
from ._records import Inputs
from ._summary import Summary

Config = Path | Mapping[str, object]


def job(
    command: str, file: Config | None, flags: dict[str, object], client: object = None
) -> Summary:
    if isinstance(file, Mapping):
        flags = {key.replace("-", "_"): value for key, value in file.items()} | flags
        file = None
    feed = None
    # In `run`, an empty list and `False` both mean that there are no inputs.
    inputs = flags.get("inputs")
    if command == "replay" or inputs:
        flags["inputs"], feed = paths_or_feed(inputs)
    with Host(client) as host, Progress(command, flags.get("quiet")) as progress:
        host.take_model(flags)
        options = _convert.options(**_convert.with_lists(flags))
        result = json.loads(_native.job(command, file, options, progress, feed, host))
    summary: Summary = result["summary"]
    for message in summary["warnings"]:
        warn(message)
    # The warnings of `convert` and `augment` tell of skipped games already.
    if summary["rejected"] and "wrote_rows" in result:
        warn(f"games were skipped: {summary['rejected']}; rejected.jsonl lists them")
    if "skipped" in summary:
        warn(f"the format cannot hold some rows, which were skipped: {summary['skipped']}")
    return summary


@with_options(SampleOptions)
def sample(n: Count | None, output: Path, **flags: Unpack[SampleOptions]) -> Summary:
    """Writes `n` random legal positions, and their symmetric copies, to the folder `output`.

    `n` may be `None` if `games` is given.
    """
    return job("sample", None, {"n": n, "output": output, **flags})


@with_options(SelfplayOptions)
def selfplay(
    model: Path | Network | None, output: Path, **flags: Unpack[SelfplayOptions]
) -> Summary:
    """Lets a network play `games` games against itself, and writes them to the folder `output`.

    If `model` is `None`, the built-in search or the `engine` plays.
    """
    return job("sample", None, {**flags, "method": "selfplay", "model": model, "output": output})


@with_options(ReplayOptions)
def replay(inputs: Inputs, output: Path, **flags: Unpack[ReplayOptions]) -> Summary:
    """Writes the position before each move to the folder `output`.

    `inputs` are files, folders, archives or datasets, or an iterable of records or of USI lines.
    """
    return job("replay", None, {"inputs": inputs, "output": output, **flags})


@with_options(RunOptions)
def run(config: Config, **flags: Unpack[RunOptions]) -> Summary:
    """Runs the job in a TOML file, or in a dict of its keys. `flags` override them.

    `False` turns a key of the file off, as in `dedup=False`. A config whose `command` is
    `convert` or `augment` takes the arguments of that function.
    """
    return job("run", config, dict(flags))
