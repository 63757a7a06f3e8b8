"""Bad input raises an error that names its key, and leaves the renderer as it was."""

import re

import numpy as np
import pytest
import raymill
from devices import on_each_device, on_host

GREEN = "materials.green.base_color"
OVERRIDES = {
    "render": {"width": 8, "height": 6, "spp": 2},
    "outputs": {"color": ["exr"], "depth": ["exr"], "uv": ["exr"]},
    "scene.objects.mug": {"file": "scenes/meshes/mug.obj"},
}
ADJOINT = np.ones((1, 6, 8, 4), np.float32)
TRIANGLE = np.eye(3)


def with_nan(shape):
    array = np.full(shape, 0.5)
    array.flat[-1] = np.nan
    return array


def assert_refused(device, call, *parts):
    renderer = raymill.Renderer("configs/cornell.json", device, OVERRIDES)
    before = on_host(renderer.render())["color"]
    with pytest.raises(raymill.InputError) as caught:
        call(renderer)
    for part in parts:
        assert part in str(caught.value)
    np.testing.assert_array_equal(on_host(renderer.render())["color"], before)


@on_each_device
@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("materials.gren.base_color", 0.5, 'did you mean "green"'),
        ("materials.green.base_colour", 0.5, 'did you mean "base_color"'),
        ("material.green.base_color", 0.5, 'did you mean "materials"'),
        ("objects.blok.scale", 0.5, 'did you mean "block"'),
        ("objects.mug.materials.nothing", {"roughness": 0.5}, "has no material named"),
        ("scene.materials.green.roughness", 0.5, 'leave out "scene."'),
        ("render.spp", 4, "overrides"),
        ("materials..roughness", 0.5, "empty key"),
        (GREEN, [0.5, 0.5], "a list of 3"),
        (GREEN, 1.5, "from 0 to 1"),
        (GREEN, "red", "must be"),
        (GREEN, object(), "cannot be a value"),
        (GREEN, [0.1, [0.2]], "not an array of numbers"),
        (GREEN, [0.1, float("nan"), 0.1], "NaN"),
        (GREEN, with_nan((4, 4, 3)), "NaN"),
        (GREEN, np.full((4, 4, 3), 255.0), "from 0 to 1, but has 255"),
        (GREEN, np.zeros((3, 4, 4)), "[height, width, 3], not [3, 4, 4]"),
        (GREEN, np.zeros((0, 4, 3)), "[height, width, 3]"),
        (GREEN, np.zeros((4, 4, 3), np.uint8), "must hold floats, not uint8"),
        (GREEN, np.zeros((4, 4, 3), complex), "must hold floats"),
        ("materials.green.roughness", np.zeros((4, 4, 3)), "[height, width, 1]"),
        ("materials.green.ior", np.ones((4, 4, 1)), "cannot be an array"),
        ("materials.green.base_colour", np.ones((4, 4, 3)), 'did you mean "base_color"'),
        ("materials.gren", {"roughness": 1}, 'did you mean "green"'),
        (GREEN, {"texture": np.ones((4, 4, 3))}, "a dotted key of its own"),
        ("objects.mug.file", "missing.obj", "No such file"),
        ("materials.green", None, "cannot be removed"),
        ("environment.image", np.full((2, 4, 3), -1.0), "but has -1"),
        ("environment.image", np.full((2, 4, 3), np.inf), "infinity"),
        ("environment.image", "sky.hdr", "must be an array"),
        ("objects.mug.vertices", TRIANGLE, "has 3 rows, but the mesh has"),
        ("objects.mug.vertex_colors", TRIANGLE, "has 3 rows, but the mesh has"),
        ("objects.floor.vertices", with_nan((4, 3)), "NaN"),
        ("objects.floor.uvs", np.zeros((4, 3)), "[vertices, 2]"),
        ("objects.floor.faces", np.array([[0, 1, 4]]), "has the index 4"),
        ("objects.floor.faces", np.array([[0, 1, 2**32 + 2]]), "32 bits"),
        ("objects.floor.faces", TRIANGLE, "must hold integers"),
        ("objects.floor.faces", [0, 1, 2], "two axes"),
        ("camera.position", [0, 0, 5], "give it in cameras"),
    ],
)
def test_a_bad_value_is_refused(device, key, value, cause):
    assert_refused(device, lambda renderer: renderer.render({key: value}), key, cause)


@on_each_device
@pytest.mark.parametrize(
    ("cameras", "message"),
    [
        ({"azimut": 0}, 'cameras.azimut: unknown key; did you mean "azimuth"'),
        (
            {"distance": [1, 2], "azimuth": [0, 1, 2]},
            "cameras.distance: has 2 views, but cameras.azimuth has 3",
        ),
        ({"distance": [1, -2]}, "(in view 1)"),
        ({"distance": [[1]]}, "cameras.distance: must have 0 axes"),
        ({"distance": np.nan}, "cameras.distance: has a NaN"),
        ({"world_to_camera": 2 * np.eye(4)}, "cameras.world_to_camera"),
        ({"azimuth": [0, 90]}, "cameras: has no pose"),
        ([{"distance": 1}], "cameras: must be a dictionary"),
    ],
)
def test_bad_cameras_are_refused(device, cameras, message):
    assert_refused(device, lambda renderer: renderer.render(cameras=cameras), message)


@on_each_device
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: r.render([{}, {}], {"fov_x": [9, 9, 9]}), "has 3 views, but values has 2"),
        (lambda r: r.render({GREEN: [0, 0, 0], f"{GREEN}.0": 1}), "cannot be given together"),
        (lambda r: r.render({"environment.file": "missing.hdr"}), "missing.hdr"),
        (lambda r: r.render({1: 2}), "keys must be strings"),
        (lambda r: r.render({"materials.\udce6.ior": 2}), "is not valid Unicode"),
        (
            lambda r: r.backward({"materials.red": {"roughness": 0.5}}, {"color": ADJOINT}),
            "materials.red: a float in a dictionary",
        ),
        (lambda r: r.render(seed=-1), "seed"),
        (lambda r: r.frames([3]), "there is no frame 3"),
        (lambda r: r.frames([0.5]), "ids: must be a whole number"),
        (lambda r: r.frames(0), "ids: must be a list"),
        (lambda r: r.frames(np.array(0)), "ids: must be a list"),
        (lambda r: r.value("materials.gren.base_color"), 'did you mean "green"'),
        (lambda r: r.value("objects.mug.materials.x.roughness"), "no material named"),
        (lambda r: r.value("environment.image"), "has no map"),
        (
            lambda r: r.backward({GREEN: 0.5}, {"color": ADJOINT[0]}),
            "color: must have the shape [1, 6, 8, 4]",
        ),
        (
            lambda r: r.backward({GREEN: 0.5}, {"color": with_nan(ADJOINT.shape)}),
            "color: has a NaN",
        ),
        (lambda r: r.backward({GREEN: 0.5}, {"uv": ADJOINT[..., :3]}), "uv: has no gradient"),
        (lambda r: r.backward({GREEN: 0.5}, {"albedo": ADJOINT}), "albedo: is not among"),
        (
            lambda r: r.backward({"materials.green.ior": 1.4}, {"color": ADJOINT}),
            "green.ior: has no gradient",
        ),
        (
            lambda r: r.backward({"environment.rotation": 0.3}, {"color": ADJOINT}),
            "environment.rotation: has no gradient",
        ),
        (
            lambda r: r.backward({}, {"color": ADJOINT}, wrt=["cameras.fov_x"]),
            "cameras.fov_x: is in wrt, but cameras has no numbers",
        ),
        (lambda r: r.backward({}, {"color": ADJOINT}, wrt=[GREEN]), f"{GREEN}: is in wrt"),
    ],
)
def test_a_bad_call_is_refused(device, call, message):
    assert_refused(device, call, message)


@on_each_device
@pytest.mark.parametrize(
    ("key", "meant"),
    [
        ("material.green.base_color", "materials"),
        ("enviroment.strength", "environment"),
        ("materials.green.base_color.factr", "factor"),
        ("materials.green.base_colour.factor", "base_color"),
        ("objects.mug.material_override.roughness", "material_overrides"),
    ],
)
def test_a_misspelt_key_whose_gradient_is_wanted_gets_a_suggestion(device, key, meant):
    def call(renderer):
        renderer.backward({key: 0.5}, {"color": ADJOINT}, wrt=[key])

    assert_refused(device, call, f'did you mean "{meant}"')


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("missing.json", "cpu"), "missing.json"),
        ((3, "cpu"), "job: must be a path or a dictionary"),
        (({"scene": {"objects": {"a": {"file": "no.obj"}}}}, "cpu"), "job: scene.objects.a.file"),
        (("configs/cornell.json", "gpu"), "device: must be"),
        (
            ("configs/cornell.json", "cpu", {"render.sp": 1}),
            'the override render.sp: unknown key; did you mean "spp"',
        ),
    ],
)
def test_a_bad_job_is_refused(arguments, message):
    with pytest.raises(ValueError, match=re.escape(message)) as caught:
        raymill.Renderer(*arguments)
    assert isinstance(caught.value, raymill.InputError)
