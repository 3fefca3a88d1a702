"""What the native job needs of a Dask cluster. Dask is imported only when one is asked for."""

from collections import deque
from typing import Any, Self

from . import _native
from ._model import Model


def perform(work: str, task: str, model: Model | None) -> str:
    """Runs on a worker. It only reads and writes files, so Dask may run it again."""
    return _native.perform(work, task, model)


def keep(model: Model) -> Model:
    """Runs on a worker, which then keeps the model for all tasks of the job."""
    return model


class Cluster:
    """Sends a job's tasks to Dask. With no client and no address, the job runs in this process."""

    def __init__(self, client: Any = None) -> None:
        self._client = client
        self._owns_client = False
        self._futures: deque[Any] = deque()
        self.model: Model | None = None
        self._sent_model: Any = None

    def connect(self, address: str | None) -> int | None:
        """Returns the number of threads in the cluster, or None if there is no cluster."""
        if self._client is None and address is not None:
            try:
                from distributed import Client
            except ImportError as error:
                raise RuntimeError("Dask is missing: pip install 'kifuset[dask]'") from error
            self._client = Client(address, set_as_default=False)
            self._owns_client = True
        return None if self._client is None else sum(self._client.nthreads().values())

    def submit(self, work: str, task: str) -> None:
        if self.model is not None and self._sent_model is None:
            self._sent_model = self._client.submit(keep, self.model, pure=False)
        self._futures.append(self._client.submit(perform, work, task, self._sent_model, pure=False))

    def next_result(self) -> str:
        result: str = self._futures[0].result()
        self._futures.popleft()
        return result

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._futures and self._client.status == "running":
            self._client.cancel(list(self._futures))
        self._sent_model = None
        if self._owns_client:
            self._client.close()
