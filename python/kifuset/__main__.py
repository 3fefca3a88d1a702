"""The `kifuset` command."""

import signal
import sys

from . import _native
from ._host import Host


def main() -> None:
    # Python's own handler would wait for the command to return.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with Host() as host:
        sys.exit(_native.main(["kifuset", *sys.argv[1:]], host))


if __name__ == "__main__":
    main()
