"""Datasets as PyTorch tensors that go straight into a loss."""

import contextlib
import math
from collections.abc import Sequence
from typing import Any, Literal, SupportsIndex

try:
    import torch
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "kifuset.torch needs PyTorch: pip install 'kifuset[torch]'"
    ) from error

from . import _convert
from ._convert import Path
from ._data import Arrays, Described, Source, is_ragged, soft_prefixes
from ._loader import DLSHOGI_BOARD_PLANES, DLSHOGI_ENCODINGS, BaseLoader

__all__ = ["Dataset", "Loader"]

Batch = dict[str, torch.Tensor]
PlaneType = torch.dtype | Literal["float32", "float16", "bfloat16", "uint8", "bits"]


def _type_name(dtype: object) -> str:
    return str(dtype).removeprefix("torch.")


def _unpack(bits: torch.Tensor, count: int) -> torch.Tensor:
    """`numpy.unpackbits` along the last axis, on the tensor's own device."""
    shifts = torch.arange(7, -1, -1, dtype=torch.uint8, device=bits.device)
    return ((bits.unsqueeze(-1) >> shifts) & 1).flatten(-2)[..., :count]


def _add_targets(batch: Batch, source: Source) -> Batch:
    """Expands the packed and sparse arrays of a batch to the tensors that a loss takes."""
    if source.encoding in DLSHOGI_ENCODINGS and batch["planes"].ndim == 4:
        planes = batch["planes"]
        batch["features1"], batch["features2"] = planes.tensor_split([DLSHOGI_BOARD_PLANES], dim=1)
    if "legal" in batch:
        batch["legal"] = _unpack(batch["legal"], source.policy_size).bool()
    for prefix in soft_prefixes(batch):
        labels = batch[prefix + "soft_labels"]
        weights = batch[prefix + "soft_weights"]
        rows = torch.repeat_interleave(
            batch[prefix + "soft_offsets"].diff(), output_size=len(labels)
        )
        dense = weights.new_zeros(len(batch["policy"]), source.policy_size)
        batch[prefix + "soft_policy"] = dense.index_put_((rows, labels), weights, accumulate=True)
    return batch


def _tensors(arrays: Arrays) -> Batch:
    batch = {name: torch.from_numpy(array) for name, array in arrays.items()}
    # NumPy has no bfloat16, so such planes come as int16.
    if "planes" in batch and batch["planes"].dtype == torch.int16:
        batch["planes"] = batch["planes"].view(torch.bfloat16)
    return batch


class Loader(BaseLoader[Batch]):
    """`kifuset.Loader` with batches of tensors. It also takes any `device`, and bfloat16."""

    _PLANE_TYPES = ("float32", "float16", "bfloat16", "uint8", "bits")

    def _name_of(self, dtype: object) -> str:
        return _type_name(dtype)

    def _use_device(self, device: Any) -> bool:
        self._device: torch.device = torch.device(device)
        return self._device.type == "cpu"

    def _convert(self, arrays: Arrays) -> Batch:
        batch = _tensors(arrays)
        if self._device.type != "cpu":
            batch = self._on_device(batch)
        elif self._channels_last:
            batch["planes"] = batch["planes"].permute(0, 3, 1, 2)
        return _add_targets(batch, self._source)

    def _thread_context(self) -> contextlib.AbstractContextManager[object]:
        if self._device.type != "cuda":
            return super()._thread_context()
        # A new thread starts on the first GPU and its default stream, whatever the caller uses.
        return torch.cuda.stream(torch.cuda.current_stream(self._device))

    def _on_device(self, batch: Batch) -> Batch:
        """Sends the planes as bits, which are 32 times smaller than float32, and unpacks them."""
        pin = self._device.type == "cuda"
        batch = {
            name: (tensor.pin_memory() if pin else tensor).to(self._device, non_blocking=pin)
            for name, tensor in batch.items()
        }
        if "planes" in batch and self._dtype != "bits":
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
        split: str | None = _convert.TRAIN,
        *,
        augment: str = "none",
        dtype: PlaneType = "float32",
        encoding: str | None = None,
        view: str | None = None,
        extra: str | Sequence[str] | None = None,
        labels: str | None = None,
        verify: bool = True,
        ignore_moves: bool = False,
    ) -> None:
        options = _convert.options(
            split=split,
            augment=augment,
            dtype=_type_name(dtype),
            encoding=encoding,
            view=view,
            extra=_convert.names(extra),
            labels=labels,
            verify=verify,
            ignore_moves=ignore_moves,
            for_training=True,
        )
        self._source = Source([path], options)
        self._augments = augment != "none"

    def __len__(self) -> int:
        return self._source.rows

    def __getitem__(self, index: SupportsIndex) -> Batch:
        return self.__getitems__([index.__index__()])[0]

    def __getitems__(self, indices: list[int]) -> list[Batch]:
        key = int(torch.randint(1 << 62, ())) if self._augments else 0
        batch = _add_targets(_tensors(self._source.gather(indices, key)), self._source)
        # Rows of different lengths could not be stacked.
        columns = {name: tensor.unbind() for name, tensor in batch.items() if not is_ragged(name)}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
