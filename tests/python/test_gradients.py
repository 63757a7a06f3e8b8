"""Every kind of parameter against central differences, and against formulas where there are some."""

import base64
import io
import json

import numpy as np
import pytest
from devices import on_each_device, on_host
from PIL import Image

import raymill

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
    render = {"width": SIZE, "height": SIZE, "spp": 1024, "bounces": 3, **render}
    job = {"scene": scene, "render": render, "outputs": {name: ["exr"] for name in passes}}
    return raymill.Renderer(job, device)


def adjoints_for(renderer, views=1):
    shape = (views, renderer.height, renderer.width)
    return {
        name: pattern((*shape, channels), 0.2, 1.8, phase=len(name))
        for name, channels in renderer.channels.items()
    }


def loss(renderer, values, adjoints, cameras=None):
    images = on_host(renderer.render(values, cameras, seed=5))
    return sum((images[name].astype(float) * each).sum() for name, each in adjoints.items())


def directions_of(value, gradient):
    """Returns each axis of a constant. For an array, returns the part that the gradient would raise,
    the part that it would lower, and one channel, so that errors cannot cancel."""
    if value.ndim < 2:
        return list(np.eye(value.size).reshape(-1, *value.shape))
    weights = pattern(value.shape, 0.3, 1, phase=2)
    first_channel = np.arange(value.shape[-1]) == 0
    parts = [gradient > 0, gradient < 0, np.sign(gradient) * first_channel]
    total = np.abs(gradient).sum()
    return [
        weights * part
        for part in parts
        if (gradient * part != 0).any() and np.abs(gradient * part).sum() > 0.15 * total
    ]


def check(renderer, values, step=0.02, keys=None, cameras=None, adjoints=None, one_sided=0):
    """`one_sided` is 1 or -1 for a value at the low or the high end of its range."""
    adjoints = adjoints or adjoints_for(renderer)
    gradients = on_host(renderer.backward(values, adjoints, cameras, seed=9, wrt=keys))
    assert set(gradients) == set(keys or values)
    for key, gradient in gradients.items():
        value = np.asarray(values[key], float)
        assert gradient.shape == value.shape
        assert gradient.dtype == np.float32
        directions = directions_of(value, gradient)
        assert directions, f"{key} has no gradient"
        for direction in directions:

            def at(steps, key=key, value=value, direction=direction):
                moved = {**values, key: value + steps * step * direction}
                return loss(renderer, moved, adjoints, cameras)

            if one_sided:
                s = one_sided
                expected = s * (4 * at(s) - 3 * at(0) - at(2 * s)) / (2 * step)
            else:
                expected = (at(1) - at(-1)) / (2 * step)
            assert expected != 0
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
    "emission": pattern((4, 5, 3), 0.2, 1.5),
    "normal": bumps(),
}


def shiny_corner(subject=None):
    """A strong reflection, so that `specular` and `roughness` matter more than the noise."""
    return corner(subject, material={"ior": 2.5, "metallic": 0.3})


def adjoints_towards(renderer, values, key, step=0.1):
    """Returns the signs of the image's change, for a value that moves light more than it adds any."""
    value = np.asarray(values[key], float)
    low, high = (
        on_host(renderer.render({**values, key: value + s}))["color"] for s in (-step, step)
    )
    return {"color": np.sign(high - low).astype(np.float32)}


def check_moving(renderer, values, key, step=0.05):
    check(renderer, values, step, [key], adjoints=adjoints_towards(renderer, values, key))


@pytest.mark.parametrize("name", CONSTANTS)
def test_a_constant_of_a_scene_material_agrees_with_differences(device, name):
    key = f"materials.m.{name}"
    check_moving(open_scene(shiny_corner(), device), {key: CONSTANTS[name]}, key)


@pytest.mark.parametrize("name", TEXTURES)
def test_a_texture_of_a_scene_material_agrees_with_differences(device, name):
    key = f"materials.m.{name}"
    renderer = open_scene(shiny_corner(), device, spp=2048)
    check_moving(renderer, {key: TEXTURES[name]}, key, step=0.03)


@pytest.mark.parametrize("name", TEXTURES)
def test_the_factor_of_a_texture_agrees_with_differences(device, name):
    key = f"materials.m.{name}"
    factor = [0.8, 0.7, 0.6] if name in ("base_color", "emission") else 0.8
    values = {key: TEXTURES[name], f"{key}.factor": factor}
    check_moving(open_scene(shiny_corner(), device, spp=2048), values, f"{key}.factor")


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
    check_moving(open_scene(corner(tent), device, spp=2048), {key: CONSTANTS[name]}, key)


@pytest.mark.parametrize("name", TEXTURES)
def test_a_texture_of_a_files_own_material_agrees_with_differences(device, tent, name):
    key = f"{OWN}.{name}"
    check_moving(open_scene(corner(tent), device, spp=2048), {key: TEXTURES[name]}, key, step=0.03)


@pytest.mark.parametrize("name", ["base_color", "normal"])
def test_the_factor_of_a_files_own_texture_agrees_with_differences(device, tent, name):
    renderer = open_scene(corner(tent), device, spp=2048)
    key = f"{OWN}.{name}.factor"
    check_moving(renderer, {key: renderer.value(key)}, key)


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
    renderer = open_scene(corner(lights={"key": {"type": kind, **keys}, "fill": bright}), device)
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
    check(open_scene(scene, device), values, step=0.2)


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
    check(renderer, {key: TEXTURES[FILTERED[name]], f"{key}.factor": 0.8})


def test_the_gradients_of_several_passes_and_views_add_up(device):
    renderer = open_scene(corner(), device, ["color", "albedo"], spp=256, noisy_spp=[128])
    cameras = {"distance": 4, "look_at": [0, 0, 1], "elevation": 20, "azimuth": [-130, -90, -50]}
    values = {"materials.m.base_color": TEXTURES["base_color"], "materials.room.base_color": 0.5}
    check(renderer, values, cameras=cameras, adjoints=adjoints_for(renderer, views=3))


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
    renderer = open_scene(corner(material=KINDS_OF_MATERIAL[kind]), device)
    check(renderer, {"materials.m.base_color": 0.7, "materials.room.base_color": 0.6}, step=0.05)


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("smooth plastic", "specular"),
        ("smooth plastic", "metallic"),
        ("smooth glass", "metallic"),
        ("rough glass", "roughness"),
        ("a rough sheet", "roughness"),
        ("varnished cloth", "normal"),
    ],
)
def test_the_other_values_of_those_materials_agree_with_differences(device, kind, name):
    renderer = open_scene(corner(material=KINDS_OF_MATERIAL[kind]), device, spp=4096)
    key = f"materials.m.{name}"
    check_moving(renderer, {key: bumps() if name == "normal" else 0.5}, key)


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
    renderer = open_scene(corner(material=material), device, spp=4096)
    key = f"materials.m.{name}"
    inside = {key: 0.1 if value == 0 else 0.9}
    adjoints = adjoints_towards(renderer, inside, key)
    check(renderer, {key: value}, 0.1, adjoints=adjoints, one_sided=1 if value == 0 else -1)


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
    renderer = open_scene(scene, device, bounces=bounces)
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
    check(renderer, values)
    gradient = on_host(renderer.backward(values, adjoints_for(renderer)))["environment.color"]
    assert abs(gradient @ values["environment.color"]) < 1e-4 * np.abs(gradient).sum()


EVERYTHING = {
    **{f"materials.m.{name}": texture for name, texture in TEXTURES.items()},
    "materials.room.base_color": [0.7, 0.7, 0.6],
    "lights.key.radiance": 4.0,
    "environment.image": pattern((4, 8, 3), 0.1, 1),
}


def test_gradients_repeat_bit_for_bit_whatever_else_is_asked(device):
    first, second = (open_scene(corner(), device, width=48, height=48, spp=128) for _ in range(2))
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
