"""A rig turns each view into one for each of its cameras."""

import json

import cv2
import numpy as np
import pytest
from exports import render_job

STEREO = {"right": {"offset": [0.12, 0, 0]}, "left": {}}


def job_with(rig, **keys):
    views = {"sampler": "random", "count": 2, "distance": 4, "fov_x": 50}
    return {
        "scene": {"objects": {"ball": {"shape": "sphere"}}, "environment": {"color": 1}},
        "views": views | ({} if rig is None else {"rig": rig}),
        "render": {"width": 64, "height": 48, "spp": 1, "bounces": 1},
        "outputs": {"color": ["exr"], "position": ["exr"], "depth": ["exr"]},
    } | keys


def pose_of(record):
    return np.array(record["camera"]["world_to_camera"])


def opencv_matrix(record):
    return np.array(record["camera"]["K"]) - [[0, 0, 0.5], [0, 0, 0.5], [0, 0, 0]]


def test_views_follow_the_byte_order_of_the_cameras_names(tmp_path):
    records = render_job(tmp_path, job_with(STEREO)).records
    assert [(each["view"], each["rig_view"], each["rig_camera"]) for each in records] == [
        (0, 0, "left"),
        (1, 0, "right"),
        (2, 1, "left"),
        (3, 1, "right"),
    ]
    alone = render_job(tmp_path, job_with(None)).records
    assert "rig_camera" not in alone[0]
    assert np.allclose([pose_of(each) for each in records[::2]], [pose_of(each) for each in alone])


def test_opencvs_stereo_geometry_recovers_the_depth(tmp_path):
    dataset = render_job(tmp_path, job_with(STEREO))
    left, right = dataset.records[2:]
    relative = pose_of(right) @ np.linalg.inv(pose_of(left))
    assert np.allclose(relative[:3], np.c_[np.eye(3), [-0.12, 0, 0]])
    to_depth = cv2.stereoRectify(
        opencv_matrix(left),
        None,
        opencv_matrix(right),
        None,
        (64, 48),
        relative[:3, :3].copy(),
        relative[:3, 3:].copy(),
    )[4]

    # Each row is an epipolar line, so a point is matched within the right image's own row.
    seen_left, seen_right = (dataset.image(each, "position.exr") for each in (left, right))
    across = pose_of(left)[0, :3]
    disparity = np.zeros((48, 64), np.float32)
    for row in range(18, 30):
        columns = np.flatnonzero(seen_right[row].any(axis=1))
        curve = np.polyfit(seen_right[row, columns[4:-4]] @ across, columns[4:-4], 6)
        disparity[row, 26:38] = np.arange(26, 38) - np.polyval(
            curve, seen_left[row, 26:38] @ across
        )
    recovered = cv2.reprojectImageTo3D(disparity, to_depth)[18:30, 26:38, 2]
    assert np.allclose(recovered, dataset.image(left, "depth.exr")[18:30, 26:38, 0], rtol=2e-3)


def test_offset_and_rotation_are_in_the_drawn_cameras_opencv_axes(tmp_path):
    rig = {"a": {}, "b": {"offset": [1, 2, 3], "rotation": [0, 90, 0], "fov_x": 90}}
    first, second = render_job(tmp_path, job_with(rig)).records[:2]
    second_to_first = pose_of(first) @ np.linalg.inv(pose_of(second))
    assert np.allclose(second_to_first[:3, 3], [1, 2, 3])
    assert np.allclose(second_to_first[:3, 2], [1, 0, 0])
    assert second["camera"]["K"][0][0] == pytest.approx(32)


def test_the_cameras_share_a_views_values_and_have_noise_of_their_own(tmp_path):
    strength = {"environment.strength": {"uniform": [1, 2], "per": ["view"]}}
    dataset = render_job(tmp_path, job_with({"a": {}, "b": {}}, parameters=strength))
    a, b, c, d = dataset.records
    assert a["parameters"] == b["parameters"] != c["parameters"] == d["parameters"]
    assert np.array_equal(dataset.image(a, "depth.exr"), dataset.image(b, "depth.exr"))
    assert not np.array_equal(dataset.image(a, "color.exr"), dataset.image(b, "color.exr"))


def test_a_baseline_may_be_drawn(tmp_path):
    offset = {"uniform": [[0.1, 0, 0], [0.2, 0, 0]]}
    records = render_job(tmp_path, job_with({"a": {}, "b": {"offset": offset}})).records
    baselines = [(pose_of(a) - pose_of(b))[0, 3] for a, b in (records[:2], records[2:])]
    assert all(0.1 < baseline < 0.2 for baseline in baselines)
    assert baselines[0] != pytest.approx(baselines[1])


@pytest.mark.parametrize(
    ("rig", "cause"), [({}, "needs named cameras"), ({"a": {"ofset": [1, 0, 0]}}, '"offset"?')]
)
def test_a_faulty_rig_is_refused(raymill, tmp_path, rig, cause):
    (tmp_path / "job.json").write_text(json.dumps(job_with(rig)))
    result = raymill("plan", tmp_path / "job.json")
    assert result.returncode == 2
    assert cause in result.stderr
