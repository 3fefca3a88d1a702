#!/usr/bin/env python3
"""Trains a small residual policy and value network, and scores it on held-out games.

Every tenth game is held out. The dataset may be of any game and in any storage.
"""

import argparse
import json
import time
from pathlib import Path

import torch
from kifuset.torch import Loader
from network import Network, save
from torch import Tensor
from torch.nn import functional

HELD_OUT_EVERY = 10


def rows_of(batch: dict[str, Tensor], held_out: bool) -> dict[str, Tensor]:
    """Returns the held-out rows of a batch, or its training rows. Rows with no move are dropped."""
    chosen = ((batch["game"] % HELD_OUT_EVERY == 0) == held_out) & (batch["policy"] >= 0)
    return {
        name: batch[name][chosen] for name in ("planes", "policy", "value", "has_value", "legal")
    }


def train(network: Network, loader: Loader, steps: int) -> None:
    optimizer = torch.optim.AdamW(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, 0.01, total_steps=steps, pct_start=0.1
    )
    step = 0
    started = time.monotonic()
    while step < steps:
        for batch in loader:
            rows = rows_of(batch, held_out=False)
            logits, value = network(rows["planes"])
            loss = functional.cross_entropy(
                logits.masked_fill(~rows["legal"], -1e4), rows["policy"]
            )
            loss += 0.25 * ((value - rows["value"]).square() * rows["has_value"]).mean()
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            optimizer.step()
            schedule.step()
            step += 1
            if step % 100 == 0:
                print(
                    f"step {step}: loss {loss.item():.3f}, {time.monotonic() - started:.0f} s",
                    flush=True,
                )
            if step == steps:
                break


@torch.no_grad()
def score(network: Network, loader: Loader, max_rows: int = 20_000) -> None:
    network.eval()
    count = 0
    right = 0.0
    by_chance = 0.0
    for batch in loader:
        rows = rows_of(batch, held_out=True)
        logits = network(rows["planes"])[0].masked_fill(~rows["legal"], -torch.inf)
        count += len(logits)
        right += float((logits.argmax(1) == rows["policy"]).sum())
        by_chance += float((1 / rows["legal"].sum(1)).sum())
        if count >= max_rows:
            break
    if count == 0:
        raise SystemExit("no held-out game has a move: the dataset needs games and policy labels")
    print(f"held-out rows: {count}")
    print(f"network's top legal move: {right / count:.1%}")
    print(f"random legal move: {by_chance / count:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--steps", type=int, default=700)
    parser.add_argument("--batch-size", type=int, default=256)
    parser.add_argument("--width", type=int, default=48)
    parser.add_argument("--depth", type=int, default=3)
    parser.add_argument("--encoding", help="default: the dataset's")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--save", type=Path, help="a .pt file, for scripts/match.py")
    arguments = parser.parse_args()

    torch.manual_seed(0)
    loader = Loader(
        arguments.dataset,
        arguments.batch_size,
        shuffle=True,
        view="mover",
        encoding=arguments.encoding,
        extra="legal",
        device=arguments.device,
        channels_last=True,
        threads=1,
    )
    if not any((batch["policy"] >= 0).any() and (batch["game"] >= 0).any() for batch in loader):
        parser.error("the dataset needs policy labels, and games to hold out")
    network = Network(loader.shape, loader.policy_size, arguments.width, arguments.depth)
    network.to(arguments.device)
    train(network, loader, arguments.steps)
    score(network, loader)
    if arguments.save:
        manifest = json.loads((arguments.dataset / "manifest.json").read_text())
        save(network, arguments.encoding or manifest["encoding"], arguments.save)


if __name__ == "__main__":
    main()
