"""Reading rows of a dataset as NumPy arrays."""

import hashlib
import json
import operator
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from . import _convert, _native
from ._board import Board
from ._convert import TRAIN, Path
from ._games import Games
from ._messages import warn
from ._options import Encoding, View

Arrays = dict[str, NDArray[Any]]
Index = SupportsIndex | slice | Sequence[int] | NDArray[Any]
# These arrays hold a different number of entries for each row.
RAGGED = ("soft_offsets", "soft_moves", "soft_labels", "soft_weights")


def is_ragged(key: str) -> bool:
    """A key may start with the name of a layer, as in "net.soft_offsets"."""
    return key.rpartition(".")[2] in RAGGED


def soft_prefixes(batch: Iterable[str]) -> list[str]:
    """What the keys of each soft policy in a batch start with: "", or a layer's name and a dot."""
    return [key.removesuffix(RAGGED[0]) for key in batch if key.rpartition(".")[2] == RAGGED[0]]


def row_numbers(index: object, rows: int) -> NDArray[np.uint64]:
    """The numbers that a list of numbers, or a mask, stands for among this many rows."""
    numbers = np.asarray(index)
    if numbers.dtype == bool and numbers.shape == (rows,):
        numbers = np.flatnonzero(numbers)
    if numbers.ndim > 1 or (numbers.size and numbers.dtype.kind not in "iu"):
        raise IndexError(
            "an index is a number, a slice, an array of numbers, or one bool for each row"
        )
    if numbers.size and not -rows <= int(numbers.min()) <= int(numbers.max()) < rows:
        raise IndexError(f"the index is out of range for {rows} rows")
    return (numbers.astype(np.int64, copy=False).reshape(-1) % rows).view(np.uint64)


class Source:
    """One split of a list of datasets.

    It pickles as its paths and options, so a spawned worker opens it anew.
    """

    def __init__(self, paths: Sequence[Path], options: str, checksum: str | None = None) -> None:
        """`checksum` is that of the source of which this one is a copy."""
        self._arguments = [os.path.abspath(path) for path in paths], options
        self.reader = _native.Reader(*self._arguments)
        about = json.loads(self.reader.description())
        self.manifest: dict[str, Any] = about["manifests"][0]
        self.rows_of_each: list[int] = about["rows"]
        self.rows = sum(self.rows_of_each)
        self.shape: tuple[Any, ...] = tuple(about["shape"])
        self.feature_size: int | None = about["feature_size"]
        self.policy_size: int = about["policy_size"]
        self.encoding: Encoding = about["encoding"]
        self.view: View = about["view"]
        self.splits: list[str | None] = about["splits"]
        shards = [manifest["shards"] for manifest in about["manifests"]]
        self._shard_counts = [len(listed) for listed in shards]
        self._checksum = hashlib.sha256(json.dumps(shards).encode()).hexdigest()
        if checksum is None:
            for message in about["warnings"]:
                warn(message)
        elif checksum != self._checksum:
            which = " or ".join(self._arguments[0])
            raise _native.DataError(f"{which} was replaced while it was being read; open it again")

    def __reduce__(self) -> tuple[object, ...]:
        # The copy leaves out the rows that have been appended since.
        paths, options = self._arguments
        options = json.dumps(json.loads(options) | {"shard_counts": self._shard_counts})
        return Source, (paths, options, self._checksum)

    def gather(self, index: Index, key: int = 0) -> Arrays:
        """Reads the rows at `index`. The arrays have an axis of rows, even for a single row.

        `key` seeds the choice of symmetries, if the split was opened with `augment`.
        """
        if isinstance(index, slice):
            bounds = index.indices(self.rows)
            self.reader.require_memory(len(range(*bounds)))
            index = np.arange(*bounds)
        return self.reader.gather(row_numbers(index, self.rows), key)


class Described:
    """The properties that `Data`, `Loader` and `Dataset` share."""

    _source: Source

    @property
    def manifest(self) -> dict[str, Any]:
        """The dataset's `manifest.json`. Of several datasets, it is the first one's."""
        return self._source.manifest

    @property
    def shape(self) -> tuple[Any, ...]:
        """The planes, ranks and files of a row. In an encoding of features, `(2, active)`."""
        return self._source.shape

    @property
    def feature_size(self) -> int | None:
        """Every index in `features` is below this number. `None` in an encoding of planes."""
        return self._source.feature_size

    @property
    def policy_size(self) -> int:
        """The number of policy labels."""
        return self._source.policy_size


class Data(Described):
    """A split of a dataset, from `kifuset.open`. Indexing gives a dict of arrays."""

    def __init__(self, source: Source) -> None:
        self._source = source

    def __len__(self) -> int:
        return self._source.rows

    def __getitem__(self, index: Index) -> Arrays:
        arrays = self._source.gather(index)
        if isinstance(index, slice) or np.ndim(np.asarray(index)) > 0:
            return arrays
        return {name: rows if is_ragged(name) else rows[0] for name, rows in arrays.items()}

    def __iter__(self) -> Iterator[Arrays]:
        return (self[row] for row in range(len(self)))

    def __repr__(self) -> str:
        split = self._source.splits[0] or "all splits"
        return f"<Data: {len(self):,} rows of {self.manifest['game']}, {split}>"

    def board(self, row: SupportsIndex) -> Board:
        """The position of a row. The board has the encoding and the view of this data."""
        [number] = row_numbers(operator.index(row), len(self)).tolist()
        source = self._source
        return Board._wrap(source.reader.board(number), source.encoding, source.view)

    def column(self, name: str) -> NDArray[Any]:
        """One array for all rows, such as "eval", "game", "net.value" or a user's column."""
        return self._source.reader.column(name)

    @property
    def games(self) -> Games:
        """The dataset's games. A row's "game" is an index into them."""
        return Games(self._source.reader)

    def to_arrow(self, *, stream: bool = False) -> Any:
        """The rows without their planes as a `pyarrow.Table`. The position and the move are text.

        With `stream`, it is a `pyarrow.RecordBatchReader`, which holds only one batch in memory.
        """
        from . import _arrow

        reader = _arrow.stream(self._source.reader, len(self))
        return reader if stream else reader.read_all()

    def to_parquet(self, path: Path, *, force: bool = False, quiet: bool = False) -> None:
        """Writes the table of `to_arrow` one batch at a time. `force` replaces the file."""
        from . import _arrow

        _arrow.write_parquet(self._source.reader, len(self), path, force, quiet)


def open(
    path: Path,
    split: str | None = TRAIN,
    *,
    encoding: str | None = None,
    view: str | None = None,
    extra: str | Sequence[str] | None = None,
    labels: str | None = None,
    verify: bool = True,
    ignore_moves: bool = False,
) -> Data:
    """Opens a split, or all of them for None. A `path` like `DIR:val` names its own split.

    `encoding`, `view` and `extra` default to the manifest's. With `verify`, a shard's checksums
    are checked when it is first read.

    The layer `labels` replaces the stored labels. A layer in `extra` comes beside them.

    `path` may also be a file of PSV or HCPE. `ignore_moves` then gives no move for an illegal one.
    """
    options = _convert.options(
        split=split,
        encoding=encoding,
        view=view,
        extra=_convert.names(extra),
        labels=labels,
        verify=verify,
        ignore_moves=ignore_moves,
    )
    return Data(Source([path], options))
