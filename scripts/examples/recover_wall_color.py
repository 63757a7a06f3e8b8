#!/usr/bin/env python3
"""Recovers the colour of the Cornell box's green wall from one image, with Adam."""

import torch
from optimization import SCENES, option_parser, report, save_picture
from raymill.torch import Renderer

WALL = "materials.green.base_color"
START = [0.1, 0.2, 0.8]


def main() -> None:
    options = option_parser(__doc__, size=256, samples=16, steps=200).parse_args()
    scene = SCENES / "cornell.json"
    size = {"render.width": options.size, "render.height": options.size}
    renderer = Renderer(scene, options.device, {**size, "render.spp": options.samples})
    # The target's noise would stay in the answer, so it gets many more samples than a step does.
    clean = Renderer(scene, options.device, {**size, "render.spp": 64 * options.samples})
    target = clean.render()["color"]

    color = torch.tensor(START, device=renderer.device, requires_grad=True)
    optimizer = torch.optim.Adam([color], lr=0.05, betas=(0.8, 0.99))
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, options.steps)
    for step in range(options.steps):
        image = renderer.render({WALL: color}, seed=1 + step)["color"]
        loss = (image - target).square().mean()
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        schedule.step()
        with torch.no_grad():
            color.clamp_(0, 1)
        report(step, options.steps, loss)

    found, truth = color.detach(), renderer.value(WALL)
    for name, value in (("true", truth), ("recovered", found)):
        print(f"{name} colour:", *(f"{channel:.4f}" for channel in value.tolist()))
    print(f"largest error: {(found - truth).abs().max():.5f}")
    if options.pictures:
        row = {
            "Start": clean.render({WALL: START})["color"][0],
            "Recovered": clean.render({WALL: found})["color"][0],
            "Target": target[0],
        }
        save_picture(options.pictures / "wall_color.jpg", [row])


if __name__ == "__main__":
    main()
