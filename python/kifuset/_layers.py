"""Layers: labels and columns that are added to a dataset after it was written."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _convert, _native
from ._call import command
from ._convert import Path
from ._host import Host
from ._messages import Progress, warn
from ._model import Network
from ._options import Count, Encoding, Label, Names, View
from ._summary import Summary

# The sizes in bytes that a column's items may have, by NumPy's kind.
ITEM_BYTES = {"b": (1,), "i": (1, 2, 4, 8), "u": (1, 2, 4, 8), "f": (2, 4, 8), "c": (8, 16)}


def label(
    path: Path,
    name: str,
    *,
    model: Path | Network | None = None,
    encoding: Encoding | None = None,
    view: View | None = None,
    batch_size: int | None = None,
    top_k: int | None = None,
    scale: float | None = None,
    label: Label | None = None,
    nodes: Count | None = None,
    depth: int | None = None,
    plies: int | None = None,
    engine: Path | None = None,
    engine_option: Names | Mapping[str, str | float | bool] | None = None,
    engine_timeout: float | None = None,
    threads: int | None = None,
    strict: bool = False,
    force: bool = False,
    resume: bool = False,
    scheduler: Any = None,
    fsync: bool = False,
    quiet: bool = False,
) -> Summary:
    """Gives a dataset the layer of labels `name`. Rows that have the layer already are left out.

    model: A function from planes to (policy logits, value), a `torch.nn.Module`, or an ONNX file
    encoding: The planes that the model reads (default: the dataset's)
    view: The view of those planes (default: the dataset's)
    batch_size: How many rows the model gets at a time (default: 1024)
    top_k: How many of the model's best moves become the soft policy; 0 for none (default: 8)
    scale: A model's win rate p becomes the eval scale * ln(p / (1 - p)) (default: 600)
    label: Where the labels come from (default: "search", or what `engine` or `model` names)
    nodes: The search's budget for one position (default: 500)
    depth: The depth that the search or the engine goes to, instead of `nodes`
    plies: For "mate": the longest mate to look for (default: 5)
    engine: A USI engine that labels the rows
    engine_option: Options of the engine; MultiPV=N gives a soft policy
    engine_timeout: How long the engine may take over one answer before it is restarted
    threads: Worker threads (default: all cores)
    strict: Raise `DataError` at the first position on which the engine fails
    force: Replace the layer, or start an unfinished one anew
    resume: Finish the layer that a job has left unfinished
    scheduler: A Dask `Client`, or the address of its scheduler
    fsync: Write all files to the disk, so that they survive a power cut
    quiet: Show no progress
    """
    client = None if isinstance(scheduler, str) else scheduler
    flags = {
        "model": model,
        "encoding": encoding,
        "view": view,
        "batch_size": batch_size,
        "top_k": top_k,
        "scale": scale,
        "label": label,
        "nodes": nodes,
        "depth": depth,
        "plies": plies,
        "engine": engine,
        "engine_option": _convert.names(engine_option),
        "engine_timeout": engine_timeout,
        "threads": threads,
        "strict": strict,
        "force": force,
        "resume": resume,
        "scheduler": scheduler if client is None else None,
        "fsync": fsync,
    }
    with Host(client) as host, Progress("label", quiet) as progress:
        host.take_model(flags)
        text = _native.label(path, name, _convert.options(**flags), progress, host)
    summary: Summary = json.loads(text)
    for message in summary["warnings"]:
        warn(message)
    return summary


def add_column(
    path: Path,
    name: str,
    array: ArrayLike,
    *,
    split: str | None = None,
    force: bool = False,
    quiet: bool = False,
) -> None:
    """Stores an array with one entry for each row, in the order of `kifuset.open(path, split)`.

    After an append, it takes the entries of the rows that lack the column.

    split: The split whose rows the entries are for (default: all)
    force: Replace a layer of this name
    quiet: Show no progress
    """
    values = np.asarray(array)
    if values.dtype.itemsize not in ITEM_BYTES.get(values.dtype.kind, ()):
        raise TypeError(f"a column holds numbers of up to 64 bits, not {values.dtype}")
    if values.ndim == 0:
        raise ValueError("a column needs one entry for each row, not a single number")
    values = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
    spec = json.dumps({"dtype": values.dtype.name, "shape": values.shape[1:]})
    options = _convert.options(dataset=path, layer=name, split=split, force=force)
    with Progress("add_column", quiet) as progress:
        _native.add_column(options, spec, values.reshape(-1).view(np.uint8), progress)


def layers(path: Path) -> dict[str, dict[str, Any]]:
    """Each layer by its name: its `rows`, `missing_rows` and `arrays`, and what made it."""
    result: dict[str, dict[str, Any]] = command("layers", dataset=path)[0]["layers"]
    return result


def remove_layer(path: Path, name: str) -> None:
    """Removes a layer and its files, also if it is unfinished."""
    command("remove_layer", dataset=path, layer=name)
