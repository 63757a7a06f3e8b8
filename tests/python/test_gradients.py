"""Every kind of parameter against central differences, or against a formula."""

import base64
import io
import json

import numpy as np
import pytest
import raymill
from devices import on_each_device, on_host
from PIL import Image

pytestmark = on_each_device

SIZE = 12
TOLERANCE = 0.02


def pattern(shape, low, high, phase=0):
    """Returns smooth values that differ along every axis."""
    axes = np.meshgrid(*(np.arange(size) for size in shape), indexing="ij")
    wave = np.sin(phase + sum((0.9 + 0.6 * i) * axis for i, axis in enumerate(axes)))
    return (low + (high - low) * (wave + 1) / 2).astype(np.float32)


def bumps(height=4, width=4):
    normals = pattern((height, width, 3), 0.35, 0.65)
    normals[..., 2] = 0.9
    return normals


def corner(subject=None, lights=None, environment=None, material=None):
    """A subject on a floor before a wall, so that much of the light has scattered before."""
    return {
        "materials": {
            "m": {"base_color": [0.6, 0.4, 0.3], "roughness": 0.45, **(material or {})},
            "room": {"base_color": [0.7, 0.7, 0.6], "specular": 0},
        },
        "objects": {
            "floor": {"shape": "rectangle", "material": "room", "scale": 3},
            "wall": {
                "shape": "rectangle",
                "material": "room",
                "scale": 3,
                "rotation": [90, 0, 0],
                "position": [0, 1.5, 0],
            },
            "thing": {"position": [0, 0, 1], **(subject or {"shape": "sphere", "material": "m"})},
        },
        "lights": {"key": {"type": "area", "position": [2, -2, 3], "size": 2, "radiance": 4}}
        if lights is None
        else lights,
        "environment": environment or {"color": [0.2, 0.25, 0.3]},
        "camera": {"position": [0, -4, 2], "look_at": [0, 0, 1], "fov_x": 32},
    }


def open_scene(scene, device, passes=("color",), **render):
    render = {"width": SIZE, "height": SIZE, "spp": 256, "bounces": 3, **render}
    if device != "cpu":
        render["spp"] *= 16
    job = {"scene": scene, "render": render, "outputs": {name: ["exr"] for name in passes}}
    return raymill.Renderer(job, device)


def adjoints_for(renderer, views=1):
    shape = (views, renderer.height, renderer.width)
    return {
        name: pattern((*shape, channels), 0.2, 1.8, phase=len(name))
        for name, channels in renderer.channels.items()
    }


def direction_for(value):
    """Returns a change of every number, with both signs, so that a misplaced gradient shows."""
    if value.ndim < 2:
        return np.array([1, -0.7, 0.8])[: value.size].reshape(value.shape)
    return pattern(value.shape, -0.8, 1, phase=2).astype(float)


def check(renderer, values, step=0.15, keys=None, cameras=None, one_sided=0, repeats=1):
    """Compares a derivative along one direction, for each key.

    The loss weighs each pixel by how much it changes, so that gains and losses cannot cancel and
    noise matters least. `one_sided` is 1 or -1 for a value at the low or the high end of its range.
    A gradient that is noisier than its differences is the mean of `repeats`.
    """
    for key in keys or values:
        value = np.asarray(values[key], float)
        direction = np.abs(direction_for(value)) if one_sided else direction_for(value)

        def weighted_sum(weights, seed, key=key, value=value, direction=direction):
            total = dict.fromkeys(renderer.channels, 0)
            for steps, weight in weights.items():
                moved = {**values, key: value + steps * step * direction}
                for name, image in on_host(renderer.render(moved, cameras, seed)).items():
                    total[name] = total[name] + weight * image.astype(float) / step
            return total

        s = one_sided
        central = {1: 0.5, -1: -0.5}
        adjoints = weighted_sum({2 * s: s, 0: -s} if s else central, seed=3)
        changes = weighted_sum({0: -1.5 * s, s: 2 * s, 2 * s: -0.5 * s} if s else central, seed=5)
        expected = sum((adjoints[name] * change).sum() for name, change in changes.items())
        gradients = [
            renderer.backward(values, adjoints, cameras, 9 + i, [key]) for i in range(repeats)
        ]
        gradient = np.mean([on_host(each)[key] for each in gradients], axis=0)
        assert gradient.shape == value.shape
        assert gradient.dtype == np.float32
        assert expected > 0
        assert (gradient * direction).sum() == pytest.approx(expected, rel=TOLERANCE), key


CONSTANTS = {
    "base_color": [0.6, 0.4, 0.3],
    "roughness": 0.45,
    "metallic": 0.4,
    "specular": 0.6,
    "emission": [0.5, 0.3, 0.2],
}
TEXTURES = {
    "base_color": pattern((4, 5, 3), 0.2, 0.8),
    "roughness": pattern((4, 5, 1), 0.35, 0.7),
    "metallic": pattern((4, 5, 1), 0.2, 0.8),
    "specular": pattern((4, 5, 1), 0.2, 0.8),
    "emission": pattern((4, 5, 3), 0.3, 1.5),
    "normal": bumps(),
}


# The image is far from linear in these, so they need short steps, and so many samples.
STEPS = {"roughness": 0.04, "normal": 0.025, "strength": 0.1}


def check_property(device, scene, values, key, name):
    renderer = open_scene(scene, device, spp=512 if name in ("base_color", "emission") else 2048)
    check(renderer, values, STEPS.get(name, 0.15), [key])


def shiny_corner(subject=None):
    """A strong reflection, so that `specular` and `roughness` matter more than the noise."""
    return corner(subject, material={"ior": 2.5, "metallic": 0.3})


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


def png_uri(values):
    file = io.BytesIO()
    Image.fromarray(np.round(values * 255).astype(np.uint8)).save(file, "png")
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()


@pytest.fixture
def tent(tmp_path):
    """A glTF file of two panels that light each other, with a textured and a plain material."""
    panels = [
        [[-1, -1, 0.8], [0, -1, 0], [0, 1, 0], [-1, 1, 0.8]],
        [[0, -1, 0], [1, -1, 0.8], [1, 1, 0.8], [0, 1, 0]],
    ]
    arrays = [*np.array(panels, "f4"), np.array([[0, 1], [1, 1], [1, 0], [0, 0]], "f4")]
    data = (
        b"".join(each.tobytes() for each in arrays) + np.array([0, 1, 2, 0, 2, 3], "u2").tobytes()
    )
    moved = {"KHR_texture_transform": {"scale": [1.5, 0.8], "rotation": 0.4}}
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [
            {
                "primitives": [
                    {"attributes": {"POSITION": i, "TEXCOORD_0": 2}, "indices": 3, "material": i}
                    for i in (0, 1)
                ]
            }
        ],
        "materials": [
            {
                "name": "Material.001",
                "pbrMetallicRoughness": {
                    "baseColorTexture": {"index": 0, "extensions": moved},
                    "baseColorFactor": [0.9, 0.8, 0.9, 1],
                    "metallicFactor": 0.5,
                    "roughnessFactor": 0.5,
                },
                "normalTexture": {"index": 1, "scale": 0.7, "extensions": moved},
                "extensions": {"KHR_materials_ior": {"ior": 2.5}},
            },
            {"name": "plain", "pbrMetallicRoughness": {"metallicFactor": 0}},
        ],
        "textures": [{"source": 0, "sampler": 0}, {"source": 1}],
        "samplers": [{"wrapS": 33648, "wrapT": 33071}],
        "images": [{"uri": png_uri(pattern((6, 4, 3), 0.4, 0.9))}, {"uri": png_uri(bumps())}],
        "accessors": [
            {
                "bufferView": 0,
                "byteOffset": offset,
                "componentType": kind,
                "count": count,
                "type": shape,
            }
            for offset, kind, count, shape in [
                (0, 5126, 4, "VEC3"),
                (48, 5126, 4, "VEC3"),
                (96, 5126, 4, "VEC2"),
                (128, 5123, 6, "SCALAR"),
            ]
        ],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "buffers": [
            {
                "byteLength": len(data),
                "uri": "data:application/octet-stream;base64," + base64.b64encode(data).decode(),
            }
        ],
    }
    (tmp_path / "tent.gltf").write_text(json.dumps(document))
    return {"file": str(tmp_path / "tent.gltf")}


OWN = "objects.thing.materials.Material.001"


@pytest.mark.parametrize("name", CONSTANTS)
def test_a_constant_of_a_files_own_material_agrees_with_differences(device, tent, name):
    key = f"{OWN}.{name}"
    check_property(device, corner(tent), {key: CONSTANTS[name]}, key, name)


@pytest.mark.parametrize("name", TEXTURES)
def test_a_texture_of_a_files_own_material_agrees_with_differences(device, tent, name):
    key = f"{OWN}.{name}"
    check_property(device, corner(tent), {key: TEXTURES[name]}, key, name)


@pytest.mark.parametrize("name", ["base_color", "normal"])
def test_the_factor_of_a_files_own_texture_agrees_with_differences(device, tent, name):
    renderer = open_scene(corner(tent), device, spp=2048)
    key = f"{OWN}.{name}.factor"
    check(renderer, {key: renderer.value(key)}, step=0.09)


def test_a_files_own_textures_as_arrays_give_the_same_image(device, tent):
    renderer = open_scene(corner(tent), device, ["color", "albedo", "normal"], spp=16)
    values = {key: renderer.value(key) for key in (f"{OWN}.base_color", f"{OWN}.normal")}
    assert values[f"{OWN}.base_color"].shape == (6, 4, 3)
    own, given = on_host(renderer.render()), on_host(renderer.render(values))
    for name in ("albedo", "normal"):
        np.testing.assert_allclose(given[name], own[name], atol=3e-3)
    assert given["color"].mean() == pytest.approx(own["color"].mean(), rel=2e-3)


def test_overrides_get_the_gradient_of_all_the_materials_that_they_change(device, tent):
    renderer = open_scene(corner(tent), device)
    values = {"objects.thing.material_overrides.base_color": [0.5, 0.6, 0.7]}
    check(renderer, values)
    check(renderer, {**values, "objects.thing.materials.plain.base_color": 0.3})


def test_vertex_colours_agree_with_differences(device, tent):
    renderer = open_scene(corner(tent), device)
    colors = pattern(renderer.value("objects.thing.vertices").shape, 0.3, 0.9)
    check(renderer, {"objects.thing.vertex_colors": colors, f"{OWN}.base_color.factor": 0.8})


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
