#!/usr/bin/env python3
"""A PyTorch dataset of fresh renders, with nothing on disk, and a loop that trains on it.

    stream_dataset.py JOB [RENDER OPTION]...

The loop learns normals from colour, so the job needs both as PNG. The environment may give
RAYMILL, the program, and STEPS.
"""

import json
import os
import subprocess
import sys
import tarfile
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import IO

import torch
from manifest_dataset import Sample, make_sample
from torch import distributed, nn
from torch.utils.data import DataLoader, IterableDataset, get_worker_info


def read_samples(stream: IO[bytes]) -> Iterator[Sample]:
    """A frame's record comes after its images."""
    files: dict[str, bytes] = {}
    with tarfile.open(fileobj=stream, mode="r|") as tar:
        while member := tar.next():
            tar.members.clear()  # type: ignore[attr-defined]  # or it grows for ever
            contents = tar.extractfile(member)
            files[member.name] = contents.read() if contents else b""
            if member.name.partition(".")[2] == "json":
                yield make_sample(json.loads(files[member.name]), lambda file: files[file["path"]])
                files.clear()


class StreamDataset(IterableDataset[Sample]):
    """Each worker of each training rank runs a renderer, on a shard of its own."""

    def __init__(self, job: str, options: Sequence[str] = (), program: str = "raymill") -> None:
        self.command = [program, "render", job, "-o", "-", *options]
        is_joint = distributed.is_available() and distributed.is_initialized()
        self.rank = distributed.get_rank() if is_joint else 0
        self.ranks = distributed.get_world_size() if is_joint else 1

    def __iter__(self) -> Iterator[Sample]:
        info = get_worker_info()
        worker, workers = (info.id, info.num_workers) if info else (0, 1)
        command = [*self.command, f"--shard={self.rank * workers + worker}/{self.ranks * workers}"]
        # Leaving this block closes the pipe, which ends the renderer.
        with subprocess.Popen(command, stdout=subprocess.PIPE) as renderer:
            assert renderer.stdout
            try:
                yield from read_samples(renderer.stdout)
            except tarfile.ReadError:
                renderer.stdout.close()
                if renderer.wait() == 0:  # otherwise its exit code says more
                    raise
        if renderer.returncode not in (0, 3):  # 3: some frames failed, and were left out
            raise subprocess.CalledProcessError(renderer.returncode, command)


def train(dataset: StreamDataset, steps: int) -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    layers = [nn.Conv2d(3, 32, 5, padding=2), nn.ReLU(), nn.Conv2d(32, 3, 5, padding=2)]
    model = nn.Sequential(*layers).to(device)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.003)
    for step, batch in enumerate(islice(DataLoader(dataset, batch_size=4, num_workers=1), steps)):
        color, normal = batch["color.png"].to(device), batch["normal.png"].to(device)
        loss = nn.functional.mse_loss(model(color[:, :3]), normal)
        optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call, unused-ignore]
        optimizer.step()
        if step % 20 == 0:
            print(f"step {step}: frames {batch['id'].tolist()}, loss {loss.item():.4f}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    renders = StreamDataset(sys.argv[1], sys.argv[2:], os.environ.get("RAYMILL", "raymill"))
    train(renders, int(os.environ.get("STEPS", "100")))
