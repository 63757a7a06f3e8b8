"""Triangle meshes: those of a scene's objects, in the world's frame, and PLY files."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.glb import read_glb
from benchmarks.report import BenchmarkError
from benchmarks.settings import Json

Array = NDArray[Any]

PLY_HEADER = """ply
format binary_little_endian 1.0
element vertex {}
property float x
property float y
property float z
element face {}
property list uchar int vertex_indices
end_header
"""
PLY_FACE = np.dtype([("corners", "u1"), ("indices", "<i4", 3)])
Y_UP_TO_Z_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])


@dataclass(frozen=True)
class Mesh:
    positions: Array
    faces: Array


def merged(meshes: list[Mesh]) -> Mesh:
    starts = np.cumsum([0, *(len(mesh.positions) for mesh in meshes[:-1])])
    faces = [mesh.faces.astype(int) + start for mesh, start in zip(meshes, starts, strict=True)]
    return Mesh(np.concatenate([mesh.positions for mesh in meshes]), np.concatenate(faces))


def write_ply(file: Path, mesh: Mesh) -> None:
    faces = np.empty(len(mesh.faces), PLY_FACE)
    faces["corners"], faces["indices"] = 3, mesh.faces
    with file.open("wb") as stream:
        stream.write(PLY_HEADER.format(len(mesh.positions), len(faces)).encode())
        mesh.positions.astype("<f4").tofile(stream)
        faces.tofile(stream)


def read_ply(file: Path) -> Mesh:
    """Reads only the layout that `write_ply` writes."""
    content = file.read_bytes()
    header = re.match(PLY_HEADER.format(r"(\d+)", r"(\d+)").encode(), content)
    if not header:
        raise BenchmarkError(f"{file}: expected a binary PLY file of positions and triangles")
    positions = np.frombuffer(content, "<f4", 3 * int(header[1]), header.end())
    faces = np.frombuffer(content, PLY_FACE, int(header[2]), header.end() + positions.nbytes)
    return Mesh(positions.reshape(-1, 3), faces["indices"])


def rotation(axis: int, angle_degrees: float) -> Array:
    cosine, sine = np.cos(np.radians(angle_degrees)), np.sin(np.radians(angle_degrees))
    about_x = np.array([[1, 0, 0], [0, cosine, -sine], [0, sine, cosine]])
    return np.roll(about_x, (axis, axis), (0, 1))


def object_to_world(entry: Json) -> Array:
    """The 4 x 4 matrix of an object's scale, rotation and position."""
    x, y, z = (rotation(*turn) for turn in enumerate(entry.get("rotation", [0, 0, 0])))
    matrix = np.eye(4)
    matrix[:3, :3] = z @ y @ x * np.array(entry.get("scale", 1))
    matrix[:3, 3] = entry.get("position", 0)
    return matrix


def rectangle() -> Mesh:
    corners = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]])
    return Mesh(corners, np.array([[0, 1, 2], [0, 2, 3]]))


def cube() -> Mesh:
    side = rectangle()
    top = side.positions + np.array([0, 0, 1])
    turns = [(0, 0), (0, 90), (0, 180), (0, 270), (1, 90), (1, 270)]
    return merged([Mesh(top @ rotation(*turn).T, side.faces) for turn in turns])


def local_mesh(entry: Json) -> Mesh:
    if "shape" in entry:
        return {"rectangle": rectangle, "cube": cube}[entry["shape"]]()
    file = Path(entry["file"])
    if file.suffix == ".ply":
        mesh, up = read_ply(file), "z"
    else:
        mesh, up = merged([Mesh(*part) for part in read_glb(file).primitives()]), "y"
    positions = mesh.positions @ Y_UP_TO_Z_UP.T if entry.get("up", up) == "y" else mesh.positions
    if entry.get("normalize"):
        low, high = positions.min(axis=0), positions.max(axis=0)
        positions = (positions - (low + high) / 2) / (high - low).max()
    return Mesh(positions, mesh.faces)


def world_mesh(entry: Json) -> Mesh:
    mesh, matrix = local_mesh(entry), object_to_world(entry)
    return Mesh(mesh.positions @ matrix[:3, :3].T + matrix[:3, 3], mesh.faces)
