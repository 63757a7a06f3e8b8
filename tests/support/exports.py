"""Small datasets, their exports, and meshes whose images are known in advance."""

import json
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from conftest import BUILD
from reading import with_openexr, with_pillow

REFUSED = 2
SOME_FRAMES_FAILED = 3

# This tetrahedron has no symmetry, and lies away from its file's origin.
CORNERS = np.array([[1, 2, 3], [2.2, 2.1, 3], [1.1, 2.8, 3.2], [1.3, 2.2, 3.6]])
FACES = np.array([[0, 2, 1], [0, 1, 3], [1, 2, 3], [0, 3, 2]])

FOCAL_LENGTH = 1000


def run(*arguments, code=0):
    """Runs the program, and returns its messages."""
    command = [BUILD / "raymill", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == code, result.stderr
    return result.stderr


def read_json(path):
    return json.loads(path.read_text())


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def contents_of(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def unused_path(folder, stem):
    return folder / f"{stem}{len(list(folder.glob(stem + '*')))}"


def suggested_options(message):
    """Returns each --set of a message with its value, as a shell would split them."""
    settings = re.findall(r"--set ('[^']*'|[^\s,]+)", message)
    assert settings, message
    return [word for setting in settings for word in ("--set", *shlex.split(setting))]


@dataclass
class Dataset:
    folder: Path
    messages: str = ""  # These are the messages of the latest export.

    @property
    def records(self):
        return read_lines(self.folder / "manifest.jsonl")

    def path(self, record, key):
        return self.folder / record["files"][key]["path"]

    def image(self, record, key):
        read = with_openexr if key.endswith(".exr") else with_pillow
        return read(str(self.path(record, key)))

    def seen_points(self, record, mask=True):
        """Returns world points, and the columns and rows of the pixels that show them."""
        position = self.image(record, "position.exr")
        rows, columns = np.nonzero(position.any(axis=2) & mask)
        return position[rows, columns].astype(float), np.stack([columns, rows], 1)

    def export(self, layout, *options, code=0):
        out = unused_path(self.folder.parent, "export")
        self.messages = run(
            "export", self.folder, "--format", layout, "-o", out, *options, code=code
        )
        assert out.exists() == (code != REFUSED)
        return out

    def refusal(self, layout, *options):
        self.export(layout, *options, code=REFUSED)
        return self.messages


def render_job(folder, job, *options, code=0):
    """Renders a job from `folder` into a new folder within it."""
    (folder / "job.json").write_text(json.dumps(job))
    out = unused_path(folder, "dataset")
    run("render", folder / "job.json", "-o", out, "--device", "cpu", *options, code=code)
    return Dataset(out)


def write_obj(path, vertices=CORNERS, faces=FACES):
    lines = [f"v {x} {y} {z}" for x, y, z in np.asarray(vertices, float)]
    lines += ["f " + " ".join(str(index + 1) for index in face) for face in faces]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")
    return path


def stencil_job(folder, stencils, **outputs):
    """Returns a job in which each object alone covers exactly the true pixels of its stencil.

    `stencils` maps categories to arrays of booleans. An earlier stencil hides the later ones.
    """
    objects = {}
    for index, (category, stencil) in enumerate(stencils.items()):
        edges = np.argwhere(np.diff(stencil, axis=1, prepend=False, append=False))
        corners = [
            [x / FOCAL_LENGTH, y / FOCAL_LENGTH, 1]
            for (row, left), (_, right) in edges.reshape(-1, 2, 2)
            for x, y in ((left, row), (right, row), (right, row + 1), (left, row + 1))
        ]
        quads = np.arange(len(corners)).reshape(-1, 4)
        path = write_obj(folder / f"stencil{index:02}.obj", np.array(corners) * (1 + index), quads)
        objects[path.stem] = {"file": path.name, "up": "z", "category": category}
    height, width = stencil.shape
    camera = {
        "world_to_camera": np.eye(4).tolist(),
        "K": [[FOCAL_LENGTH, 0, 0], [0, FOCAL_LENGTH, 0], [0, 0, 1]],
    }
    return {
        "scene": {"objects": objects, "environment": {"color": 1}, "camera": camera},
        "render": {"width": width, "height": height, "spp": 1, "bounces": 1},
        "outputs": {"color": ["png"], "depth": ["png"], "instance": ["png"], "amodal": ["json"]}
        | outputs,
    }


def block(left, top, width, height, size=(24, 32)):
    stencil = np.zeros(size, bool)
    stencil[top : top + height, left : left + width] = True
    return stencil


def box_of(mask):
    """Returns the left, top, width and height of the true pixels."""
    rows, columns = np.nonzero(mask)
    return [columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1]


def hit_depths(triangles, rays):
    """Returns [rays, triangles] multiples of rays from the origin, with infinity for a miss."""
    a, b, c = np.moveaxis(triangles, 1, 0)
    weights = np.stack([rays @ np.cross(p, q).T for p, q in ((b, c), (c, a), (a, b))])
    with np.errstate(divide="ignore", invalid="ignore"):
        depths = np.einsum("ij,ij->i", a, np.cross(b, c)) / weights.sum(0)
    is_inside = (weights >= 0).all(0) | (weights <= 0).all(0)
    return np.where(is_inside & (depths > 0), depths, np.inf)


def opengl_pixels(points, world_to_camera, angle, size):
    """Returns the columns and rows at which a square camera with OpenGL's axes shows points."""
    x, y, z = (points @ world_to_camera[:3, :3].T + world_to_camera[:3, 3]).T
    assert (z < 0).all()
    return (np.stack([-x / z, y / z], 1) / np.tan(angle / 2) + 1) * size / 2 - 0.5
