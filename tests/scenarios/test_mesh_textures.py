"""Textures are found where datasets keep them, and read as their exporters meant them."""

import json
import re
import shutil

import numpy as np
import pytest
from conftest import CASES
from meshes import (
    BLUE,
    BLUE_TEXEL,
    CARD,
    edited_gltf,
    run_built_in_job,
    view_of,
    views_in,
    write_card,
    write_png,
)
from PIL import Image

ALBEDO = ("albedo",)
NORMAL = ("normal",)


def assert_is_blue(view):
    assert view.centre("albedo") == pytest.approx(BLUE, abs=0.01)
    assert not view.warnings


@pytest.mark.parametrize(
    "source", ["exr_texture/scan.obj", "gltf_third_uv_set/card.gltf", "folder_parent_images/set"]
)
def test_the_texture_is_read(tmp_path, source):
    assert_is_blue(view_of(CASES / source, tmp_path, passes=ALBEDO))


def test_a_scanned_objects_texture_is_found_below_the_asset_root(tmp_path):
    root = CASES / "gso_texture_folder"
    model = root / "toy/meshes/model.obj"
    assert_is_blue(view_of(model, tmp_path, "--asset-root", root, passes=ALBEDO))
    assert "in ../materials/textures (see --asset-root)" in view_of(model, tmp_path).warnings


@pytest.mark.parametrize(
    ("reference", "place"),
    [
        ("map.png", "Images/MAP.png"),
        ("map.png", "card.fbm/map.png"),
        ("map.png", "../textures/map.png"),
        (r"C:\Users\me\wood\map.png", "wood/map.png"),
    ],
)
def test_a_texture_is_found_in_the_usual_folders(tmp_path, reference, place):
    card = write_card(tmp_path / "set/thing/model", f"map_Kd {reference}")
    write_png(card.parent / place, BLUE_TEXEL)
    assert_is_blue(view_of(tmp_path / "set", tmp_path, passes=ALBEDO))


def test_a_texture_outside_the_rendered_folder_is_refused(tmp_path):
    write_card(tmp_path / "set/thing", "map_Kd ../../map.png")
    write_png(tmp_path / "map.png", BLUE_TEXEL)
    view = view_of(tmp_path / "set", tmp_path, passes=ALBEDO)
    assert view.centre("albedo") == pytest.approx(1)
    assert "lies outside the asset's folder" in view.warnings


@pytest.mark.parametrize("varies", [False, True])
def test_a_dataset_is_not_continued_with_a_texture_that_it_began_without(tmp_path, varies):
    root = shutil.copytree(CASES / "gso_texture_folder", tmp_path / "scans")
    source = root / "toy/meshes" if varies else root / "toy/meshes/model.obj"
    out = tmp_path / "out"
    assert run_built_in_job(source, out).returncode == 0
    resumed = run_built_in_job(source, out, "--asset-root", root, "--set=draws=2")
    assert resumed.returncode == (3 if varies else 2)
    assert "or uses a texture that was not read" in resumed.stderr


@pytest.mark.parametrize("name", ["noeoi.jpg", "longpal.png", "manytext.png"])
def test_an_odd_image_file_has_the_colours_that_pillow_reads(tmp_path, name, monkeypatch):
    monkeypatch.setattr("PIL.ImageFile.LOAD_TRUNCATED_IMAGES", True)
    odd = shutil.copy(CASES / "odd_small_files" / name, tmp_path)
    with Image.open(odd) as image:
        image.convert("RGB").save(tmp_path / "plain.png")
    found, expected = (
        view_of(write_card(tmp_path, f"map_Kd {file}"), tmp_path, passes=ALBEDO)
        for file in (name, "plain.png")
    )
    assert not found.warnings
    assert found.image("albedo") == pytest.approx(expected.image("albedo"), abs=0.01)


def test_a_jpeg_that_lacks_pixels_is_still_refused(tmp_path):
    noise = np.random.default_rng(1).integers(0, 256, (64, 64, 3), np.uint8)
    Image.fromarray(noise).save(tmp_path / "map.jpg")
    whole = (tmp_path / "map.jpg").read_bytes()
    (tmp_path / "map.jpg").write_bytes(whole[: len(whole) // 2])
    assert "map.jpg" in view_of(write_card(tmp_path, "map_Kd map.jpg"), tmp_path).warnings


def test_a_job_may_give_an_exr_file_for_a_colour_or_a_number(tmp_path):
    texture = {"texture": str(CASES / "exr_texture/atlas_1001.exr")}
    overrides = {"base_color": texture, "roughness": texture | {"channel": "g"}}
    card = write_card(tmp_path, "")
    view = view_of(card, tmp_path, passes=("albedo", "roughness"), material_overrides=overrides)
    assert_is_blue(view)
    assert view.centre("roughness") == pytest.approx(BLUE[1], abs=0.005)


def test_an_exr_file_in_a_material_library_holds_linear_numbers(tmp_path):
    shutil.copy(CASES / "exr_texture/atlas_1001.exr", tmp_path / "map.exr")
    card = write_card(tmp_path, "map_Kd map.exr\nmap_Pr -imfchan g map.exr")
    view = view_of(card, tmp_path, passes=("albedo", "roughness"))
    assert_is_blue(view)
    assert view.centre("roughness") == pytest.approx(BLUE[1], abs=0.005)


@pytest.mark.parametrize("name", ["n.png", "my -n map.png"])
def test_options_may_follow_a_textures_name(tmp_path, name):
    write_png(tmp_path / name, (168, 128, 248))  # a slope of 1 in 3
    before, after = (
        view_of(write_card(tmp_path, statement), tmp_path, passes=NORMAL)
        for statement in (f"bump -bm 0.5 {name}", f"bump {name} -bm 0.5")
    )
    assert not after.warnings
    assert after.centre("normal") == pytest.approx(before.centre("normal"))
    assert after.centre("normal")[0] == pytest.approx(1 / np.hypot(1, 0.5 / 3), abs=0.002)


@pytest.mark.parametrize("change", ["turn", "flip"])
def test_a_transformed_normal_map_gives_the_normals_of_its_baked_twin(tmp_path, change):
    transformed, baked = (
        view_of(CASES / f"turned_normal_map/{change}_{kind}.gltf", tmp_path, passes=NORMAL, up="z")
        for kind in ("ext", "baked")
    )
    assert baked.pixels > 100
    assert transformed.image("normal") == pytest.approx(baked.image("normal"), abs=1e-3)


def test_a_normal_map_that_a_job_turns_gives_the_normals_of_the_baked_twin(tmp_path):
    write_png(tmp_path / "n.png", (128, 218, 218))
    normal = {"texture": str(tmp_path / "n.png"), "rotation": 90}

    def remove_the_map(document):
        document["materials"] = [{}]

    cases = CASES / "turned_normal_map"
    bare = edited_gltf(cases / "turn_ext.gltf", tmp_path / "bare.gltf", remove_the_map)
    turned = view_of(bare, tmp_path, passes=NORMAL, up="z", material_overrides={"normal": normal})
    baked = view_of(cases / "turn_baked.gltf", tmp_path, passes=NORMAL, up="z")
    assert turned.image("normal") == pytest.approx(baked.image("normal"), abs=1e-3)


def test_a_colour_map_without_transparency_as_map_d_is_opaque(tmp_path):
    view = view_of(CASES / "map_d_opaque_colour_map/card.obj", tmp_path)
    assert view.centre("color")[3] == pytest.approx(1, abs=0.01)
    assert view.pixels == pytest.approx(1476, abs=15)


@pytest.mark.parametrize(("texel", "alpha"), [(BLUE_TEXEL, 1), ((51, 51, 51), 0.2)])
def test_a_separate_map_d_is_a_mask_only_if_it_is_grey(tmp_path, texel, alpha):
    write_png(tmp_path / "mask.png", texel)
    view = view_of(write_card(tmp_path, "map_d mask.png"), tmp_path, spp=16)
    assert view.image("color")[24:40, 24:40, 3].mean() == pytest.approx(alpha, abs=0.02)
    assert ("is named as an opacity map" in view.warnings) == (alpha == 1)


def test_trimeshs_grey_kd_stays_and_its_warning_gives_the_override(tmp_path):
    write_png(tmp_path / "map.png", BLUE_TEXEL)
    card = write_card(tmp_path, "Kd 0.40000000 0.40000000 0.40000000\nmap_Kd map.png")
    view = view_of(card, tmp_path, passes=ALBEDO)
    assert view.centre("albedo") == pytest.approx(0.4 * np.array(BLUE), abs=0.005)
    override = re.search(r"--set (\S+=1)", view.warnings)
    assert override
    mended = view_of(card, tmp_path, "--set", override[1], passes=ALBEDO)
    assert mended.centre("albedo") == pytest.approx(BLUE, abs=0.005)


def test_a_texture_on_faces_without_uvs_gets_a_warning(tmp_path):
    write_png(tmp_path / "map.png", BLUE_TEXEL)
    unmapped = re.sub(r"/\d", "", CARD)
    own = view_of(write_card(tmp_path, "map_Kd map.png", unmapped), tmp_path)
    assert "its faces have no UVs" in own.warnings

    def remove_uvs(document):
        primitive = document["meshes"][0]["primitives"][0]
        primitive["attributes"] = {"POSITION": primitive["attributes"]["POSITION"]}

    gltf = edited_gltf(CASES / "gltf_third_uv_set/card.gltf", tmp_path / "card.gltf", remove_uvs)
    assert "its faces have no UVs" in view_of(gltf, tmp_path).warnings


def test_a_jobs_texture_on_a_mesh_without_uvs_gets_a_warning(tmp_path, dataset):
    write_png(tmp_path / "map.png", BLUE_TEXEL)
    job = {
        "scene": {
            "materials": {"paper": {"base_color": {"texture": "map.png"}}},
            "objects": {"sheet": {"file": str(CASES / "coplanar_objects/q.obj")}},
            "camera": {"distance": 4, "azimuth": 90},
        },
        "render": {"width": 8, "height": 8, "spp": 1},
    }
    folder, _ = dataset(job, f"--set=scene.objects.sheet.material={json.dumps('paper')}")
    assert 'object "sheet" is given a texture' in views_in(folder)[0].warnings
