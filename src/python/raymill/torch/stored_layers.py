"""Which file of a frame holds each image, and how its pixels become the renderer's values."""

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from raymill import _core
from raymill._core import InputError

Image = NDArray[Any]

UNIT = np.arange(256) / 255
LINEAR_OF_SRGB = np.where(UNIT <= 0.04045, UNIT / 12.92, ((UNIT + 0.055) / 1.055) ** 2.4)


def look_up(table: Image, words: Image) -> Image:
    """The decoder widens 8 bits to 16, so a word's high byte is the file's own."""
    return np.take(table.astype(np.float32), words >> 8)


def from_unit(words: Image) -> Image:
    return look_up(UNIT, words)


def from_srgb(words: Image) -> Image:
    return look_up(LINEAR_OF_SRGB, words)


def from_display(words: Image) -> Image:
    """Undoes the sRGB curve, and premultiplies. The exposure and the tone curve stay in."""
    alpha = from_unit(words[..., 3:])
    return np.concatenate([from_srgb(words[..., :3]) * alpha, alpha], axis=-1)


def from_direction(words: Image) -> Image:
    """No byte stands for exactly 0, so the background's 128 is restored by itself."""
    directions = look_up(2 * UNIT - 1, words)
    directions[(words >> 8 == 128).all(axis=-1)] = 0
    return directions


def from_words(words: Image) -> Image:
    return words.astype(np.float32)


@dataclass(frozen=True)
class Pass:
    channels: int
    from_png: Callable[[Image], Image] = from_words
    is_filtered: bool = False
    dtype: str = "float32"


# This follows kPasses in kernels/film/passes.h, and a test compares the two.
PASSES = {
    "color": Pass(4, from_display, is_filtered=True),
    "albedo": Pass(3, from_srgb, is_filtered=True),
    "roughness": Pass(1, from_unit, is_filtered=True),
    "metallic": Pass(1, from_unit, is_filtered=True),
    "normal_filtered": Pass(3, from_direction, is_filtered=True),
    "depth": Pass(1),
    "distance": Pass(1),
    "position": Pass(3),
    "normal": Pass(3, from_direction),
    "uv": Pass(3),
    "instance": Pass(1, dtype="int32"),
    "category": Pass(1, dtype="int32"),
    "normal_camera": Pass(3, from_direction),
    "nocs": Pass(3, from_unit),
    "part": Pass(1, dtype="int32"),
    "diffuse": Pass(3, from_srgb, is_filtered=True),
    "specular": Pass(3, from_srgb, is_filtered=True),
    "emission": Pass(3, from_srgb, is_filtered=True),
    "shading": Pass(3, from_srgb, is_filtered=True),
    "flow": Pass(3),
    "flow_backward": Pass(3),
}


@dataclass(frozen=True)
class StoredLayer:
    kind: Pass
    #: The file's key in a record's "files", such as "depth.png".
    file: str
    #: What the names of its channels start with, in an EXR file.
    prefix: str = ""

    def decode(self, data: bytes, depth_scale: float | None) -> Image:
        channels = self.kind.channels
        if self.file.endswith(".npy"):
            values = np.load(io.BytesIO(data))
        elif self.file.endswith(".exr"):
            values = _core.decode_exr(data, self.prefix)[..., :channels]
        elif self.file.endswith(".jpg"):
            values = self.kind.from_png(_core.decode_jpeg(data).astype(np.uint16) << 8)
        else:
            values = self.kind.from_png(_core.decode_png(data)[..., :channels])
        if depth_scale is not None:
            values = values * np.float32(depth_scale)
        return np.ascontiguousarray(values, self.kind.dtype)


def stored_layers(job: Mapping[str, Any]) -> dict[str, StoredLayer]:
    """Returns the images of a dataset's job by name. It prefers EXR to PNG, and PNG to JPEG."""
    render, outputs = job["render"], job["outputs"] or {"color": ["exr"]}
    if unknown := sorted(outputs.keys() - PASSES.keys() - {"amodal", "tracks"}):
        raise InputError(f"has the pass {unknown[0]!r}, which this version of raymill cannot read")

    def stored(name: str, kind: Pass, formats: list[str]) -> StoredLayer:
        if "exr" not in formats:
            return StoredLayer(kind, f"{name}.png" if "png" in formats else f"{name}.jpg")
        if render["exr"]["multichannel"]:
            return StoredLayer(kind, "passes.exr", "" if name == "color" else f"{name}.")
        return StoredLayer(kind, f"{name}.exr")

    layers = {}
    for name, kind in PASSES.items():
        if formats := outputs.get(name):
            counts = sorted(render["noisy_spp"]) if kind.is_filtered else []
            for layer in (name, *(f"{name}_{int(count)}spp" for count in counts)):
                layers[layer] = stored(layer, kind, formats)
    if outputs.get("tracks"):
        layers["tracks"] = StoredLayer(Pass(4), "tracks.npy")
    if render["denoise"]:
        formats = outputs.get("color") or ["exr"]
        layers["color_denoised"] = stored("color_denoised", PASSES["color"], formats)
    return layers
