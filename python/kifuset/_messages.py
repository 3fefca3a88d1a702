"""What the package tells the user while it works: warnings and progress."""

import itertools
import sys
import time
import traceback
import warnings
from typing import Self

# Work that takes less than this many seconds shows no progress.
SILENT_SECONDS = 1.0
SECONDS_BETWEEN_LINES = 0.2


def warn(message: str) -> None:
    """Warns at the line of the user's code that called the package."""
    stack = traceback.walk_stack(sys._getframe())
    ours = itertools.takewhile(
        lambda item: item[0].f_globals.get("__package__") == __package__, stack
    )
    warnings.warn(message, stacklevel=1 + sum(1 for _ in ours))


class Progress:
    """One line on standard error that is written again and again, and erased at the end."""

    def __init__(self, name: str, quiet: object) -> None:
        is_watched = "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())
        self._is_shown = is_watched and not quiet
        self._name = name
        self._started = time.monotonic()
        self._next_time = self._started + SILENT_SECONDS
        self._width = 0

    def __call__(self, text: str) -> None:
        now = time.monotonic()
        if self._is_shown and now >= self._next_time:
            self._next_time = now + SECONDS_BETWEEN_LINES
            self._write(f"{self._name}: {text}, {now - self._started:.0f} s")

    def _write(self, line: str, end: str = "") -> None:
        print("\r" + line.ljust(self._width), end=end, file=sys.stderr, flush=True)
        self._width = max(self._width, len(line))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._width:
            self._write("", end="\r")
