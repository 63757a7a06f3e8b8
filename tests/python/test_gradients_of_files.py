"""The gradients of a mesh file's own materials, textures and vertex colours."""

import base64
import io
import json

import numpy as np
import pytest
from devices import on_each_device, on_host
from differences import (
    CONSTANTS,
    TEXTURES,
    bumps,
    check,
    check_property,
    corner,
    open_scene,
    pattern,
)
from PIL import Image

pytestmark = on_each_device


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
