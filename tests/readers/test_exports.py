"""The exports, in their readers. scripts/check_nerfstudio.py does the same for nerfstudio's."""

import json
import shutil

import numpy as np
import pycolmap
import pytest
from pycocotools import mask as coco_masks
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from reading import with_openexr, with_pillow

OFF_CENTRE = [[45, 0, 14.3], [0, 51, 26.8], [0, 0, 1]]
HALF_SIDE = 0.7


def cube_job(camera=None, outputs=None, render=None, **rest):
    return {
        "scene": {
            "materials": {"red": {"base_color": [0.8, 0.2, 0.1]}},
            "objects": {"cube": {"shape": "cube", "scale": HALF_SIDE, "material": "red"}},
            "environment": {"color": [1, 1, 1], "visible": False},
            "camera": camera or {"fov_x": 40},
        },
        "views": [
            {
                "split": "train",
                "sampler": "random",
                "count": 6,
                "distance": 3,
                "roll": {"uniform": [0, 360]},
            },
            {"split": "test", "sampler": "orbit", "count": 4, "distance": 3},
        ],
        "render": {"width": 32, "height": 48, "spp": 4} | (render or {}),
        "outputs": outputs or {"color": ["png"], "depth": ["exr"], "position": ["exr"]},
    } | rest


@pytest.fixture
def export(raymill, tmp_path):
    def run(folder, layout, *options, code=0, name="export"):
        result = raymill("export", folder, "--format", layout, "-o", tmp_path / name, *options)
        assert result.returncode == code, result.stderr
        assert (tmp_path / name).exists() == (code != 2)
        return result.stderr if code == 2 else tmp_path / name

    return run


def path_of(folder, record, key):
    return folder / record["files"][key]["path"]


def seen_points(folder, record):
    """World points, and the centres of the pixels that show them."""
    position = with_openexr(str(path_of(folder, record, "position.exr")))
    rows, columns = np.nonzero(position.any(axis=2))
    assert len(rows) > 100
    return position[rows, columns].astype(float), np.stack([columns, rows], 1) + 0.5


def read_points(path):
    head, body = path.read_bytes().split(b"end_header\n", 1)
    words = [line.split() for line in head.decode().splitlines() if line.startswith("property")]
    assert [each[2] for each in words] == ["x", "y", "z", "nx", "ny", "nz", "red", "green", "blue"]
    points = np.frombuffer(
        body, [(name, {"float": "<f4", "uchar": "u1"}[kind]) for _, kind, name in words]
    )
    assert f"element vertex {len(points)}\n" in head.decode()
    return points


def test_nerf_cameras_show_each_point_at_its_pixel(dataset, export):
    folder, records = dataset(cube_job())
    out = export(folder, "nerf")
    for split, expected in (("train", records[:6]), ("val", records[6:]), ("test", records[6:])):
        meta = json.loads((out / f"transforms_{split}.json").read_text())
        focal = 16 / np.tan(meta["camera_angle_x"] / 2)
        for frame, record in zip(meta["frames"], expected, strict=True):
            assert (out / (frame["file_path"] + ".png")).samefile(
                path_of(folder, record, "color.png")
            )
            assert len(list(out.glob(frame["file_path"] + ".*"))) == 1
            points, pixels = seen_points(folder, record)
            pose = np.array(frame["transform_matrix"])
            x, y, z = ((points - pose[:3, 3]) @ pose[:3, :3]).T
            assert (
                np.abs(np.stack([16 - focal * x / z, 24 + focal * y / z], 1) - pixels).max() < 0.01
            )


@pytest.mark.parametrize("source", [{"depth": ["exr"]}, {"depth": ["png"]}, {"distance": ["exr"]}])
@pytest.mark.parametrize(
    "camera",
    [{"K": OFF_CENTRE, "distortion": [-0.2, 0.05, 0.01, -0.02]}, {"model": "orthographic"}],
)
def test_starting_points_lie_on_the_surface(dataset, export, source, camera):
    folder, records = dataset(cube_job(camera, {"color": ["png"]} | source))
    points = read_points(export(folder, "nerfstudio") / "points3d.ply")
    assert len(points) == sum(record["objects"][0]["pixels"] for record in records[:6])
    assert np.abs(np.abs([points[axis] for axis in "xyz"]).max(0) - HALF_SIDE).max() < 0.0006
    assert np.median(points["red"]) > np.median(points["green"]) > np.median(points["blue"])


@pytest.mark.parametrize(
    ("distortion", "model"),
    [
        ([0, 0, 0, 0], "PINHOLE"),
        ([-0.2, 0.05, 0.01, -0.02], "OPENCV"),
        ([-0.2, 0.05, 0.01, -0.02, 0.1, 0.1, 0.02, 0.01], "FULL_OPENCV"),
    ],
)
def test_colmap_shows_each_point_at_its_pixel(dataset, export, distortion, model):
    folder, records = dataset(cube_job({"K": OFF_CENTRE, "distortion": distortion}))
    out = export(folder, "colmap")
    found = pycolmap.Reconstruction(out / "sparse/0")
    assert [camera.model.name for camera in found.cameras.values()] == [model]
    assert found.num_reg_images() == len(records)
    for record in records:
        image = found.find_image_with_name(f"{record['id']:09}.png")
        assert (out / "images" / image.name).samefile(path_of(folder, record, "color.png"))
        points, pixels = seen_points(folder, record)
        assert np.abs(np.array([image.project_point(p) for p in points]) - pixels).max() < 0.01
    assert found.num_points3D() == found.compute_num_observations() > 1000
    found.update_point_3d_errors()
    assert max(point.error for point in found.points3D.values()) < 0.01
    assert (out / "sparse/0/test.txt").read_text().split() == [f"{i:09}.png" for i in range(6, 10)]


def test_nerfstudio_has_millimetres_masks_and_splits(dataset, export):
    outputs = {"color": ["png"], "depth": ["exr", "png"], "instance": ["png"]}
    lens = {"K": OFF_CENTRE, "distortion": [0.1, 0.02, 0.003, 0.004, 0.05]}
    folder, records = dataset(cube_job(lens, outputs, {"depth_scale": 0.01}))
    out = export(folder, "nerfstudio")
    meta = json.loads((out / "transforms.json").read_text())
    for frame, record in zip(meta["frames"], records, strict=True):
        depth = with_openexr(str(path_of(folder, record, "depth.exr")))
        assert np.abs(with_pillow(out / frame["depth_file_path"]) - 1000 * depth).max() <= 0.501
        assert (with_pillow(out / frame["mask_path"]) == 255 * (depth > 0)).all()
        assert [frame[key] for key in ("fl_x", "fl_y", "cx", "cy", "w", "h")] == [
            45,
            51,
            14.3,
            26.8,
            32,
            48,
        ]
        assert [frame[key] for key in ("k1", "k2", "p1", "p2", "k3")] == lens["distortion"]
        assert frame["file_path"] in meta[record["split"] + "_filenames"]
    assert [len(meta[f"{split}_filenames"]) for split in ("train", "val", "test")] == [6, 4, 4]
    assert not (export(folder, "nerfstudio", "--masks", "none", name="bare") / "masks").exists()
    mask = with_pillow(
        export(folder, "nerfstudio", "--masks", "alpha", name="a") / "masks/000000000.png"
    )
    assert (
        mask == 255 * (with_pillow(path_of(folder, records[0], "color.png"))[..., 3:] > 127)
    ).all()


@pytest.mark.parametrize("stored", ["png", "exr"])
def test_coco_masks_and_boxes_are_those_of_the_instance_pass(dataset, export, stored):
    job = cube_job(outputs={"color": ["png"], "instance": [stored]}, draws=30)
    job["scene"]["objects"] |= {
        "ball": {"shape": "sphere", "scale": 0.4, "category": "ball"},
        "room": {"shape": "cube", "scale": 9, "category": "räum"},
    }
    job["parameters"] = {"objects.ball.position": {"uniform": [[-1, -1, -1], [1, 1, 1]]}}
    folder, records = dataset(job)
    out = export(folder, "coco")
    for split in ("train", "test"):
        coco = COCO(out / f"annotations/instances_{split}.json")
        own = [record for record in records if record["split"] == split]
        assert sorted(coco.imgs) == [record["id"] for record in own]
        for record in own:
            assert (out / split / coco.imgs[record["id"]]["file_name"]).samefile(
                path_of(folder, record, "color.png")
            )
            read = with_pillow if stored == "png" else with_openexr
            ids = read(str(path_of(folder, record, f"instance.{stored}")))[..., 0]
            objects = [each for each in record["objects"] if each["category"] and each["pixels"]]
            for annotation, each in zip(coco.imgToAnns[record["id"]], objects, strict=True):
                expected = coco_masks.encode(np.asfortranarray(ids == each["id"], "u1"))
                assert annotation["segmentation"]["counts"] == expected["counts"].decode()
                assert annotation["segmentation"]["size"] == expected["size"]
                assert annotation["bbox"] == coco_masks.toBbox(expected).tolist()
                assert annotation["area"] == coco_masks.area(expected)
                assert coco.cats[annotation["category_id"]]["name"] == each["category"]
    scoring = COCOeval(coco, coco.loadRes([each | {"score": 1} for each in coco.anns.values()]))
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    assert scoring.stats[0] == pytest.approx(1)


@pytest.mark.parametrize(
    "settings", [{}, {"background": [0.2, 0.5, 1]}, {"exposure": 1, "tone_curve": "aces"}]
)
def test_exr_colour_becomes_the_png_that_the_render_would_write(dataset, export, settings):
    folder, records = dataset(cube_job(render=settings))
    joined = settings | {"exr": {"multichannel": True}}
    job = cube_job(None, {"color": ["exr"], "depth": ["exr"]}, joined, frames_per_tar=4)
    out = export(dataset(job, name="packed")[0], "nerf")
    expected = with_pillow(path_of(folder, records[3], "color.png")).astype(int)
    assert np.abs(with_pillow(out / "train/r_3.png") - expected).max() <= 1
    points = read_points(out / "points3d.ply")
    assert np.abs(np.abs([points[axis] for axis in "xyz"]).max(0) - HALF_SIDE).max() < 1e-4


def test_a_background_is_blended_as_trainers_do(dataset, export):
    folder, records = dataset(cube_job())
    rgba = with_pillow(path_of(folder, records[0], "color.png")) / 255
    expected = rgba[..., :3] * rgba[..., 3:] + np.array([1, 0.5, 0]) * (1 - rgba[..., 3:])
    found = with_pillow(export(folder, "nerf", "--background", "1,0.5,0") / "train/r_0.png")
    assert np.abs(found - 255 * expected).max() <= 0.501


def test_variants_get_a_folder_each_and_failed_frames_are_left_out(dataset, export, tmp_path):
    (tmp_path / "a.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 1\nf 1 2 3\n")
    (tmp_path / "b.obj").write_text("f 1 2 3\n")
    shutil.copy(tmp_path / "a.obj", tmp_path / "c.obj")
    job = cube_job(parameters={"objects.extra.file": {"each": {"files": "*.obj"}}})
    job["scene"]["objects"]["extra"] = {}
    folder, records = dataset(job, code=3)
    out = export(folder, "nerf", code=3)
    assert sorted(path.name for path in out.iterdir()) == ["000000", "000002", "variants.jsonl"]
    index = [json.loads(line) for line in (out / "variants.jsonl").read_text().splitlines()]
    assert {each["folder"]: each["parameters"]["objects.extra.file"] for each in index} == {
        "000000": "a.obj",
        "000002": "c.obj",
    }
    one = export(folder, "nerf", "--variants", "2", "--copy", name="one") / "train/r_0.png"
    assert not one.samefile(path_of(folder, records[20], "color.png"))
    assert one.read_bytes() == path_of(folder, records[20], "color.png").read_bytes()
    assert "are 0 to 2" in export(folder, "nerf", "--variants", "3", code=2, name="none")


@pytest.mark.parametrize(
    ("layout", "job", "words"),
    [
        ("nerf", cube_job({"K": [[45, 0, 15], [0, 45, 24], [0, 0, 1]]}), "off the centre"),
        ("nerf", cube_job({"K": [[45, 0, 16], [0, 46, 24], [0, 0, 1]]}), "focal lengths"),
        ("nerf", cube_job({"distortion": [0.1, 0, 0, 0]}), "distortion"),
        (
            "nerf",
            cube_job(
                views={
                    "sampler": "orbit",
                    "count": 2,
                    "distance": 3,
                    "fov_x": {"uniform": [30, 60]},
                }
            ),
            "field of view",
        ),
        (
            "nerf",
            cube_job(views={"sampler": "orbit", "count": 2, "distance": 3, "split": "../up"}),
            "split",
        ),
        ("nerf", cube_job(outputs={"depth": ["exr"]}), "--set 'outputs.color="),
        ("colmap", cube_job({"model": "orthographic"}), "Use --format nerfstudio"),
        ("colmap", cube_job({"K": [[45, 1, 16], [0, 45, 24], [0, 0, 1]]}), "skew"),
        ("nerfstudio", cube_job({"distortion": [0, 0, 0, 0, 0, 0.1, 0, 0]}), "Use --format colmap"),
        ("coco", cube_job(), """'outputs.instance=["png"]', and give its objects a "category"""),
        ("coco", cube_job(outputs={"color": ["png"], "instance": ["png"]}), '"category"'),
    ],
)
def test_what_a_format_cannot_express_is_refused(dataset, export, layout, job, words):
    folder, _ = dataset(job)
    message = export(folder, layout, code=2)
    assert words in message
    assert str(folder) in message


@pytest.mark.parametrize("layout", ["nerf", "nerfstudio"])
def test_a_trainer_needs_a_split_to_train_on(dataset, export, layout):
    folder, _ = dataset(cube_job(), "--set", "views.0.split=fit")
    assert "with --train" in export(folder, layout, code=2)
    name = "transforms_train.json" if layout == "nerf" else "transforms.json"
    meta = json.loads((export(folder, layout, "--train", "fit") / name).read_text())
    assert len(meta.get("train_filenames", meta["frames"])) == 6


def test_only_a_whole_dataset_is_exported_and_only_to_a_free_folder(dataset, export, raymill):
    folder, _ = dataset(cube_job(), "--frames", "0-6")
    assert "lacks 3 of 10 frames" in export(folder, "nerf", code=2)
    stale = (folder / "manifest.jsonl").read_bytes()
    out = export(folder, "nerf", "--partial", name="part")
    assert len(list(out.glob("*/*.png"))) == 7
    again = raymill("export", folder, "--format", "colmap", "--partial", "-o", out)
    assert again.returncode == 2
    assert "is not empty" in again.stderr
    for command in (("export", folder, "--format", "nerf", "--partial"), ("report", folder)):
        assert raymill(*command, "-o", "-").returncode == 2

    _, records = dataset(cube_job())
    whole = (folder / "manifest.jsonl").read_bytes()
    (folder / "manifest.jsonl").write_bytes(stale)
    assert "raymill merge" in export(folder, "nerf", code=2)
    shutil.rmtree(folder / "journals")
    (folder / "manifest.jsonl").write_bytes(whole[:-40])
    assert "manifest.jsonl: line 10" in export(folder, "nerf", code=2)
    (folder / "manifest.jsonl").write_bytes(whole)
    export(folder, "nerf", name="without journals")
    last = path_of(folder, records[9], "color.png")
    last.write_bytes(last.read_bytes()[:-4] + b"torn")
    assert "000000009.png: is damaged" in export(folder, "nerf", code=2)
