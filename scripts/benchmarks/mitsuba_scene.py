"""Translates a raymill job for Mitsuba, as far as the three benchmark jobs need.

Their surfaces are all Lambert, two-sided and shaded flat. Set Mitsuba's variant before any call.
"""

import tempfile
from pathlib import Path
from typing import Any

import mitsuba as mi
import numpy as np

from benchmarks import meshes
from benchmarks.settings import Json

# Mitsuba's maps have +Y at the top and +Z in the middle, where raymill's have +Z and +X.
MAP_TO_WORLD = np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]])


def max_depth(job: Json) -> int:
    """Mitsuba counts a path's segments, and raymill its scatterings."""
    return int(job["render"]["bounces"]) + 1


def load_scene(job: Json) -> Any:  # noqa: ANN401
    scene = job["scene"]
    plugins = {"type": "scene", "integrator": {"type": "path", "max_depth": max_depth(job)}}
    if "environment" in scene:
        plugins["environment"] = environment(scene["environment"])
    with tempfile.TemporaryDirectory() as folder:
        for name, material in scene["materials"].items():
            objects = [entry for entry in scene["objects"].values() if entry["material"] == name]
            if "emission" in material:
                plugins |= {f"{name}_{i}": lamp(entry, material) for i, entry in enumerate(objects)}
            elif objects:
                plugins[name] = surface(objects, material, Path(folder) / f"{name}.ply")
        return mi.load_dict(plugins)


def load_sensor(job: Json, sampler: str, sample_border: bool = False) -> Any:  # noqa: ANN401
    camera, render = job["scene"]["camera"], job["render"]
    pose = mi.ScalarTransform4f().look_at(camera["position"], camera["look_at"], [0, 0, 1])
    film = {"type": "hdrfilm", "width": render["width"], "height": render["height"]}
    return mi.load_dict(
        {
            "type": "perspective",
            "fov": camera["fov_x"],
            "fov_axis": "x",
            "to_world": pose,
            "film": film
            | {"pixel_format": "rgb", "rfilter": {"type": "box"}, "sample_border": sample_border},
            "sampler": {"type": sampler, "sample_count": render["spp"]},
        }
    )


def rgb(value: list[float]) -> Json:
    return {"type": "rgb", "value": value}


def bsdf(material: Json) -> Json:
    lambert = {"type": "diffuse", "reflectance": rgb(material["base_color"])}
    return {"type": "twosided", "bsdf": lambert}


def surface(objects: list[Json], material: Json, file: Path) -> Json:
    """One mesh for all the objects, since each shape adds to the cost of Mitsuba's kernel."""
    meshes.write_ply(file, meshes.merged([meshes.world_mesh(entry) for entry in objects]))
    return {"type": "ply", "filename": str(file), "face_normals": True, "bsdf": bsdf(material)}


def lamp(entry: Json, material: Json) -> Json:
    """Mitsuba's own shape, which it samples more cheaply and evenly than a mesh."""
    return {
        "type": entry["shape"],
        "to_world": mi.ScalarTransform4f(meshes.object_to_world(entry).tolist()),
        "bsdf": bsdf(material),
        "emitter": {"type": "area", "radiance": rgb(material["emission"])},
    }


def environment(entry: Json) -> Json:
    strength = float(entry.get("strength", 1))
    if "color" in entry:
        return {"type": "constant", "radiance": rgb([strength * part for part in entry["color"]])}
    to_world = np.eye(4)
    to_world[:3, :3] = meshes.rotation(2, entry.get("rotation", 0)) @ MAP_TO_WORLD
    return {
        "type": "envmap",
        "filename": entry["file"],
        "scale": strength,
        "to_world": mi.ScalarTransform4f(to_world.tolist()),
    }
