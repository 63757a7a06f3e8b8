"""Steps of an optimisation in Mitsuba's path replay. Only a fresh process loads this."""

import tempfile
from pathlib import Path
from typing import Any

import drjit as dr
import mitsuba as mi
import numpy as np

from benchmarks import mitsuba_scene
from benchmarks.meshes import Array
from benchmarks.report import BenchmarkError
from benchmarks.settings import Json
from benchmarks.step_measurement import WARM_UP_STEPS, Steps, first_step_seconds, measure_steps
from benchmarks.step_workloads import (
    BOUNDS,
    SKY,
    TARGET_GREY,
    TEXTURE,
    VERTICES,
    WALL,
    Workload,
)

MITSUBA_KEYS = {
    WALL: "red.bsdf.brdf_0.reflectance.value",
    TEXTURE: "clay.bsdf.brdf_0.reflectance.data",
    SKY: "environment.data",
    VERTICES: "clay.vertex_positions",
}


def textured_bust(workload: Workload) -> Json:
    texture = {"type": "bitmap", "data": mi.TensorXf(workload.first_texture()), "raw": True}
    return {
        "type": "ply",
        "filename": workload.job["scene"]["objects"]["bust"]["file"],
        "face_normals": True,
        # raymill takes a PLY file's v to run up the image, and Mitsuba takes it to run down.
        "flip_tex_coords": True,
        "bsdf": {"type": "twosided", "bsdf": {"type": "diffuse", "reflectance": texture}},
    }


def load_scene(workload: Workload) -> Any:  # noqa: ANN401
    job, scene = workload.job, workload.job["scene"]
    moves = VERTICES in workload.keys
    # With "sppi" 0, Mitsuba samples the outlines that the camera sees, and no edges of shadows.
    integrator = {"type": "prb_projective", "sppi": 0} if moves else {"type": "prb"}
    plugins = {
        "type": "scene",
        "integrator": integrator | {"max_depth": mitsuba_scene.max_depth(job)},
        "sensor": mitsuba_scene.load_sensor(job, "independent", sample_border=moves),
    }
    if "environment" in scene:
        plugins["environment"] = mitsuba_scene.environment(scene["environment"])
    with tempfile.TemporaryDirectory() as folder:
        for name, material in scene["materials"].items():
            objects = [entry for entry in scene["objects"].values() if entry["material"] == name]
            if f"materials.{name}.base_color" == TEXTURE and workload.texture_size > 0:
                plugins[name] = textured_bust(workload)
            elif "emission" in material:
                (lamp,) = objects
                plugins[name] = mitsuba_scene.lamp(lamp, material)
            else:
                file = Path(folder) / f"{name}.ply"
                plugins[name] = mitsuba_scene.surface(objects, material, file)
        return mi.load_dict(plugins)


def without_padding(sky: Array) -> Array:
    """Mitsuba pads a map with a copy of the opposite column on each side. This adds them back."""
    inner = sky[:, 1:-1].copy()
    inner[:, -1] += sky[:, 0]
    inner[:, 0] += sky[:, -1]
    return inner


class MitsubaOptimisation:
    """`frozen` says what dr.freeze records: the whole "step", just the "gradient", or "nothing"."""

    def __init__(self, workload: Workload, variant: str, frozen: str) -> None:
        mi.set_variant(variant)
        self._keys = {key: MITSUBA_KEYS[key] for key in workload.keys}
        self._scene = load_scene(workload)
        self._parameters = mi.traverse(self._scene)
        self._parameters.keep(list(self._keys.values()))
        first = {name: self._parameters[name] for name in self._keys.values()}
        self._adam = mi.ad.Adam(lr=workload.learning_rate, params=first)
        self._parameters.update(self._adam)
        render = workload.job["render"]
        shape = (render["height"], render["width"], 3)
        self._target = mi.TensorXf(np.full(shape, TARGET_GREY, np.float32))
        self._seed = 0
        self._latest: Any = None
        self.recordings: list[int] = []
        self._frozen: Any = None
        self._differentiate_call: Any = self._differentiate
        self._step_call: Any = self._step
        if frozen == "step":
            self._frozen = self._step_call = dr.freeze(lambda *inputs: self._step(*inputs))
        elif frozen == "gradient":
            self._frozen = dr.freeze(lambda *inputs: self._differentiate(*inputs))
            self._differentiate_call = self._frozen

    def _differentiate(self, scene: object, target: object, seed: object) -> object:
        image = mi.render(scene, self._parameters, seed=seed)
        error = dr.abs(image - target)
        huber = dr.select(error < 1, 0.5 * dr.square(error), error - 0.5)
        dr.backward(dr.mean(huber, axis=None))
        return dr.detach(image)

    def _step(self, scene: object, adam: Any, target: object, seed: object) -> object:  # noqa: ANN401
        image = self._differentiate_call(scene, target, seed)
        gradients = {key: dr.grad(adam[name]) for key, name in self._keys.items()}
        # The update is left to be compiled into one kernel with the clamp.
        adam.step(eval=False)
        for key, name in self._keys.items():
            adam[name] = dr.clip(adam[name], *BOUNDS[key])
        self._parameters.update(adam)
        return image, gradients

    def step(self) -> None:
        self._seed += 1
        # A literal seed would be compiled in, and every step would be traced anew.
        seed = dr.opaque(mi.UInt32, self._seed)
        self._latest = self._step_call(self._scene, self._adam, self._target, seed)
        self.recordings.append(0 if self._frozen is None else self._frozen.n_recordings)

    def synchronize(self) -> None:
        dr.sync_thread()

    def image(self) -> Array:
        return np.array(self._latest[0])

    def gradients(self) -> dict[str, Array]:
        arrays = {key: np.array(each) for key, each in self._latest[1].items()}
        if VERTICES in arrays:
            return {VERTICES: arrays[VERTICES].reshape(-1, 3)}
        return {
            key: without_padding(each) if key == SKY else each.squeeze()
            for key, each in arrays.items()
        }

    def values(self) -> dict[str, Array]:
        arrays = {key: np.array(self._parameters[name]) for key, name in self._keys.items()}
        return {
            key: each[:, 1:-1] if key == SKY else each.squeeze() for key, each in arrays.items()
        }


def steps(workload: Workload, variant: str, frozen: str, duration_seconds: float) -> Steps:
    optimisation = MitsubaOptimisation(workload, variant, frozen)
    result = measure_steps(optimisation, duration_seconds)
    if optimisation.recordings[-1] != optimisation.recordings[WARM_UP_STEPS]:
        raise BenchmarkError("dr.freeze recorded again after the warm-up")
    return result


def first_step(workload: Workload, variant: str, frozen: str) -> float:
    return first_step_seconds(MitsubaOptimisation(workload, variant, frozen))
