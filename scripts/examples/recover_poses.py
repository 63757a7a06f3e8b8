#!/usr/bin/env python3
"""Recovers a stool's pose from pictures with known cameras, and then cameras from a known stool.

The stool starts 15 degrees and a tenth of its size away. The cameras start 4 degrees away.
"""

from collections.abc import Callable
from typing import Any

import torch
from optimization import SCENES, cameras_at, option_parser, report, save_picture
from raymill.torch import Renderer
from torch import Tensor

POSITION, QUATERNION = "objects.stool.position", "objects.stool.quaternion"
SCENE = {
    "objects": {
        "stool": {"file": SCENES / "meshes/stool.obj", "normalize": True},
        "floor": {"shape": "rectangle", "scale": 1.2, "position": [0, 0, -0.7]},
    },
    "lights": {"sun": {"type": "sun", "azimuth": 40, "elevation": 50, "angle": 5, "irradiance": 2}},
    "environment": {"color": 0.25},
    "camera": {"distance": 3},
}
DIRECTIONS = torch.tensor([[15.0, 10], [35, 110], [20, 215], [50, 290]])


def blurred(images: Tensor, width: int) -> Tensor:
    return torch.nn.functional.avg_pool2d(images.permute(0, 3, 1, 2), width, 1)


def fit(
    render: Callable[[int], Tensor],
    photographs: Tensor,
    rates: list[tuple[Tensor, float]],
    steps: int,
) -> None:
    """Compares blurred pictures at first, so that thin legs that are apart still attract."""
    groups = [{"params": [each.requires_grad_()], "lr": rate} for each, rate in rates]
    optimizer = torch.optim.Adam(groups, betas=(0.7, 0.9), eps=1e-15)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    for step in range(steps):
        width = max(1, round(photographs.shape[1] / 6 * (1 - 2 * step / steps)))
        loss = blurred(render(1 + step) - photographs, width).square().mean()
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        schedule.step()
        report(step, steps, loss)


def main() -> None:
    options = option_parser(__doc__, size=256, samples=16, steps=150).parse_args()

    def open_renderer(samples: int) -> Renderer:
        render = {"width": options.size, "height": options.size, "spp": samples, "bounces": 3}
        return Renderer({"scene": SCENE, "render": render}, options.device)

    clean, renderer = open_renderer(32 * options.samples), open_renderer(options.samples)
    cameras = cameras_at(DIRECTIONS, 3, 40)
    photographs = clean.render(cameras=cameras)["color"]

    half_turn = torch.tensor(15 / 2).deg2rad()
    axis = torch.tensor([2, -1, 2]) / 3
    pose = {
        POSITION: 0.1 * torch.tensor([2, 2, 1]) / 3,
        QUATERNION: torch.cat([half_turn.cos()[None], half_turn.sin() * axis]),
    }
    start = clean.render(pose, cameras)["color"]
    rates = [(pose[POSITION], 0.008), (pose[QUATERNION], 0.008)]
    fit(
        lambda seed: renderer.render(pose, cameras, seed)["color"],
        photographs,
        rates,
        options.steps,
    )
    angle = 2 * torch.atan2(pose[QUATERNION][1:].norm(), pose[QUATERNION][0]).rad2deg()
    print(f"the stool's error in degrees: {angle:.4f}")
    print(f"the stool's error in percent of its size: {100 * pose[POSITION].norm():.4f}")

    signs = torch.tensor([[1, -1], [-1, -1], [1, 1], [-1, 1]])
    directions, distances = DIRECTIONS + 4 * signs, 3 + 0.15 * signs[:, 0]

    def through_guesses(seed: int) -> Tensor:
        guesses: dict[str, Any] = cameras_at(directions, 3, 40) | {"distance": distances}
        return renderer.render(cameras=guesses, seed=seed)["color"]

    fit(through_guesses, photographs, [(directions, 0.4), (distances, 0.015)], options.steps)
    print(f"the cameras' largest error in degrees: {(directions - DIRECTIONS).abs().max():.4f}")
    percent = 100 * (distances / 3 - 1).abs().max()
    print(f"the cameras' largest error in percent of their distance: {percent:.4f}")
    if options.pictures:
        with torch.no_grad():
            found = clean.render(pose, cameras)["color"]
        save_picture(
            options.pictures / "poses.jpg",
            [{"Start": start[0], "Recovered": found[0], "True": photographs[0]}],
        )


if __name__ == "__main__":
    main()
