"""Materials as exporters write them give the look and the passes that their authors meant."""

import json
import shutil

import pytest
from conftest import CASES
from meshes import CARD, edited_gltf, run_built_in_job, view_of, write_card
from reading import with_pillow

GOLD = (1, 0.766, 0.336)
SURFACE = ("albedo", "metallic", "roughness")
GLOSSY = CASES / "specular_glossiness_passes/sg.gltf"
UNLIT = CASES / "specular_glossiness_passes/unlit.gltf"


def blender_card(tmp_path, library):
    folder = shutil.copytree(CASES / "blender_obj_metal", tmp_path / "blender")
    (folder / "card.obj").write_text(CARD.replace("card.mtl", library))
    return folder / "card.obj"


@pytest.mark.parametrize(("library", "opacity"), [("gold.mtl", 1), ("foil.mtl", 0.5)])
def test_blenders_obj_metal_is_a_metal(raymill, tmp_path, library, opacity):
    report = json.loads(raymill("inspect", blender_card(tmp_path, library)).stdout)
    (material,) = report["materials"]
    assert material["metallic"] == 1
    assert material["roughness"] == pytest.approx(0.2)
    assert material["base_color"] == pytest.approx(GOLD)
    assert (material["opacity"], material["transmission"]) == (opacity, 0)


@pytest.mark.parametrize(
    ("statements", "metallic"),
    [
        ("Ka 0.25 0.25 0.25\nillum 3", 0.25),
        ("Ka 1 1 1\nillum 2", 0),
        ("Ka 1 1 1\nPm 0.5\nillum 3", 0.5),
        ("refl -type sphere sky.png", 0),
    ],
)
def test_ka_is_the_metallic_value_only_where_blender_means_so(
    raymill, tmp_path, statements, metallic
):
    report = json.loads(raymill("inspect", write_card(tmp_path, statements)).stdout)
    assert report["materials"][0]["metallic"] == metallic
    assert not report["warnings"]


def test_blenders_obj_maps_give_roughness_and_metallic(tmp_path):
    card = blender_card(tmp_path, "mapped.mtl")
    view = view_of(card, tmp_path, passes=SURFACE)
    for name, file in (("roughness", "rough.png"), ("metallic", "metal.png")):
        expected = with_pillow(card.parent / file)[..., 0].mean() / 255
        assert view.centre(name) == pytest.approx(expected, abs=0.005)


def test_an_obj_whose_only_material_has_d_0_is_opaque(tmp_path):
    view = view_of(CASES / "mtl_d_zero/card.obj", tmp_path)
    assert view.pixels == pytest.approx(1476, abs=15)
    assert view.centre("color")[3] == 1
    assert "every material has d 0" in view.warnings


@pytest.mark.parametrize(
    ("color", "metallic"), [(GOLD, 1), ((0.2, 0.5, 0.7), 0), ((0.6, 0.6, 0.6), 0.5)]
)
def test_specular_glossiness_has_the_passes_of_its_metallic_roughness_twin(
    tmp_path, color, metallic
):
    # This is the conversion in the appendix of KHR_materials_pbrSpecularGlossiness.
    specular = [0.04 + (c - 0.04) * metallic for c in color]
    diffuse = [c * 0.96 * (1 - metallic) / max(1 - max(specular), 1e-6) for c in color]

    def convert(document):
        material = document["materials"][0]["extensions"]["KHR_materials_pbrSpecularGlossiness"]
        material.update(diffuseFactor=[*diffuse, 1], specularFactor=specular)

    card = edited_gltf(GLOSSY, tmp_path / "card.gltf", convert)
    view = view_of(card, tmp_path, passes=SURFACE, up="z")
    assert view.centre("albedo") == pytest.approx(color, abs=0.005)
    assert view.centre("metallic") == pytest.approx(metallic, abs=0.005)
    assert view.centre("roughness") == pytest.approx(0.2, abs=0.005)


def test_an_unlit_surface_is_no_metal(tmp_path):
    view = view_of(UNLIT, tmp_path, passes=SURFACE, up="z")
    assert view.centre("albedo") == pytest.approx((0.5, 0.2, 0.1), abs=0.005)
    assert view.centre("metallic") == 0


def requiring(tmp_path, extension):
    def require(document):
        document["extensionsUsed"].append(extension)
        document["extensionsRequired"] = [extension]
        document["materials"][0]["extensions"][extension] = {}

    return edited_gltf(GLOSSY, tmp_path / "card.gltf", require)


@pytest.mark.parametrize("extension", ["KHR_materials_iridescence", "KHR_materials_anisotropy"])
def test_a_required_material_extension_is_left_out_unless_strict(tmp_path, extension):
    card = requiring(tmp_path, extension)
    view = view_of(card, tmp_path, up="z")
    assert (view.image("color") == view_of(GLOSSY, tmp_path, up="z").image("color")).all()
    assert extension in view.warnings
    strict = run_built_in_job(card, tmp_path / "strict", "--strict")
    assert strict.returncode == 2
    assert extension in strict.stderr


def test_any_other_required_extension_still_fails(tmp_path):
    result = run_built_in_job(requiring(tmp_path, "EXT_other_geometry"), tmp_path / "out")
    assert result.returncode == 2
    assert "requires the unsupported extension" in result.stderr


def test_an_animation_that_is_not_played_gets_a_warning(tmp_path):
    def animate(document):
        times = {"bufferView": 2, "componentType": 5126, "count": 1, "type": "SCALAR"}
        document["accessors"] += [times, times | {"type": "VEC3"}]
        channel = {"sampler": 0, "target": {"node": 0, "path": "translation"}}
        document["animations"] = [{"samplers": [{"input": 3, "output": 4}], "channels": [channel]}]

    card = edited_gltf(GLOSSY, tmp_path / "card.gltf", animate)
    assert "has 1 animation, but is shown in its rest pose" in view_of(card, tmp_path).warnings
