"""The FBX, DAE and OFF files of Debian's assimp-testmodels match their OBJ and glTF twins."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from one_file import inspect, refusal, view, write

MODELS = Path("/usr/share/assimp/models")
pytestmark = pytest.mark.skipif(not MODELS.is_dir(), reason="assimp-testmodels is not installed")

# The first two have no mesh. In the package's copy of the third, blanks have replaced zero bytes.
UNREADABLE = {"cameras.dae", "lights.dae", "transparentTest.fbx", "invalid.off"}


def bounds(path):
    return np.array(inspect(path, "--asset-root", MODELS)["bounds"])


def assert_same_box(path, twin):
    expected = bounds(twin)
    np.testing.assert_allclose(bounds(path), expected, atol=1e-4 * np.ptp(expected, axis=0).max())


def assert_same_pictures(path, twin, passes=("albedo", "normal", "depth"), **settings):
    first, second = (
        view(p, (1.4, -1.2, 0.9), 64, normalize=True, **settings) for p in (path, twin)
    )
    shown = second["depth"][..., 0] > 0
    assert shown.sum() > 100
    for name in passes:
        # Two programs may split a polygon along different diagonals, which shows in a few pixels.
        differs = np.abs(first[name] - second[name]).max(axis=2) > 0.02
        assert differs.sum() < 0.02 * shown.sum(), name


@pytest.fixture
def export(tmp_path):
    """Converts a model with Assimp's own program, which uses none of raymill's conversion."""
    if not shutil.which("assimp"):
        pytest.skip("assimp-utils is not installed")

    def run(source, name, *options):
        command = ["assimp", "export", source, tmp_path / name, *options]
        subprocess.run(command, check=True, capture_output=True)
        return tmp_path / name

    return run


def without_specular_glossiness(twin):
    """Assimp writes each material in two models, and only the core one has the diffuse colour as
    its albedo. The other gets an unknown name of the same length, so a GLB file stays whole."""
    twin.write_bytes(twin.read_bytes().replace(b"KHR_materials_pbrSpec", b"OFF_materials_pbrSpec"))
    return twin


def test_every_sound_model_loads_whole():
    files = [
        file
        for folder in ["FBX", "Collada", "OFF"]
        for file in (MODELS / folder).rglob("*")
        if file.suffix.lower() in (".fbx", ".dae", ".off") and file.name not in UNREADABLE
    ]
    assert len(files) > 35
    for file in files:
        found = inspect(file)
        assert found["triangles"] > 0, file
        assert not any("cannot be read" in warning for warning in found["warnings"]), file


def test_the_fbx_spider_matches_the_obj_spider(tmp_path):
    for texture in MODELS.glob("OBJ/*.jpg"):
        shutil.copy(texture, tmp_path)
    spider = Path(shutil.copy(MODELS / "FBX/spider.fbx", tmp_path))
    twin = MODELS / "OBJ/spider.obj"
    assert_same_box(spider, twin)
    # A colour multiplies its map in MTL, and not in FBX.
    overrides = {"base_color": {"factor": 1}}
    assert_same_pictures(spider, twin, ["albedo", "depth"], material_overrides=overrides)


def test_the_off_and_obj_models_of_one_animal_match():
    model, twin = MODELS / "OFF/Wuson.off", MODELS / "OBJ/WusonOBJ.obj"
    assert_same_box(model, twin)
    assert_same_pictures(model, twin, ["depth"], up="y")


def test_a_concave_dae_polygon_matches_its_obj_twin():
    model, twin = MODELS / "Collada/ConcavePolygon.dae", MODELS / "OBJ/concave_polygon.obj"
    assert_same_box(model, twin)
    assert_same_pictures(model, twin, ["depth"])


def test_the_duck_has_the_box_of_khronos_gltf_duck():
    expected = [[-0.692985, 0.0992937, -0.613282], [0.961799, 1.6397, 0.539252]]
    np.testing.assert_allclose(bounds(MODELS / "Collada/duck.dae"), expected, atol=1e-5)


@pytest.mark.parametrize("name", ["duck_triangulate.dae", "teapot_instancenodes.DAE"])
def test_a_dae_model_matches_its_conversion_to_gltf(export, tmp_path, name):
    shutil.copy(MODELS / "Collada/duckCM.tga", tmp_path)
    twin = export(MODELS / "Collada" / name, "twin.gltf", "-fgltf2", "-tri")
    assert_same_pictures(MODELS / "Collada" / name, without_specular_glossiness(twin))


@pytest.mark.parametrize(
    "name",
    ["cubes_with_mirroring_and_pivot.fbx", "box_orphant_embedded_texture.fbx", "huesitos.fbx"],
)
def test_an_fbx_model_matches_its_conversion_to_gltf(export, name):
    twin = export(MODELS / "FBX" / name, "twin.glb", "-fglb2", "-tri")
    assert_same_pictures(MODELS / "FBX" / name, without_specular_glossiness(twin))


@pytest.mark.parametrize(("name", "option"), [("twin.fbx", "-ffbxa"), ("twin.dae", "-fcollada")])
def test_a_textured_gltf_model_matches_its_conversions(export, tmp_path, name, option):
    shutil.copytree(MODELS / "glTF2/BoxTextured-glTF", tmp_path, dirs_exist_ok=True)
    document = json.loads((tmp_path / "BoxTextured.gltf").read_text())
    # Assimp's exporters drop the wrap modes and the root node's transform.
    document |= {"samplers": [{}], "nodes": [{"children": [1]}, {"mesh": 0}]}
    model = write(tmp_path / "plain.gltf", json.dumps(document))
    assert_same_pictures(export(model, name, option), model)


def test_the_pbr_materials_of_3ds_max_are_read():
    (metal,) = inspect(MODELS / "FBX/maxPbrMaterial_metalRough.fbx")["materials"]
    assert (metal["base_color"], metal["metallic"], metal["roughness"]) == ([0, 1, 1], 0.25, 0.5)
    (glossy,) = inspect(MODELS / "FBX/maxPbrMaterial_specGloss.fbx")["materials"]
    assert glossy["specular_color"] == [1, 1, 0]
    assert glossy["glossiness"] == pytest.approx(0.33)


def test_the_inverted_transparency_of_an_old_exporter_is_corrected():
    materials = inspect(MODELS / "Collada/regr01.dae")["materials"]
    opacities = {material["name"]: material["opacity"] for material in materials}
    assert (opacities["Mur"], opacities["Vindue"]) == (1, pytest.approx(0.6))  # walls and windows


def test_a_binary_fbx_file_that_is_cut_short_is_refused(tmp_path):
    whole = (MODELS / "FBX/box.fbx").read_bytes()
    for size in range(100, len(whole) - 2000, 2000):
        assert "not a readable FBX" in refusal(write(tmp_path / "a.fbx", whole[:size]))
        assert "is damaged" in refusal(
            write(tmp_path / "a.fbx", whole[:size].ljust(len(whole), b"\0"))
        )
