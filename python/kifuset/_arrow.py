"""The rows of a dataset as an Arrow table. This module needs pyarrow."""

import itertools
from collections.abc import Iterator
from typing import Any

from numpy.typing import NDArray

from . import _native
from ._convert import Path
from ._messages import Progress

try:
    import pyarrow as pa
    import pyarrow.parquet as pq
except ImportError as error:
    raise ImportError("pyarrow is missing: pip install 'kifuset[arrow]'") from error

BATCH_ROWS = 65_536
TEXTS = ("sfen", "move", "last_move")
# The number that stands for "unknown" in an array. A table has null for it, and for NaN.
UNKNOWN = {"policy": -1, "ply": 65_535, "game": -1, "rank": 0}


def take_texts(arrays: dict[str, NDArray[Any]], name: str) -> Any:
    """Removes a column of text from `arrays`, and returns it. An empty text is null."""
    offsets = arrays.pop(f"{name}_offsets")
    is_known = pa.array(offsets[1:] > offsets[:-1]).buffers()[1]
    buffers = pa.py_buffer(offsets), pa.py_buffer(arrays.pop(name)), is_known
    return pa.StringArray.from_buffers(len(offsets) - 1, *buffers)


def record_batch(arrays: dict[str, NDArray[Any]]) -> Any:
    texts = [name for name in arrays if name.rpartition(".")[2] in TEXTS]
    columns = {name: take_texts(arrays, name) for name in texts}
    soft = {}
    if "soft_offsets" in arrays:
        offsets = arrays.pop("soft_offsets").astype("int32")
        moves = take_texts(arrays, "soft_moves")
        soft["soft_moves"] = pa.ListArray.from_arrays(offsets, moves)
        soft["soft_weights"] = pa.ListArray.from_arrays(offsets, arrays.pop("soft_weights"))
    for name, array in arrays.items():
        items = array.reshape(-1)
        unknown = UNKNOWN.get(name.rpartition(".")[2])
        columns[name] = pa.array(
            items, mask=items != items if unknown is None else items == unknown
        )
        for length in reversed(array.shape[1:]):
            columns[name] = pa.FixedSizeListArray.from_arrays(columns[name], length)
    return pa.RecordBatch.from_pydict(columns | soft)


def batches(reader: _native.Reader, rows: int) -> Iterator[Any]:
    for start in range(0, rows, BATCH_ROWS):
        yield record_batch(reader.table(start, min(start + BATCH_ROWS, rows)))


def stream(reader: _native.Reader, rows: int) -> Any:
    rest = batches(reader, rows)
    first = next(rest)
    return pa.RecordBatchReader.from_batches(first.schema, itertools.chain([first], rest))


def write_parquet(reader: _native.Reader, rows: int, path: Path, force: bool, quiet: bool) -> None:
    file = _native.OutputFile(path, force)
    source = stream(reader, rows)
    with Progress("to_parquet", quiet) as progress, pq.ParquetWriter(file, source.schema) as writer:
        for number, batch in enumerate(source):
            progress(f"{100 * number * BATCH_ROWS // rows}%")
            writer.write_batch(batch)
    file.finish()
