"""One rank of a small DDP run with gloo. It goes on from the checkpoint in its folder, if any."""

import itertools
import json
import sys
from pathlib import Path

import torch
from kifuset.torch import Loader

dataset, folder = map(Path, sys.argv[1:3])
world_size, batch_size, steps, rank = map(int, sys.argv[3:])
checkpoint = folder / "loader.pt"
loader = Loader(dataset, batch_size, shuffle_buffer=100, extra="index")
if checkpoint.exists():
    loader.load_state_dict(torch.load(checkpoint))

store = f"file://{folder}/store-{world_size}"
torch.distributed.init_process_group("gloo", store, world_size=world_size, rank=rank)
network = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(loader.shape[0], 1))
optimizer = torch.optim.SGD(network.parameters(), 0.01)
rows = []
for batch in itertools.islice(loader, steps):
    optimizer.zero_grad()
    (network(batch["planes"].mean((2, 3)))[:, 0] - batch["value"]).square().mean().backward()
    optimizer.step()
    rows += batch["index"].tolist()
if rank == world_size - 1:
    torch.save(loader.state_dict(), checkpoint)
print(json.dumps({"rows": rows, "weights": network.module.weight.sum().item()}))
torch.distributed.destroy_process_group()
