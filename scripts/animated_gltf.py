"""Writes glTF files with skins, morph targets and animations, for examples and benchmarks."""

import base64
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Json = dict[str, Any]
Array = NDArray[Any]

COMPONENT_TYPES = {"<u2": 5123, "<u4": 5125, "<f4": 5126}
ELEMENT_TYPES = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
LISTS = ("nodes", "meshes", "materials", "skins", "animations", "accessors", "bufferViews")


class Gltf:
    """A file in the making. Each method that adds something returns its index."""

    def __init__(self) -> None:
        self.lists: dict[str, list[Json]] = {name: [] for name in LISTS}
        self.data = b""

    def add(self, kind: str, **members: object) -> int:
        self.lists[kind].append(members)
        return len(self.lists[kind]) - 1

    def accessor(self, values: ArrayLike, component: str = "<f4") -> int:
        # Rounding makes the bytes the same on every machine.
        rows = (np.round(np.asarray(values), 6) + 0).astype(component)
        rows = rows.reshape(len(rows), -1)
        view = self.add("bufferViews", buffer=0, byteOffset=len(self.data), byteLength=rows.nbytes)
        self.data += rows.tobytes() + bytes(-rows.nbytes % 4)
        return self.add(
            "accessors",
            bufferView=view,
            componentType=COMPONENT_TYPES[component],
            count=len(rows),
            type=ELEMENT_TYPES[rows.shape[1]],
            min=rows.min(0).tolist(),
            max=rows.max(0).tolist(),
        )

    def mesh(
        self,
        faces: Array,
        attributes: dict[str, Array],
        targets: tuple[dict[str, Array], ...] = (),
        color: tuple[float, float, float] = (1, 1, 1),
    ) -> int:
        def stored(arrays: dict[str, Array]) -> dict[str, int]:
            return {
                name: self.accessor(values, "<u2" if name.startswith("JOINTS") else "<f4")
                for name, values in arrays.items()
            }

        look = {"baseColorFactor": [*color, 1], "metallicFactor": 0, "roughnessFactor": 0.5}
        primitive: Json = {
            "attributes": stored(attributes),
            "indices": self.accessor(faces.ravel(), "<u4"),
            "material": self.add("materials", pbrMetallicRoughness=look),
        }
        if targets:
            primitive["targets"] = [stored(target) for target in targets]
        return self.add("meshes", primitives=[primitive])

    def skin(self, joints: list[int], inverse_binds: Array) -> int:
        matrices = self.accessor(inverse_binds.transpose(0, 2, 1))
        return self.add("skins", joints=joints, inverseBindMatrices=matrices)

    def animation(
        self,
        name: str,
        times: ArrayLike,
        channels: dict[tuple[int, str], ArrayLike],
        interpolation: str = "LINEAR",
    ) -> int:
        """`channels` has the values for each pair of a node and a property."""
        keys = self.accessor(times)
        samplers = [
            {
                "input": keys,
                "output": self.accessor(np.ravel(values) if path == "weights" else values),
                "interpolation": interpolation,
            }
            for (_, path), values in channels.items()
        ]
        targets = [
            {"sampler": i, "target": {"node": node, "path": path}}
            for i, (node, path) in enumerate(channels)
        ]
        return self.add("animations", name=name, samplers=samplers, channels=targets)

    def write(self, path: Path) -> None:
        nodes = self.lists["nodes"]
        children = {child for node in nodes for child in node.get("children", [])}
        uri = "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
        document = {
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [i for i in range(len(nodes)) if i not in children]}],
            "buffers": [{"byteLength": len(self.data), "uri": uri}],
        }
        used = {name: entries for name, entries in self.lists.items() if entries}
        path.write_text(json.dumps(document | used) + "\n")


def turned_surface(radii: Array, heights: Array, sides: int) -> tuple[Array, dict[str, Array]]:
    """Turns an outline about +Y, and returns the faces, with the positions and normals."""
    angles = np.arange(sides) * 2 * np.pi / sides

    def turned(outward: Array, upward: Array) -> Array:
        x, z = np.outer(outward, np.cos(angles)), np.outer(outward, -np.sin(angles))
        return np.stack([x, np.repeat(upward[:, None], sides, 1), z], -1).reshape(-1, 3)

    normals = turned(np.gradient(heights), -np.gradient(radii))
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    a = np.arange((len(radii) - 1) * sides)
    b = a - a % sides + (a + 1) % sides
    faces = np.stack([a, b, b + sides, a, b + sides, a + sides], 1).reshape(-1, 3)
    has_area = (np.abs(radii[faces // sides]) < 1e-9).sum(1) < 2
    return faces[has_area], {"POSITION": turned(radii, heights), "NORMAL": normals}


def about_z(degrees: Array) -> Array:
    """Returns glTF's quaternions, in which w comes last."""
    half = np.radians(degrees) / 2
    return np.stack([0 * half, 0 * half, np.sin(half), np.cos(half)], -1)


def tentacle(rings: int, sides: int, joints: int = 6) -> Gltf:
    """A striped, skinned horn of height 1, with 2 * (rings - 1) * sides triangles."""
    along = np.linspace(0, 1, rings + 1)
    radii = 0.16 * np.sqrt(np.clip(np.minimum(20 * along, 1 - along), 0, None))
    faces, attributes = turned_surface(radii, along, sides)
    place = np.clip(attributes["POSITION"][:, 1] * joints - 0.5, 0, joints - 1.001)
    lower, share = place.astype(int), place % 1
    stripe = np.sin(attributes["POSITION"][:, 1:2] * 37) > 0
    attributes |= {
        "JOINTS_0": np.stack([lower, lower + 1, 0 * lower, 0 * lower], 1),
        "WEIGHTS_0": np.stack([1 - share, share, 0 * share, 0 * share], 1),
        "COLOR_0": np.where(stripe, [0.7, 0.15, 0.05], [0.8, 0.6, 0.3]),
    }
    file = Gltf()
    for i in range(joints):
        links = {"children": [i + 1]} if i + 1 < joints else {}
        file.add("nodes", name=f"joint{i}", translation=[0, min(i, 1) / joints, 0], **links)
    inverse_binds = np.tile(np.eye(4), (joints, 1, 1))
    inverse_binds[:, 1, 3] = -np.arange(joints) / joints
    skin = file.skin(list(range(joints)), inverse_binds)
    file.add("nodes", name="tentacle", mesh=file.mesh(faces, attributes), skin=skin)
    times = np.linspace(0, 2, 17)
    for name, degrees, lag in (("Sway", 22, 0.9), ("Curl", 35, 0)):
        waves = [about_z(degrees * np.sin(np.pi * times - lag * i)) for i in range(1, joints)]
        file.animation(name, times, {(i + 1, "rotation"): wave for i, wave in enumerate(waves)})
    return file
