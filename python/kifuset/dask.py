"""Jobs on a Dask cluster whose workers have kifuset, and share a file system with this process."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from ._convert import Path
from ._jobs import Summary, job

if TYPE_CHECKING:
    from distributed import Client

__all__ = ["run"]


def run(config: Path | Mapping[str, object], client: "Client", **flags: object) -> Summary:
    """`kifuset.run` on a cluster, with the same bytes. `config` is a TOML file, or its keys."""
    if isinstance(config, Mapping):
        keys = {key.replace("-", "_"): value for key, value in config.items()}
        return job("run", None, keys | flags, client)
    return job("run", config, flags, client)
