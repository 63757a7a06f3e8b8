"""Just enough of binary glTF to read a file's triangles and to replace its images."""

import copy
import json
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.report import BenchmarkError
from benchmarks.settings import Json

COMPONENT_TYPES = {5121: "u1", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
COMPONENT_COUNTS = {"SCALAR": 1, "VEC3": 3}


@dataclass(frozen=True)
class Glb:
    document: Json
    views: list[bytes]

    def images(self) -> list[bytes]:
        return [self.views[image["bufferView"]] for image in self.document.get("images", [])]

    def with_images(self, images: list[bytes]) -> "Glb":
        views = list(self.views)
        for entry, image in zip(self.document.get("images", []), images, strict=True):
            views[entry["bufferView"]] = image
        return Glb(self.document, views)

    def accessor(self, index: int) -> NDArray[Any]:
        """A row for each element."""
        entry = self.document["accessors"][index]
        component = np.dtype(COMPONENT_TYPES[entry["componentType"]])
        width = COMPONENT_COUNTS[entry["type"]]
        view = self.document["bufferViews"][entry["bufferView"]]
        return np.ndarray(
            shape=(entry["count"], width),
            dtype=component,
            buffer=self.views[entry["bufferView"]],
            offset=entry.get("byteOffset", 0),
            strides=(view.get("byteStride", width * component.itemsize), component.itemsize),
        )

    def primitives(self) -> Iterator[tuple[NDArray[Any], NDArray[Any]]]:
        """The positions and faces of each, for a file whose nodes only scale their meshes."""
        for node in self.document["nodes"]:
            if node.keys() - {"name", "mesh", "scale"}:
                raise BenchmarkError(f"a glTF node may only scale its mesh: {node}")
            for primitive in self.document["meshes"][node["mesh"]]["primitives"]:
                positions = self.accessor(primitive["attributes"]["POSITION"])
                faces = self.accessor(primitive["indices"]).reshape(-1, 3)
                yield positions * np.array(node.get("scale", 1)), faces


def read_glb(file: Path) -> Glb:
    content = file.read_bytes()
    (text_bytes,) = struct.unpack_from("<I", content, 12)
    document = json.loads(content[20 : 20 + text_bytes])
    views = []
    for view in document["bufferViews"]:
        start = 28 + text_bytes + view.get("byteOffset", 0)
        views.append(content[start : start + view["byteLength"]])
    return Glb(document, views)


def write_glb(file: Path, glb: Glb, label: str) -> None:
    """The label goes into the file's metadata."""
    document = copy.deepcopy(glb.document)
    document["asset"]["extras"] = {"label": label}
    parts: list[bytes] = []
    size = 0
    for entry, view in zip(document["bufferViews"], glb.views, strict=True):
        entry.update(byteOffset=size, byteLength=len(view))
        padding = bytes(-len(view) % 4)
        parts += [view, padding]
        size += len(view) + len(padding)
    document["buffers"] = [{"byteLength": size}]
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    with file.open("wb") as stream:
        stream.write(struct.pack("<4sII", b"glTF", 2, 28 + len(text) + size))
        stream.write(struct.pack("<I4s", len(text), b"JSON") + text)
        stream.write(struct.pack("<I4s", size, b"BIN\0"))
        stream.writelines(parts)
