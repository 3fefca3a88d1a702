"""Times jobs from PSV to PSV."""

import os
import subprocess
from pathlib import Path

import numpy as np

from . import measure
from .games import Games
from .measure import Job
from .table import Table

ROWS = 5_000_000
ROW_BYTES = 40
SCALES = (30_000_000, 300_000_000)
BUDGET_MIB = 1024
# A row of PSV: the position, and its labels.
ROW = np.dtype([("position", "V32"), ("labels", "V8")])


def write_psv(games: Games, rows: int, path: Path) -> int:
    """Writes positions that are up to 15 random moves away from the games. Returns their number."""
    listing = [measure.program(), "convert", "-", "--to", "sfen", "--quiet"]
    sfens = subprocess.check_output(listing, input=b"/\n".join(games.texts))
    player = Path(measure.program()).with_name("examples") / "random_games"
    export = [measure.program(), "replay", "-", "--to", "psv", "--quiet", "-o", str(path)]
    pipe = subprocess.PIPE
    with subprocess.Popen([player, str(rows)], stdin=pipe, stdout=pipe) as playing:
        assert playing.stdin
        playing.stdin.write(sfens)
        playing.stdin.close()
        subprocess.run(export, stdin=playing.stdout, check=True)
    os.sync()
    return path.stat().st_size // ROW_BYTES


def with_numpy(source: Path, output: Path, dedup: bool) -> measure.Timer:
    """NumPy keeps all rows in memory and checks none. A symmetric copy is no duplicate to it."""

    def work() -> int:
        rows = np.fromfile(source, ROW)
        kept = np.unique(rows["position"], return_index=True)[1] if dedup else len(rows)
        rows.view(f"V{ROW_BYTES}")[np.random.default_rng(0).permutation(kept)].tofile(output)
        return len(rows)

    def rate() -> float:
        measured = measure.timer(work, 5 * source.stat().st_size)()
        output.unlink()
        return measured

    return rate


def psv(table: Table, games: Games, scratch: Path) -> None:
    source = scratch / "in.psv"
    output = scratch / "out.psv"
    rows = write_psv(games, games.scaled(ROWS), source)
    shuffle: list[str | Path] = ["replay", source, "--to", "psv", "--shuffle"]
    job = Job([*shuffle, "--dedup", "first", "--memory", "64M"], rows, output)
    table.job(
        "PSV dedup and shuffle, --memory 64M", job, "NumPy", with_numpy(source, output, True), 2
    )
    table.two_threads(job)
    job = Job(shuffle, rows, output)
    table.job("PSV shuffle", job, "NumPy", with_numpy(source, output, False), 1)
    table.two_threads(job)


def scale(table: Table, games: Games, scratch: Path) -> None:
    rows = write_psv(games, max(SCALES), scratch / "in.psv")
    job = f"replay in.psv --dedup first --shuffle --memory {BUDGET_MIB}M --to psv -o out.psv"
    usages = []
    for count in SCALES:
        usages.append(measure.watch([*job.split(), "-n", str(count)], scratch))
        (scratch / "out.psv").unlink()
    small, large = usages
    small_nanos = 1e9 * small.seconds / SCALES[0]
    large_nanos = 1e9 * large.seconds / min(rows, SCALES[1])
    ratio = large_nanos / small_nanos
    cells = [f"{large_nanos:.0f} ns a row", f"30M rows: {small_nanos:.0f} ns", f"{ratio:.2f}x"]
    table.add("PSV dedup and shuffle, 300M rows, all cores", [*cells, "1.3x"], ratio <= 1.3)
    mebibytes = large.peak_bytes / 2**20
    cells = [f"{mebibytes:.0f} MiB", f"--memory {BUDGET_MIB}M", f"{mebibytes / BUDGET_MIB:.2f}x"]
    table.add("… peak memory", [*cells, "1x"], 0 < mebibytes <= BUDGET_MIB)
    input_bytes = rows * ROW_BYTES
    cells = [f"{large.disk_bytes / 1e9:.1f} GB", f"the input: {input_bytes / 1e9:.1f} GB"]
    table.rows.append(["… peak disk", *cells, f"{large.disk_bytes / input_bytes:.2f}x", "", ""])
