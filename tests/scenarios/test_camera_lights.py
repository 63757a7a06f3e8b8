"""Lights that ride on the camera, and lights that are switched off."""

import json

import numpy as np
import pytest
from exports import render_job, run

AIMED = {"position": [0.5, -0.4, 0.2], "look_at": [0.1, 0, 4]}


def job_with(lights, views=None):
    return {
        "scene": {
            "objects": {"ball": {"shape": "sphere"}, "box": {"shape": "cube", "scale": 0.7}},
            "lights": lights,
        },
        "views": views or {"sampler": "random", "count": 3, "distance": 4, "roll": 30},
        "render": {"width": 24, "height": 24, "spp": 4, "bounces": 1},
        "outputs": {"color": ["exr"]},
    }


def colors(dataset):
    return np.stack([dataset.image(each, "color.exr")[..., :3] for each in dataset.records])


def in_world(light, record):
    matrix = np.linalg.inv(record["camera"]["world_to_camera"])
    moved = {key: (matrix @ [*light[key], 1])[:3].tolist() for key in AIMED if key in light}
    if "direction" in light:
        moved["direction"] = (matrix[:3, :3] @ light["direction"]).tolist()
    return light | moved


@pytest.mark.parametrize(
    "light",
    [
        {"type": "point", "position": [1, -1, 0.5], "intensity": 10},
        {"type": "spot", "angle": 20, "intensity": 10} | AIMED,
        {"type": "spot", "angle": 90, "position": [1, 0, 2], "look_at": [-1, 0, 4]},
        {"type": "sun", "direction": [1, 1, 2], "angle": 0},
    ],
    ids=lambda light: light["type"],
)
def test_a_light_on_the_camera_equals_that_light_in_the_world(tmp_path, light):
    dataset = render_job(tmp_path, job_with({"key": light | {"frame": "camera"}}))
    for frame, record in enumerate(dataset.records):
        fixed = colors(render_job(tmp_path, job_with({"key": in_world(light, record)})))[frame]
        assert fixed.max() > 0.01
        assert np.allclose(colors(dataset)[frame], fixed, atol=1e-3)


def test_it_shines_ahead_unless_it_is_aimed(tmp_path):
    def image(**light):
        return colors(render_job(tmp_path, job_with({"key": light | {"frame": "camera"}})))

    spot = {"type": "spot", "position": [0.3, 0, 0], "angle": 15}
    assert image(**spot).max() > 0.01
    assert np.array_equal(image(**spot), image(**spot, look_at=[0.3, 0, 1]))
    assert not image(**spot, look_at=[0, 0, 0]).any()
    assert np.allclose(image(**spot, look_at="ball"), image(**spot, look_at=[0, 0, 4]), atol=1e-4)
    assert np.array_equal(image(type="sun"), image(type="sun", direction=[0, 0, 1]))


def test_an_area_light_turns_with_the_camera(tmp_path):
    strip = {"type": "area", "position": [0, 0, 2.8], "size": [2, 0.05], "frame": "camera"}
    job = job_with({"strip": strip}, {"sampler": "orbit", "count": 1, "distance": 4, "roll": 90})
    del job["scene"]["objects"]["box"]
    job["render"]["spp"] = 64
    (image,) = colors(render_job(tmp_path, job))
    assert image[12].sum() > 1.2 * image[:, 12].sum()


def test_plan_reproduces_a_frame_whose_light_looks_back_at_the_camera(tmp_path, raymill):
    rim = {"type": "area", "position": [2, 0, 6], "look_at": [0, 0, 0], "frame": "camera"}
    dataset = render_job(tmp_path, job_with({"rim": rim}))
    alone = json.loads(raymill("plan", tmp_path / "job.json", "--scene", "2").stdout)
    assert colors(dataset)[2].any()
    assert np.array_equal(colors(render_job(tmp_path, alone))[0], colors(dataset)[2])


def test_a_light_that_is_not_enabled_is_absent(tmp_path):
    flash = {"type": "point", "position": [0, 0, 0], "frame": "camera"}
    job = job_with({"flash": flash, "sun": {"type": "sun"}})
    job["parameters"] = {"lights.flash.enabled": {"each": [False, True]}}
    job["views"]["per"] = []
    images = colors(render_job(tmp_path, job))
    del job["scene"]["lights"]["flash"]
    job["parameters"] = {"lights.sun.irradiance": {"each": [1, 2]}}
    assert np.allclose(images[:3].mean(), colors(render_job(tmp_path, job))[:3].mean(), rtol=0.03)
    assert images[3:].mean() > 1.05 * images[:3].mean()
    dark = job_with({"sun": {"type": "sun", "enabled": False}})
    assert not colors(render_job(tmp_path, dark)).any()


def test_a_sun_on_the_camera_has_no_elevation(tmp_path, raymill):
    job = job_with({"sun": {"type": "sun", "frame": "camera", "elevation": 30}})
    (tmp_path / "job.json").write_text(json.dumps(job))
    assert 'on the camera, give a "direction"' in raymill("plan", tmp_path / "job.json").stderr


def test_an_export_of_one_unchanging_scene_warns_of_a_light_on_the_camera(tmp_path):
    job = job_with({"flash": {"type": "sun", "frame": "camera"}}) | {"outputs": {"color": ["png"]}}
    folder = render_job(tmp_path, job).folder
    message = run("export", folder, "--format", "nerf", "-o", tmp_path / "nerf")
    assert 'the light "flash" moves with the camera' in message
