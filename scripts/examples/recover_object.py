#!/usr/bin/env python3
"""Recovers an object's shape, texture and lighting together, from a dataset in the nerf layout.

The images must have alpha. The object must lie within 1.5 of the origin, and have no holes. It
starts as a grey ball under a grey sky. It needs Pillow.
"""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from optimization import displayed, option_parser, report, save_picture
from PIL import Image
from raymill.torch import Renderer
from smooth_mesh import SmoothMesh, icosphere
from torch import Tensor

TEXTURE, SKY = "materials.skin.base_color", "environment.image"
SCENE = {
    "materials": {"skin": {"roughness": 0.4}},
    "objects": {"subject": {"material": "skin", "smooth": True}},
    "environment": {"visible": False},
    "camera": {"distance": 4},
}
VIEWS_A_STEP, MOST_TEST_VIEWS = 6, 20


@dataclass(frozen=True)
class Views:
    images: Tensor  # linear, and premultiplied by alpha
    poses: Tensor
    fov_x: float

    def cameras(self, indices: Tensor | slice) -> dict[str, Any]:
        return {"camera_to_world_opengl": self.poses[indices], "fov_x": self.fov_x}


def read_views(
    folder: Path, split: str, size: int, device: torch.device, most: int = 1000
) -> Views:
    transforms = json.loads((folder / f"transforms_{split}.json").read_text())
    frames = transforms["frames"][:: math.ceil(len(transforms["frames"]) / most)]
    images = []
    for frame in frames:
        with Image.open((folder / frame["file_path"]).with_suffix(".png")) as image:
            codes = torch.from_numpy(np.array(image.convert("RGBA"))).to(device) / 255
        color, alpha = codes[..., :3], codes[..., 3:]
        linear = torch.where(color < 0.04045, color / 12.92, ((color + 0.055) / 1.055) ** 2.4)
        planes = torch.cat([linear * alpha, alpha], 2).permute(2, 0, 1)
        images.append(torch.nn.functional.adaptive_avg_pool2d(planes, size).permute(1, 2, 0))
    poses = torch.tensor([frame["transform_matrix"] for frame in frames], dtype=torch.float64)
    return Views(torch.stack(images), poses, math.degrees(transforms["camera_angle_x"]))


def unwrapped(sphere: Tensor, faces: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Cuts a sphere along a meridian. Returns each new vertex's old one, its UV, and the faces."""
    u = torch.atan2(sphere[:, 1], sphere[:, 0]) / (2 * math.pi)
    wraps = (u[faces].amax(1, keepdim=True) - u[faces] > 0.5).long()
    copies, new_faces = torch.unique(2 * faces + wraps, return_inverse=True)
    sources = copies // 2
    v = sphere[sources, 2].clamp(-1, 1).asin() / math.pi + 0.5
    return sources, torch.stack([u[sources] + copies % 2, v], 1), new_faces


def recover(renderer: Renderer, views: Views, levels: int, steps: int) -> dict[str, Tensor]:
    device, size = renderer.device, renderer.height
    sphere, faces = (each.to(device) for each in icosphere(levels))
    sources, uvs, cut_faces = unwrapped(sphere, faces)
    mesh = SmoothMesh(0.5 * sphere, faces, stiffness=2 ** (levels - 1))
    texture = torch.full((size // 2, size, 3), 0.5, device=device, requires_grad=True)
    log_sky = torch.zeros((16, 32, 1), device=device, requires_grad=True)

    def values() -> dict[str, Tensor]:
        shape = {"vertices": mesh.vertices[sources], "faces": cut_faces, "uvs": uvs}
        return {f"objects.subject.{key}": each for key, each in shape.items()} | {
            TEXTURE: texture,
            SKY: log_sky.exp().expand(-1, -1, 3),
        }

    groups = [{"params": [texture], "lr": 0.02}, {"params": [log_sky], "lr": 0.03}]
    optimizer = torch.optim.Adam(groups, betas=(0.8, 0.95), eps=1e-15)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    for step in range(steps):
        chosen = torch.randperm(len(views.poses))[:VIEWS_A_STEP]
        images = renderer.render(values(), views.cameras(chosen), seed=1 + step)["color"]
        loss = (images - views.images[chosen]).square().mean()
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        schedule.step()
        mesh.step(0.04 * (1 + math.cos(math.pi * step / steps)))
        with torch.no_grad():
            texture.clamp_(0, 1)
        report(step, steps, loss)
    return {key: each.detach() for key, each in values().items()}


def main() -> None:
    parser = option_parser(__doc__, size=256, samples=8, steps=800)
    parser.add_argument("dataset", type=Path, help="the folder of transforms_train.json")
    parser.add_argument("--levels", type=int, default=4, help="subdivisions of the ball")
    options = parser.parse_args()
    torch.manual_seed(0)

    def open_renderer(samples: int) -> Renderer:
        render = {"width": options.size, "height": options.size, "spp": samples, "bounces": 2}
        return Renderer({"scene": SCENE, "render": render}, options.device)

    renderer = open_renderer(options.samples)
    training = read_views(options.dataset, "train", options.size, renderer.device)
    found = recover(renderer, training, options.levels, options.steps)

    test = read_views(options.dataset, "test", options.size, renderer.device, MOST_TEST_VIEWS)
    images = open_renderer(32 * options.samples).render(found, test.cameras(slice(None)))["color"]
    on_object = (images[..., 3] > 0) | (test.images[..., 3] > 0)
    errors = (displayed(images) - displayed(test.images)).square()
    print(f"PSNR of test views, on the object: {-10 * errors[on_object].mean().log10():.2f} dB")
    ours, theirs = images[..., 3] > 0.5, test.images[..., 3] > 0.5
    print(f"intersection over union: {(ours & theirs).sum() / (ours | theirs).sum():.4f}")
    if options.pictures:
        row = {"Recovered": images[1], "True": test.images[1], "Texture": found[TEXTURE]}
        save_picture(options.pictures / "object.jpg", [row])


if __name__ == "__main__":
    main()
