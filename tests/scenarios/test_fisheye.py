"""The fisheye is OpenCV's, goes beyond 180 degrees, and is carried by the exports that have one."""

import json

import cv2
import numpy as np
import pycolmap
import pytest
from exports import read_json, render_job
from pycocotools import mask as coco_mask

TERMS = [0.05, -0.012, 0.003, -0.0004]
K = [[41, 0, 66.5], [0, 43, 47], [0, 0, 1]]
POSE = {"position": [0.2, -0.3, 0.1], "look_at": [1, 0.4, 0.3], "roll": 20}


def room_job(camera, **objects):
    return {
        "scene": {
            "objects": {"room": {"shape": "cube", "scale": [2, 3, 1.5]}} | objects,
            "camera": POSE | {"model": "fisheye"} | camera,
        },
        "render": {"width": 128, "height": 96, "spp": 1, "bounces": 1},
        "outputs": {"color": ["png"], "position": ["exr"], "depth": ["exr"], "instance": ["png"]},
    }


def points_in_camera(dataset):
    (record,) = dataset.records
    points, pixels = dataset.seen_points(record)
    matrix = np.array(record["camera"]["world_to_camera"])
    return points @ matrix[:3, :3].T + matrix[:3, 3], pixels


def test_pixels_agree_with_cv2_fisheye(tmp_path):
    dataset = render_job(tmp_path, room_job({"K": K, "distortion": TERMS}))
    camera = dataset.records[0]["camera"]
    assert (camera["model"], camera["distortion"]) == ("fisheye", TERMS)
    points, pixels = points_in_camera(dataset)
    ahead = points[:, 2] > 0  # OpenCV divides by z.
    assert ahead.sum() > 10000
    matrix = np.array(camera["K"])
    matrix[:2, 2] -= 0.5
    projected, _ = cv2.fisheye.projectPoints(
        points[None, ahead], np.zeros(3), np.zeros(3), matrix, np.array(TERMS)
    )
    assert np.abs(projected[0] - pixels[ahead]).max() < 0.01


@pytest.mark.parametrize("terms", [[0, 0, 0, 0], [0.01, -0.001, 0, 0]])
def test_the_polynomial_goes_on_beyond_180_degrees(tmp_path, terms):
    dataset = render_job(tmp_path, room_job({"fov_x": 250, "distortion": terms}))
    points, pixels = points_in_camera(dataset)
    sideways = np.hypot(points[:, 0], points[:, 1])
    angle = np.arctan2(sideways, points[:, 2])
    assert np.degrees(angle).max() > 140

    def radius(angle):
        return angle * (1 + sum(k * angle ** (2 * i + 2) for i, k in enumerate(terms)))

    scale = 64 / radius(np.radians(125)) * radius(angle) / sideways
    assert np.abs(points[:, :2] * scale[:, None] + [63.5, 47.5] - pixels).max() < 0.01


def test_pixels_beyond_the_direction_straight_back_are_transparent(tmp_path):
    dataset = render_job(tmp_path, room_job({"fov_x": 360}))
    rows, columns = np.mgrid[:96, :128] + 0.5
    radius = np.hypot(columns - 64, rows - 48)
    (record,) = dataset.records
    assert np.array_equal(dataset.image(record, "instance.png")[..., 0] > 0, radius < 64)
    assert not dataset.image(record, "color.png")[radius > 66].any()


@pytest.mark.parametrize("position", [[1, 0.4, 0.3], [0, 0.8, 0], [-0.7, -0.3, 0.5], [0, -1, 0]])
def test_an_amodal_mask_is_the_whole_object_in_any_direction(tmp_path, position):
    box = {"shape": "cube", "scale": 0.15, "position": position}
    job = room_job({"fov_x": 340, "distortion": [0.01, 0, 0, 0]}, box=box)
    job["outputs"]["amodal"] = ["json"]
    dataset = render_job(tmp_path, job)
    (record,) = dataset.records
    runs = read_json(dataset.path(record, "amodal.json"))[0]
    seen = dataset.image(record, "instance.png")[..., 0] == 1
    assert seen.sum() > 20
    assert np.array_equal(coco_mask.decode(coco_mask.frPyObjects(runs, *runs["size"])), seen)


def test_fit_frames_the_subject(tmp_path):
    job = room_job({})
    job["scene"]["objects"] = {"ball": {"shape": "sphere"}}
    job["scene"]["camera"] = {"model": "fisheye", "fov_x": 60, "distance": "fit"}
    _, _, _, height = render_job(tmp_path, job).records[0]["objects"][0]["bbox"]
    assert height == pytest.approx(96 / 1.08, abs=1.5)


def test_colmap_projects_points_to_their_pixels(tmp_path):
    dataset = render_job(tmp_path, room_job({"K": K, "distortion": TERMS}))
    model = pycolmap.Reconstruction(dataset.export("colmap") / "sparse/0")
    assert "ends at 180 degrees" in dataset.messages
    (camera,) = model.cameras.values()
    assert camera.model.name == "OPENCV_FISHEYE"
    points, pixels = points_in_camera(dataset)
    ahead = points[:, 2] > 0.01
    assert np.abs(camera.img_from_cam(points[ahead]) - 0.5 - pixels[ahead]).max() < 0.01
    cloud = np.array([point.xyz for point in model.points3D.values()])
    assert len(cloud) > 1000
    assert np.allclose(np.abs(cloud / [2, 3, 1.5]).max(axis=1), 1, atol=1e-3)


def test_a_nerfstudio_export_gives_back_the_same_camera(tmp_path):
    job = room_job({"K": K, "distortion": TERMS})
    first = render_job(tmp_path, job)
    transforms = first.export("nerfstudio") / "transforms.json"
    written = read_json(transforms)
    assert written["camera_model"] == "OPENCV_FISHEYE"
    assert [written["frames"][0][f"k{i}"] for i in (1, 2, 3, 4)] == TERMS
    del job["scene"]["camera"]
    again = render_job(tmp_path, job | {"views": {"sampler": "list", "file": str(transforms)}})
    before, after = (dataset.records[0]["camera"] for dataset in (first, again))
    assert after["model"] == "fisheye"
    for key in ("K", "distortion", "world_to_camera"):
        assert np.allclose(before[key], after[key])


def test_a_layout_without_a_fisheye_refuses_one(tmp_path):
    assert "a fisheye camera" in render_job(tmp_path, room_job({})).refusal("nerf")


@pytest.mark.parametrize(
    ("camera", "cause"),
    [
        ({"distortion": [0, 0, 0, 0, 0]}, "distortion: must be a fisheye's four numbers"),
        ({"distortion": [-0.3, 0, 0, 0]}, "folds over at a field of view of 121 degrees"),
        ({"aperture_radius": 0.1}, "aperture_radius"),
        ({"model": "pinhole", "fov_x": 200}, "179.9"),
    ],
)
def test_a_lens_that_cannot_be_is_refused(raymill, tmp_path, camera, cause):
    (tmp_path / "job.json").write_text(json.dumps(room_job(camera)))
    result = raymill("plan", tmp_path / "job.json")
    assert result.returncode == 2
    assert cause in result.stderr
