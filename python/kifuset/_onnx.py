"""A network in an ONNX file, which onnxruntime runs."""

import hashlib
import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from ._loader import DLSHOGI_BOARD_PLANES
from ._model import Floats, Model
from ._native import DataError

# dlshogi's models have two inputs. The planes of the second one tell the encoding.
ENCODING_BY_PLANES = {57: "dlshogi", 119: "dlshogi-nyugyoku"}
INPUT_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
    "tensor(int32)": np.int32,
    "tensor(int64)": np.int64,
}


def checksum_with_weights(path: Path) -> str:
    """The SHA-256 of the model's file, and then of each file in which it keeps weights."""
    model = path.read_bytes()
    digest = hashlib.sha256(model)
    # In protobuf, such a file is named after the key "location", and after the name's length.
    keys = re.finditer(rb"\x0a\x08location\x12([\x01-\x7f]|[\x80-\xff]\x01)", model)
    names = {model[key.end() : key.end() + key[1][0]] for key in keys}
    for name in sorted(names):
        weights = path.parent / os.fsdecode(name)
        if weights.is_file():
            with weights.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def open_session(path: str) -> Any:
    try:
        import onnxruntime
    except ImportError as error:
        raise DataError("an ONNX model needs onnxruntime: pip install 'kifuset[onnx]'") from error
    wanted = ("CUDAExecutionProvider", "CPUExecutionProvider")
    providers = [name for name in wanted if name in onnxruntime.get_available_providers()]
    try:
        return onnxruntime.InferenceSession(path, providers=providers)
    except Exception as error:
        raise DataError(f"{path} is not an ONNX model that can be run: {error}") from error


class OnnxModel(Model):
    """Its first output is the policy, and its second the value."""

    def __init__(self, path: str) -> None:
        super().__init__(os.path.basename(path), self._run)
        self._path = os.path.abspath(path)
        self._sha256 = checksum_with_weights(Path(path))
        self._session = open_session(path)
        self._inputs = self._session.get_inputs()
        planes = [given.shape[1] if len(given.shape) == 4 else 0 for given in self._inputs]
        is_dlshogi = len(planes) == 2 and planes[0] == DLSHOGI_BOARD_PLANES
        self._encoding = ENCODING_BY_PLANES.get(planes[1]) if is_dlshogi else None
        if len(self._inputs) != 1 and self._encoding is None:
            raise DataError(f"{path} must have one input, or the two of dlshogi")
        for given in self._inputs:
            if given.type not in INPUT_TYPES:
                raise DataError(f"{path} takes its planes as {given.type}, not as plain numbers")

    def __reduce__(self) -> tuple[object, ...]:
        return OnnxModel, (self._path,)

    def facts(self) -> dict[str, str | None]:
        return {"sha256": self._sha256, "encoding": self._encoding}

    def _run(self, planes: Floats) -> list[Any]:
        fixed_rows = self._inputs[0].shape[0]
        if isinstance(fixed_rows, int) and fixed_rows > 0:
            # The model was exported for one size of batch, so the last batch is filled up.
            starts = range(0, len(planes), fixed_rows)
            shape = (fixed_rows, *planes.shape[1:])
            answers = [
                self._run_batch(np.resize(planes[at : at + fixed_rows], shape)) for at in starts
            ]
            return [np.concatenate(parts)[: len(planes)] for parts in zip(*answers, strict=True)]
        return self._run_batch(planes)

    def _run_batch(self, planes: Floats) -> list[Any]:
        parts = np.split(planes, [DLSHOGI_BOARD_PLANES], axis=1) if self._encoding else [planes]
        inputs = {
            given.name: np.ascontiguousarray(part, INPUT_TYPES[given.type])
            for given, part in zip(self._inputs, parts, strict=True)
        }
        outputs: list[Any] = self._session.run(None, inputs)
        if self._encoding and len(outputs) == 2:
            # dlshogi's value is a win rate from 0 to 1.
            outputs[1] = 2 * outputs[1].astype(np.float32) - 1
        return outputs
