"""Which rows a loader gives, how often, and in which order."""

import operator
import os
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _convert, _native
from ._convert import Path
from ._data import Described, Source, row_numbers

Datasets = Path | Iterable[Path] | Mapping[Any, float]


def paths_and_shares(datasets: Datasets) -> tuple[list[Path], list[float] | None]:
    """The paths, and for a dict also the weight of each."""
    if isinstance(datasets, str | os.PathLike):
        return [datasets], None
    if isinstance(datasets, Mapping):
        shares = [float(share) for share in datasets.values()]
        for share in shares:
            if not 0 <= share < np.inf:
                raise ValueError(f"a dataset's weight must be 0 or more, and finite, not {share}")
        return list(datasets), shares
    if isinstance(datasets, Described):
        raise TypeError("a loader takes the path of a dataset, and not an opened one")
    if isinstance(datasets, set | frozenset):
        raise TypeError("a set of datasets has no order that all ranks share; pass a list")
    return list(datasets), None


def count(name: str, given: float | None) -> int | None:
    """A positive whole number, which may be written like 1e6."""
    if given is None:
        return None
    number = int(given) if isinstance(given, float) and given.is_integer() else given
    if isinstance(number, float | bool) or not 0 < operator.index(number) < 1 << 63:
        raise ValueError(f"{name} must be a positive whole number, not {given!r}")
    return operator.index(number)


@dataclass(frozen=True)
class Choice:
    """The arguments of a loader that choose its rows and their order."""

    shuffle: bool
    seed: int
    shuffle_buffer: int | None
    epoch_rows: int | None
    newest: int | None
    shares: list[float] | None
    indices: ArrayLike | None
    weights: ArrayLike | None


class Sampling:
    """A `Choice` applied to a `Source`. A pickled copy is made anew from those two objects."""

    def __init__(self, source: Source, choice: Choice) -> None:
        self._arguments = source, choice
        narrowing = choice.newest, choice.indices, choice.weights
        if choice.shares is not None and any(given is not None for given in narrowing):
            raise ValueError("newest, indices and weights need a list of datasets, not a dict")
        first_row = max(0, source.rows - (choice.newest or source.rows))
        indices = _indices_of(choice, source.rows)
        weights = _weights_of(choice, source.rows, first_row, indices)
        if indices is not None:
            # A shuffle buffer reads neighbouring rows together.
            is_in_blocks = choice.shuffle_buffer is not None
            order = np.argsort(indices, kind="stable") if is_in_blocks else slice(None)
            is_new = indices[order] >= first_row
            indices = indices[order][is_new]
            weights = None if weights is None else weights[order][is_new]
        options = _convert.options(
            shuffle=choice.shuffle,
            seed=choice.seed,
            shuffle_buffer=choice.shuffle_buffer,
            epoch_rows=choice.epoch_rows,
            first_row=first_row,
            shares=choice.shares,
        )
        self.native: _native.Sampling = source.reader.sampling(options, indices, weights)
        shares = choice.shares
        # A saved state fits only a loader that agrees in these. The weights of rows may change.
        self.identity: dict[str, object] = {
            "shuffle": choice.shuffle,
            "seed": choice.seed,
            "rows": source.rows,
            "shuffle_buffer": choice.shuffle_buffer,
            "epoch_rows": choice.epoch_rows,
            "newest": choice.newest,
            "weights_of_datasets": shares and [round(share / sum(shares), 12) for share in shares],
            "rows_of_datasets": source.rows_of_each if len(source.rows_of_each) > 1 else None,
            "indices": None if indices is None else f"crc32 {zlib.crc32(indices.data):08x}",
            "weights": None if weights is None else "given",
        }

    def __reduce__(self) -> tuple[object, ...]:
        return Sampling, self._arguments


def _indices_of(choice: Choice, rows: int) -> NDArray[np.uint64] | None:
    if choice.indices is None:
        return None
    if isinstance(choice.indices, range | slice):
        given = choice.indices
        bounds = (
            given.indices(rows)
            if isinstance(given, slice)
            else (given.start, given.stop, given.step)
        )
        return row_numbers(np.arange(*bounds), rows)
    given_array = np.asarray(choice.indices)
    if given_array.ndim != 1 or (given_array.dtype == bool and len(given_array) != rows):
        raise ValueError(
            f"indices needs a list of numbers, or {rows} bools, not shape {given_array.shape}"
        )
    return row_numbers(given_array, rows)


def _weights_of(
    choice: Choice, rows: int, first_row: int, indices: NDArray[np.uint64] | None
) -> NDArray[np.float64] | None:
    """One weight for each of `indices`, or else for each row from `first_row` on."""
    if choice.weights is None:
        return None
    weights = np.asarray(choice.weights, np.float64)
    if weights.shape == (rows,):
        return weights[first_row:] if indices is None else weights[indices]
    chosen = rows - first_row if indices is None else len(indices)
    if weights.shape != (chosen,):
        which = "newest" if indices is None else "indices"
        also = "" if chosen == rows else f", or of the {chosen} {which}"
        raise ValueError(
            f"weights needs a number for each of the {rows} rows{also}, not shape {weights.shape}"
        )
    return weights
