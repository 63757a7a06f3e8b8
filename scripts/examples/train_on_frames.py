#!/usr/bin/env python3
"""Trains a small network to tell normals from colour, on frames that no step has seen before.

    torchrun --standalone --nproc-per-node 4 train_on_frames.py

Each rank has a renderer of its own, on the device of its copy of the network. Without torchrun,
this trains in one process.
"""

import argparse
import os
from itertools import islice
from pathlib import Path

import raymill.torch
import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

JOB = Path(__file__).resolve().parents[2] / "configs/object_list.json"
REPORTS = 10


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number from 1, not {text}")
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--steps", type=positive, default=500)
    parser.add_argument("--batch-size", type=positive, default=48, help="frames a step and rank")
    parser.add_argument("--size", type=positive, default=64, help="the images' width and height")
    parser.add_argument("--spp", type=positive, default=8, help="samples a pixel")
    parser.add_argument("--features", type=positive, default=32, help="the network's width")
    parser.add_argument("--device", default="auto", help="cpu or cuda:N; by default, a GPU a rank")
    return parser.parse_args()


def start_process_group(device: torch.device, has_own_gpu: bool) -> None:
    """NCCL refuses ranks that share a GPU, and Gloo takes both those and CPUs."""
    if device.type == "cuda" and has_own_gpu:
        distributed.init_process_group("nccl", device_id=device)
    else:
        distributed.init_process_group("gloo")


def make_network(features: int) -> nn.Module:
    """Dilation lets each output see 31 pixels across, enough to find the nearest outline."""
    layers: list[nn.Module] = []
    for channels, dilation in ((4, 1), (features, 2), (features, 4), (features, 8)):
        layers += [nn.Conv2d(channels, features, 3, padding=dilation, dilation=dilation), nn.ReLU()]
    return nn.Sequential(*layers, nn.Conv2d(features, 3, 1))


def normal_loss(network: nn.Module, batch: dict[str, Tensor]) -> Tensor:
    """Returns the mean squared error of the normals, in the camera's axes, over object pixels."""
    rotation = batch["world_to_camera"][:, :3, :3]
    normals = torch.einsum("bij,bhwj->bihw", rotation, batch["normal"])
    is_object = (normals != 0).any(dim=1, keepdim=True)
    guess: Tensor = network(batch["color"].permute(0, 3, 1, 2).contiguous().log1p())
    return ((guess - normals).square() * is_object).sum() / is_object.sum().clamp(min=1)


def train(network: nn.Module, frames: raymill.torch.Frames, steps: int) -> None:
    optimizer = torch.optim.Adam(network.parameters(), lr=0.003)
    losses = []
    for step, batch in enumerate(islice(frames, steps), 1):
        loss = normal_loss(network, batch)
        optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call, unused-ignore]
        optimizer.step()
        losses.append(loss.detach())
        if step % max(steps // REPORTS, 1) == 0 or step == steps:
            report(step, torch.stack(losses).mean())
            losses.clear()


def report(step: int, loss: Tensor) -> None:
    """Prints the mean of the ranks' losses once."""
    if distributed.is_initialized():
        distributed.all_reduce(loss)
        loss /= distributed.get_world_size()
        if distributed.get_rank() > 0:
            return
    print(f"step {step}: loss {loss.item():.4f}", flush=True)


def main() -> None:
    options = parse_options()
    is_launched = "LOCAL_RANK" in os.environ
    overrides = {
        "draws": 10_000_000,  # Each draw has new cameras, so the first epoch never ends.
        "render.width": options.size,
        "render.height": options.size,
        "render.spp": options.spp,
        "outputs": {"color": ["exr"], "normal": ["exr"]},
    }
    with raymill.torch.Frames(
        JOB, options.batch_size, options.device, overrides, views_together=4, drop_last=True
    ) as frames:
        if frames.device.type == "cuda":
            torch.cuda.set_device(frames.device)
        torch.manual_seed(0)
        network = make_network(options.features).to(frames.device)
        if is_launched:
            # This takes every node to have as many ranks and GPUs as this one.
            ranks = int(os.environ.get("LOCAL_WORLD_SIZE", "1"))
            gpus = torch.cuda.device_count() if options.device == "auto" else 1
            start_process_group(frames.device, has_own_gpu=ranks <= gpus)
            network = DistributedDataParallel(network)
        train(network, frames, options.steps)
    if is_launched:
        distributed.destroy_process_group()


if __name__ == "__main__":
    main()
