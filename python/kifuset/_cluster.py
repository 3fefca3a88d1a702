"""What the native job needs of a Dask cluster. Dask is imported only when one is asked for."""

from collections import deque
from typing import Any, Self

from . import _native


def perform(work: str, task: str) -> str:
    """Runs on a worker. It only reads and writes files, so Dask may run it again."""
    return _native.perform(work, task)


class Cluster:
    """Without a client or an address, it leaves the job to this process."""

    def __init__(self, client: Any = None) -> None:
        self._client, self._is_own = client, False
        self._futures: deque[Any] = deque()

    def connect(self, address: str | None) -> int | None:
        if self._client is None and address is not None:
            try:
                from distributed import Client
            except ImportError as error:
                raise RuntimeError("Dask is missing: pip install 'kifuset[dask]'") from error
            self._client, self._is_own = Client(address, set_as_default=False), True
        return None if self._client is None else sum(self._client.nthreads().values())

    def submit(self, work: str, task: str) -> None:
        self._futures.append(self._client.submit(perform, work, task, pure=False))

    def next_result(self) -> str:
        result: str = self._futures[0].result()
        self._futures.popleft()
        return result

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._futures and self._client.status == "running":
            self._client.cancel(list(self._futures))
        if self._is_own:
            self._client.close()
