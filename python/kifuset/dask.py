"""Jobs on a Dask cluster whose workers have kifuset, and share a file system with this process."""

from typing import TYPE_CHECKING, Unpack

from ._help import with_options
from ._jobs import Config, job
from ._options import RunOptions
from ._summary import Summary

if TYPE_CHECKING:
    from distributed import Client

__all__ = ["run"]


@with_options(RunOptions)
def run(config: Config, client: "Client", **flags: Unpack[RunOptions]) -> Summary:
    """`kifuset.run` on a cluster, with the same bytes. `config` is a TOML file, or its keys."""
    return job("run", config, dict(flags), client)
