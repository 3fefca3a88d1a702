"""Batches for training. `Loader` gives NumPy arrays, and `kifuset.torch.Loader` tensors."""

import contextlib
import operator
import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from . import _convert
from ._background import mapped_in_background
from ._data import Arrays, Described, Source, soft_prefixes
from ._messages import warn
from ._place import Batching, Place
from ._sampling import Choice, Datasets, Sampling, count, paths_and_shares

Batch = TypeVar("Batch")
DLSHOGI_BOARD_PLANES = 62
DLSHOGI_ENCODINGS = ("dlshogi", "dlshogi-nyugyoku")


def _process_group() -> Any:
    """`torch.distributed` if the program has started it, or None. This imports nothing."""
    distributed = sys.modules.get("torch.distributed")
    is_started = distributed and distributed.is_available() and distributed.is_initialized()
    return distributed if is_started else None


class BaseLoader(Described, ABC, Generic[Batch]):
    """All of a loader but the type of its arrays."""

    _PLANE_TYPES: ClassVar[tuple[str, ...]]

    def __init__(
        self,
        path: Datasets,
        batch_size: int = 1024,
        *,
        split: str | None = _convert.TRAIN,
        shuffle: bool | None = None,
        augment: str = "none",
        device: object = "cpu",
        dtype: object = "float32",
        channels_last: bool = False,
        encoding: str | None = None,
        view: str | None = None,
        extra: str | Sequence[str] | None = None,
        labels: str | None = None,
        seed: int = 0,
        rank: int | None = None,
        world_size: int | None = None,
        threads: int = 2,
        verify: bool = True,
        shuffle_buffer: int | None = None,
        epoch_rows: int | None = None,
        newest: int | None = None,
        indices: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        transform: Callable[[Batch], Any] | None = None,
        drop_last: bool = False,
        ignore_moves: bool = False,
    ) -> None:
        """`path` is a dataset, a list of datasets, or a dict that gives each dataset its share.
        A file of PSV or HCPE counts as a dataset. `ignore_moves` lets its moves be illegal.

        `shuffle_buffer` is the number of rows to mix in memory. It turns `shuffle` on by default.
        `newest` and `indices` choose rows, and `weights` draws them with replacement.
        `transform` is called on each batch in a background thread, and its result is yielded.

        `rank` and `world_size` default to those that `torch.distributed` has when a pass starts.
        `encoding`, `view` and `extra` default to the manifest's.
        The layer `labels` replaces the stored labels. A layer in `extra` comes beside them.
        """
        is_on_cpu = self._use_device(device)
        self._dtype = self._name_of(dtype)
        if self._dtype not in self._PLANE_TYPES:
            raise ValueError(
                f"dtype must be one of {', '.join(self._PLANE_TYPES)}, not {self._dtype}"
            )
        if channels_last and self._dtype == "bits":
            warn("channels_last has no effect: bits have no axis of planes")
        if min(batch_size, threads) < 1:
            raise ValueError("batch_size and threads must be positive")
        if not 0 <= seed < 1 << 64:
            raise ValueError("seed must be from 0 to 2**64 - 1")
        if transform is not None and not callable(transform):
            raise TypeError("transform must be a function that takes a batch")
        self._channels_last = bool(channels_last) and self._dtype != "bits"
        self._batch_size = operator.index(batch_size)
        self._drop_last = bool(drop_last)
        self._augment = augment
        self._threads = count("threads", threads)
        self._transform = transform
        self._given_rank = rank
        self._given_world_size = world_size
        if world_size is not None or _process_group():
            # A bad rank is refused at once, if the number of ranks is known.
            self._rank()

        paths, shares = paths_and_shares(path)
        options = _convert.options(
            split=split,
            augment=augment,
            dtype=self._dtype if is_on_cpu else "bits",
            channels_last=self._channels_last,
            encoding=encoding,
            view=view,
            extra=_convert.names(extra),
            labels=labels,
            verify=bool(verify),
            ignore_moves=bool(ignore_moves),
            for_training=True,
        )
        self._source = Source(paths, options)
        if self._channels_last and self.feature_size is not None:
            warn("channels_last has no effect: features have no axis of planes")
            self._channels_last = False
        buffer_rows = count("shuffle_buffer", shuffle_buffer)
        shuffles = buffer_rows is not None if shuffle is None else bool(shuffle)
        choice = Choice(
            shuffle=shuffles,
            seed=operator.index(seed),
            shuffle_buffer=buffer_rows if shuffles or weights is not None else None,
            epoch_rows=count("epoch_rows", epoch_rows),
            newest=count("newest", newest),
            shares=shares,
            indices=indices,
            weights=weights,
        )
        self._sampling = Sampling(self._source, choice)
        if message := self._sampling.native.warning():
            warn(message)
        self._move_to(Place(0))

    @abstractmethod
    def _use_device(self, device: object) -> bool:
        """Returns whether it is the CPU. Any other device gets the planes as bits."""

    @abstractmethod
    def _name_of(self, dtype: object) -> str: ...

    @abstractmethod
    def _convert(self, arrays: Arrays) -> Batch: ...

    def _thread_context(self) -> contextlib.AbstractContextManager[object]:
        """A context that gives the thread of `transform` the GPU settings of the calling thread."""
        return contextlib.nullcontext()

    def _world_size(self) -> int:
        if self._given_world_size is not None:
            return operator.index(self._given_world_size)
        group = _process_group()
        return int(group.get_world_size()) if group else 1

    def _rank(self) -> int:
        world_size = self._world_size()
        rank = self._given_rank
        if rank is None:
            group = _process_group()
            rank = group.get_rank() if group and world_size > 1 else 0
        if not 0 <= rank < world_size:
            raise ValueError(f"rank must be from 0 to below world_size, not {rank} of {world_size}")
        return rank

    def _batching(self) -> Batching:
        return Batching(self._batch_size, self._world_size(), self._drop_last)

    def _identity(self) -> dict[str, object]:
        """A saved state fits only a loader that agrees in these."""
        return {**self._sampling.identity, "augment": self._augment}

    def _move_to(self, place: Place, is_loaded: bool = False) -> None:
        """Sets the place at which the next pass starts."""
        self._place = place
        self._is_loaded = is_loaded
        self._has_begun = False

    def __len__(self) -> int:
        """The number of batches in a whole epoch. It is the same on every rank."""
        return self._batching().batches(self._sampling.native.epoch_rows())

    def set_epoch(self, epoch: int) -> None:
        """Chooses the next pass's order. A loaded state keeps its place if it is in that epoch."""
        if not 0 <= epoch < 1 << 64:
            raise ValueError("epoch must be from 0 to 2**64 - 1")
        if not self._is_loaded or epoch != self._place.epoch:
            self._move_to(Place(operator.index(epoch)))

    @property
    def sampler(self) -> Self:
        """The loader itself. Lightning and many scripts call `loader.sampler.set_epoch`."""
        return self

    def state_dict(self) -> dict[str, Any]:
        """The place after the last batch handed out. It is the same on every rank."""
        identity = {key: value for key, value in self._identity().items() if value is not None}
        return {**self._place.state(self._batching()), **identity}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next pass go on from `state`, with this loader's ranks and batch size."""
        for key, ours in self._identity().items():
            if state.get(key) != ours:
                raise ValueError(f"the state was saved with {key}={state.get(key)!r}, not {ours!r}")
        self._move_to(Place.of_state(state), is_loaded=True)

    def __iter__(self) -> Iterator[Batch]:
        """A pass starts when its first batch is asked for. Lightning makes passes that it drops."""
        if self._has_begun:
            # The pass before this one was left early.
            self._move_to(Place(self._place.epoch + 1))
        number = self._place.epoch
        earlier, batching = self._place.going_on_with(self._batching())
        schedule = _convert.options(
            epoch=number,
            earlier=[asdict(part) for part in earlier],
            batching=asdict(batching),
            rank=self._rank(),
            threads=self._threads,
        )
        self._is_loaded = False
        self._has_begun = True
        process = os.getpid()
        with contextlib.ExitStack() as stack:
            epoch = stack.enter_context(contextlib.closing(self._sampling.native.epoch(schedule)))
            batches: Iterator[Batch] = map(self._convert, epoch)
            if self._transform is not None:
                transformed = mapped_in_background(self._transform, batches, self._thread_context())
                batches = stack.enter_context(contextlib.closing(transformed))
            for taken, batch in enumerate(batches, batching.batch + 1):
                # A pass that a later one has replaced must not change the place.
                if self._place.epoch == number:
                    self._place = Place(number, replace(batching, batch=taken), earlier)
                yield batch
                if os.getpid() != process:
                    raise ValueError("an epoch cannot go on in a forked process; start a new one")
        if self._place.epoch == number:
            self._move_to(Place(number + 1))


class Loader(BaseLoader[Arrays]):
    """Batches of NumPy arrays, made by background threads. Each pass over it is one epoch.

    A batch's memory is reused only once nothing refers to it.
    """

    _PLANE_TYPES = ("float32", "float16", "uint8", "bits")

    def _use_device(self, device: object) -> bool:
        if str(device) != "cpu":
            raise ValueError(f"NumPy arrays are on the CPU; for {device}, use kifuset.torch.Loader")
        return True

    def _name_of(self, dtype: Any) -> str:
        name = dtype if isinstance(dtype, str) else np.dtype(dtype).name
        if name == "bfloat16":
            raise ValueError("NumPy has no bfloat16; use kifuset.torch.Loader, or convert uint8")
        return name

    def _convert(self, arrays: Arrays) -> Arrays:
        """Expands the packed and sparse arrays of a batch to those that a loss takes."""
        if self._channels_last:
            arrays["planes"] = arrays["planes"].transpose(0, 3, 1, 2)
        if self._source.encoding in DLSHOGI_ENCODINGS and self._dtype != "bits":
            planes = arrays["planes"]
            arrays["features1"] = planes[:, :DLSHOGI_BOARD_PLANES]
            arrays["features2"] = planes[:, DLSHOGI_BOARD_PLANES:]
        if "legal" in arrays:
            arrays["legal"] = np.unpackbits(arrays["legal"], 1, self.policy_size).view(bool)
        batch_rows = len(arrays["policy"])
        for prefix in soft_prefixes(arrays):
            rows = np.repeat(np.arange(batch_rows), np.diff(arrays[prefix + "soft_offsets"]))
            dense = np.zeros((batch_rows, self.policy_size), np.float32)
            np.add.at(
                dense, (rows, arrays[prefix + "soft_labels"]), arrays[prefix + "soft_weights"]
            )
            arrays[prefix + "soft_policy"] = dense
        return arrays
