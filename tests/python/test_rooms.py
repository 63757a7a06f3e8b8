"""Parts, rigs, backdrops and lights on the camera in the Python module, against the program."""

import numpy as np
import pytest
import raymill
from devices import on_each_device, on_host
from differences import check, corner, open_scene
from meshes import write_png
from reading import with_openexr

pytestmark = on_each_device

ROOM = "configs/room.json"
SMALL = {"render.width": 24, "render.height": 16, "render.spp": 2, "render.denoise": False}


def test_frames_have_the_programs_cameras_parts_and_lights(device, dataset, tmp_path):
    write_png(tmp_path / "photo.png", (10, 200, 90))
    with open("scenes/rooms/room.obj") as source:
        (tmp_path / "room.obj").write_text(source.read())
    parts = {"ceiling": {"enabled": False}, "chair*": {"category": "chair"}}
    job = {
        "scene": {
            "objects": {"room": {"file": "room.obj", "material": "m", "parts": parts}},
            "materials": {"m": {}},
            "lights": {"flash": {"type": "point", "position": [0.2, 0, 0], "frame": "camera"}},
            "environment": {"backdrop": "photo.png"},
        },
        "views": {
            "sampler": "inside",
            "count": 2,
            "fov_x": 200,
            "model": "fisheye",
            "require": {"clearance": 0.5},
            "rig": {"a": {}, "b": {"rotation": [0, 180, 0]}},
        },
        "render": {"width": 24, "height": 16, "spp": 2, "bounces": 1},
        "outputs": {"color": ["exr"], "part": ["exr"]},
    }
    folder, expected = dataset(job)
    renderer = raymill.Renderer(tmp_path / "job.json", device)
    for _ in range(3):  # A scene that recurs may be kept.
        images, records = renderer.frames(range(4))
        for key in ("camera", "objects", "rig_camera", "inputs"):
            assert [each[key] for each in records] == [each[key] for each in expected]
        for name, image in on_host(images).items():
            paths = (folder / each["files"][f"{name}.exr"]["path"] for each in expected)
            stored = np.stack([with_openexr(str(path)) for path in paths])
            assert np.allclose(image, stored, rtol=2e-3, atol=2e-3)
    again = renderer.render(cameras=records[0]["camera"])
    assert np.array_equal(on_host(again)["part"][0], on_host(images)["part"][0])


def test_gradients_follow_a_light_on_each_camera(device):
    flash = {"type": "point", "position": [0.5, 0, 0], "frame": "camera"}
    renderer = open_scene(corner(lights={"flash": flash}), device)
    cameras = {"position": [[0, -4, 2], [3, -3, 1]], "look_at": [0, 0, 1]}
    values = {"lights.flash.intensity": 20.0, "materials.m.base_color": [0.6, 0.4, 0.3]}
    check(renderer, values, cameras=cameras)


def test_a_parts_override_has_a_value_and_a_gradient(device):
    parts = {"*": {"material_overrides": {"base_color": [0.5, 0.5, 0.5]}}}
    renderer = open_scene(corner({"shape": "sphere", "parts": parts}), device)
    key = "objects.thing.parts.*.material_overrides.base_color"
    assert renderer.value(key) == pytest.approx([0.5] * 3)
    check(renderer, {key: [0.6, 0.4, 0.3]})


def test_a_folders_map_has_a_value_and_its_factor_a_gradient(device, tmp_path):
    write_png(tmp_path / "grey_diff_1k.png", (188, 188, 188))
    scene = corner()
    scene["materials"]["m"] = {"folder": str(tmp_path), "projection": "box"}
    renderer = open_scene(scene, device)
    assert np.allclose(
        renderer.value("materials.m.base_color"), np.full((2, 2, 3), 0.503), atol=1e-3
    )
    assert renderer.value("materials.m.roughness") == 0.5
    check(renderer, {"materials.m.base_color.factor": [0.8, 0.7, 0.6]})


def test_vertex_colours_leave_a_mesh_its_parts(device):
    renderer = raymill.Renderer(ROOM, device, SMALL)
    colors = np.ones_like(renderer.value("objects.room.vertices"))
    plain, colored = (
        on_host(renderer.render(values))["part"]
        for values in ({}, {"objects.room.vertex_colors": colors})
    )
    assert len(np.unique(plain)) > 3
    assert np.array_equal(plain, colored)
