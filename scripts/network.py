"""The small policy and value network of the other scripts, and its file."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn


def convolution(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs)
    )


class Network(nn.Module):
    """A residual network. It reads planes in the mover's view."""

    def __init__(
        self, shape: tuple[int, int, int], policy_size: int, width: int, depth: int
    ) -> None:
        super().__init__()
        self.shape = shape
        self.sizes = {"shape": shape, "policy_size": policy_size, "width": width, "depth": depth}
        planes, ranks, files = shape
        self.stem = convolution(planes, width)
        self.blocks = nn.ModuleList(
            nn.Sequential(convolution(width, width), nn.ReLU(), convolution(width, width))
            for _ in range(depth)
        )
        # A label is a kind of move and a square, so the policy is one plane for each kind.
        self.policy = nn.Conv2d(width, policy_size // (ranks * files), 3, padding=1)
        self.policy_bias = nn.Parameter(torch.zeros(policy_size))
        self.value = nn.Sequential(
            nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(width, 1), nn.Tanh()
        )

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        features = self.stem(planes.contiguous(memory_format=torch.channels_last)).relu()
        for block in self.blocks:
            features = (features + block(features)).relu()
        policy = self.policy(features).flatten(1)
        # Go has one more label, for the pass. Only the bias gives its logit.
        policy = nn.functional.pad(policy, (0, len(self.policy_bias) - policy.shape[1]))
        return policy + self.policy_bias, self.value(features).squeeze(1)


def save(network: Network, encoding: str, path: Path) -> None:
    """The file appears only when it is whole."""
    unfinished = path.with_name(path.name + ".part")
    saved = {"network": network.sizes, "encoding": encoding, "weights": network.state_dict()}
    torch.save(saved, unfinished)
    unfinished.replace(path)


def load(path: Path) -> tuple[Network, Any]:
    """Returns the network and the encoding of its planes."""
    saved = torch.load(path, map_location="cpu")
    network = Network(**saved["network"])
    network.load_state_dict(saved["weights"])
    return network.eval(), saved["encoding"]
