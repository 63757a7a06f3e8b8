#!/usr/bin/env python3
"""Makes the manual's picture of a clip, docs/clip.jpg.

It needs numpy, Pillow, OpenEXR, and raymill on the PATH.
"""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import OpenEXR
from PIL import Image, ImageDraw

ROOT = Path(__file__).resolve().parent.parent
SIZE, STEPS = 200, range(2, 18, 3)
FULL_FLOW = 6  # pixels


def color_with_tracks(color: Path, tracks: Path) -> Image.Image:
    picture = Image.open(color).convert("RGB")
    for x, y, _, is_visible in np.load(tracks)[:100]:
        if is_visible:
            ImageDraw.Draw(picture).ellipse((x - 1, y - 1, x + 1, y + 1), "yellow")
    return picture


def flow_colors(path: Path) -> Image.Image:
    with OpenEXR.File(str(path)) as file:
        right, down, _ = np.moveaxis(file.channels()["RGB"].pixels.copy(), 2, 0)
    hue = np.arctan2(down, right) / (2 * np.pi) % 1
    channels = hue, np.minimum(np.hypot(right, down) / FULL_FLOW, 1), np.ones_like(hue)
    bands = [Image.fromarray((255 * each).astype(np.uint8)) for each in channels]
    return Image.merge("HSV", bands).convert("RGB")


def main() -> None:
    sheet = Image.new("RGB", (SIZE * len(STEPS), 2 * SIZE))
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "clip"
        options = [f"--set=render.{side}={SIZE}" for side in ("width", "height")]
        options += ["--frames", ",".join(map(str, STEPS))]
        for command in (
            ["render", ROOT / "configs/movi.json", "-o", out, *options],
            ["merge", out],
        ):
            subprocess.run(["raymill", *map(str, command)], check=command[0] == "render")
        for column, line in enumerate((out / "manifest.jsonl").read_text().splitlines()):
            files = {key: out / file["path"] for key, file in json.loads(line)["files"].items()}
            left = column * SIZE
            sheet.paste(color_with_tracks(files["color.png"], files["tracks.npy"]), (left, 0))
            sheet.paste(flow_colors(files["flow.exr"]), (left, SIZE))
    sheet.save(ROOT / "docs/clip.jpg", quality=85)


if __name__ == "__main__":
    main()
