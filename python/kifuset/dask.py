"""Jobs on a Dask cluster whose workers have kifuset, and share a file system with this process."""

from typing import TYPE_CHECKING

from ._jobs import Config, Summary, job

if TYPE_CHECKING:
    from distributed import Client

__all__ = ["run"]


def run(config: Config, client: "Client", **flags: object) -> Summary:
    """`kifuset.run` on a cluster, with the same bytes. `config` is a TOML file, or its keys."""
    return job("run", config, flags, client)
