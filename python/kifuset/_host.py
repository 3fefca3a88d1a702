"""What a native job needs of Python: its cluster, and its model."""

from typing import Any

from ._cluster import Cluster
from ._model import Model, Network, is_path, model_of, name_of
from ._native import DataError
from ._onnx import OnnxModel


class Host(Cluster):
    def __init__(self, client: Any = None) -> None:
        super().__init__(client)
        self._network: Network | None = None

    def take_model(self, flags: dict[str, Any]) -> None:
        """Keeps a model that is a Python object, and leaves its name among the flags."""
        model = flags.get("model")
        if model is not None and model is not False and not is_path(model):
            flags["model"] = name_of(model)
            self._network = model

    def open_model(self, name: str) -> Model:
        if self._network is not None:
            self.model = model_of(self._network)
        elif name.startswith("<"):
            raise ValueError(
                f"the earlier rows were labelled by {name} in Python; give it as model="
            )
        else:
            self.model = OnnxModel(name)
        return self.model

    def __exit__(self, kind: object = None, *_: object) -> None:
        super().__exit__()
        if kind is DataError and self.model is not None:
            self.model.raise_again()
