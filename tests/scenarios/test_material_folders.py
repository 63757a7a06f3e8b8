"""Materials from folders of maps, and textures that are projected from the sides of a box."""

import json

import numpy as np
import pytest
from exports import REFUSED, SOME_FRAMES_FAILED, render_job, run, write_obj
from meshes import write_png
from PIL import Image

COLOR, LINEAR = (40, 120, 220), (0.0212, 0.1878, 0.7157)
TILTED, TILTED_FOR_DIRECTX = (128, 218, 218), (128, 38, 218)
OTHER = (255, 0, 255)

AMBIENT_CG = {
    "Metal049.png": OTHER,
    "Metal049_1K-JPG_AmbientOcclusion.png": OTHER,
    "Metal049_1K-JPG_Color.png": COLOR,
    "Metal049_1K-JPG_Displacement.png": OTHER,
    "Metal049_1K-JPG_Metalness.png": (204,) * 3,
    "Metal049_1K-JPG_NormalDX.png": OTHER,
    "Metal049_1K-JPG_NormalGL.png": TILTED,
    "Metal049_1K-JPG_Roughness.png": (51,) * 3,
}
POLY_HAVEN = {
    "rough_metal.png": OTHER,
    "textures/rough_metal_arm_1k.png": (255, 51, 204),
    "textures/rough_metal_diff_1k.png": COLOR,
    "textures/rough_metal_disp_1k.png": OTHER,
    "textures/rough_metal_nor_dx_1k.png": TILTED_FOR_DIRECTX,
    "textures/rough_metal_nor_dx_16k.png": OTHER,
}

SUBSTANCE = {
    "My Metal BaseColor.png": COLOR,
    "My Metal Normal_OpenGL.png": TILTED,
    "My Metal ORM.png": (255, 51, 204),
}
SIZES = {name.replace("_1k", "_2k"): texel for name, texel in POLY_HAVEN.items()} | {
    "textures/rough_metal_diff_16k.png": OTHER
}

CUBE = [[x, y, z] for x in (0, 2) for y in (0, 2) for z in (0, 2)]
CUBE_FACES = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
SIDES = [{"azimuth": 90 * i, "elevation": 0} for i in range(4)] + [
    {"azimuth": -90, "elevation": 90}
]


def write_maps(folder, maps):
    for name, texel in maps.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_png(folder / name, texel)


def job_with(material, **keys):
    passes = ("albedo", "roughness", "metallic", "normal_camera")
    return {
        "scene": {
            "materials": {"m": material},
            "objects": {"thing": {"material": "m"} | (keys or {"shape": "rectangle"})},
            "camera": {"model": "orthographic", "position": [0, 0, 5]},
        },
        "render": {"width": 8, "height": 8, "spp": 1, "filter": "box"},
        "outputs": {name: ["exr"] for name in passes},
    }


def centre(dataset, name, frame=0):
    return dataset.image(dataset.records[frame], f"{name}.exr")[4, 4].astype(float)


@pytest.mark.parametrize("maps", [AMBIENT_CG, POLY_HAVEN, SUBSTANCE, SIZES])
def test_maps_are_found_by_their_names(tmp_path, maps):
    write_maps(tmp_path / "set", maps)
    dataset = render_job(tmp_path, job_with({"folder": "set"}))
    assert np.allclose(centre(dataset, "albedo"), LINEAR, atol=1e-3)
    assert np.allclose(
        [centre(dataset, name) for name in ("roughness", "metallic")], [[0.2], [0.8]], atol=1e-3
    )
    assert np.allclose(centre(dataset, "normal_camera"), [0, 0.707, 0.707], atol=0.01)
    assert all(name.startswith("set/") for name in dataset.records[0]["inputs"])
    assert dataset.records[0]["warnings"] == []


@pytest.mark.parametrize("name", ["a_Roughness.tif", "a_Roughness (1).png", "b_Color.png"])
def test_a_map_that_is_not_used_gives_a_warning(tmp_path, name):
    write_maps(tmp_path / "set", {"a_Color.png": COLOR})
    Image.new("RGB", (1, 1)).save(tmp_path / "set" / name)
    (warning,) = render_job(tmp_path, job_with({"folder": "set"})).records[0]["warnings"]
    assert f'"{name}"' in warning


@pytest.mark.parametrize("is_drawn", [False, True])
def test_a_resumed_run_notices_a_map_that_has_gone(tmp_path, is_drawn):
    write_maps(tmp_path / "set", AMBIENT_CG)
    job = job_with({"folder": "set"}) | {"draws": 2}
    if is_drawn:
        job["parameters"] = {"materials.m.folder": {"choice": ["set"]}}
    (tmp_path / "job.json").write_text(json.dumps(job))
    command = ["render", tmp_path / "job.json", "-o", tmp_path / "out", "--device", "cpu"]
    run(*command, "--frames", "0")
    (tmp_path / "set/Metal049_1K-JPG_Roughness.png").unlink()
    message = run(*command, code=SOME_FRAMES_FAILED if is_drawn else REFUSED)
    assert ("has changed since" if is_drawn else "holds a different job") in message


def test_a_key_beside_the_folder_replaces_or_scales_its_map(tmp_path, raymill):
    write_maps(tmp_path / "set", AMBIENT_CG)
    job = job_with({"folder": "set", "roughness": 0.5, "base_color": {"factor": 0.5}})
    job["parameters"] = {"materials.m.metallic.factor": {"uniform": [0.25, 0.2501]}}
    dataset = render_job(tmp_path, job)
    assert np.allclose(centre(dataset, "albedo"), np.array(LINEAR) / 2, atol=1e-3)
    assert np.allclose(
        [centre(dataset, name) for name in ("roughness", "metallic")], [[0.5], [0.2]], atol=1e-3
    )
    alone = json.loads(raymill("plan", tmp_path / "job.json", "--scene", "0").stdout)
    assert render_job(tmp_path, alone).records[0]["files"] == dataset.records[0]["files"]


@pytest.mark.parametrize(
    "source", [{"files": "sets/*"}, {"files": "sets/*/"}, {"list": "sets.txt", "root": "sets"}]
)
def test_folders_are_drawn_from_a_list_and_a_bad_one_fails_alone(tmp_path, source):
    write_maps(tmp_path / "sets/a", {"readme.png": OTHER})
    write_maps(tmp_path / "sets/b", AMBIENT_CG)
    write_maps(tmp_path / "sets/c", {"cloth_col_01_2k.png": (255, 0, 0)})
    (tmp_path / "sets/__MACOSX").mkdir()
    (tmp_path / "sets/notes.txt").write_text("")
    (tmp_path / "sets.txt").write_text("a\nb\nc\n")
    job = job_with({"scale": 2}) | {"parameters": {"materials.m.folder": {"each": source}}}
    dataset = render_job(tmp_path, job, code=SOME_FRAMES_FAILED)
    assert dataset.records[0]["error"].startswith("a: has no colour map")
    assert "readme.png" in dataset.records[0]["error"]
    assert np.allclose(
        [centre(dataset, "albedo", i) for i in (1, 2)], [LINEAR, [1, 0, 0]], atol=1e-3
    )
    assert np.allclose([centre(dataset, "roughness", i) for i in (1, 2)], [[0.2], [0.5]], atol=1e-3)


@pytest.mark.parametrize(
    ("material", "cause"),
    [
        ({"folder": "absent"}, "absent: there is no such folder"),
        ({"scale": 2}, 'for the maps of a "folder"'),
    ],
)
def test_a_faulty_material_is_refused(tmp_path, material, cause):
    (tmp_path / "job.json").write_text(json.dumps(job_with(material)))
    assert cause in run("plan", tmp_path / "job.json", code=REFUSED)


def cube_job(tmp_path, material, size=1, **keys):
    """Shows five sides of a cube that has no UVs, each filling a frame."""
    write_obj(tmp_path / "cube.obj", size * (np.array(CUBE) - 1), CUBE_FACES)
    job = job_with(material, file="cube.obj", **keys)
    job["scene"]["camera"] = {"model": "orthographic"}
    return job | {"views": {"sampler": "list", "distance": 5, "cameras": SIDES}}


@pytest.mark.parametrize(
    ("size", "keys", "scale"),
    [(1, {"up": "y"}, 0.5), (1, {"up": "z"}, 0.5), (37, {"normalize": True, "scale": 2}, 1)],
)
def test_a_box_shows_the_image_upright_on_each_side(tmp_path, size, keys, scale):
    texels = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 0]]], np.uint8)
    Image.fromarray(texels).save(tmp_path / "quarters.png")
    texture = {"texture": "quarters.png", "projection": "box", "filter": "nearest", "scale": scale}
    dataset = render_job(tmp_path, cube_job(tmp_path, {"base_color": texture}, size, **keys))
    for record in dataset.records:
        assert record["warnings"] == []
        assert np.array_equal(dataset.image(record, "albedo.exr")[2::4, 2::4], texels / 255)


def test_a_projected_normal_map_tilts_towards_the_top_of_each_side(tmp_path):
    write_maps(tmp_path / "set", AMBIENT_CG)
    dataset = render_job(tmp_path, cube_job(tmp_path, {"folder": "set", "projection": "box"}))
    normals = [centre(dataset, "normal_camera", frame) for frame in range(5)]
    assert np.allclose(normals, [0, 0.707, 0.707], atol=0.01)


def test_a_projection_on_one_part_leaves_the_others_their_own_uvs(tmp_path):
    write_maps(tmp_path / "set", AMBIENT_CG)
    write_png(tmp_path / "slope.png", (128, 154, 252))
    (tmp_path / "two.mtl").write_text("newmtl own\nnorm slope.png\n")
    corners = "".join(f"v {x} {y} 0\n" for x in (-1, 0, 1) for y in (-1, 1))
    uvs = "vt 0 0\nvt 0 1\nvt -1 1\nvt -1 0\n"  # The image's top lies towards +x.
    faces = "o left\nf 1/1 3/2 4/3 2/4\no right\nf 3/1 5/2 6/3 4/4\n"
    (tmp_path / "two.obj").write_text(f"mtllib two.mtl\nusemtl own\n{corners}{uvs}{faces}")
    job = job_with({"folder": "set", "projection": "box"})
    job["scene"]["objects"]["thing"] = {
        "file": "two.obj",
        "up": "z",
        "parts": {"right": {"material": "m"}},
    }
    dataset = render_job(tmp_path, job)
    normals = dataset.image(dataset.records[0], "normal_camera.exr")[4, [1, 6]]
    assert np.allclose(normals, [[0.204, 0, 0.979], [0, 0.707, 0.707]], atol=0.01)
