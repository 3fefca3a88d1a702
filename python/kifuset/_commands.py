"""The commands that build no dataset. Keyword arguments are their flags, with `_` for `-`."""

import html
import os
from collections.abc import Sequence
from typing import Any, Generic, TypeVar, Unpack, overload

from ._board import Board
from ._call import command
from ._convert import Path, names
from ._help import with_options
from ._options import (
    BinaryTarget,
    Coordinates,
    Count,
    Format,
    Game,
    GameFilters,
    Symmetry,
    TextTarget,
)
from ._records import Inputs
from ._summary import Summary

Item = TypeVar("Item")
Split = str | Sequence[float]


class Findings(list[Item], Generic[Item]):
    """A list of what a command found."""

    summary: Summary
    """What the command read."""

    def __init__(self, items: list[Item], summary: Summary) -> None:
        super().__init__(items)
        self.summary = summary


class Verdict(dict[str, Any]):
    """The result of `verify`: `ok`, `rows`, `shards`, the number of `flaws`, and those as `errors`.

    It is true only if the dataset is sound.
    """

    def __bool__(self) -> bool:
        return bool(self["ok"])


class Report(dict[str, Any]):
    """The figures of `report --json`. A notebook shows the page."""

    html: str
    """The page."""

    def __init__(self, figures: dict[str, Any], page: str) -> None:
        super().__init__(figures)
        self.html = page

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles away from the notebook.
        style = "width: 100%; height: 48rem; border: 0"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


class CopiesSummary(Summary):
    """What `augment` did."""

    files: int


@with_options(GameFilters)
def check(
    inputs: Inputs,
    *,
    game: Game | None = None,
    from_: Format | None = None,
    threads: int | None = None,
    strict: bool = False,
    quiet: bool = False,
    **flags: Unpack[GameFilters],
) -> Findings[dict[str, Any]]:
    """Returns every fault in the records, each with its `file`, `line`, `cause` and `message`.

    game: The game (default: detected for each record)
    from_: The records' format (default: told from the content)
    threads: Worker threads (default: all cores)
    strict: Raise `DataError` at the first bad game
    quiet: Show no progress
    """
    result, _ = command(
        "check",
        quiet,
        inputs=inputs,
        game=game,
        from_=from_,
        threads=threads,
        strict=strict,
        **flags,
    )
    return Findings(result["items"], result["summary"])


class ConvertOptions(GameFilters, total=False):
    """The options of `convert`, for its overloads."""

    split: Split | None
    labels: str | None
    all_results: bool
    has_eval: bool
    force: bool
    game: Game | None
    from_: Format | None
    threads: int | None
    strict: bool
    quiet: bool


@overload
def convert(
    inputs: Inputs,
    output: Path,
    *,
    to: TextTarget | BinaryTarget | None = None,
    **flags: Unpack[ConvertOptions],
) -> Summary: ...
@overload
def convert(inputs: Inputs, *, to: TextTarget, **flags: Unpack[ConvertOptions]) -> str: ...
@overload
def convert(inputs: Inputs, *, to: BinaryTarget, **flags: Unpack[ConvertOptions]) -> bytes: ...
@with_options(GameFilters)
def convert(
    inputs: Inputs,
    output: Path | None = None,
    *,
    to: TextTarget | BinaryTarget | None = None,
    split: Split | None = None,
    labels: str | None = None,
    all_results: bool = False,
    has_eval: bool = False,
    force: bool = False,
    game: Game | None = None,
    from_: Format | None = None,
    threads: int | None = None,
    strict: bool = False,
    quiet: bool = False,
    **flags: Unpack[GameFilters],
) -> Summary | str | bytes:
    """Writes records in another format, and returns the summary.

    Without `output` it returns the text, or the bytes of a binary format.

    output: The file, folder or archive to write, like games.csa.gz or games.zip
    to: The format to write (default: the one in the name of the output)
    split: Shares of the folders train, val and test, like "90/5/5". For a dataset: one split
    labels: For a dataset: take the moves and evals of this layer
    all_results: For a binary format: keep results by time, a foul or a lost connection
    has_eval: For a binary format: skip positions without an eval, instead of writing 0 for it
    force: Replace files that exist, unless they are inputs
    game: The game (default: detected for each record)
    from_: The records' format (default: told from the content)
    threads: Worker threads (default: all cores)
    strict: Raise `DataError` at the first bad game
    quiet: Show no progress
    """
    result, printed = command(
        "convert",
        quiet,
        inputs=inputs,
        output=output,
        to=to,
        split=split,
        labels=labels,
        all_results=all_results,
        has_eval=has_eval,
        force=force,
        game=game,
        from_=from_,
        threads=threads,
        strict=strict,
        **flags,
    )
    if output is None or os.fspath(output) == "-":
        return printed if result["is_binary"] else printed.decode()
    summary: Summary = result["summary"]
    return summary


@with_options(GameFilters)
def augment(
    inputs: Inputs,
    output: Path,
    *,
    symmetry: Symmetry = "rotate",
    originals: bool = False,
    split: Split | None = None,
    force: bool = False,
    game: Game | None = None,
    from_: Format | None = None,
    threads: int | None = None,
    strict: bool = False,
    quiet: bool = False,
    **flags: Unpack[GameFilters],
) -> CopiesSummary:
    """Writes symmetric copies of records to a folder or an archive, each in its own format.

    symmetry: The copies to write
    originals: Also write each game unturned
    split: Shares of the folders train, val and test, like "90/5/5"
    force: Replace files that exist, unless they are inputs
    game: The game (default: detected for each record)
    from_: The records' format (default: told from the content)
    threads: Worker threads (default: all cores)
    strict: Raise `DataError` at the first bad game
    quiet: Show no progress
    """
    result, _ = command(
        "augment",
        quiet,
        inputs=inputs,
        output=output,
        symmetry=symmetry,
        originals=originals,
        split=split,
        force=force,
        game=game,
        from_=from_,
        threads=threads,
        strict=strict,
        **flags,
    )
    summary: CopiesSummary = result["summary"] | {"files": result["files"]}
    return summary


@with_options(GameFilters)
def search(
    inputs: Inputs,
    sfen: str | Board,
    *,
    mirror: bool = False,
    same_turn: bool = False,
    coordinates: Coordinates = "sgf",
    game: Game | None = None,
    from_: Format | None = None,
    threads: int | None = None,
    strict: bool = False,
    quiet: bool = False,
    **flags: Unpack[GameFilters],
) -> Findings[dict[str, Any]]:
    """Returns each place at which a game reaches a position, as given or rotated.

    sfen: The position, as an SFEN, a Go board or a `Board`. Moves may follow a text
    mirror: Find its mirror images too; Go is always sought under all eight symmetries
    same_turn: Only where the same side is to move
    coordinates: For Go: how the points of the moves are named
    game: The game (default: detected for each record)
    from_: The records' format (default: told from the content)
    threads: Worker threads (default: all cores)
    strict: Raise `DataError` at the first bad game
    quiet: Show no progress
    """
    result, _ = command(
        "search",
        quiet,
        inputs=inputs,
        sfen=sfen,
        mirror=bool(mirror),
        same_turn=bool(same_turn),
        coordinates=coordinates,
        game=game,
        from_=from_,
        threads=threads,
        strict=strict,
        **flags,
    )
    return Findings(result["items"], result["summary"])


def info(path: Path) -> dict[str, Any]:
    """Says what a dataset is. Its `command` is the one that made the dataset."""
    result: dict[str, Any] = command("info", dataset=path)[0]
    return result


def verify(
    path: Path,
    other: Path | None = None,
    *,
    memory: Count | None = None,
    threads: int | None = None,
    quiet: bool = False,
) -> Verdict:
    """Checks a dataset's checksums, planes and labels, and that no position leaks between splits.

    With `other`, it checks that dataset too, and `shared` counts the positions that both have.

    memory: The memory for the search for leaks, like "512M" (default: 1G)
    threads: Worker threads (default: all cores)
    quiet: Show no progress
    """
    return Verdict(
        command("verify", quiet, dataset=path, other=other, memory=memory, threads=threads)[0]
    )


def report(
    path: Path | Sequence[Path],
    output: Path | None = None,
    *,
    labels: str | None = None,
    force: bool = False,
    threads: int | None = None,
    quiet: bool = False,
) -> Report:
    """Describes a dataset, or audits one or more files of PSV or HCPE.

    output: The HTML page to write (default: none)
    labels: Describe the labels of this layer, in place of the stored ones
    force: Replace a file that is not a report
    threads: Worker threads (default: all cores)
    quiet: Show no progress
    """
    figures, page = command(
        "report",
        quiet,
        paths=names(path),
        output=output,
        labels=labels,
        force=force,
        threads=threads,
    )
    return Report(figures, page.decode())


def count(
    game: Game = "gorogoro",
    n: Count = 1_000_000,
    *,
    seed: int = 0,
    threads: int | None = None,
    quiet: bool = False,
) -> dict[str, Any]:
    """Estimates how many positions can arise in a game. `low` and `high` bound the `estimate`.

    game: The game
    n: How many random candidates to judge; four times as many halve the interval
    seed: The seed of the candidates
    threads: Worker threads (default: all cores)
    quiet: Show no progress
    """
    result: dict[str, Any] = command("count", quiet, game=game, n=n, seed=seed, threads=threads)[0]
    return result
