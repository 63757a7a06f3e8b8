"""The trellis and zero123 exports, read as those projects' dataset code reads them."""

import csv
import hashlib
import shutil

import numpy as np
import pytest
import trimesh
from conftest import ROOT
from exports import (
    CORNERS,
    FACES,
    SOME_FRAMES_FAILED,
    Dataset,
    contents_of,
    hit_depths,
    names_in,
    opengl_pixels,
    read_json,
    read_lines,
    render_job,
    run,
    suggested_options,
    write_obj,
)
from meshes import write_gltf
from reading import with_pillow
from scipy.spatial.distance import cdist

LAYOUTS = ["trellis", "zero123"]
SIZE, VIEWS, FIELD_OF_VIEW = 32, 3, 40
Y_UP_TO_Z_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])


def job_of(files, subject=None, camera=None, render=None, **rest):
    return {
        "scene": {
            "objects": {"subject": {"normalize": True} if subject is None else subject},
            "environment": {"color": 1, "visible": False},
            "camera": camera or {"fov_x": FIELD_OF_VIEW},
        },
        "parameters": {"objects.subject.file": {"each": files}},
        "views": {"sampler": "random", "count": VIEWS, "distance": {"uniform": [1.5, 2.2]}},
        "render": {"width": SIZE, "height": SIZE, "spp": 1, "bounces": 1} | (render or {}),
        "outputs": {"color": ["png"]},
    } | rest


def write_meshes(folder, *names):
    """Writes a different mesh for each name, and returns the names."""
    for index, name in enumerate(names):
        write_obj(folder / name, CORNERS * [1, 1 + index, 1])
    return list(names)


def sha256_of(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    """Renders the same tetrahedron from three formats, of which two have +Y up."""
    folder = tmp_path_factory.mktemp("collection")
    write_obj(folder / "a.obj")
    write_gltf(folder / "b.gltf", CORNERS[FACES], {})
    trimesh.Trimesh(CORNERS, FACES).export(folder / "c.ply")
    job = job_of(["a.obj", "b.gltf", "c.ply"], outputs={"color": ["png"], "position": ["exr"]})
    return render_job(folder, job)


def file_of(dataset, record):
    return dataset.folder.parent / record["parameters"]["objects.subject.file"]


def test_trellis_names_each_folder_and_row_after_the_sha256_of_the_file(collection):
    out = collection.export("trellis")
    hashes = [sha256_of(file_of(collection, record)) for record in collection.records[::VIEWS]]
    assert names_in(out) == ["metadata.csv", "rendered_0.csv", "renders"]
    assert names_in(out / "renders") == sorted(hashes)
    assert rows_of(out / "rendered_0.csv") == [
        {"sha256": each, "rendered": "True"} for each in hashes
    ]
    for row, sha256 in zip(rows_of(out / "metadata.csv"), hashes, strict=True):
        assert (row["sha256"], row["rendered"]) == (sha256, "True")
        assert (out / row["local_path"]).is_file()
        expected = ["000.png", "001.png", "002.png", "mesh.ply", "transforms.json"]
        assert names_in(out / "renders" / sha256) == expected


def test_trellis_metadata_has_the_columns_that_its_toolkit_and_datasets_read(collection):
    # build_metadata.py counts the captions, and every training set filters by the score.
    columns = rows_of(collection.export("trellis") / "metadata.csv")[0].keys()
    assert columns >= {"sha256", "local_path", "rendered", "captions", "aesthetic_score"}


def test_the_trellis_mesh_is_the_upright_file_scaled_and_then_offset_into_the_unit_cube(collection):
    out = collection.export("trellis")
    for name, turn in (("a.obj", Y_UP_TO_Z_UP), ("b.gltf", Y_UP_TO_Z_UP), ("c.ply", np.eye(3))):
        folder = out / "renders" / sha256_of(collection.folder.parent / name)
        meta, mesh = read_json(folder / "transforms.json"), trimesh.load(folder / "mesh.ply")
        upright = CORNERS @ turn.T
        scale = 1 / np.ptp(upright, axis=0).max()
        offset = -scale * (upright.min(0) + upright.max(0)) / 2
        assert meta["aabb"] == [[-0.5] * 3, [0.5] * 3]
        assert meta["scale"] == pytest.approx(scale)
        assert meta["offset"] == pytest.approx(offset)
        expected = trimesh.Trimesh(upright * scale + offset, FACES)
        assert len(mesh.faces) == len(FACES)
        assert cdist(expected.triangles_center, mesh.triangles_center).min(1).max() < 1e-6
        assert mesh.volume == pytest.approx(expected.volume, rel=1e-5)


def test_trellis_cameras_show_the_mesh_where_it_renders(collection):
    out = collection.export("trellis")
    for record in collection.records:
        folder = out / "renders" / sha256_of(file_of(collection, record))
        frame = read_json(folder / "transforms.json")["frames"][record["view"]]
        assert (folder / frame["file_path"]).samefile(collection.path(record, "color.png"))
        pose = np.array(frame["transform_matrix"])
        points, pixels = collection.seen_points(record)
        assert len(points) > 20
        found = opengl_pixels(points, np.linalg.inv(pose), frame["camera_angle_x"], SIZE)
        assert np.abs(found - pixels).max() < 0.01
        triangles = trimesh.load(folder / "mesh.ply").triangles - pose[:3, 3]
        assert hit_depths(triangles, points - pose[:3, 3]).min(1) == pytest.approx(1, abs=1e-4)


def test_trellis_keeps_one_of_two_files_with_the_same_bytes(tmp_path):
    write_meshes(tmp_path, "a.obj", "c.obj")
    shutil.copy(tmp_path / "a.obj", tmp_path / "b.obj")
    dataset = render_job(tmp_path, job_of(["a.obj", "b.obj", "c.obj"]))
    out = dataset.export("trellis")
    hashes = [sha256_of(tmp_path / name) for name in ("a.obj", "c.obj")]
    assert "b.obj is left out" in dataset.messages
    assert f"exported {2 * VIEWS} frames" in dataset.messages
    assert names_in(out) == ["metadata.csv", "rendered_0.csv", "renders"]
    for table in ("metadata.csv", "rendered_0.csv"):
        assert [row["sha256"] for row in rows_of(out / table)] == hashes
    image = out / "renders" / hashes[0] / "000.png"
    assert image.samefile(dataset.path(dataset.records[0], "color.png"))


def test_trellis_takes_one_variant_of_each_file(tmp_path):
    dataset = render_job(tmp_path, job_of(write_meshes(tmp_path, "a.obj"), draws=2))
    assert "--variants" in dataset.refusal("trellis")
    (image,) = dataset.export("trellis", "--variants", "1").glob("renders/*/000.png")
    assert image.samefile(dataset.path(dataset.records[VIEWS], "color.png"))


def test_a_failed_asset_is_left_out_of_the_folders_and_the_lists(tmp_path):
    write_meshes(tmp_path, "a.obj", "c.obj")
    (tmp_path / "b.obj").write_text("f 1 2 3\n")
    dataset = render_job(tmp_path, job_of(["a.obj", "b.obj", "c.obj"]), code=SOME_FRAMES_FAILED)
    out = dataset.export("trellis", code=SOME_FRAMES_FAILED)
    hashes = [sha256_of(tmp_path / name) for name in ("a.obj", "c.obj")]
    assert names_in(out / "renders") == sorted(hashes)
    assert [row["sha256"] for row in rows_of(out / "rendered_0.csv")] == hashes
    out = dataset.export("zero123", code=SOME_FRAMES_FAILED)
    assert read_json(out / "valid_paths.json") == ["a", "c"]
    assert not (out / "b").exists()


def test_trellis_finds_moved_meshes_only_with_assets_and_refuses_changed_ones(tmp_path):
    dataset = render_job(tmp_path, job_of(write_meshes(tmp_path, "old/a/m.obj", "old/b/m.obj")))
    expected = contents_of(dataset.export("trellis"))
    (tmp_path / "old").rename(tmp_path / "new")
    assert "--assets DIR" in dataset.refusal("trellis")
    assert contents_of(dataset.export("trellis", "--assets", tmp_path / "new")) == expected
    dataset.export("zero123")
    write_obj(tmp_path / "new/b/m.obj", 3 * CORNERS)
    assert "has changed" in dataset.refusal("trellis", "--assets", tmp_path / "new")


def test_a_shadow_catcher_is_not_taken_for_the_object(tmp_path):
    write_obj(tmp_path / "floor.obj", [[-5, -1, -5], [0, -1, 5], [5, -1, -5]], [[0, 1, 2]])
    job = job_of(write_meshes(tmp_path, "a.obj"))
    job["scene"]["objects"]["floor"] = {"file": "floor.obj", "shadow_catcher": True}
    dataset = render_job(tmp_path, job)
    assert names_in(dataset.export("trellis") / "renders") == [sha256_of(tmp_path / "a.obj")]
    assert read_json(dataset.export("zero123") / "valid_paths.json") == ["a"]


def test_zero123_matrices_take_the_world_to_opengl_camera_axes(collection):
    out = collection.export("zero123")
    assert read_json(out / "valid_paths.json") == ["a", "b", "c"]
    for record in collection.records:
        stem = out / file_of(collection, record).stem / f"{record['view']:03}"
        assert stem.with_suffix(".png").samefile(collection.path(record, "color.png"))
        matrix = np.load(stem.with_suffix(".npy"))
        assert matrix.shape == (3, 4)
        points, pixels = collection.seen_points(record)
        found = opengl_pixels(points, matrix, np.radians(FIELD_OF_VIEW), SIZE)
        assert np.abs(found - pixels).max() < 0.01


@pytest.mark.parametrize(
    ("frames", "whole"), [("0-7", ["a", "b"]), ("1-8", ["b", "c"]), ("0-1", []), ("0-2", ["a"])]
)
def test_zero123_lists_exactly_the_objects_with_all_their_views(tmp_path, frames, whole):
    job = job_of(write_meshes(tmp_path, "a.obj", "b.obj", "c.obj"))
    dataset = render_job(tmp_path, job, "--frames", frames)
    assert "--partial" in dataset.refusal("zero123")
    assert read_json(dataset.export("zero123", "--partial") / "valid_paths.json") == whole


def test_trellis_marks_an_object_that_lacks_views_as_not_rendered(tmp_path):
    job = job_of(write_meshes(tmp_path, "a.obj", "b.obj"))
    dataset = render_job(tmp_path, job, "--frames", "0-4")
    out = dataset.export("trellis", "--partial")
    assert "not rendered" in dataset.messages
    for name in ("metadata.csv", "rendered_0.csv"):
        assert [row["rendered"] for row in rows_of(out / name)] == ["True", "False"]


def test_zero123_gives_files_with_equal_or_odd_stems_a_folder_each(tmp_path):
    names = ["x/m.obj", "y/m.obj", "m_1.obj", "valid_paths.json.obj", ".hidden.obj", 'ä "b".obj']
    dataset = render_job(tmp_path, job_of(write_meshes(tmp_path, *names)))
    out = dataset.export("zero123")
    uids, index = read_json(out / "valid_paths.json"), read_lines(out / "variants.jsonl")
    assert len(set(uids)) == len(names)
    assert [each["folder"] for each in index] == uids
    assert [each["parameters"]["objects.subject.file"] for each in index] == names
    for record in dataset.records:
        image = out / uids[record["variant"]] / f"{record['view']:03}.png"
        assert image.samefile(dataset.path(record, "color.png"))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_exr_colour_in_tars_becomes_the_rgba_that_the_render_would_write(tmp_path, layout):
    job = job_of(write_meshes(tmp_path, "a.obj"), render={"spp": 4})
    loose = render_job(tmp_path, job)
    packed = render_job(tmp_path, job | {"outputs": {"color": ["exr", "jpg"]}, "frames_per_tar": 3})
    images = sorted(packed.export(layout).rglob("*.png"))
    for path, record in zip(images, loose.records, strict=True):
        expected = loose.image(record, "color.png").astype(int)
        assert (expected[..., 3].min(), expected[..., 3].max()) == (0, 255)
        assert np.abs(with_pillow(path) - expected).max() <= 1


@pytest.mark.parametrize(
    ("layout", "job"),
    [
        *[(layout, job_of(["a.obj"], render={"height": 20})) for layout in LAYOUTS],
        *[(layout, job_of(["a.obj"], outputs={"color": ["jpg"]})) for layout in LAYOUTS],
        ("trellis", job_of(["a.obj"], subject={})),
        ("trellis", job_of(["a.obj"], subject={"count": 1})),
    ],
)
def test_the_suggested_setting_ends_the_refusal(tmp_path, layout, job):
    write_meshes(tmp_path, "a.obj")
    message = render_job(tmp_path, job).refusal(layout)
    render_job(tmp_path, job, *suggested_options(message)).export(layout)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_suggested_setting_makes_a_visible_sky_transparent(tmp_path, layout):
    job = job_of(write_meshes(tmp_path, "a.obj"))
    del job["scene"]["environment"]["visible"]
    opaque = render_job(tmp_path, job)
    opaque.export(layout)
    clear = render_job(tmp_path, job, *suggested_options(opaque.messages))
    assert with_pillow(next(clear.export(layout).rglob("000.png")))[0, 0, 3] == 0
    assert "warning" not in clear.messages


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"camera": {"model": "orthographic"}}, "orthographic"),
        ({"camera": {"K": [[40, 0, 15], [0, 40, 16], [0, 0, 1]]}}, "off the centre"),
        ({"camera": {"distortion": [0.1, 0, 0, 0]}}, "distortion"),
        ({"render": {"background": [1, 1, 1]}}, "needs alpha"),
    ],
)
def test_what_an_object_format_cannot_express_is_refused(tmp_path, layout, keys, words):
    dataset = render_job(tmp_path, job_of(write_meshes(tmp_path, "a.obj"), **keys))
    assert words in dataset.refusal(layout)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_object_format_takes_no_background(collection, layout):
    assert "transparent" in collection.refusal(layout, "--background", "white")


def test_trellis_refuses_two_files_in_a_scene_and_an_object_that_turns_between_views(tmp_path):
    job = job_of(write_meshes(tmp_path, "a.obj"), subject={"normalize": True, "scale": 0.5})
    two = render_job(tmp_path, job, "--set", "scene.objects.subject.count=2")
    assert "2 objects" in two.refusal("trellis")
    job["parameters"]["objects.subject.rotation"] = {"random_rotation": True, "per": ["view"]}
    assert "differs between the views" in render_job(tmp_path, job).refusal("trellis")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_released_dataset_of_oblong_images_is_refused(tmp_path, layout):
    dataset = Dataset(shutil.copytree(ROOT / "tests/releases/f335906/packed", tmp_path / "packed"))
    assert "not square" in dataset.refusal(layout)


@pytest.mark.parametrize(("layout", "views"), [("trellis", 150), ("zero123", 12)])
def test_the_example_job_exports_without_a_warning(tmp_path, layout, views):
    small = ["--set=render.width=4", "--set=render.height=4", "--set=render.spp=1"]
    dataset = Dataset(tmp_path / "dataset")
    run("render", ROOT / f"configs/{layout}.json", "-o", dataset.folder, "--device", "cpu", *small)
    out = dataset.export(layout)
    assert "warning" not in dataset.messages
    assert len(list(out.rglob("*.png"))) == views * len(list(ROOT.glob("scenes/meshes/*.obj")))
