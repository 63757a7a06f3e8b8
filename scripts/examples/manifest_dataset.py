#!/usr/bin/env python3
"""A PyTorch dataset over a raymill folder, with loose files or tars.

pip install torch numpy pillow OpenEXR
manifest_dataset.py DIR
"""

import io
import json
import sys
from array import array
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.utils.data import DataLoader, Dataset

Sample = dict[str, torch.Tensor]


def decode(key: str, data: bytes, depth_scale: float | None) -> Sample:
    """Channels first. 8 bits become 0 to 1, lengths are in the world's units, and ids whole."""
    if key.endswith(".npy"):  # These are a clip's tracks, as [points, 4].
        return {key: torch.from_numpy(np.load(io.BytesIO(data)))}
    if key.endswith(".exr"):
        import OpenEXR

        with OpenEXR.File(io.BytesIO(data)) as file:
            groups = {name: part.pixels.astype("f4") for name, part in file.channels().items()}
        # A multi-channel file has one group for each pass, as in "depth.Y" or "normal".
        own = "color" if key == "passes.exr" else key.removesuffix(".exr")
        arrays = {
            (own if name in ("RGBA", "RGB", "Y") else name.split(".")[0]) + ".exr": pixels
            for name, pixels in groups.items()
        }
    else:
        codes = np.array(Image.open(io.BytesIO(data)))
        step = 1 / 255 if codes.dtype == np.uint8 else depth_scale
        arrays = {key: (codes * step).astype("f4") if step else codes.astype("i8")}
    return {name: torch.from_numpy(np.atleast_3d(a)).permute(2, 0, 1) for name, a in arrays.items()}


def make_sample(record: dict[str, Any], read: Callable[[dict[str, Any]], bytes]) -> Sample:
    """The frame's id, its camera, and each of its images by the manifest's key: "color.png"."""
    sample = {name: torch.tensor(record["camera"][name]) for name in ("K", "world_to_camera")}
    sample["id"] = torch.tensor(record["id"])
    for key, file in record["files"].items():
        if not key.endswith(".json"):
            sample |= decode(key, read(file), file.get("depth_scale"))
    return sample


class ManifestDataset(Dataset[Sample]):
    """Keeps only where each record starts, so that the loader's workers stay small."""

    def __init__(self, folder: str | Path, split: str | None = None) -> None:
        self.folder = Path(folder)
        self.manifests = json.loads((self.folder / "dataset.json").read_bytes())["manifests"]
        self.parts, self.offsets = array("H"), array("Q")
        for part, name in enumerate(self.manifests):
            with (self.folder / name).open("rb") as manifest:
                while line := manifest.readline():
                    record = json.loads(line)
                    if record["status"] == "ok" and split in (None, record["split"]):
                        self.parts.append(part)
                        self.offsets.append(manifest.tell() - len(line))

    def __len__(self) -> int:
        return len(self.offsets)

    def __getitem__(self, index: int) -> Sample:
        with (self.folder / self.manifests[self.parts[index]]).open("rb") as manifest:
            manifest.seek(self.offsets[index])
            return make_sample(json.loads(manifest.readline()), self.read)

    def read(self, file: dict[str, Any]) -> bytes:
        with (self.folder / file["path"]).open("rb") as stream:
            stream.seek(file.get("offset", 0))
            data: bytes = stream.read(file["bytes"])
            return data


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    dataset = ManifestDataset(sys.argv[1])
    batch = next(iter(DataLoader(dataset, batch_size=4, shuffle=True, num_workers=2)))
    print(len(dataset), "frames;", {name: tuple(value.shape) for name, value in batch.items()})
