#!/usr/bin/env python3
"""Trains a small radiance field on a nerf export alone, and scores it on the test views.

    pip install torch numpy pillow
    check_radiance_field.py EXPORT [--picture FILE.png]

The field is a grid of densities and first-order spherical harmonics over [-1.5, 1.5]^3. The score
is the mean PSNR of the views, over white. It exits with 1 if that is under 25 dB. Use a GPU.
"""

import argparse
import json
import math
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import grid_sample, interpolate, mse_loss, normalize, softplus

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
BOUND = 1.5
PASS_MARK_DB = 25


@dataclass
class Views:
    images: Tensor  # view, row, column, RGBA bytes
    poses: Tensor
    focal: float

    def rays(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The origins, directions and RGBA of pixels that are counted through all views."""
        _, height, width, _ = self.images.shape
        pose = self.poses[pixels // (height * width)]
        x = (pixels % width + 0.5 - width / 2) / self.focal
        y = (pixels // width % height + 0.5 - height / 2) / self.focal
        directions = pose[:, :3, 0] * x[:, None] - pose[:, :3, 1] * y[:, None] - pose[:, :3, 2]
        return pose[:, :3, 3], normalize(directions), self.images.view(-1, 4)[pixels] / 255


def load_views(folder: Path, split: str) -> Views:
    meta = json.loads((folder / f"transforms_{split}.json").read_bytes())
    files = [folder / (frame["file_path"] + ".png") for frame in meta["frames"]]
    images = torch.from_numpy(np.stack([np.array(Image.open(f).convert("RGBA")) for f in files]))
    poses = torch.tensor([frame["transform_matrix"] for frame in meta["frames"]])
    focal = images.shape[2] / 2 / math.tan(meta["camera_angle_x"] / 2)
    return Views(images.to(DEVICE), poses.to(DEVICE), focal)


def over(background: Tensor | float, rgba: Tensor) -> Tensor:
    return rgba[:, :3] * rgba[:, 3:] + background * (1 - rgba[:, 3:])


def render(grid: Tensor, origins: Tensor, directions: Tensor, background: Tensor | float) -> Tensor:
    count = 2 * grid.shape[-1]
    ends = torch.stack([(side - origins) / directions for side in (-BOUND, BOUND)])
    near = ends.amin(0).amax(1, keepdim=True).clamp(min=0)
    step = (ends.amax(0).amin(1, keepdim=True) - near).clamp(min=0) / count
    offset = torch.rand_like(near) if torch.is_grad_enabled() else 0.5
    distances = near + step * (torch.arange(count, device=DEVICE) + offset)
    points = origins[:, None] + directions[:, None] * distances[..., None]
    values = grid_sample(grid, points[None, None] / BOUND, align_corners=True)[0, :, 0]
    thickness = softplus(4 * values[0] - 8) * step * 30
    weights = (1 - (-thickness).exp()) * (thickness - thickness.cumsum(1)).exp()
    colors = values[1:4] + sum(
        values[4 + 3 * i : 7 + 3 * i] * directions[:, i, None] for i in range(3)
    )
    seen = (weights * colors.sigmoid()).sum(2).T
    result: Tensor = seen + background * (1 - weights.sum(1, keepdim=True))
    return result


def train(views: Views, side: int, steps: int, batch: int) -> Tensor:
    """From a coarse grid to a fine one. Random backgrounds keep the empty space clear."""
    grid = torch.zeros(1, 13, 2, 2, 2, device=DEVICE)
    for stage_side, rate in ((side // 4, 0.1), (side // 2, 0.1), (side, 0.05)):
        grid = interpolate(grid.detach(), stage_side, mode="trilinear", align_corners=True)
        optimizer = torch.optim.Adam([grid.requires_grad_()], rate, eps=1e-12)
        for step in range(steps // 3):
            optimizer.param_groups[0]["lr"] = rate * 0.2 ** (3 * step / steps)
            pixels = torch.randint(views.images.numel() // 4, (batch,), device=DEVICE)
            origins, directions, rgba = views.rays(pixels)
            background = torch.rand(batch, 3, device=DEVICE)
            loss = mse_loss(render(grid, origins, directions, background), over(background, rgba))
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            optimizer.step()
    return grid.detach()


def score(grid: Tensor, views: Views, picture: Path | None) -> tuple[float, float]:
    """The field's mean PSNR, and that of a white picture."""
    count, height, width, _ = views.images.shape
    errors = []
    for view in range(count):
        pixels = torch.arange(height * width, device=DEVICE) + view * height * width
        parts = [views.rays(part) for part in torch.split(pixels, 65536)]
        found = torch.cat([render(grid, origins, ways, 1) for origins, ways, _ in parts])
        truth = torch.cat([over(1, rgba) for _, _, rgba in parts])
        errors.append([mse_loss(found, truth).item(), (1 - truth).square().mean().item()])
        if picture and view == count // 3:
            pair = torch.cat([each.reshape(height, width, 3) for each in (truth, found)], 1)
            Image.fromarray((255 * pair).round().byte().cpu().numpy()).save(picture)
    field, blank = (-10 * np.log10(errors)).mean(0)
    return float(field), float(blank)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("export", type=Path)
    parser.add_argument("--side", type=int, default=160, help="of the grid")
    parser.add_argument("--steps", type=int, default=3000)
    parser.add_argument("--batch", type=int, default=16384, help="rays a step")
    parser.add_argument("--picture", type=Path, help="a test view, beside the field's")
    options = parser.parse_args()
    torch.manual_seed(0)
    grid = train(load_views(options.export, "train"), options.side, options.steps, options.batch)
    test = load_views(options.export, "test")
    with torch.no_grad():
        field, blank = score(grid, test, options.picture)
    print(f"{field:.1f} dB on {len(test.poses)} test views; a white picture gets {blank:.1f} dB")
    sys.exit(0 if field >= PASS_MARK_DB else 1)


if __name__ == "__main__":
    main()
