"""An object's `materials` changes its file's own materials by name."""

import json

import numpy as np
import pytest
from conftest import ROOT
from PIL import Image
from reading import with_openexr

MUG = str(ROOT / "scenes/meshes/mug.obj")


def job_with(**keys):
    return {
        "scene": {
            "objects": {"mug": {"file": MUG, "normalize": True, **keys}},
            "camera": {"distance": 2, "elevation": 30},
        },
        "render": {"width": 24, "height": 24, "spp": 1, "exr": {"precision": "float"}},
        "outputs": {"albedo": ["exr"]},
    }


def colours(folder, record):
    pixels = with_openexr(str(folder / record["files"]["albedo.exr"]["path"])).reshape(-1, 3)
    return {tuple(np.round(pixel.astype(float), 3)) for pixel in pixels} - {(0, 0, 0)}


def test_a_named_material_changes_after_the_overrides_and_alone(dataset):
    job = job_with(
        material_overrides={"base_color": 0.25}, materials={"paint": {"base_color": [1, 0, 0]}}
    )
    folder, (record,) = dataset(job)
    assert colours(folder, record) == {(0.25, 0.25, 0.25), (1, 0, 0)}


def test_it_can_be_a_parameter_and_its_frames_can_be_planned_alone(dataset, raymill, tmp_path):
    Image.new("RGB", (1, 1), (0, 255, 0)).save(tmp_path / "green.png")
    job = job_with(material_overrides={"base_color": 1}) | {"draws": 3}
    job["parameters"] = {
        "objects.mug.materials.paint.base_color": {"uniform": [0.1, 0.9]},
        "objects.mug.materials.china.base_color.texture": {"choice": ["green.png"]},
    }
    folder, records = dataset(job)
    for record in records:
        grey = round(record["parameters"]["objects.mug.materials.paint.base_color"], 3)
        assert colours(folder, record) == {(grey, grey, grey), (0, 1, 0)}
        assert "green.png" in record["inputs"]

    lone = raymill("plan", tmp_path / "job.json", "--scene", "2")
    _, (again,) = dataset(json.loads(lone.stdout), name="again")
    assert again["files"]["albedo.exr"]["checksum"] == records[2]["files"]["albedo.exr"]["checksum"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"materials": {"pant": {}}}, 'no material named "pant"; did you mean "paint"?'),
        ({"materials": {}, "material": "m"}, '"material" and "materials" cannot be given together'),
    ],
)
def test_a_name_that_cannot_apply_is_refused(raymill, tmp_path, keys, message):
    job = job_with(**keys)
    job["scene"]["materials"] = {"m": {}}
    (tmp_path / "job.json").write_text(json.dumps(job))
    result = raymill("render", tmp_path / "job.json", "-o", tmp_path / "out", "--device", "cpu")
    assert result.returncode == 2
    assert message in result.stderr
