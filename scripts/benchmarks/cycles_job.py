"""Describes a raymill job in Cycles' terms, as far as the benchmark jobs need.

The description is JSON, from which cycles_scene.py builds the scene. A key that has no translation
is an error, so that Cycles never gets less work than raymill without notice.
"""

from pathlib import Path

import numpy as np

from benchmarks.meshes import Y_UP_TO_Z_UP
from benchmarks.report import BenchmarkError
from benchmarks.settings import Json

# The record's object_to_world holds the effect of these keys.
PLACEMENT_KEYS = {"up", "normalize", "scale", "rotation", "position"}


def describe(job: Json, record: Json) -> Json:
    """`record` is a line of the job's manifest, which gives the camera and the placement."""
    scene, render = job["scene"], job["render"]
    require_keys("scene", scene, {"materials", "objects", "environment", "camera"})
    require_keys("camera", scene["camera"], {"position", "look_at", "fov_x"})
    require_keys("render", render, {"width", "height", "spp", "bounces", "filter", "clamp"})
    if render.get("filter", "box") != "box" or render.get("clamp") or render["bounces"] < 1:
        raise BenchmarkError("Cycles matches only a box filter, no clamp and at least one bounce")
    environment = scene.get("environment", {})
    require_keys("environment", environment, {"file", "color", "strength", "rotation", "visible"})
    defaults = {"color": [0, 0, 0], "strength": 1, "rotation": 0, "visible": True}
    return {
        "width": render["width"],
        "height": render["height"],
        "samples": render["spp"],
        # Direct light is one bounce to raymill, and none to Cycles.
        "max_bounces": render["bounces"] - 1,
        "camera_to_world": record["camera"]["camera_to_world_opengl"],
        "focal_length_in_widths": record["camera"]["K"][0][0] / render["width"],
        "environment": defaults | environment,
        "materials": {
            name: lambertian(name, entry) for name, entry in scene.get("materials", {}).items()
        },
        "objects": [
            placed(scene["objects"][each["name"]], each["object_to_world"])
            for each in record["objects"]
        ],
    }


def require_keys(owner: str, entry: Json, known: set[str]) -> None:
    if unknown := sorted(entry.keys() - known):
        raise BenchmarkError(f"{owner}: {', '.join(unknown)} cannot be translated for Cycles")


def lambertian(name: str, entry: Json) -> Json:
    require_keys(name, entry, {"base_color", "specular", "emission"})
    if entry.get("specular") != 0:
        raise BenchmarkError(f"{name}: only Lambertian materials can be translated for Cycles")
    return {"color": entry["base_color"], "emission": entry.get("emission")}


def placed(entry: Json, object_to_world: list[list[float]]) -> Json:
    require_keys(
        "object", entry, {"shape", "file", "material", "smooth", "lights"} | PLACEMENT_KEYS
    )
    matrix = np.array(object_to_world)
    if Path(entry.get("file", "")).suffix == ".glb":
        # Blender's importer stands the file upright, and object_to_world would do so again.
        matrix[:3, :3] = matrix[:3, :3] @ Y_UP_TO_Z_UP.T
    elif "material" not in entry:
        raise BenchmarkError("an object that is not a GLB file needs a material for Cycles")
    if entry.get("smooth"):
        raise BenchmarkError("object: computed normals cannot be translated for Cycles")
    return {
        "shape": entry.get("shape"),
        "file": entry.get("file"),
        "material": entry.get("material"),
        "flat": entry.get("smooth") is False,
        "lights": entry.get("lights", True),
        "imported_to_world": matrix.tolist(),
    }
