"""The `kifuset` command."""

import signal
import sys

from . import _native
from ._cluster import Cluster


def main() -> None:
    # Python's own handler would wait for the command to return.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with Cluster() as cluster:
        sys.exit(_native.main(["kifuset", *sys.argv[1:]], cluster))


if __name__ == "__main__":
    main()
