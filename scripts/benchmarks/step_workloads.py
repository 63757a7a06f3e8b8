"""The optimisations whose steps are timed, described once for both renderers."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks import meshes
from benchmarks.meshes import Array
from benchmarks.settings import Json, Settings, reference_job

BOUNCES = 3
# The target is a plain grey, so that no render precedes the first step. The loss is Huber's, since
# with a squared error the lamp's few pixels make the gradient too noisy to compare.
TARGET_GREY = 0.05
# The rate is small so that the scene stays much the same, however many steps a renderer takes.
LEARNING_RATE = 1e-4
LEARNING_RATE_OF_VERTICES = 1e-6

WALL = "materials.red.base_color"
TEXTURE = "materials.clay.base_color"
SKY = "environment.image"
VERTICES = "objects.bust.vertices"
LARGEST = float(np.finfo(np.float32).max)
BOUNDS = {WALL: (0, 1), TEXTURE: (0, 1), SKY: (0, LARGEST), VERTICES: (-LARGEST, LARGEST)}


@dataclass(frozen=True)
class Workload:
    """`keys` are raymill's names of the parameters. The texture is not part of the job."""

    job: Json
    keys: tuple[str, ...]
    texture_size: int = 0

    @property
    def learning_rate(self) -> float:
        return LEARNING_RATE_OF_VERTICES if VERTICES in self.keys else LEARNING_RATE

    def first_texture(self) -> Array:
        """Returns a pattern without symmetry, so that a flipped texture changes the image."""
        v, u = np.mgrid[: self.texture_size, : self.texture_size] / self.texture_size
        channels = [0.3 + 0.5 * u, 0.3 + 0.5 * v, 0.45 + 0.2 * np.sin(9 * u + 5 * v)]
        return np.stack(channels, axis=-1).astype(np.float32)


def step_job(settings: Settings, name: str) -> Json:
    job = reference_job(settings, name)
    job["render"]["bounces"] = BOUNCES
    return job


def wall_workload(settings: Settings) -> Workload:
    return Workload(step_job(settings, "cornell"), (WALL,))


def texture_workload(settings: Settings, texture_size: int) -> Workload:
    """Both renderers load the bust from one file, which adds UVs to the scan."""
    job = step_job(settings, "bust")
    objects = job["scene"]["objects"]
    file = settings.scratch / "bust_with_uvs.ply"
    write_with_uvs(file, meshes.world_mesh(objects["bust"]))
    objects["bust"] = {"file": str(file), "material": objects["bust"]["material"]}
    return Workload(job, (TEXTURE, SKY), texture_size)


def vertices_workload(settings: Settings) -> Workload:
    """The bust is written as it stands in the world, so both renderers have the same vertices."""
    job = step_job(settings, "bust")
    objects = job["scene"]["objects"]
    file = settings.scratch / "placed_bust.ply"
    meshes.write_ply(file, meshes.world_mesh(objects["bust"]))
    objects["bust"] = {"file": str(file), "material": objects["bust"]["material"]}
    return Workload(job, (VERTICES,))


def write_with_uvs(file: Path, mesh: meshes.Mesh) -> None:
    """The UVs are a projection along the Y axis, which has no seam."""
    plane = mesh.positions[:, [0, 2]]
    uvs = (plane - plane.min(axis=0)) / np.ptp(plane, axis=0)
    faces = np.empty(len(mesh.faces), meshes.PLY_FACE)
    faces["corners"], faces["indices"] = 3, mesh.faces
    header = meshes.PLY_HEADER.format(len(uvs), len(faces))
    header = header.replace("element face", "property float u\nproperty float v\nelement face")
    vertices = np.hstack([mesh.positions, uvs]).astype("<f4")
    file.write_bytes(header.encode() + vertices.tobytes() + faces.tobytes())
