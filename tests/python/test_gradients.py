"""Every kind of parameter against central differences, or against a formula."""

import numpy as np
import pytest
import raymill
from devices import on_each_device, on_host
from differences import (
    CONSTANTS,
    SIZE,
    TEXTURES,
    adjoints_for,
    bumps,
    check,
    check_property,
    corner,
    open_scene,
    pattern,
    shiny_corner,
)

pytestmark = on_each_device


@pytest.mark.parametrize("name", CONSTANTS)
def test_a_constant_of_a_scene_material_agrees_with_differences(device, name):
    key = f"materials.m.{name}"
    check_property(device, shiny_corner(), {key: CONSTANTS[name]}, key, name)


@pytest.mark.parametrize("name", TEXTURES)
def test_a_texture_of_a_scene_material_agrees_with_differences(device, name):
    key = f"materials.m.{name}"
    check_property(device, shiny_corner(), {key: TEXTURES[name]}, key, name)


@pytest.mark.parametrize("name", TEXTURES)
def test_the_factor_of_a_texture_agrees_with_differences(device, name):
    key = f"materials.m.{name}"
    factor = [0.8, 0.7, 0.6] if name in ("base_color", "emission") else 0.8
    values = {key: TEXTURES[name], f"{key}.factor": factor}
    check_property(
        device, shiny_corner(), values, f"{key}.factor", "strength" if name == "normal" else name
    )


LIGHTS = {
    "point": ({"position": [2, -2, 3]}, "intensity", 10.0),
    "spot": ({"position": [2, -2, 3], "angle": 70}, "intensity", 10.0),
    "sun": ({"elevation": 50, "azimuth": -60, "angle": 40}, "irradiance", 2.0),
    "area": ({"position": [2, -2, 3], "size": 2}, "radiance", 4.0),
}


@pytest.mark.parametrize("kind", LIGHTS)
def test_a_lights_colour_and_strength_agree_with_differences(device, kind):
    keys, amount, value = LIGHTS[kind]
    lights = {"key": {"type": kind, **keys}, "fill": {"type": "point", "position": [-2, -2, 2]}}
    values = {"lights.key.color": [1.0, 0.8, 0.5], f"lights.key.{amount}": value}
    check(open_scene(corner(lights=lights), device, spp=512), values, step=0.2)


@pytest.mark.parametrize("kind", LIGHTS)
def test_a_light_that_is_off_has_the_gradient_that_it_has_when_on(device, kind):
    keys, amount, value = LIGHTS[kind]
    bright = {"type": "point", "position": [-2, -2, 2], "intensity": 100}
    renderer = open_scene(
        corner(lights={"key": {"type": kind, **keys}, "fill": bright}), device, spp=512
    )
    check(renderer, {f"lights.key.{amount}": 0.0}, step=20 * value, one_sided=1)


def test_an_emitter_that_is_off_has_a_gradient(device):
    renderer = raymill.Renderer(
        "scenes/cornell.json", device, {"render": {"width": SIZE, "height": SIZE, "spp": 512}}
    )
    check(renderer, {"materials.lamp.emission": [0.0, 0.0, 0.0]}, step=1, one_sided=1)


def test_the_environments_colour_and_strength_agree_with_differences(device):
    values = {"environment.color": [0.5, 0.7, 0.9], "environment.strength": 1.5}
    check(open_scene(corner(), device, spp=256), values, step=0.2)


def test_the_environments_map_agrees_with_differences(device):
    sky = pattern((6, 12, 3), 0.3, 1.5)
    sky[1, 8] = 30
    values = {
        "environment.image": sky,
        "environment.color": [0.9, 0.7, 0.8],
        "environment.strength": 1.5,
    }
    scene = corner(lights={}, environment={"color": 1, "rotation": 25})
    del scene["objects"]["wall"]
    check(open_scene(scene, device, spp=1024), values, step=0.2)


def test_the_strength_of_a_map_from_a_file_agrees_with_differences(device):
    scene = corner(lights={}, environment={"file": "scenes/skies/noon.hdr"})
    check(open_scene(scene, device, spp=512), {"environment.strength": 1.0}, step=0.2)


FILTERED = {
    "albedo": "base_color",
    "roughness": "roughness",
    "metallic": "metallic",
    "normal_filtered": "normal",
}


@pytest.mark.parametrize("name", FILTERED)
def test_a_filtered_pass_has_gradients(device, name):
    renderer = open_scene(corner(), device, [name], spp=256, filter="gaussian")
    key = f"materials.m.{FILTERED[name]}"
    check(renderer, {key: TEXTURES[FILTERED[name]], f"{key}.factor": 0.8}, step=0.05)


def test_the_gradients_of_several_passes_and_views_add_up(device):
    renderer = open_scene(corner(), device, ["color", "albedo"], spp=256, noisy_spp=[128])
    cameras = {"distance": 4, "look_at": [0, 0, 1], "elevation": 20, "azimuth": [-130, -90, -50]}
    values = {"materials.m.base_color": TEXTURES["base_color"], "materials.room.base_color": 0.5}
    check(renderer, values, cameras=cameras)


KINDS_OF_MATERIAL = {
    "a mirror": {"metallic": 1, "roughness": 0},
    "smooth plastic": {"roughness": 0, "ior": 2.5},
    "smooth glass": {"transmission": 1, "roughness": 0, "attenuation_color": 0.6},
    "rough glass": {"transmission": 1},
    "a rough sheet": {"transmission": 0.8, "thin": True},
    "varnished cloth": {"clearcoat": 0.8, "clearcoat_roughness": 0.3, "sheen_color": 0.4},
    "a smooth coat": {"clearcoat": 1},
    "a half opaque surface": {"opacity": 0.5},
    "an unlit surface": {"unlit": True},
}


@pytest.mark.parametrize("kind", KINDS_OF_MATERIAL)
def test_the_colour_of_each_kind_of_material_agrees_with_differences(device, kind):
    samples = 4096 if "glass" in kind else 512
    renderer = open_scene(corner(material=KINDS_OF_MATERIAL[kind]), device, spp=samples)
    check(renderer, {"materials.m.base_color": 0.7, "materials.room.base_color": 0.6}, step=0.05)


@pytest.mark.parametrize(
    ("kind", "name", "samples"),
    [
        ("smooth plastic", "specular", 4096),
        ("smooth plastic", "metallic", 1024),
        ("smooth glass", "metallic", 2048),
        ("rough glass", "roughness", 16384),
        ("a rough sheet", "roughness", 4096),
        ("varnished cloth", "normal", 8192),
    ],
)
def test_the_other_values_of_those_materials_agree_with_differences(device, kind, name, samples):
    renderer = open_scene(corner(material=KINDS_OF_MATERIAL[kind]), device, spp=samples)
    value = bumps() if name == "normal" else 0.6
    check(
        renderer,
        {f"materials.m.{name}": value},
        {"normal": 0.015, "roughness": 0.05}.get(name, 0.15),
        repeats=4 if name == "normal" else 1,
    )


@pytest.mark.parametrize(
    ("name", "value", "material"),
    [
        ("base_color", 0.0, {}),
        ("base_color", 0.0, {"metallic": 1}),
        ("base_color", 1.0, {}),
        ("specular", 0.0, {"base_color": 0}),
        ("specular", 0.0, {"base_color": 0, "roughness": 0}),
        ("specular", 1.0, {"base_color": 0}),
        ("metallic", 0.0, {"specular": 0}),
        ("metallic", 1.0, {"roughness": 0}),
        ("roughness", 1.0, {"metallic": 1}),
    ],
)
def test_a_value_at_the_end_of_its_range_has_its_gradient(device, name, value, material):
    renderer = open_scene(corner(material=material), device, spp=1024)
    # The table of albedos is linear in roughness only between its entries, which are 1/31 apart.
    step = 0.016 if name == "roughness" else 0.2
    check(renderer, {f"materials.m.{name}": value}, step, one_sided=1 if value == 0 else -1)


@pytest.mark.parametrize("albedo", [0.0, 1e-6, 0.5, 1.0])
def test_a_matt_floor_under_a_white_sky_has_a_gradient_of_one(device, albedo):
    scene = corner(lights={}, environment={"color": 1})
    scene["objects"] = {"floor": {"shape": "rectangle", "material": "room", "scale": 100}}
    scene["camera"] = {"distance": 1, "elevation": 80}
    renderer = open_scene(scene, device, spp=4)
    adjoint = np.full((1, SIZE, SIZE, 4), 1 / SIZE**2, np.float32)
    values = {"materials.room.base_color": [albedo] * 3, "environment.strength": 1.0}
    gradients = on_host(renderer.backward(values, {"color": adjoint}))
    np.testing.assert_allclose(gradients["materials.room.base_color"], 1, rtol=1e-4)
    assert gradients["environment.strength"] == pytest.approx(3 * albedo, rel=1e-4)


def test_a_glowing_room_has_the_gradient_of_its_geometric_series(device):
    """Paths of 40 bounces go past the tape, and through Russian roulette."""
    albedo, bounces = 0.7, 40
    scene = {
        "materials": {"m": {"specular": 0, "double_sided": True}},
        "objects": {"room": {"shape": "cube", "material": "m"}},
        "camera": {"position": [0.2, 0.1, 0]},
    }
    renderer = open_scene(scene, device, spp=512, bounces=bounces)
    adjoint = np.full((1, SIZE, SIZE, 4), 1 / (3 * SIZE**2), np.float32)
    values = {"materials.m.base_color": albedo, "materials.m.emission": 1.0}
    gradients = on_host(renderer.backward(values, {"color": adjoint}))
    powers = np.arange(bounces + 1)
    assert gradients["materials.m.emission"] == pytest.approx((albedo**powers).sum(), rel=0.005)
    assert gradients["materials.m.base_color"] == pytest.approx(
        (powers * albedo ** (powers - 1)).sum(), rel=0.01
    )


def test_a_clamped_pixel_has_no_gradient_along_its_brightness(device):
    scene = {"environment": {"color": [4, 2, 1]}, "camera": {"distance": 1}}
    renderer = open_scene(scene, device, spp=4, clamp=2)
    values = {"environment.color": [4.0, 2.0, 1.0]}
    check(renderer, values, step=0.05)
    gradient = on_host(renderer.backward(values, adjoints_for(renderer)))["environment.color"]
    assert abs(gradient @ values["environment.color"]) < 1e-4 * np.abs(gradient).sum()
