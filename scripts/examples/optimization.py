"""What the optimisation examples share: their options, their cameras and their pictures."""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

SCENES = Path(__file__).resolve().parents[2] / "scenes"
ROW_HEIGHT, LABEL_HEIGHT, GAP = 224, 24, 6  # in pixels


def option_parser(
    description: str | None, *, size: int, samples: int, steps: int
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--device", default="auto", help="where to render: cpu, cuda or cuda:N")
    parser.add_argument("--size", type=int, default=size, help="an image's width and height")
    parser.add_argument("--samples", type=int, default=samples, help="samples a pixel in a step")
    parser.add_argument("--steps", type=int, default=steps, help="steps of the optimiser")
    parser.add_argument("--pictures", type=Path, metavar="FOLDER", help="where to write a picture")
    return parser


def cameras_at(directions: Tensor, distance: float, fov_x: float) -> dict[str, Any]:
    """Each direction is an elevation and an azimuth, in degrees."""
    elevation, azimuth = directions.T
    return {"distance": distance, "fov_x": fov_x, "elevation": elevation, "azimuth": azimuth}


def spiral(count: int) -> Tensor:
    """Returns directions that cover the sphere evenly."""
    index = torch.arange(count)
    elevation = torch.asin((2 * index + 1) / count - 1).rad2deg()
    return torch.stack([elevation, 137.508 * index % 360], 1)


def report(step: int, steps: int, loss: Tensor) -> None:
    """Prints only ten steps of a run, because reading the loss waits for the GPU."""
    if step % max(1, steps // 10) == 0:
        print(f"step {step}: loss {loss.item():.5f}", flush=True)


def displayed(image: Tensor) -> Tensor:
    """Returns linear RGB or RGBA as the RGB that a screen shows: clipped, and encoded as sRGB."""
    linear = image[..., :3].clamp(0, 1)
    return torch.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def save_picture(path: Path, rows: Sequence[Mapping[str, Tensor]]) -> None:
    """Writes rows of linear images, each [height, width, channels], under their labels."""
    from PIL import Image, ImageDraw, ImageFont

    def width_of(image: Tensor) -> int:
        return ROW_HEIGHT * image.shape[1] // image.shape[0]

    width = max(sum(width_of(image) + GAP for image in row.values()) for row in rows) - GAP
    sheet = Image.new("RGB", (width, len(rows) * (LABEL_HEIGHT + ROW_HEIGHT)), "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(15)
    for index, row in enumerate(rows):
        left, top = 0, index * (LABEL_HEIGHT + ROW_HEIGHT)
        for label, image in row.items():
            pixels = (displayed(image.detach()) * 255).round().byte().cpu().numpy()
            panel = Image.fromarray(pixels).resize((width_of(image), ROW_HEIGHT))
            sheet.paste(panel, (left, top + LABEL_HEIGHT))
            draw.text((left + 2, top + 3), label, "black", font)
            left += panel.width + GAP
    path.parent.mkdir(parents=True, exist_ok=True)
    sheet.save(path, quality=80, optimize=True)
    print(f"wrote {path}")
