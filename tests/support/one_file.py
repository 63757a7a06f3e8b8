"""Runs raymill on one input file, for the tests of file formats."""

import json
import subprocess
import tempfile
from pathlib import Path

from conftest import BUILD
from reading import with_openexr


def run(*arguments):
    command = [BUILD / "raymill", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def write(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def inspect(path, *options):
    result = run("inspect", path, *options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def refusal(path, *options):
    """Returns the error for a mesh file, which must name the file."""
    result = run("inspect", path, *options)
    assert result.returncode == 2, result.stdout + result.stderr
    assert path.name in result.stderr
    return result.stderr


def try_scene(scene, passes=("color",), size=32):
    """Renders one frame, and returns the process, and the record with its passes as arrays."""
    job = {
        "scene": {"camera": {"position": [4, 0, 0]}} | scene,
        "render": {"width": size, "height": size, "spp": 4},
        "outputs": {name: ["exr"] for name in passes},
    }
    with tempfile.TemporaryDirectory() as name:
        file = write(Path(name, "job.json"), json.dumps(job, default=str))
        result = run("render", file, "-o", Path(name, "out"), "--device", "cpu")
        if result.returncode != 0:
            return result, None
        record = json.loads(Path(name, "out/manifest.jsonl").read_text())
        for each in passes:
            record[each] = with_openexr(f"{name}/out/{record['files'][f'{each}.exr']['path']}")
        return result, record


def render_scene(scene, passes=("color",), size=32):
    result, record = try_scene(scene, passes, size)
    assert result.returncode == 0, result.stderr
    return record


def scene_refusal(scene):
    result, _ = try_scene(scene)
    assert result.returncode == 2, result.stderr
    return result.stderr


def view(path, camera=(4, 0, 0), size=32, **settings):
    """Renders the albedo, normals and depth of one mesh file, with a camera aimed at the origin."""
    scene = {"objects": {"it": {"file": path} | settings}, "camera": {"position": camera}}
    return render_scene(scene, ("albedo", "normal", "depth"), size)


def linear(srgb_bytes):
    """The decoding function of IEC 61966-2-1."""
    values = [byte / 255 for byte in srgb_bytes]
    return [v / 12.92 if v <= 0.04045 else ((v + 0.055) / 1.055) ** 2.4 for v in values]
