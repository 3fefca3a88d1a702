"""How far a loader has come."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self


@dataclass(frozen=True)
class Batching:
    """How rows are cut into batches, and how many of its batches each rank has taken."""

    batch_size: int
    world_size: int
    drop_last: bool
    batch: int = 0

    @classmethod
    def of_state(cls, state: Mapping[str, Any]) -> Self:
        drop_last = bool(state.get("drop_last"))
        return cls(
            int(state["batch_size"]), int(state["world_size"]), drop_last, int(state["batch"])
        )

    def batches(self, rows: int) -> int:
        """The number of batches that each rank gets of this many rows."""
        per_step = self.world_size * self.batch_size
        return rows // per_step if self.drop_last else -(-rows // per_step)


@dataclass(frozen=True)
class Place:
    """A place in an epoch. It is the same on every rank."""

    epoch: int
    # None until a pass has started, because the number of ranks may not be known before.
    batching: Batching | None = None
    # The parts of the epoch that were taken with other numbers of ranks or other batch sizes.
    earlier: tuple[Batching, ...] = ()

    @classmethod
    def of_state(cls, state: Mapping[str, Any]) -> Self:
        earlier = tuple(Batching.of_state(part) for part in state.get("earlier", []))
        return cls(int(state["epoch"]), Batching.of_state(state), earlier)

    def state(self, unstarted: Batching) -> dict[str, Any]:
        earlier = [asdict(part) for part in self.earlier]
        return {"epoch": self.epoch, **asdict(self.batching or unstarted), "earlier": earlier}

    def going_on_with(self, unstarted: Batching) -> tuple[tuple[Batching, ...], Batching]:
        """Returns the earlier parts and the batching from here on.

        A batching that differs from the last one starts at 0, with the rows that are left.
        """
        if self.batching is None or self.batching.batch == 0:
            return self.earlier, unstarted
        if replace(self.batching, batch=0) == unstarted:
            return self.earlier, self.batching
        return (*self.earlier, self.batching), unstarted
