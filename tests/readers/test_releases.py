"""What an earlier release planned and wrote still plans, verifies, exports and resumes.

Each folder of tests/releases holds a job, its plan, a half-finished dataset of loose files and a
whole dataset in tar files, as one release wrote them. Some frames fail on purpose, because one
listed mesh is missing. The folders must never be edited: a new release gets a new folder.
"""

import json
import shutil
from collections import defaultdict

import numpy as np
import pycolmap
import pytest
from conftest import ROOT
from pycocotools.coco import COCO
from reading import with_openexr, with_pillow

RELEASES = sorted(path for path in (ROOT / "tests/releases").iterdir() if path.is_dir())
DATASETS = ["loose", "packed"]
SOME_FRAMES_FAILED = 3

# How far a new image may lie from the release's: at any pixel, and on average. These allow for
# rounding, which may also turn a rare path, but not for other noise.
TOLERANCES = {
    "color.exr": (0.05, 0.0005),
    "color.png": (8, 0.1),
    "depth.png": (1, 0.05),
    "instance.png": (0, 0),
}


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "release")


@pytest.fixture
def resume(raymill, release):
    """Renders the release's job onto one of its datasets."""

    def run(name):
        header = json.loads((release / name / "dataset.json").read_text())
        command = ["render", release / "job.json", "-o", release / name, "--device", "cpu"]
        if name == "packed":
            command.append(f"--set=frames_per_tar={header['job']['frames_per_tar']}")
        result = raymill(*command)
        assert result.returncode == SOME_FRAMES_FAILED, result.stderr

    return run


@pytest.fixture(params=DATASETS)
def stored(request, release):
    return release / request.param


@pytest.fixture
def export(raymill, stored, tmp_path):
    def run(layout):
        out = tmp_path / "export"
        partial = ["--partial"] if stored.name == "loose" else []
        result = raymill("export", stored, "--format", layout, "-o", out, *partial)
        assert result.returncode == SOME_FRAMES_FAILED, result.stderr
        return out

    return run


def parse_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def records_of(folder):
    return parse_lines((folder / "manifest.jsonl").read_text())


def good_records(folder):
    records = [record for record in records_of(folder) if record["status"] == "ok"]
    assert records
    return records


def files_below(folder):
    """Each file's bytes and time of change, so that writing the same bytes again shows too."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {
        str(path.relative_to(folder)): (path.read_bytes(), path.stat().st_mtime_ns)
        for path in files
    }


def bytes_of(folder, record, key):
    file = record["files"][key]
    start = file.get("offset", 0)
    return (folder / file["path"]).read_bytes()[start : start + file["bytes"]]


def image_of(folder, record, key):
    copy = folder.parent / key
    copy.write_bytes(bytes_of(folder, record, key))
    return (with_openexr if key.endswith(".exr") else with_pillow)(str(copy)).astype(float)


def assert_contains(found, expected, where):
    """A later release may add keys, and another compiler may round the last digits otherwise."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert key in found, f"{where} lacks {key}"
            assert_contains(found[key], value, f"{where}.{key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), where
        for index, value in enumerate(expected):
            assert_contains(found[index], value, f"{where}.{index}")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-12, abs=1e-12), where
    else:
        assert found == expected, where


def without(record, *keys):
    return {key: value for key, value in record.items() if key not in keys}


def verified_counts(raymill, folder):
    result = raymill("status", folder, "--verify", "--json")
    assert result.returncode == 0, result.stdout + result.stderr
    status = json.loads(result.stdout)
    return [status[key] for key in ("done", "failed", "missing")]


def variants_of(out, stored):
    """The exported folder and the good records of each variant."""
    variants = defaultdict(list)
    for record in good_records(stored):
        variants[f"{record['variant']:06}"].append(record)
    index = parse_lines((out / "variants.jsonl").read_text())
    assert [each["folder"] for each in index] == sorted(variants)
    return [(out / name, records) for name, records in variants.items()]


def test_the_job_gives_the_same_plan(raymill, release):
    result = raymill("plan", release / "job.json")
    assert result.returncode == 0, result.stderr
    expected = parse_lines((release / "plan.jsonl").read_text())
    assert_contains(parse_lines(result.stdout), expected, "plan")


def test_a_dataset_verifies_and_is_left_as_it_was(raymill, release, stored):
    before = files_below(stored)
    frames = len((release / "plan.jsonl").read_text().splitlines())
    done, recorded = len(good_records(stored)), len(records_of(stored))
    assert verified_counts(raymill, stored) == [done, recorded - done, frames - recorded]
    assert files_below(stored) == before


def test_the_old_checksums_still_find_an_altered_byte(raymill, stored):
    file = good_records(stored)[0]["files"]["color.png"]
    contents = bytearray((stored / file["path"]).read_bytes())
    contents[file.get("offset", 0) + file["bytes"] // 2] ^= 1
    (stored / file["path"]).write_bytes(contents)
    assert raymill("status", stored, "--verify").returncode == 3


def test_the_nerf_export_has_each_image_and_pose(export, stored):
    for folder, records in variants_of(export("nerf"), stored):
        for record in records:
            meta = json.loads((folder / f"transforms_{record['split']}.json").read_text())
            own = [each for each in records if each["split"] == record["split"]]
            assert len(meta["frames"]) == len(own)
            frame, camera = meta["frames"][own.index(record)], record["camera"]
            image = folder / (frame["file_path"] + ".png")
            assert image.read_bytes() == bytes_of(stored, record, "color.png")
            assert_contains(frame["transform_matrix"], camera["camera_to_world_opengl"], "pose")
            focal = camera["width"] / 2 / np.tan(meta["camera_angle_x"] / 2)
            assert focal == pytest.approx(camera["K"][0][0])


def test_the_nerfstudio_export_has_each_image_camera_depth_and_mask(export, stored):
    for folder, records in variants_of(export("nerfstudio"), stored):
        meta = json.loads((folder / "transforms.json").read_text())
        for frame, record in zip(meta["frames"], records, strict=True):
            camera = record["camera"]
            image = folder / frame["file_path"]
            assert image.read_bytes() == bytes_of(stored, record, "color.png")
            assert_contains(frame["transform_matrix"], camera["camera_to_world_opengl"], "pose")
            (fl_x, _, cx), (_, fl_y, cy), _ = camera["K"]
            assert_contains(frame, {"fl_x": fl_x, "fl_y": fl_y, "cx": cx, "cy": cy}, "frame")
            scale = record["files"]["depth.png"]["depth_scale"]
            millimetres = 1000 * scale * image_of(stored, record, "depth.png")
            assert np.abs(with_pillow(folder / frame["depth_file_path"]) - millimetres).max() <= 0.5
            mask = 255 * (image_of(stored, record, "instance.png") > 0)
            assert (with_pillow(folder / frame["mask_path"]) == mask).all()


def test_the_colmap_export_has_each_image_and_camera_and_points_that_fit(export, stored):
    for folder, records in variants_of(export("colmap"), stored):
        model = pycolmap.Reconstruction(folder / "sparse/0")
        assert model.num_reg_images() == len(records)
        for record in records:
            image, camera = model.find_image_with_name(f"{record['id']:09}.png"), record["camera"]
            contents = (folder / "images" / image.name).read_bytes()
            assert contents == bytes_of(stored, record, "color.png")
            point = np.array([0.1, 0.2, 0.3, 1])
            x, y, z = np.array(camera["K"]) @ (np.array(camera["world_to_camera"]) @ point)[:3]
            assert image.project_point(point[:3]) == pytest.approx([x / z, y / z])
        assert model.num_points3D() > 100
        model.update_point_3d_errors()
        assert max(point.error for point in model.points3D.values()) < 0.01


def test_the_coco_export_has_each_image_box_and_mask(export, stored):
    out, records = export("coco"), good_records(stored)
    for split in {record["split"] for record in records}:
        coco = COCO(out / f"annotations/instances_{split}.json")
        own = [record for record in records if record["split"] == split]
        assert sorted(coco.imgs) == [record["id"] for record in own]
        assert coco.anns
        for record in own:
            image = out / split / coco.imgs[record["id"]]["file_name"]
            assert image.read_bytes() == bytes_of(stored, record, "color.png")
            ids = image_of(stored, record, "instance.png")[..., 0]
            objects = [each for each in record["objects"] if each["category"] and each["pixels"]]
            for annotation, each in zip(coco.imgToAnns[record["id"]], objects, strict=True):
                assert (annotation["bbox"], annotation["area"]) == (each["bbox"], each["pixels"])
                assert coco.cats[annotation["category_id"]]["name"] == each["category"]
                assert (coco.annToMask(annotation) == (ids == each["id"])).all()


def test_the_half_finished_dataset_resumes_to_equal_the_whole_one(raymill, release, resume):
    loose, packed = release / "loose", release / "packed"
    old_files, old_records = files_below(loose), records_of(loose)
    plan = parse_lines((release / "plan.jsonl").read_text())
    assert len(old_records) < len(plan)
    resume("loose")

    files, records = files_below(loose), records_of(loose)
    for path, (contents, changed_at) in without(old_files, "manifest.jsonl").items():
        assert files[path][0] == contents, path
        assert files[path][1] == changed_at or path == "dataset.json", path
    assert [records[record["id"]] for record in old_records] == old_records
    done = len(good_records(packed))
    assert verified_counts(raymill, loose) == [done, len(plan) - done, 0]

    for record, planned, expected in zip(records, plan, records_of(packed), strict=True):
        where = f"frame {record['id']}"
        assert_contains(record, without(expected, "files", "worker"), where)
        if record["status"] != "ok":
            continue
        assert_contains(record, planned, where)
        for key in expected["files"]:
            error = np.abs(image_of(loose, record, key) - image_of(packed, expected, key))
            assert error.max() <= TOLERANCES[key][0], f"{where}: {key}"
            assert error.mean() <= TOLERANCES[key][1], f"{where}: {key}"


def test_the_whole_dataset_leaves_nothing_to_render(release, resume):
    before = files_below(release / "packed")
    resume("packed")
    after = files_below(release / "packed")
    assert after.keys() == before.keys()
    for path, (contents, changed_at) in before.items():
        assert after[path][0] == contents, path
        assert after[path][1] == changed_at or not path.endswith(".tar"), path
