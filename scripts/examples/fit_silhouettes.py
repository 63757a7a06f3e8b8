#!/usr/bin/env python3
"""Deforms a sphere into a mesh, from nothing but the mesh's silhouettes.

Under torchrun, the ranks share the views: torchrun --nproc-per-node 2 fit_silhouettes.py
"""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from optimization import SCENES, cameras_at, option_parser, report, save_picture, spiral
from raymill.torch import Renderer
from smooth_mesh import SmoothMesh, icosphere
from torch import Tensor, distributed

# A group of views has one call and one seed, whichever rank renders it.
GROUPS, VIEWS_IN_GROUP, UNSEEN_VIEWS = 8, 6, 20
DISTANCE, FOV = 2.5, 30


def open_renderer(
    subject: dict[str, Any], size: int, samples: int, device: str, bounces: int = 0
) -> Renderer:
    lights = {"lamp": {"type": "sun", "frame": "camera", "irradiance": 2.5}}
    scene = {"objects": {"subject": subject}, "lights": lights, "environment": {"visible": False}}
    render = {"width": size, "height": size, "spp": samples, "bounces": bounces}
    return Renderer({"scene": scene | {"camera": {"distance": DISTANCE}}, "render": render}, device)


def values_of(mesh: SmoothMesh) -> dict[str, Tensor]:
    return {"objects.subject.vertices": mesh.vertices, "objects.subject.faces": mesh.faces}


def group_cameras(group: int) -> dict[str, Any]:
    return cameras_at(spiral(GROUPS * VIEWS_IN_GROUP)[group::GROUPS], DISTANCE, FOV)


def differentiate(
    renderer: Renderer, mesh: SmoothMesh, targets: Sequence[Tensor], step: int
) -> Tensor:
    """Leaves the gradient of all the views in the mesh of each rank. Returns this rank's loss."""
    rank, ranks = (
        (distributed.get_rank(), distributed.get_world_size())
        if distributed.is_initialized()
        else (0, 1)
    )
    mesh.vertices.grad = torch.zeros_like(mesh.vertices)
    total = mesh.vertices.new_zeros(())
    for group in range(rank, GROUPS, ranks):
        images = renderer.render(
            values_of(mesh), group_cameras(group), seed=1 + step * GROUPS + group
        )
        loss = (images["color"][..., 3] - targets[group]).square().mean() / GROUPS
        torch.autograd.backward(loss)
        total += loss.detach()
    if ranks > 1:
        distributed.all_reduce(mesh.vertices.grad)
    return total


def join_ranks(device: str) -> str:
    """Returns this rank's device. Ranks that share a GPU talk through the host."""
    if "RANK" not in os.environ:
        return device
    gpus = 0 if device == "cpu" else torch.cuda.device_count()
    if gpus > 0:
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % gpus)
    distributed.init_process_group(
        "nccl" if gpus >= int(os.environ["LOCAL_WORLD_SIZE"]) else "gloo"
    )
    return "cuda" if gpus > 0 else "cpu"


def main() -> None:
    parser = option_parser(__doc__, size=256, samples=4, steps=300)
    parser.add_argument("--mesh", type=Path, default=SCENES / "meshes/tree.obj", help="the target")
    parser.add_argument("--levels", type=int, default=4, help="subdivisions of the sphere")
    options = parser.parse_args()
    device = join_ranks(options.device)
    is_first_rank = os.environ.get("RANK", "0") == "0"

    subject = {"file": options.mesh, "normalize": True}
    truth = open_renderer(subject, options.size, 16, device, bounces=1)
    targets = [
        truth.render(cameras=group_cameras(group))["color"][..., 3] for group in range(GROUPS)
    ]
    renderer = open_renderer({"smooth": True}, options.size, options.samples, device)
    vertices, faces = (each.to(renderer.device) for each in icosphere(options.levels))
    mesh = SmoothMesh(0.4 * vertices, faces, stiffness=2 ** (options.levels - 2))
    for step in range(options.steps):
        loss = differentiate(renderer, mesh, targets, step)
        mesh.step(0.03 * (1 + math.cos(math.pi * step / options.steps)))
        if is_first_rank:
            report(step, options.steps, loss)
    if distributed.is_initialized():
        distributed.destroy_process_group()
    if not is_first_rank:
        return

    unseen = cameras_at(spiral(UNSEEN_VIEWS) + torch.tensor([2, 50]), DISTANCE, FOV)
    expected = truth.render(cameras=unseen)["color"]
    with torch.no_grad():
        shown = open_renderer({"smooth": True}, options.size, 16, device, bounces=1)
        found = shown.render(values_of(mesh), unseen)["color"]
    ours, theirs = found[..., 3] > 0.5, expected[..., 3] > 0.5
    overlaps = (ours & theirs).sum((1, 2)) / (ours | theirs).sum((1, 2))
    print(f"intersection over union of unseen views: {overlaps.mean():.4f}")
    if options.pictures:
        row = {
            "Recovered": found[10],
            "True": expected[10],
            "Recovered, from above": found[15],
            "True, from above": expected[15],
        }
        save_picture(options.pictures / "silhouettes.jpg", [row])


if __name__ == "__main__":
    main()
