"""The tables that a benchmark prints: against the peers, or against another commit."""

import statistics
import subprocess
from dataclasses import dataclass, field, replace
from pathlib import Path

from . import limits, measure
from .measure import Job, Timer

THREADS_TARGET = 1.8


def rate(per_second: float) -> str:
    if per_second >= 1e6:
        return f"{per_second / 1e6:.2f}M/s"
    return f"{per_second / 1e3:.0f}k/s" if per_second >= 1e4 else f"{per_second:.0f}/s"


@dataclass(frozen=True)
class Ratio:
    """Our rates against others that were measured in turn with them."""

    ours: list[float]
    theirs: list[float]

    @property
    def of_each_round(self) -> list[float]:
        return [ours / theirs for ours, theirs in zip(self.ours, self.theirs, strict=True)]

    @property
    def median(self) -> float:
        return statistics.median(self.of_each_round)

    def cells(self, peer: str) -> list[str]:
        ratios = self.of_each_round
        return [
            rate(statistics.median(self.ours)),
            f"{peer}: {rate(statistics.median(self.theirs))}",
            f"{self.median:.2f}x ({min(ratios):.2f} to {max(ratios):.2f})",
        ]


@dataclass
class Table:
    """Compares kifuset with its peers."""

    rows: list[list[str]] = field(default_factory=list)

    def header(self) -> list[str]:
        return ["Work", "kifuset", "Against", "Ratio", "Target", "Met"]

    def job(self, work: str, job: Job, peer: str, theirs: Timer, target: float) -> None:
        """Adds a job beside a peer. `target` is the ratio that we aim for."""
        self.compare(work, job, peer, theirs, target)

    def two_threads(self, job: Job) -> None:
        """Adds the job on two threads, and says what two cores give two separate jobs."""
        two, one, pair = measure.alternate(job.on_threads(2), job, limits.side_by_side(job))
        ratio = Ratio(two, one)
        cells = ratio.cells("one")
        cells[1] += f"; two processes: {Ratio(pair, one).median:.2f}x"
        self.add("… two threads", [*cells, f"{THREADS_TARGET}x"], ratio.median >= THREADS_TARGET)

    def compare(self, work: str, ours: Timer, peer: str, theirs: Timer, target: float) -> None:
        ratio = Ratio(*measure.alternate(ours, theirs))
        self.add(work, [*ratio.cells(peer), f"{target:g}x"], ratio.median >= target)

    def add(self, work: str, cells: list[str], met: bool) -> None:
        self.rows.append([work, *cells, "yes" if met else "**no**"])

    def __str__(self) -> str:
        rows = [self.header(), ["---"] * len(self.header()), *self.rows]
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)


@dataclass
class CommitTable(Table):
    """Compares the jobs with another build of kifuset, or counts their instructions."""

    revision: str = ""
    other_program: Path | None = None
    counts_instructions: bool = False

    def header(self) -> list[str]:
        if not self.counts_instructions:
            return ["Work", "kifuset", "Against", "Ratio", "Verdict"]
        others = [self.revision, "Ratio"] if self.other_program else []
        return ["Work", "Instructions for each position", *others]

    def job(self, work: str, job: Job, peer: str, theirs: Timer, target: float) -> None:
        self._add_job(work, job)

    def two_threads(self, job: Job) -> None:
        if not self.counts_instructions:
            self._add_job("… two threads", job.on_threads(2))

    def _add_job(self, work: str, job: Job) -> None:
        other = replace(job, other_program=self.other_program)
        if not self.other_program:
            cells = [f"{job.instructions():.0f}"]
        elif not can_run(other):
            cells = ["", f"{self.revision} cannot do this", ""]
        elif self.counts_instructions:
            ours = job.instructions()
            theirs = other.instructions()
            cells = [f"{ours:.0f}", f"{theirs:.0f}", f"{ours / theirs:.3f}"]
        else:
            ratio = Ratio(*measure.alternate(job, other))
            cells = [*ratio.cells(self.revision), verdict(ratio.of_each_round)]
        self.rows.append([work, *cells] + [""] * (len(self.header()) - 1 - len(cells)))


def can_run(job: Job) -> bool:
    try:
        job.run()
    except subprocess.CalledProcessError as failure:
        # Status 2 means that the program does not know an option.
        if failure.returncode != 2:
            raise
        return False
    return True


def verdict(ratios: list[float]) -> str:
    """Chance alone puts all five rounds on the same side once in 16 times."""
    if min(ratios) > 1:
        return "faster"
    return "slower" if max(ratios) < 1 else "within the noise"
