"""Tests the loader and a network on a CUDA device. They are skipped without one."""

import kifuset
import numpy as np
import pytest

from support.paths import GAMES
from support.readback import load

torch = pytest.importorskip("torch")
pytestmark = [
    pytest.mark.skipif(not torch.cuda.is_available(), reason="it needs a CUDA device"),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]
LEAN = {"storage": "compact", "augment": "none"}
GO = {"game": "go", "size": 9, "view": "mover", "extra": ["komi", "score", "ownership"], **LEAN}


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sets")
    kifuset.replay(GAMES, folder / "shogi", dedup="merge", extra=["legal", "last-move"], **LEAN)
    kifuset.sample(3000, folder / "go", **GO)
    return folder


@pytest.mark.parametrize("has_own_stream", [False, True])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("shogi", {"encoding": "dlshogi", "dtype": "bfloat16", "channels_last": True}),
        ("shogi", {"encoding": "halfkp"}),
        ("shogi", {"dtype": "bits"}),
        ("go", {"shuffle_buffer": 500}),
        ("go", {"dtype": "float16", "transform": dict}),
    ],
)
def test_a_gpu_gets_the_batches_of_the_cpu(sets, name, options, has_own_stream):
    options = {"shuffle": True, "augment": "all", **options}
    expected = list(kifuset.torch.Loader(sets / name, 64, **options))
    with torch.cuda.stream(torch.cuda.Stream() if has_own_stream else None):
        batches = list(kifuset.torch.Loader(sets / name, 64, device="cuda", **options))
        assert all(tensor.is_cuda for batch in batches for tensor in batch.values())
        torch.testing.assert_close(batches, expected, check_device=False)


class Linear(torch.nn.Module):
    """Its weights are whole numbers, so every device gives the same answer."""

    def __init__(self, inputs, policy_size):
        super().__init__()
        dice = torch.Generator().manual_seed(0)
        weights = torch.randint(-2, 3, (inputs, policy_size + 1), generator=dice)
        self.register_buffer("weights", weights.float())

    def forward(self, planes):
        outputs = planes.flatten(1) @ self.weights / 16
        return outputs[:, 1:], outputs[:, 0].clamp(-1, 1)


def test_a_network_on_a_gpu_plays_and_labels_as_on_the_cpu(tmp_path):
    for device in "cpu", "cuda":
        network = Linear(3 * 81, 82).to(device)
        kifuset.selfplay(network, tmp_path / device, games=20, simulations=8, **GO)
        kifuset.label(tmp_path / device, "net", model=network)
    expected = kifuset.open(tmp_path / "cpu", extra="net")[:]
    np.testing.assert_equal(kifuset.open(tmp_path / "cuda", extra="net")[:], expected)
    assert load(tmp_path / "cuda")["has_ownership"].any()
