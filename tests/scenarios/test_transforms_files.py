"""The lens keys of instant-ngp and nerfstudio are honoured, or refused by name."""

import json

import numpy as np
import pytest

POSE = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 4], [0, 0, 0, 1]]
MOVED = [[1, 0, 0, 1], *POSE[1:]]


@pytest.fixture
def plan(raymill, tmp_path):
    def run(top, frame=None, code=0):
        transforms = top | {"frames": [{"transform_matrix": POSE} | (frame or {})]}
        (tmp_path / "transforms.json").write_text(json.dumps(transforms))
        job = {
            "scene": {},
            "views": {"sampler": "list", "file": "transforms.json"},
            "render": {"width": 200, "height": 100},
        }
        (tmp_path / "job.json").write_text(json.dumps(job))
        result = raymill("plan", tmp_path / "job.json")
        assert result.returncode == code, result.stderr
        return json.loads(result.stdout)["camera"] if code == 0 else None, result.stderr

    return run


@pytest.mark.parametrize(
    ("top", "frame", "fx", "fy"),
    [
        ({"x_fov": 90}, {}, 100, 100),
        ({"y_fov": 90}, {}, 50, 50),
        ({"x_fov": 90, "y_fov": 60, "w": 800, "h": 400}, {}, 100, 50 * np.sqrt(3)),
        ({"fl_x": 7}, {"x_fov": 90}, 100, 100),
        ({"x_fov": 90, "fl_x": 100}, {}, 100, 100),
    ],
)
def test_x_fov_and_y_fov_are_in_degrees(plan, top, frame, fx, fy):
    camera, messages = plan(top, frame)
    assert np.allclose(camera["K"], [[fx, 0, 100], [0, fy, 50], [0, 0, 1]])
    assert "warning" not in messages


def test_distortion_params_are_put_into_opencvs_order(plan):
    terms = {"distortion_params": [0.1, 0.2, 0.3, 0, 0.04, 0.05]}
    for top, frame in ((terms, {}), ({"k1": 0.9}, terms)):
        assert plan({"fl_x": 99} | top, frame)[0]["distortion"][:5] == [0.1, 0.2, 0.04, 0.05, 0.3]


def test_is_fisheye_takes_four_radial_terms(plan):
    camera = plan({"is_fisheye": True, "fl_x": 99, "k1": 0.1, "k4": 0.002})[0]
    assert (camera["model"], camera["distortion"]) == ("fisheye", [0.1, 0, 0, 0.002])


def test_latlong_is_a_panorama(plan):
    assert plan({"latlong": True})[0]["model"] == "equirectangular"


@pytest.mark.parametrize(
    "keys",
    [
        {"ftheta_p1": 0.001, "ftheta_p0": 0},
        {"distortion_params": [0.1, 0, 0, 0.2, 0, 0]},
        {"distortion_params": [0.1, 0.2, 0, 0]},
        {"x_fov": 30},
        {"k5": 0.1},
        {"fisheye_crop_radius": 90},
        {"rolling_shutter": [0, 0, 1, 0]},
        {"transform_matrix_end": MOVED},
        {"orthographic": True},
        {"equirectangular": True},
        {"camera_type": "fisheye"},
    ],
    ids=lambda keys: next(iter(keys)),
)
def test_a_lens_that_raymill_cannot_follow_is_refused_by_its_key(plan, keys):
    message = plan({}, {"fl_x": 100} | keys, code=2)[1]
    assert f"transforms.json: frames[0].{next(iter(keys))}" in message


def test_keys_that_are_switched_off_change_nothing(plan):
    off = {"is_fisheye": False, "k4": 0, "k5": 0.0, "rolling_shutter": [0, 0, 0, 0]}
    assert plan({"fl_x": 99} | off, {"transform_matrix_end": POSE}) == plan({"fl_x": 99})


def test_a_file_without_a_known_focal_length_is_warned_of(plan):
    assert "gets the default lens" in plan({"focal": 99})[1]
