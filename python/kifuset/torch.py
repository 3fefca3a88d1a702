"""Datasets as PyTorch tensors that go straight into a loss."""

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, SupportsIndex

try:
    import torch
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "kifuset.torch needs PyTorch: pip install 'kifuset[torch]'"
    ) from error

from . import _convert
from ._convert import Path
from ._data import RAGGED, Arrays, Described, Source

__all__ = ["Dataset", "Loader"]

Batch = dict[str, torch.Tensor]
PlaneType = torch.dtype | Literal["float32", "float16", "uint8", "bits"]
_DLSHOGI_BOARD_PLANES = 62


def _type_name(dtype: PlaneType) -> str:
    return str(dtype).removeprefix("torch.")


def _unpack(bits: torch.Tensor, count: int) -> torch.Tensor:
    """`numpy.unpackbits` along the last axis, on the tensor's own device."""
    shifts = torch.arange(7, -1, -1, dtype=torch.uint8, device=bits.device)
    return ((bits.unsqueeze(-1) >> shifts) & 1).flatten(-2)[..., :count]


def _add_targets(batch: Batch, source: Source) -> Batch:
    """Expands the packed and sparse arrays of a batch to the tensors that a loss takes."""
    planes = batch["planes"]
    if source.encoding == "dlshogi" and planes.ndim == 4:
        batch["features1"], batch["features2"] = planes.tensor_split([_DLSHOGI_BOARD_PLANES], dim=1)
    if "legal" in batch:
        batch["legal"] = _unpack(batch["legal"], source.policy_size).bool()
    if "soft_offsets" in batch:
        labels, weights = batch["soft_labels"], batch["soft_weights"]
        rows = torch.repeat_interleave(batch["soft_offsets"].diff(), output_size=len(labels))
        dense = weights.new_zeros(len(planes), source.policy_size)
        batch["soft_policy"] = dense.index_put_((rows, labels), weights, accumulate=True)
    return batch


def _has_process_group() -> bool:
    return torch.distributed.is_available() and torch.distributed.is_initialized()


def _tensors(arrays: Arrays) -> Batch:
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


class Loader(Described):
    """Batches made by background threads. Each pass over it is one epoch, in a new order.

    `rank` and `world_size` default to those that `torch.distributed` has when a pass starts.
    `encoding`, `view` and `extra` default to the manifest's. A batch's memory is reused only once
    nothing refers to it.
    """

    def __init__(
        self,
        path: Path,
        batch_size: int = 1024,
        *,
        split: str | None = "train",
        shuffle: bool = False,
        augment: str = "none",
        device: torch.device | str = "cpu",
        dtype: PlaneType = "float32",
        channels_last: bool = False,
        encoding: str | None = None,
        view: str | None = None,
        extra: str | Sequence[str] | None = None,
        seed: int = 0,
        rank: int | None = None,
        world_size: int | None = None,
        threads: int = 2,
        verify: bool = True,
    ) -> None:
        self._device = torch.device(device)
        self._dtype = _type_name(dtype)
        if self._dtype not in ("float32", "float16", "uint8", "bits"):
            raise ValueError(f"dtype must be float32, float16, uint8 or bits, not {self._dtype}")
        if channels_last and self._dtype == "bits":
            warnings.warn("channels_last has no effect: bits have no axis of planes", stacklevel=2)
        self._channels_last = channels_last and self._dtype != "bits"
        options = _convert.options(
            split=split,
            augment=augment,
            dtype=self._dtype if self._device.type == "cpu" else "bits",
            channels_last=self._channels_last,
            encoding=encoding,
            view=view,
            extra=_convert.names(extra),
            verify=verify,
            for_training=True,
        )
        self._source = Source(path, options)
        if min(batch_size, threads) < 1:
            raise ValueError("batch_size and threads must be positive")
        if not 0 <= seed < 1 << 64:
            raise ValueError("seed must be from 0 to 2**64 - 1")
        self._given_rank = rank
        self._given_world_size = world_size
        if world_size is not None or _has_process_group():
            # A bad rank is refused at once, if the number of ranks is known.
            self._rank()
        self._threads = threads
        self._batch_size = batch_size
        self._order = {"batch_size": batch_size, "shuffle": shuffle, "seed": seed}
        self._augment = augment
        self._loaded_state: dict[str, Any] | None = None
        self._move_to(epoch=0)

    def _world_size(self) -> int:
        if self._given_world_size is not None:
            return self._given_world_size
        return torch.distributed.get_world_size() if _has_process_group() else 1

    def _rank(self) -> int:
        world_size = self._world_size()
        rank = self._given_rank
        if rank is None:
            rank = torch.distributed.get_rank() if _has_process_group() and world_size > 1 else 0
        if not 0 <= rank < world_size:
            raise ValueError(f"rank must be from 0 to below world_size, not {rank} of {world_size}")
        return rank

    def _identity(self) -> dict[str, object]:
        """A saved state fits only a loader that agrees in these."""
        return {
            **self._order,
            "world_size": self._world_size(),
            "rows": self._source.rows,
            "augment": self._augment,
        }

    def _require_fit(self, state: Mapping[str, Any]) -> None:
        for key, ours in self._identity().items():
            if state[key] != ours:
                raise ValueError(f"the state was saved with {key}={state[key]!r}, not {ours!r}")

    def _move_to(self, epoch: int, batch: int = 0) -> None:
        """Sets the place at which the next pass starts."""
        self._epoch = epoch
        self._batch = batch
        self._has_begun = False
        self._loaded_state = None

    def __len__(self) -> int:
        """The number of batches in an epoch. It is the same on every rank."""
        rows = math.ceil(self._source.rows / self._world_size())
        return math.ceil(rows / self._batch_size)

    def set_epoch(self, epoch: int) -> None:
        """Chooses the next pass's order. A loaded state keeps its place if it is in that epoch."""
        if self._loaded_state is None or epoch != self._epoch:
            self._move_to(epoch)

    def state_dict(self) -> dict[str, Any]:
        """The place after the last batch handed out. It is the same on every rank."""
        return {"epoch": self._epoch, "batch": self._batch, **self._identity()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next pass go on from `state`."""
        self._require_fit(state)
        self._move_to(state["epoch"], state["batch"])
        self._loaded_state = dict(state)

    def __iter__(self) -> Iterator[Batch]:
        if self._has_begun:
            # The pass before this one was left early.
            self._move_to(self._epoch + 1)
        if self._loaded_state is not None:
            # A process group may have started since the state was loaded.
            self._require_fit(self._loaded_state)
        schedule = _convert.options(
            **self._order,
            epoch=self._epoch,
            first_batch=self._batch,
            rank=self._rank(),
            world_size=self._world_size(),
            threads=self._threads,
        )
        self._loaded_state = None
        self._has_begun = True
        return self._batches(schedule, self._epoch, self._batch)

    def _batches(self, schedule: str, epoch: int, first: int) -> Iterator[Batch]:
        for count, arrays in enumerate(self._source.reader.epoch(schedule), first + 1):
            batch = _tensors(arrays)
            if self._device.type != "cpu":
                batch = self._on_device(batch)
            elif self._channels_last:
                batch["planes"] = batch["planes"].permute(0, 3, 1, 2)
            # A pass that a later one has replaced must not change the place.
            if epoch == self._epoch:
                self._batch = count
            yield _add_targets(batch, self._source)
        if epoch == self._epoch:
            self._move_to(epoch + 1)

    def _on_device(self, batch: Batch) -> Batch:
        """Sends the planes as bits, which are 32 times smaller than float32, and unpacks them."""
        pin = self._device.type == "cuda"
        batch = {
            name: (tensor.pin_memory() if pin else tensor).to(self._device, non_blocking=pin)
            for name, tensor in batch.items()
        }
        if self._dtype != "bits":
            layout = torch.channels_last if self._channels_last else torch.contiguous_format
            planes = _unpack(batch["planes"], math.prod(self.shape)).reshape(-1, *self.shape)
            batch["planes"] = planes.to(
                getattr(torch, self._dtype), memory_format=layout, copy=True
            )
        return batch


class Dataset(Described, torch.utils.data.Dataset[Batch]):
    """Single rows with a `Loader`'s keys, for a stock `DataLoader`. It is several times slower.

    Symmetries are drawn from PyTorch's generator, which a `DataLoader` seeds for each worker.
    """

    def __init__(
        self,
        path: Path,
        split: str | None = "train",
        *,
        augment: str = "none",
        dtype: PlaneType = "float32",
        encoding: str | None = None,
        view: str | None = None,
        extra: str | Sequence[str] | None = None,
        verify: bool = True,
    ) -> None:
        options = _convert.options(
            split=split,
            augment=augment,
            dtype=_type_name(dtype),
            encoding=encoding,
            view=view,
            extra=_convert.names(extra),
            verify=verify,
            for_training=True,
        )
        self._source = Source(path, options)
        self._augments = augment != "none"

    def __len__(self) -> int:
        return self._source.rows

    def __getitem__(self, index: SupportsIndex) -> Batch:
        return self.__getitems__([index.__index__()])[0]

    def __getitems__(self, indices: list[int]) -> list[Batch]:
        key = int(torch.randint(1 << 62, ())) if self._augments else 0
        batch = _add_targets(_tensors(self._source.gather(indices, key)), self._source)
        # Rows of different lengths could not be stacked.
        columns = {name: tensor.unbind() for name, tensor in batch.items() if name not in RAGGED}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
