"""A user's network, in the one form in which the native module calls it."""

import hashlib
import json
import os
import sys
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._native import DataError

Floats = NDArray[np.float32]
Network = Callable[[Any], Any]


def is_path(model: object) -> bool:
    return isinstance(model, str | os.PathLike)


def name_of(network: object) -> str:
    """What a manifest calls a Python object. The brackets tell it from the path of a file."""
    if not callable(network):
        kind = type(network).__name__
        raise TypeError(f"a model is a function, a torch.nn.Module or an ONNX file, not {kind}")
    return f"<{getattr(network, '__name__', type(network).__name__)}>"


def as_floats(array: Any) -> Floats:
    if hasattr(array, "detach"):
        # A tensor may be on a GPU, or of a type that NumPy lacks.
        array = array.detach().float().cpu()
    return np.ascontiguousarray(np.asarray(array), dtype=np.float32)


class Model:
    """A function from planes to `(policy logits, value)`."""

    def __init__(self, name: str, network: Network) -> None:
        self.name = name
        self.network = network
        # The native module holds it while it calls `answer`, and reads the result.
        self.lock = threading.Lock()
        self.raised: BaseException | None = None

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.name, self.network)

    @property
    def description(self) -> str:
        """JSON with the name, and with what is known of the network."""
        return json.dumps({"name": self.name, **self.facts()})

    def facts(self) -> dict[str, str | None]:
        return {}

    def call(self, planes: Floats) -> Any:
        return self.network(planes)

    def raise_again(self) -> None:
        """Raises the network's exception, if it had one. Native code passes on only its text."""
        raised = self.raised
        self.raised = None
        if raised is not None:
            raise raised from raised.__cause__

    def answer(self, planes: Floats, policy_size: int) -> tuple[Floats, Floats]:
        try:
            answer = self.call(planes)
        except BaseException as error:
            error.add_note(f"The model {self.name} raised this for planes of shape {planes.shape}.")
            self.raised = self.raised or error
            raise DataError(f"the model failed: {type(error).__name__}: {error}") from error
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            found = (
                f"{len(answer)} items"
                if isinstance(answer, tuple | list)
                else type(answer).__name__
            )
            raise DataError(f"the model must return (policy logits, value), not {found}")
        try:
            logits, values = map(as_floats, answer)
        except (TypeError, ValueError) as error:
            raise DataError(f"the model must return arrays of numbers: {error}") from error
        rows = len(planes)
        if logits.shape != (rows, policy_size):
            raise DataError(
                f"the model's policy has the shape {logits.shape}, not {(rows, policy_size)}"
            )
        if values.shape not in ((rows,), (rows, 1)):
            raise DataError(f"the model's value has the shape {values.shape}, not {(rows,)}")
        return logits, values.reshape(rows)


class TorchModel(Model):
    """A `torch.nn.Module`. It runs in evaluation mode, with the device and type of its weights."""

    def __init__(self, name: str, network: Any) -> None:
        import torch

        super().__init__(name, network)
        self._module = network
        weights = [*network.parameters(), *network.buffers()]
        self._like = next(
            (weight for weight in weights if weight.is_floating_point()), torch.zeros(())
        )
        self._sha256: str | None = None

    def facts(self) -> dict[str, str | None]:
        import torch

        if self._sha256 is None:
            digest = hashlib.sha256()
            for weight in self._module.state_dict().values():
                if isinstance(weight, torch.Tensor) and not weight.is_quantized:
                    digest.update(weight.cpu().reshape(-1).view(torch.uint8).numpy().data)
            self._sha256 = digest.hexdigest()
        return {"sha256": self._sha256}

    def call(self, planes: Floats) -> Any:
        import torch

        in_training = [part for part in self._module.modules() if part.training]
        try:
            self._module.eval()
            with torch.inference_mode():
                given = torch.from_numpy(planes)
                # Features are indices, so they keep their type.
                dtype = self._like.dtype if given.is_floating_point() else given.dtype
                return self._module(given.to(self._like.device, dtype))
        finally:
            for part in in_training:
                part.training = True


def model_of(network: Network) -> Model:
    torch = sys.modules.get("torch")
    is_module = torch is not None and isinstance(network, torch.nn.Module)
    return (TorchModel if is_module else Model)(name_of(network), network)
