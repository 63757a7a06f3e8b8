"""The light passes, and gradients through panes, portals, the light tree and nested solids."""

import numpy as np
import pytest
import raymill
from devices import on_each_device, on_host
from differences import check, corner, open_scene, pattern
from meshes import write_png

pytestmark = on_each_device

LIGHT_PASSES = ("color", "diffuse", "specular", "emission", "shading")
PANE = {"base_color": [0.9, 0.6, 0.7], "transmission": 1, "roughness": 0, "thin": True}
LAMPS = {
    "bulb": {"type": "point", "position": [1, -2, 4], "intensity": 20},
    "panel": {"type": "area", "position": [-1, -1, 4], "size": 3, "radiance": 2},
}


def images_of(scene, device, passes=LIGHT_PASSES, **render):
    images = on_host(open_scene(scene, device, passes, **render).render())
    return {name: image[0, ..., :3].astype(float) for name, image in images.items()}


def under_pane(lights, **material):
    scene = corner(lights=lights)
    scene["materials"]["pane"] = PANE | material
    roof = {"shape": "rectangle", "material": "pane", "scale": 9, "position": [0, 0, 3]}
    scene["objects"]["pane"] = roof
    return scene


@pytest.mark.parametrize("render", [{}, {"clamp": 0.5}], ids=["plain", "clamped"])
def test_the_three_light_passes_add_up_to_color(device, tmp_path, render):
    write_png(tmp_path / "photo.png", (10, 200, 90))
    scene = under_pane(LAMPS)
    scene["materials"]["m"] |= {"emission": 0.2, "clearcoat": 1, "sheen_color": 0.2}
    scene["objects"]["floor"]["shadow_catcher"] = True
    scene["environment"]["backdrop"] = str(tmp_path / "photo.png")
    scene["camera"]["fov_x"] = 90
    images = images_of(scene, device, spp=32, **render)
    parts = [images[name] for name in ("diffuse", "specular", "emission")]
    assert min(part.max() for part in parts) > 0.01
    assert np.allclose(sum(parts), images["color"], rtol=1e-4, atol=1e-6)
    alone = images_of(scene, device, ["color"], spp=32, **render)["color"]
    assert images["color"].mean() == pytest.approx(alone.mean(), rel=0.02)


def test_each_kind_of_surface_has_its_own_pass(device):
    def centre(**material):
        images = images_of(corner(material=material), device, spp=16)
        return [bool(images[name][5:7, 5:7].any()) for name in ("diffuse", "specular", "emission")]

    assert centre(specular=0) == [True, False, False]
    assert centre(metallic=1) == [False, True, False]
    assert centre(transmission=1, roughness=0) == [False, True, False]
    assert centre(base_color=0, specular=0, emission=1) == [False, False, True]


@pytest.mark.parametrize("specular", [0, 1])
def test_shading_is_diffuse_with_a_white_base_colour_even_on_black(device, specular):
    def lone_ball(color):
        scene = corner(lights=LAMPS, material={"base_color": color, "specular": specular})
        scene["objects"] = {"thing": scene["objects"]["thing"]}
        return images_of(scene, device, spp=512)

    white, colored, black = (lone_ball(color) for color in (1, [0.7, 0.1, 0], 0))
    assert np.allclose(colored["diffuse"], colored["shading"] * [0.7, 0.1, 0], rtol=1e-4)
    for images in (colored, black):
        assert np.allclose(images["shading"], white["diffuse"], rtol=0.05, atol=0.01)
        assert images["shading"].mean() == pytest.approx(white["diffuse"].mean(), rel=0.005)


def test_a_light_pass_has_no_gradient(device):
    renderer = open_scene(corner(), device, ["diffuse"])
    adjoints = {"diffuse": np.ones((1, 12, 12, 3), np.float32)}
    with pytest.raises(raymill.InputError, match="the adjoint of diffuse: has no gradient"):
        renderer.backward({"materials.m.roughness": 0.5}, adjoints)


@pytest.mark.parametrize("bounces", [1, 10])
def test_gradients_pass_through_a_pane_to_the_lights_and_to_its_tint(device, bounces):
    values = {
        "materials.pane.base_color": [0.8, 0.6, 0.5],
        "materials.m.base_color": [0.6, 0.4, 0.3],
        "lights.bulb.intensity": 20.0,
        "lights.panel.radiance": 2.0,
    }
    check(open_scene(under_pane(LAMPS), device, bounces=bounces, spp=2048), values, step=0.1)


def test_a_pane_of_stained_glass_has_gradients_even_where_it_is_black(device):
    renderer = open_scene(under_pane({"bulb": LAMPS["bulb"]}), device)
    key = "materials.pane.base_color"
    check(renderer, {key: pattern((4, 4, 3), 0.2, 0.8)})
    check(renderer, {key: [0.0, 0.0, 0.0]}, step=0.1, one_sided=1)


def test_the_sky_has_gradients_through_a_portal(device):
    portal = {"type": "portal", "position": [0, -1, 3], "size": 4}
    renderer = open_scene(corner(lights={"window": portal}), device, spp=512)
    check(renderer, {"environment.color": [0.5, 0.6, 0.7]})
    check(renderer, {"environment.image": pattern((4, 8, 3), 0.3, 1.5)})


def test_gradients_pass_through_overlapping_solids(device):
    # The sky lights this, because a lamp's caustics are too noisy for differences.
    scene = corner(lights={}, material={"transmission": 1, "roughness": 0})
    scene["materials"]["core"] = {"transmission": 1, "roughness": 0, "ior": 1.2}
    core = {"shape": "sphere", "material": "core", "scale": 0.7, "position": [0, -0.6, 1]}
    scene["objects"]["core"] = core
    renderer = open_scene(scene, device, bounces=6, spp=4096)
    check(
        renderer,
        {f"materials.{name}.base_color": [0.8, 0.7, 0.6] for name in ("m", "core")},
        step=0.05,
    )
