#!/usr/bin/env python3
"""Measures the noise of many lights, and of a room that the sky lights through a window."""

import argparse
import json
import random
import subprocess
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import OpenEXR
from benchmarks.images import Frames, frame_error, require_agreement
from benchmarks.report import BenchmarkError, attempt, say

ROOT = Path(__file__).resolve().parent.parent
Scene = dict[str, Any]
FRAMES = 8


@dataclass(frozen=True)
class Options:
    program: Path
    baseline: Path | None
    device: str
    size: int
    spp: int

    def render(self, scene: Scene, program: Path | None = None, seed: int = 0) -> Frames:
        """The first frame, which waits for the scene, is left out of the time."""
        settings = {"width": self.size, "height": self.size, "spp": self.spp, "bounces": 6}
        job = {
            "scene": scene,
            "draws": FRAMES,
            "seed": seed,
            "render": settings | {"exr": {"precision": "float"}},
        }
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "job.json").write_text(json.dumps(job))
            command = [str(program or self.program), "render", str(folder / "job.json")]
            command += ["-o", str(folder / "out"), "--device", self.device]
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            if result.returncode != 0:
                raise BenchmarkError(result.stderr)
            lines = (folder / "out/manifest.jsonl").read_text().splitlines()
            records = [json.loads(line) for line in lines]
            paths = (folder / "out" / each["files"]["color.exr"]["path"] for each in records)
            images = [OpenEXR.File(str(path)).channels()["RGBA"].pixels for path in paths]
        seconds = np.median([each["worker"]["seconds"] for each in records[1:]])
        return Frames(np.stack(images)[..., :3], float(seconds), self.spp)


def hall(count: int, are_meshes: bool = False) -> Scene:
    """Lamps of many colours hang in a hall of 100 by 100 metres, and share a fixed power."""
    draw = random.Random(1).uniform
    scene: Scene = {
        "materials": {"matt": {"base_color": 0.5}},
        "objects": {
            "hall": {
                "shape": "cube",
                "scale": [50, 50, 2],
                "position": [0, 0, 2],
                "material": "matt",
            }
        },
        "lights": {},
        "camera": {"position": [-20, -20, 1.7], "look_at": [0, 0, 0], "fov_x": 70},
    }
    for i in range(count):
        x, y = draw(-49, 49), draw(-49, 49)
        color = [draw(0.3, 1) * 1e5 / count for _ in range(3)]
        lamp: Scene = {"position": [x, y, 3.5]}
        if are_meshes:
            scene["objects"][f"lamp{i}"] = lamp | {
                "shape": "cube",
                "scale": 0.06,
                "material_overrides": {"emission": color},
            }
        else:
            lamp |= {"type": "area", "look_at": [x, y, 0], "size": 0.3, "color": color}
            scene["lights"][f"lamp{i}"] = lamp
    return scene


def window_room(environment: Scene, has_portal: bool) -> Scene:
    """This is the example room, without its lamp."""
    portal = {"type": "portal", "position": [2.6, 0, 1.55], "look_at": [0, 0, 1.55]}
    return {
        "objects": {"room": {"file": str(ROOT / "scenes/rooms/room.obj"), "emission": False}},
        "lights": {"window": portal | {"size": [2.2, 1.5]}} if has_portal else {},
        "environment": environment | {"strength": 8},
        "camera": {"position": [1.9, -1.7, 1.6], "look_at": [-1, 1, 0.7], "fov_x": 80},
    }


def report_gain(name: str, options: Options, new: Frames, old: Frames, scene: Scene) -> None:
    require_agreement(new.images, old.images, "the other's")
    brightness = options.render(scene, seed=1).images.mean(axis=0)
    ours, theirs = (frame_error(each.images, brightness).relative_mse for each in (new, old))
    time = new.seconds_each / old.seconds_each
    say(
        f"{name}: {ours / theirs:.3f} of the error at equal samples, in {time:.2f} of the time; "
        f"{ours / theirs * time:.3f} of the error in equal time"
    )


def large_dim_light(options: Options) -> None:
    text = (ROOT / "benchmarks/large_dim_light.json").read_text()
    scene = json.loads(text[text.index("{") :])["scene"]
    together = options.render(scene).images.var(axis=0).mean()
    apart = []
    for seed, name in enumerate(scene["lights"]):
        sky = scene["environment"] | ({"color": 0} if seed > 0 else {})
        alone = scene | {"lights": {name: scene["lights"][name]}, "environment": sky}
        apart.append(options.render(alone, seed=seed).images)
    ratio = np.sqrt(together / np.sum(apart, axis=0).var(axis=0).mean())
    say(f"large_dim_light: {ratio:.2f} times the noise of its two lights rendered apart")


def halls(options: Options) -> None:
    for count in (10, 100, 1000, 10000):
        say(
            f"hall of {count} area lights: {options.render(hall(count)).seconds_each:.4f} s a frame"
        )
    if options.baseline is None:
        return
    for name, scene in (("area lights", hall(1000)), ("emissive cubes", hall(1000, True))):
        old = options.render(scene, options.baseline)
        report_gain(f"hall of 1,000 {name}", options, options.render(scene), old, scene)


def windows(options: Options) -> None:
    skies: dict[str, Scene] = {"one colour": {"color": 1}}
    for name in ("overcast", "dusk"):
        skies[name] = {"file": str(ROOT / f"scenes/skies/{name}.hdr")}
    for name, sky in skies.items():
        scene = window_room(sky, True)
        without = options.render(window_room(sky, False))
        report_gain(f"portal, {name}", options, options.render(scene), without, scene)


def main() -> None:
    rows = {"large_dim_light": large_dim_light, "halls": halls, "windows": windows}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=list(rows), default=list(rows))
    parser.add_argument("--program", type=Path, default=ROOT / "build/raymill")
    parser.add_argument("--baseline", type=Path, help="a raymill that has no light tree")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--size", type=int, default=512, help="a multiple of 16")
    parser.add_argument("--spp", type=int, default=64)
    given = parser.parse_args()
    options = Options(given.program, given.baseline, given.device, given.size, given.spp)
    results = [attempt(name, partial(rows[name], options)) for name in given.rows]
    raise SystemExit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
