#!/usr/bin/env python3
"""Makes the manual's picture of each pass, docs/passes.jpg.

It needs numpy, Pillow, OpenEXR, and raymill on the PATH.
"""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import OpenEXR
from numpy.typing import NDArray
from PIL import Image, ImageDraw

ROOT = Path(__file__).resolve().parent.parent
WIDTH, HEIGHT, COLUMNS = 240, 180, 5
IN_8_BITS = ["color", "albedo", "roughness", "metallic", "normal_filtered"]
IN_8_BITS += ["normal", "normal_camera", "nocs", "diffuse", "specular", "emission", "shading"]
IN_FLOATS = ["depth", "distance", "position", "uv", "instance", "category", "part"]
VIEW = {"sampler": "orbit", "count": 1, "distance": 0.5, "elevation": 45, "look_at": [0, 0, 0.02]}
SETTINGS = {
    "draws": 1,
    "scene.objects.floor.scale": 0.6,
    "scene.objects.item.count": 7,
    "scene.objects.item.place.region": [[-0.08, -0.08], [0.08, 0.08]],
    "views": VIEW | {"fov_x": 55},
    "render": {"width": WIDTH, "height": HEIGHT, "spp": 256},
    "outputs": {name: ["png"] for name in IN_8_BITS}
    | {name: ["exr"] for name in IN_FLOATS}
    | {"amodal": ["json"]},
}


def id_colors(ids: NDArray[Any]) -> NDArray[Any]:
    colors = 0.55 + 0.4 * np.cos(2 * np.pi * (0.618 * ids + np.arange(3) / 3))
    return np.where(ids > 0, colors, 0)


def false_color(name: str, path: Path) -> NDArray[Any]:
    with OpenEXR.File(str(path)) as file:
        values = np.atleast_3d(next(iter(file.channels().values())).pixels.copy())
    if name in ("instance", "category", "part"):
        return id_colors(values)
    low, high = (0, 1) if name == "uv" else np.percentile(values, [1, 99])
    return np.broadcast_to((values - low) / (high - low), (HEIGHT, WIDTH, 3))


def overlaid_masks(path: Path) -> NDArray[Any]:
    """Adds up the masks of all but the floor, so that their overlaps are brighter."""
    picture = np.zeros((HEIGHT, WIDTH, 3))
    for mask in json.loads(path.read_text())[1:]:
        flags = np.repeat(np.arange(len(mask["counts"])) % 2, mask["counts"])
        picture += 0.6 * id_colors(mask["id"] * flags.reshape(WIDTH, HEIGHT).T[..., None])
    return picture


def picture_of(name: str, path: Path) -> Image.Image:
    if name in IN_8_BITS:
        return Image.open(path)
    colors = overlaid_masks(path) if name == "amodal" else false_color(name, path)
    return Image.fromarray((255 * colors.clip(0, 1)).astype(np.uint8))


def main() -> None:
    names = [*IN_8_BITS, *IN_FLOATS, "amodal"]
    sheet = Image.new("RGB", (COLUMNS * WIDTH, -(-len(names) // COLUMNS) * HEIGHT))
    with tempfile.TemporaryDirectory() as folder:
        options = [f"--set={key}={json.dumps(value)}" for key, value in SETTINGS.items()]
        job = str(ROOT / "configs/bop.json")
        subprocess.run(["raymill", "render", job, "-o", folder, *options], check=True)
        for index, name in enumerate(names):
            x, y = index % COLUMNS * WIDTH, index // COLUMNS * HEIGHT
            sheet.paste(picture_of(name, next(Path(folder, name).glob("*/*/*"))), (x, y))
            ImageDraw.Draw(sheet).text(
                (x + 6, y + 4), name, font_size=16, stroke_width=2, stroke_fill="black"
            )
    sheet.save(ROOT / "docs/passes.jpg", quality=88)


if __name__ == "__main__":
    main()
