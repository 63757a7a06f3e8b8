"""How the terms of a gradient are summed: repeatably, at any scale, and in their own places."""

import numpy as np
import pytest
import raymill
from devices import on_each_device, on_host
from differences import SIZE, TEXTURES, adjoints_for, corner, open_scene, pattern

pytestmark = on_each_device


EVERYTHING = {
    **{f"materials.m.{name}": texture for name, texture in TEXTURES.items()},
    "materials.room.base_color": [0.7, 0.7, 0.6],
    "lights.key.radiance": 4.0,
    "environment.image": pattern((4, 8, 3), 0.1, 1),
}


def test_gradients_repeat_bit_for_bit_whatever_else_is_asked(device):
    first, second = (open_scene(corner(), device, width=48, height=48, spp=32) for _ in range(2))
    adjoints = adjoints_for(first)
    expected = on_host(first.backward(EVERYTHING, adjoints))
    second.backward({"materials.m.base_color": pattern((9, 9, 3), 0, 1)}, adjoints)
    for wrt in (None, ["materials.m.normal", "lights.key.radiance"]):
        for key, gradient in on_host(second.backward(EVERYTHING, adjoints, wrt=wrt)).items():
            assert gradient.any()
            assert gradient.tobytes() == expected[key].tobytes(), key
    other = on_host(first.backward(EVERYTHING, adjoints, seed=2))
    assert all(other[key].tobytes() != expected[key].tobytes() for key in expected)


@pytest.mark.parametrize(
    ("of_adjoint", "of_light"), [(2.0**-40, 1), (2.0**40, 1), (1, 2.0**-30), (1, 2.0**30)]
)
def test_gradients_keep_their_digits_at_any_scale(device, of_adjoint, of_light):
    renderer = open_scene(corner(), device, spp=16)
    adjoint = adjoints_for(renderer)["color"]

    def gradients(adjoint_scale, light_scale):
        values = {
            "materials.m.base_color": TEXTURES["base_color"],
            "materials.room.base_color": 0.5,
            "lights.key.radiance": 4 * light_scale,
            "environment.strength": light_scale,
        }
        wanted = ["materials.m.base_color", "materials.room.base_color"]
        return on_host(renderer.backward(values, {"color": adjoint * adjoint_scale}, wrt=wanted))

    expected = gradients(1, 1)
    for key, gradient in gradients(of_adjoint, of_light).items():
        np.testing.assert_allclose(gradient / (of_adjoint * of_light), expected[key], rtol=1e-4)


def test_a_list_of_values_gets_the_gradient_of_each_view(device):
    renderer = open_scene(corner(), device, spp=16)
    key = "materials.m.base_color"
    adjoint = adjoints_for(renderer, views=2)["color"]
    listed = renderer.backward([{key: 0.3}, {key: 0.8}], {"color": adjoint})
    cameras = {"fov_x": [32, 32]}
    for view, value in enumerate([0.3, 0.8]):
        own = adjoint * (np.arange(2) == view).reshape(2, 1, 1, 1)
        alone = on_host(renderer.backward({key: value}, {"color": own}, cameras))[key]
        assert alone > 0
        assert on_host(listed[view])[key] == pytest.approx(alone, rel=1e-3)


def test_a_grey_texture_gets_the_sum_of_the_three_channels(device):
    renderer = open_scene(corner(), device, spp=16)
    key, grey = "materials.m.base_color", pattern((4, 4, 1), 0.2, 0.8)
    adjoints = adjoints_for(renderer)
    one, three = (
        on_host(renderer.backward({key: each}, adjoints))[key] for each in (grey, grey.repeat(3, 2))
    )
    np.testing.assert_allclose(one, three.sum(2, keepdims=True), rtol=1e-5)


def test_each_of_several_suns_gets_the_gradient_of_its_own_texel(device):
    """The first two compete for one entry of the hot cells, and the last lies on the seam."""
    height, width, albedo = 64, 128, 0.5
    suns = [(12, 5), (12, 21), (20, 0)]
    sky = np.full((height, width, 3), 0.01, np.float32)
    for sun in suns:
        sky[sun] = 1000
    scene = corner(lights={})
    scene["objects"] = {"floor": {"shape": "rectangle", "material": "room", "scale": 100}}
    scene["camera"] = {"distance": 1, "elevation": 80}
    adjoint = np.zeros((1, SIZE, SIZE, 4), np.float32) + np.float32([1, 2, 3, 0]) / SIZE**2
    values = {"environment.image": sky, "materials.room.base_color": albedo}
    gradient = on_host(open_scene(scene, device).backward(values, {"color": adjoint}))
    for row, column in suns:
        polar = np.pi * (row + 0.5) / height
        solid_angle = np.sin(polar) * (np.pi / height) * (2 * np.pi / width)
        expected = albedo / np.pi * np.cos(polar) * solid_angle * np.array([1, 2, 3])
        np.testing.assert_allclose(gradient["environment.image"][row, column], expected, rtol=0.01)


def test_many_small_waves_give_the_gradient_of_a_few_large_ones(device):
    """The cap on memory makes a GPU's waves small. A refused call leaves nothing in their sums."""
    job = {"scene": corner(), "render": {"width": 96, "height": 96, "spp": 16, "bounces": 3}}
    roomy, capped = (raymill.Renderer(job, device, gpu_memory=cap) for cap in (None, 2**25))
    adjoints = adjoints_for(roomy)
    with pytest.raises(raymill.InputError, match="the adjoint of color: has a NaN"):
        capped.backward(EVERYTHING, {"color": adjoints["color"] * np.nan})
    expected = on_host(roomy.backward(EVERYTHING, adjoints))
    for key, gradient in on_host(capped.backward(EVERYTHING, adjoints)).items():
        np.testing.assert_allclose(gradient, expected[key], atol=1e-4 * np.abs(gradient).max())
