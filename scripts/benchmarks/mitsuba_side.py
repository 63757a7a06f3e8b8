"""Times Mitsuba and counts its rays. Only the process that mitsuba_process.py starts loads this."""

import time
from pathlib import Path
from typing import Any

import drjit as dr
import mitsuba as mi
import numpy as np

from benchmarks import mitsuba_scene
from benchmarks.images import Frames
from benchmarks.meshes import Array
from benchmarks.settings import Json

# The defaults of Mitsuba's path integrator.
ROULETTE_DEPTH = 5
MOST_SURVIVAL = 0.95

COUNTED_PATHS = 2**18


def read_images(files: list[Path]) -> Array:
    """Needs no GPU."""
    return np.stack([np.array(mi.Bitmap(str(file)), dtype=np.float32)[..., :3] for file in files])


class Renderer:
    def __init__(self, variant: str) -> None:
        mi.set_variant(variant)
        # Samplers warn when they round the number of samples, and `Frames` reports that.
        mi.set_log_level(mi.LogLevel.Error)
        self._job: Json = {}
        self._scene: Any = None

    def version(self) -> str:
        return f"Mitsuba {mi.__version__} ({mi.variant()}, Dr.Jit {dr.__version__})"

    def render(self, job: Json, sampler: str, frozen: bool, count: int) -> Frames:
        """The time is that of the fastest frame after the first, which compiles the kernels."""
        self._load(job)
        sensor = mitsuba_scene.load_sensor(job, sampler)

        def frame(scene: Any, camera: Any, seed: object) -> object:  # noqa: ANN401
            image = scene.integrator().render(scene, camera, seed=seed)
            if frozen:
                # dr.freeze would trace every path again, only to save its sampler's last state.
                camera.sampler().seed(0, 1)
            return image

        function = dr.freeze(frame) if frozen else frame
        images, seconds = [], []
        for index in range(count):
            # A literal seed would be compiled in, and every frame would be traced anew.
            seed = dr.opaque(mi.UInt32, index + 1)
            dr.sync_thread()
            start = time.perf_counter()
            image = function(self._scene, sensor, seed)
            dr.eval(image)
            dr.sync_thread()
            seconds.append(time.perf_counter() - start)
            images.append(np.array(image))
        return Frames(np.stack(images), min(seconds[1:]), sensor.sampler().sample_count())

    def rays_per_path(self, job: Json) -> float:
        """Walks paths by the path integrator's rules, and counts camera, bounce and shadow rays.

        A shadow ray is cast for each light sample of non-zero density, even one from below the
        surface.
        """
        self._load(job)
        scene, depths = self._scene, mitsuba_scene.max_depth(job)
        sensor = mitsuba_scene.load_sensor(job, "independent")
        random = sensor.sampler().fork()
        random.seed(0, COUNTED_PATHS)

        def step(*state: Any) -> tuple[Any, ...]:  # noqa: ANN401
            alive, depth, rays, ray, weight, random = state
            hit = scene.ray_intersect(ray)
            depth = depth + 1
            scatters = hit.is_valid() & (depth < depths)
            light, _ = scene.sample_emitter_direction(hit, random.next_2d(), False, scatters)
            rays = rays + 1 + dr.select(scatters & (light.pdf != 0), 1, 0)
            bounce, albedo = hit.bsdf().sample(
                mi.BSDFContext(), hit, random.next_1d(), random.next_2d(), scatters
            )
            weight = weight * albedo
            survival = dr.select(
                depth < ROULETTE_DEPTH, 1, dr.minimum(dr.max(weight), MOST_SURVIVAL)
            )
            alive = scatters & (dr.max(weight) > 0) & (random.next_1d() < survival)
            ray = hit.spawn_ray(hit.to_world(bounce.wo))
            return alive, depth, rays, ray, weight / survival, random

        ray, _ = sensor.sample_ray(0, 0, random.next_2d(), mi.Point2f(0.5))
        start = (mi.Bool(True), mi.UInt32(0), mi.Float(0), mi.Ray3f(ray), mi.Color3f(1), random)
        rays = dr.while_loop(start, lambda alive, *_: alive, step)[2]
        return float(np.array(rays).mean(dtype=np.float64))

    def _load(self, job: Json) -> None:
        if job != self._job:
            self._job, self._scene = job, mitsuba_scene.load_scene(job)
