"""Scenes whose pictures are known: coplanar objects, glass in a furnace, and too many lights."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest
from conftest import BUILD, CASES
from meshes import views_in, write_gltf

COPLANAR = CASES / "coplanar_objects"


def instance_images(dataset, tmp_path, job):
    shutil.copy(COPLANAR / "q.obj", tmp_path)
    folder, _ = dataset(job | {"outputs": {"instance": ["exr"]}})
    return np.array([view.image("instance") for view in views_in(folder)])


def test_of_two_coplanar_objects_the_first_is_seen_wherever_a_third_is(dataset, tmp_path):
    job = json.loads((COPLANAR / "job.json").read_text())
    assert (instance_images(dataset, tmp_path, job) == 1).all()


@pytest.mark.parametrize("kind", [{"file": "q.obj", "up": "z"}, {"shape": "rectangle"}])
@pytest.mark.parametrize("scales", [(3, 3), (40, 2), (2, 40)])
def test_of_two_tilted_coplanar_objects_the_first_is_seen_from_all_sides(
    dataset, tmp_path, kind, scales
):
    objects = {
        name: kind | {"scale": scale, "rotation": [25, 0, 0], "position": [x, 0, 0]}
        for name, scale, x in zip("ab", scales, (0.13, -0.21), strict=True)
    }
    job = {
        "scene": {"objects": objects, "camera": {"distance": 3, "azimuth": 70, "fov_x": 10}},
        "parameters": {"camera.elevation": {"each": [-80, -20, 0, 60, 85]}},
        "render": {"width": 24, "height": 24, "spp": 1},
    }
    assert (instance_images(dataset, tmp_path, job) == 1).all()


def test_a_decal_just_above_a_floor_is_still_seen(dataset, tmp_path):
    objects = {
        "a_floor": {"shape": "rectangle", "scale": 100},
        "decal": {"file": "q.obj", "up": "z", "position": [0, 0, 1e-4]},
    }
    job = {
        "scene": {"objects": objects, "camera": {"distance": 10, "elevation": 60, "fov_x": 5}},
        "render": {"width": 16, "height": 16, "spp": 1},
    }
    assert (instance_images(dataset, tmp_path, job) == 2).all()


@pytest.mark.parametrize(
    "lobes",
    [
        {"specular": 0},
        {"specular": 0.5},
        {"specular": 0, "ior": 2},
        {"specular": 0, "transmission": 0.6, "metallic": 0.2},
        {"specular": 0, "thin": True},
        {"specular": 0, "clearcoat": 1, "sheen_color": 1},
    ],
    ids=json.dumps,
)
def test_white_glass_adds_no_light_to_a_furnace(dataset, lobes):
    job = {
        "scene": {
            "materials": {"glass": {"base_color": 1, "transmission": 1} | lobes},
            "objects": {"ball": {"shape": "sphere", "material": "glass"}},
            "environment": {"color": 1},
            "camera": {"distance": 4, "fov_x": 20},
        },
        "parameters": {"materials.glass.roughness": {"each": [0.3, 0.7, 1]}},
        "render": {"width": 16, "height": 16, "spp": 256, "bounces": 200},
        "outputs": {"color": ["exr"]},
    }
    means = [view.image("color")[..., 0].mean() for view in views_in(dataset(job)[0])]
    assert means == pytest.approx([1, 1, 1], abs=0.015)


@pytest.mark.skipif(not (BUILD / "raymill_fake_cuda").exists(), reason="needs the CUDA toolkit")
def test_an_asset_whose_lights_do_not_fit_on_the_gpu_fails_alone(tmp_path):
    # The mesh is small, but each of its 80 instances adds 4,096 lights.
    triangles = np.random.default_rng(1).random((4096, 1, 3)) + 0.01 * np.eye(3)
    instances = {
        "nodes": [{"mesh": 0, "translation": [i, 0, 0]} for i in range(80)],
        "scenes": [{"nodes": list(range(80))}],
    }
    write_gltf(tmp_path / "set/glowing.gltf", triangles, {"emissiveFactor": [1, 1, 1]}, **instances)
    for name in ("dark", "plain"):
        write_gltf(tmp_path / f"set/{name}.gltf", triangles, {}, **instances)
    settings = ["views.count=1", "render.width=8", "render.height=8", "render.spp=1"]
    command = [BUILD / "raymill_fake_cuda", "render", tmp_path / "set", "-o", tmp_path / "out"]
    command += ["--device", "cuda:0", *(f"--set={setting}" for setting in settings)]
    environment = os.environ | {"FAKE_CUDA_MEMORY": "16", "CUDA_VISIBLE_DEVICES": "0"}
    result = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    assert result.returncode == 3, result.stderr
    records = [view.record for view in views_in(tmp_path / "out")]
    assert [record["status"] for record in records] == ["ok", "failed", "ok"]
    assert "glowing.gltf: the scene takes" in records[1]["error"]
