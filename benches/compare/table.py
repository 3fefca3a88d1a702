"""The table that a benchmark prints."""

from dataclasses import dataclass, field


def rate(per_second: float) -> str:
    return f"{per_second / 1e6:.2f}M/s" if per_second >= 1e6 else f"{per_second / 1e3:.0f}k/s"


@dataclass
class Table:
    rows: list[list[str]] = field(default_factory=list)

    def compare(
        self, work: str, ours: float, peer: str, theirs: float, target: float, limit: str = ""
    ) -> None:
        """Adds a row with our rate beside a peer's. `target` is the ratio that we aim for."""
        ratio = ours / theirs
        cells = [rate(ours), f"{peer}: {rate(theirs)}", f"{ratio:.2f}x", f"{target:g}x"]
        self.add(work, cells, ratio >= target, limit)

    def add(self, work: str, cells: list[str], met: bool, limit: str = "") -> None:
        self.rows.append([work, *cells, "yes" if met else "NO", limit])

    def __str__(self) -> str:
        rows = [["Work", "kifuset", "Against", "Ratio", "Target", "Met", "Limit"], *self.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])
        padded = (map(str.ljust, row, widths) for row in rows)
        return "\n".join(f"| {' | '.join(cells)} |" for cells in padded)
