"""Pairs of jobs of one frame, of which the second has ten times the work of the first."""

import math
from pathlib import Path

import numpy as np

from benchmarks.meshes import Mesh, write_ply
from benchmarks.settings import Json, Settings, reference_job, resized

Pair = dict[str, Json]


def rough_torus(triangles: int) -> Mesh:
    """The same shape at any number of triangles, so that its paths are alike."""
    side = round(math.sqrt(triangles / 2))
    angles = np.linspace(0, 2 * np.pi, side, endpoint=False, dtype=np.float32)
    around, across = angles[:, None], angles[None, :]
    thickness = 0.4 + 0.04 * np.sin(40 * around) * np.sin(17 * across)
    radius = 1 + thickness * np.cos(across)
    positions = [radius * np.cos(around), radius * np.sin(around), thickness * np.sin(across)]
    corner = np.arange(side**2, dtype=np.int32).reshape(side, side)
    right, above = np.roll(corner, -1, 0), np.roll(corner, -1, 1)
    opposite = np.roll(right, -1, 1)
    faces = [corner, right, opposite, corner, opposite, above]
    return Mesh(np.stack(positions, -1).reshape(-1, 3), np.stack(faces, -1).reshape(-1, 3))


def make_mesh_file(inputs: Path, triangles: int) -> Path:
    file = inputs / f"torus-{triangles}.ply"
    if not file.exists():
        partial = file.with_suffix(".partial")
        write_ply(partial, rough_torus(triangles))
        partial.rename(file)
    return file


def in_place_of_bust(settings: Settings, changes: list[Json]) -> Json:
    """The bust job, with a changed copy of the bust for each entry."""
    job = reference_job(settings, "bust")
    objects = job["scene"]["objects"]
    bust = objects.pop("bust")
    objects |= {f"item{index}": bust | change for index, change in enumerate(changes)}
    return job


def crowd(count: int) -> list[Json]:
    """Places in a grid that fills the unit cube, each with a turn of its own."""
    side = math.ceil(count ** (1 / 3) - 1e-9)
    places = (np.stack(np.unravel_index(np.arange(count), (side,) * 3), -1) + 0.5) / side - 0.5
    return [
        {"scale": 0.9 / side, "position": place, "rotation": [0, 0, 137.5 * index % 360]}
        for index, place in enumerate(places.tolist())
    ]


def triangle_pair(settings: Settings, inputs: Path, triangles: int) -> Pair:
    return {
        f"{count:,} triangles": in_place_of_bust(
            settings, [{"file": str(make_mesh_file(inputs, count))}]
        )
        for count in (triangles // 10, triangles)
    }


def instance_pair(settings: Settings, instances: int) -> Pair:
    return {
        f"{count:,} instances": in_place_of_bust(settings, crowd(count))
        for count in (instances // 10, instances)
    }


def pixel_pair(settings: Settings) -> Pair:
    """1296² and 4096², at the default size."""
    job = reference_job(settings, "cornell")
    sizes = (settings.size * 81 // 32, settings.size * 8)
    return {f"{size} x {size} pixels": resized(job, size, settings.spp) for size in sizes}


def sample_pair(settings: Settings) -> Pair:
    """Up to 2³² samples, at the default size."""
    job = reference_job(settings, "cornell")
    return {
        f"{spp * settings.size**2:,} samples": resized(job, settings.size, spp)
        for spp in (settings.spp * 128 // 10, settings.spp * 128)
    }
