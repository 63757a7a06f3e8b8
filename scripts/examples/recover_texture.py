#!/usr/bin/env python3
"""Recovers a ball's texture and the sky that lights it from photographs, starting from grey.

The photographs are renders in high dynamic range. Their cameras, the ball's shape and its
roughness are known. The sky shows behind the ball, which tells a bright sky from a bright texture.
"""

import math
from typing import Any

import torch
from optimization import SCENES, cameras_at, displayed, option_parser, report, save_picture, spiral
from raymill.torch import Renderer
from torch import Tensor

TEXTURE, SKY = "materials.ball.base_color", "environment.image"
SCENE = {
    "materials": {"ball": {"roughness": 0.4}},
    "objects": {"ball": {"shape": "sphere", "material": "ball"}},
    "camera": {"distance": 2.4},
}
PHOTOGRAPHS, VIEWS_A_STEP, UNSEEN_VIEWS = 96, 8, 12
LENS = 2.4, 60  # the distance and the field of view


def mosaic(height: int) -> Tensor:
    """Returns a texture of random tiles within tiles, the smallest of which are 2 texels wide."""

    def tiles(rows: int, channels: int) -> Tensor:
        colors = torch.rand(1, channels, rows, 2 * rows)
        return torch.nn.functional.interpolate(colors, (height, 2 * height))[0].permute(1, 2, 0)

    shade = (0.4 + 0.6 * tiles(height // 2, 1)) * (0.5 + 0.5 * tiles(max(1, height // 8), 3))
    return 0.03 + 0.9 * tiles(8, 3) * shade


def recover(
    renderer: Renderer, photographs: Tensor, directions: Tensor, steps: int
) -> dict[str, Tensor]:
    size, device = renderer.height, renderer.device
    texture = torch.full((size, 2 * size, 3), 0.5, device=device, requires_grad=True)
    # A sun is a hundred times as bright as the sky, so the optimiser works on the logarithm.
    log_sky = torch.full((64, 128, 3), math.log(0.5), device=device, requires_grad=True)
    groups = [{"params": [texture], "lr": 0.03}, {"params": [log_sky], "lr": 0.15}]
    # A texel's gradient shrinks as the image grows, and must stay far above Adam's epsilon.
    optimizer = torch.optim.Adam(groups, betas=(0.8, 0.95), eps=1e-15)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    stride = len(photographs) // VIEWS_A_STEP
    for step in range(steps):
        # One view from each stretch of the spiral shows most of the ball in every step.
        views = stride * torch.arange(VIEWS_A_STEP) + torch.randint(stride, [VIEWS_A_STEP])
        values = {TEXTURE: texture, SKY: log_sky.exp()}
        images = renderer.render(values, cameras_at(directions[views], *LENS), seed=2 + step)[
            "color"
        ]
        # The error is relative, so that the shadows count as much as the sun does.
        targets = photographs[views]
        loss = ((images - targets) / (targets + 0.1)).square().mean()
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        schedule.step()
        with torch.no_grad():
            texture.clamp_(0, 1)
        report(step, steps, loss)
    return {TEXTURE: texture.detach(), SKY: log_sky.detach().exp()}


def main() -> None:
    options = option_parser(__doc__, size=512, samples=4, steps=400).parse_args()
    torch.manual_seed(0)

    def open_renderer(scene: dict[str, Any], samples: int, *passes: str) -> Renderer:
        render = {"width": options.size, "height": options.size, "spp": samples}
        job = {"scene": scene, "render": render, "outputs": {name: ["exr"] for name in passes}}
        return Renderer(job, options.device)

    # Only this renderer knows the sky. The one that the optimiser uses has none of its own.
    outdoors = {**SCENE, "environment": {"file": SCENES / "skies/noon.hdr"}}
    clean = open_renderer(outdoors, 32 * options.samples, "color", "instance")
    truth = {TEXTURE: mosaic(options.size).to(clean.device)}
    directions = spiral(PHOTOGRAPHS)
    photographs = clean.render(truth, cameras_at(directions, *LENS))["color"]

    renderer = open_renderer(SCENE, options.samples, "color")
    found = recover(renderer, photographs, directions, options.steps)

    # The two sets of images have different noise, which counts as error too.
    unseen = cameras_at(spiral(UNSEEN_VIEWS) + torch.tensor([3, 50]), *LENS)
    expected = clean.render(truth, unseen, seed=1)
    images = clean.render(found, unseen, seed=2 + options.steps)["color"]
    errors = (displayed(images) - displayed(expected["color"])).square()
    on_ball = expected["instance"][..., 0] > 0
    print(f"PSNR of unseen views, on the object: {-10 * errors[on_ball].mean().log10():.2f} dB")
    print(f"PSNR of unseen views, whole images: {-10 * errors.mean().log10():.2f} dB")
    if options.pictures:
        rows = [
            {f"{name}: an unseen view": views[8], "Texture": texture, "Sky": sky}
            for name, views, texture, sky in (
                ("Recovered", images, found[TEXTURE], found[SKY]),
                ("True", expected["color"], truth[TEXTURE], clean.value(SKY)),
            )
        ]
        save_picture(options.pictures / "texture_and_sky.jpg", rows)


if __name__ == "__main__":
    main()
