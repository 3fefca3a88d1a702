#!/usr/bin/env python3
"""Trains a small NNUE on the scores of a teacher file or a dataset, and tests it on held-out rows.

The rows are read in place. The loss compares win rates, as the trainers of YaneuraOu do.
"""

import argparse
import itertools
import time
from collections.abc import Iterable

import torch
from kifuset.torch import Loader
from torch import Tensor, nn
from torch.nn.functional import mse_loss

Batch = dict[str, Tensor]
# A score of this many centipawns is a win rate of 73%.
SCALE = 600
MAX_HELD_OUT_ROWS = 200_000


class Nnue(nn.Module):
    def __init__(self, feature_size: int, per_king: int, width: int) -> None:
        super().__init__()
        self.per_king = per_king
        self.by_king = nn.EmbeddingBag(feature_size, width, mode="sum", sparse=True)
        # A piece also has weights that all squares of the king share. These need fewer rows.
        self.shared = nn.EmbeddingBag(per_king, width, mode="sum")
        nn.init.zeros_(self.by_king.weight)
        nn.init.normal_(self.shared.weight, std=0.02)
        self.head = nn.Sequential(nn.Linear(2 * width, 32), nn.ReLU(), nn.Linear(32, 1))

    def forward(self, features: Tensor) -> Tensor:
        """Returns the win rate of the side to move. `features` is `[B, 2, active]`."""
        views = features.flatten(0, 1)
        # A piece that the position lacks has the index -1. It gets the weight 0.
        weights = (views >= 0).float()
        indices = views.clamp(min=0)
        sums = self.by_king(indices, per_sample_weights=weights)
        sums = sums + self.shared(indices % self.per_king, per_sample_weights=weights)
        hidden = (sums + 0.5).clamp(0, 1).reshape(len(features), -1)
        return torch.sigmoid(self.head(hidden).squeeze(1))


def rows_with_score(batch: Batch) -> tuple[Tensor, Tensor]:
    """The features of these rows, and their scores as win rates."""
    known = batch["has_eval"]
    return batch["features"][known], torch.sigmoid(batch["eval"][known] / SCALE)


def train(network: Nnue, loader: Loader) -> None:
    dense = [*network.shared.parameters(), *network.head.parameters()]
    optimizers = [torch.optim.Adam(dense), torch.optim.SparseAdam([network.by_king.weight])]
    started = time.monotonic()
    for step, batch in enumerate(loader):
        features, target = rows_with_score(batch)
        loss = mse_loss(network(features), target)
        torch.autograd.backward(loss)
        for optimizer, rate in zip(optimizers, (0.004, 0.0004), strict=True):
            optimizer.param_groups[0]["lr"] = rate * (1 - step / len(loader))
            optimizer.step()
            optimizer.zero_grad()
        if (step + 1) % 100 == 0:
            seconds = time.monotonic() - started
            print(f"step {step + 1}: loss {loss.item():.4f}, {seconds:.0f} s", flush=True)


@torch.no_grad()
def score(network: Nnue, batches: Iterable[Batch]) -> None:
    pairs = [(network(features), target) for features, target in map(rows_with_score, batches)]
    guesses, targets = map(torch.cat, zip(*pairs, strict=True))
    print(f"held-out rows: {len(targets)}")
    print(f"loss of the network: {mse_loss(guesses, targets):.4f}")
    print(f"loss of the best constant guess: {targets.var(correction=0):.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("train", help="a file of PSV or HCPE, or DIR:train")
    add("held_out", help="the same for other games, such as the val.psv of --split")
    add("--encoding", default="halfkp", choices=["halfkp", "halfka-hm"])
    add("--steps", type=int, default=1000)
    add("--batch-size", type=int, default=1024)
    add("--width", type=int, default=32)
    add("--device", default="cpu")
    arguments = parser.parse_args()

    torch.manual_seed(0)
    options = {"encoding": arguments.encoding, "device": arguments.device, "ignore_moves": True}
    loader = Loader(
        arguments.train,
        arguments.batch_size,
        shuffle_buffer=1_000_000,
        epoch_rows=arguments.steps * arguments.batch_size,
        augment="mirror",
        **options,
    )
    ranks, files = loader.manifest["board"]
    king_squares = ranks * (files if arguments.encoding == "halfkp" else (files + 1) // 2)
    feature_size = loader.feature_size or 0
    network = Nnue(feature_size, feature_size // king_squares, arguments.width)
    network.to(arguments.device)
    train(network, loader)
    held_out = Loader(arguments.held_out, arguments.batch_size, **options)
    score(network, itertools.islice(held_out, MAX_HELD_OUT_ROWS // arguments.batch_size + 1))


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError) as error:
        raise SystemExit(f"error: {error}") from None
