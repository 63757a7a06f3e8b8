"""Small mesh files, and one rendered view of a mesh file."""

import base64
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from conftest import BUILD
from PIL import Image
from reading import with_openexr

# A square that faces the built-in job's first camera. It uses the material "m" of card.mtl.
CARD = """mtllib card.mtl
v 0 -1 1
v 0 -1 -1
v 0 1 -1
v 0 1 1
vt 0 0
vt 1 0
vt 1 1
vt 0 1
usemtl m
f 1/1 2/2 3/3 4/4
"""

# The colour of the textures in tests/cases, in sRGB bytes and as a linear value.
BLUE_TEXEL = (40, 120, 220)
BLUE = (0.021, 0.188, 0.716)


def write_card(folder, material, obj=CARD):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "card.mtl").write_text(f"newmtl m\n{material}\n")
    (folder / "card.obj").write_text(obj)
    return folder / "card.obj"


def write_png(path, texel):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.full((2, 2, len(texel)), texel, np.uint8)).save(path)


def write_gltf(path, positions, material, **members):
    """Writes separate triangles as one mesh. `members` replace those of the document."""
    data = np.asarray(positions, "<f4").reshape(-1, 3)
    uri = "data:application/octet-stream;base64," + base64.b64encode(data.tobytes()).decode()
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
        "materials": [material],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": len(data), "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": data.nbytes}],
        "buffers": [{"byteLength": data.nbytes, "uri": uri}],
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document | members))
    return path


def edited_gltf(source, path, edit):
    """Writes a copy of a glTF file, whose document `edit` has changed in place."""
    document = json.loads(source.read_text())
    edit(document)
    path.write_text(json.dumps(document))
    return path


@dataclass
class View:
    folder: Path
    record: dict

    @property
    def warnings(self):
        return "\n".join(self.record.get("warnings", []))

    @property
    def pixels(self):
        return self.record["objects"][0]["pixels"]

    def image(self, name):
        path = self.folder / self.record["files"][f"{name}.exr"]["path"]
        return with_openexr(str(path)).astype(float)

    def centre(self, name):
        """Returns the mean of the 4 x 4 pixels in the middle of a pass."""
        image = self.image(name)
        middle = len(image) // 2
        return image[middle - 2 : middle + 2, middle - 2 : middle + 2].mean(axis=(0, 1))


def views_in(folder):
    lines = (folder / "manifest.jsonl").read_text().splitlines()
    return [View(folder, json.loads(line)) for line in lines]


def run_built_in_job(source, out, *options, passes=("color",), spp=4, **subject):
    """Renders one small view of each mesh. `subject` holds keys of the object."""
    settings = {
        "views.count": 1,
        "render.width": 64,
        "render.height": 64,
        "render.spp": spp,
        "outputs": {name: ["exr"] for name in passes},
    } | {f"scene.objects.subject.{key}": value for key, value in subject.items()}
    command = [BUILD / "raymill", "render", source, "-o", out, "--device", "cpu", *options]
    command += [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def view_of(source, scratch, *options, **settings):
    """Renders a mesh file into a new folder below `scratch`."""
    out = scratch / f"view{len(list(scratch.glob('view*')))}"
    result = run_built_in_job(source, out, *options, **settings)
    assert result.returncode == 0, result.stderr
    (view,) = views_in(out)
    return view
