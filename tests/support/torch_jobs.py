"""The small jobs on which Frames and Dataset are tested."""

import json
import subprocess
from pathlib import Path

import pytest
import raymill

torch = pytest.importorskip("torch")

ROOT = Path(__file__).resolve().parents[2]
RELEASE = ROOT / "tests/releases/f335906"
MESHES = ROOT / "scenes/meshes"
PROGRAM = Path(raymill.__file__).parent / "bin/raymill"

ignore_failed_frames = pytest.mark.filterwarnings("ignore::raymill.SceneWarning")


def small_job(**changes):
    """Returns a job of 4 variants, each with 3 training views around 2 test views."""
    return {
        "scene": {
            "materials": {"paint": {"roughness": 0.6, "metallic": 0.3, "specular": 0}},
            "objects": {
                "ball": {"shape": "sphere", "scale": 0.4, "category": "toy", "material": "paint"},
                "box": {
                    "shape": "cube",
                    "scale": 0.3,
                    "position": [0.8, 0, 0],
                    "category": "crate",
                },
                "far": {"shape": "cube", "scale": 0.01, "position": [0, 0, 500]},
                "dropped": None,
            },
            "environment": {"color": 0.5, "visible": False},
        },
        "draws": 4,
        "parameters": {
            "materials.paint.base_color": {"uniform": [[0, 0, 0], [1, 1, 1]]},
            "objects.box.enabled": {"choice": [True, False], "per": ["draw", "view"]},
        },
        "views": [
            {"name": "a", "sampler": "random", "count": 2, "distance": 3, "elevation": [10, 60]},
            {"split": "test", "sampler": "orbit", "count": 2, "distance": 3},
            {"name": "b", "sampler": "orbit", "count": 1, "distance": 4},
        ],
        "render": {"width": 16, "height": 12, "spp": 2, "exr": {"precision": "float"}},
        "outputs": {"color": ["exr"], "depth": ["exr"], "instance": ["png"]},
    } | changes


def write_list_job(folder, *names, views=2):
    """Writes a job over meshes of the examples. A name that is not among them fails its frames."""
    assets = {"list": "assets.txt", "root": str(MESHES)}
    job = {
        "scene": {"objects": {"subject": {"normalize": True}}, "environment": {"color": 1}},
        "parameters": {"objects.subject.file": {"each": assets}},
        "views": {"sampler": "orbit", "count": views, "distance": 2},
        "render": {"width": 8, "height": 8, "spp": 1},
    }
    (folder / "assets.txt").write_text("".join(f"{name}.obj\n" for name in names))
    (folder / "job.json").write_text(json.dumps(job))
    return folder / "job.json"


def run_program(*arguments):
    return subprocess.run([PROGRAM, *arguments], capture_output=True, text=True, check=False)


def render_folder(folder, job):
    folder.mkdir(exist_ok=True)
    (folder / "job.json").write_text(json.dumps(job))
    result = run_program("render", folder / "job.json", "-o", folder / "out", "--device", "cpu")
    if "Open Image Denoise 2, which is not installed" in result.stderr:
        pytest.skip("no denoiser; run scripts/install-denoiser")
    assert result.returncode == 0, result.stderr
    return folder / "out"


def ids_of(batches):
    return [each for batch in batches for each in batch["id"].tolist()]


def assert_same_batch(found, expected):
    assert found.keys() == expected.keys()
    for key, value in expected.items():
        if isinstance(value, torch.Tensor):
            torch.testing.assert_close(found[key], value, rtol=0, atol=0, msg=key)
        elif key == "parameters":
            assert_same_batch(found[key], value)
        elif key != "record":
            assert found[key] == value, key
