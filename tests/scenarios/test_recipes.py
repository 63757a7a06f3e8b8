"""The commands of docs/recipes.md work on small copies of the datasets' layouts."""

import re
import shutil
import struct
import subprocess

import pytest
from conftest import BUILD, CASES, ROOT
from meshes import BLUE, views_in

# This stands for the program, and makes each render small.
PREAMBLE = f"""raymill() {{
    if [ "$1" = render ]; then
        set -- "$@" --device cpu --set render.width=32 --set render.height=32 --set render.spp=1 \\
            --set 'outputs.albedo=["exr"]'
    fi
    "{BUILD}/raymill" "$@"
}}
"""


def follow_recipe(title, folder):
    section = (ROOT / "docs/recipes.md").read_text().split(f"\n## {title}\n")[1].split("\n## ")[0]
    script = "".join(re.findall(r"```sh\n(.*?)```", section, re.DOTALL))
    command = ["bash", "-c", PREAMBLE + script]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def rendered_views(title, folder, out):
    result = follow_recipe(title, folder)
    assert result.returncode == 0, result.stderr
    return views_in(folder / out)


def test_the_shapenet_recipe_finds_the_images(tmp_path):
    model = CASES / "folder_parent_images/set/thing"
    shutil.copytree(model, tmp_path / "ShapeNetCore.v2/03001627/1a6f615e")
    views = rendered_views("ShapeNet", tmp_path, "chairs")
    assert len(views) == 24
    assert views[0].centre("albedo") == pytest.approx(BLUE, abs=0.01)


def test_the_scanned_objects_recipe_finds_the_texture(tmp_path):
    shutil.copytree(CASES / "gso_texture_folder/toy", tmp_path / "gso/Toy")
    views = rendered_views("Google Scanned Objects", tmp_path, "scans")
    assert views[0].centre("albedo") == pytest.approx(BLUE, abs=0.01)


def test_the_modelnet_recipe_gives_twelve_views_of_each_model(tmp_path):
    for split in ("train", "test"):
        (tmp_path / "ModelNet40/box" / split).mkdir(parents=True)
        shutil.copy(CASES / "modelnet_off/cube.off", tmp_path / "ModelNet40/box" / split)
    views = rendered_views("ModelNet", tmp_path, "modelnet")
    assert len(views) == 24
    assert all(view.pixels > 100 for view in views)


def test_the_objaverse_recipe_lists_a_damaged_file_and_renders_the_rest(tmp_path):
    document = (CASES / "outline_hull_black/toon.gltf").read_bytes()
    document += b" " * (-len(document) % 4)
    glb = struct.pack("<4sIII4s", b"glTF", 2, 20 + len(document), len(document), b"JSON") + document
    (tmp_path / "glbs/000-000").mkdir(parents=True)
    (tmp_path / "glbs/000-000/whole.glb").write_bytes(glb)
    (tmp_path / "glbs/000-000/cut.glb").write_bytes(glb[:500])
    result = follow_recipe("Objaverse", tmp_path)
    assert "cut.glb" in result.stdout, result.stderr
    statuses = [view.record["status"] for view in views_in(tmp_path / "objaverse")]
    assert statuses == ["failed"] * 12 + ["ok"] * 12
    assert (tmp_path / "objaverse/report.html").exists()
