"""Renders and times frames in Cycles. cycles_process.py runs this module under bpy's Python.

Its argument is a folder with request.json, to which it adds images.npy and reply.json. Besides bpy,
this process may import only numpy and the standard library.
"""

import json
import sys
import time
from pathlib import Path

import bpy
import numpy as np

from benchmarks import cycles_scene
from benchmarks.meshes import Array
from benchmarks.report import BenchmarkError
from benchmarks.settings import Json


def read_image(file: str) -> Array:
    """Returns premultiplied RGBA, with the top row first."""
    image = bpy.data.images.load(file)
    width, height = image.size
    pixels = np.empty(height * width * 4, np.float32)
    image.pixels.foreach_get(pixels)
    bpy.data.images.remove(image)
    return pixels.reshape(height, width, 4)[::-1]


def select_device(scene: cycles_scene.Struct, back_end: str) -> str:
    """Takes the first GPU, and returns its name. Without one, Cycles would silently use the CPU."""
    if back_end == "cpu":
        return "CPU"
    kind = back_end.upper()
    preferences = bpy.context.preferences.addons["cycles"].preferences
    preferences.compute_device_type = kind
    devices = preferences.get_devices_for_type(kind)
    gpu = next((device for device in devices if device.type == kind), None)
    for device in devices:
        device.use = device == gpu
    if gpu is None or not preferences.has_active_device():
        raise BenchmarkError("it finds no GPU, or the driver is too old")
    scene.cycles.device = "GPU"
    return str(gpu.name)


def render(request: Json, folder: Path) -> tuple[list[str], Json]:
    """Returns the files of the frames, and the reply."""
    scene = cycles_scene.build(request["scene"])
    device = select_device(scene, request["back_end"])
    files, seconds = [], []
    # With persistent data, Cycles sees a new `seed` only if the scene is tagged as changed, and it
    # then loads the meshes again. A seed that follows the frame's number costs nothing.
    scene.cycles.use_animated_seed = True
    for frame in range(request["frames"]):
        scene.frame_current = frame
        start = time.perf_counter()
        bpy.ops.render.render()
        seconds.append(time.perf_counter() - start)
        files.append(str(folder / f"{frame}.exr"))
        bpy.data.images["Render Result"].save_render(files[-1])
    return files, {"seconds": seconds, "device": device, "version": bpy.app.version_string}


def main() -> None:
    folder = Path(sys.argv[1])
    request = json.loads((folder / "request.json").read_text())
    try:
        files, reply = render(request, folder) if "scene" in request else (request["files"], {})
    except (BenchmarkError, RuntimeError) as error:
        reply = {"error": " ".join(str(error).split())}
    else:
        np.save(folder / "images.npy", np.stack([read_image(file) for file in files]))
    (folder / "reply.json").write_text(json.dumps(reply))


if __name__ == "__main__":
    main()
