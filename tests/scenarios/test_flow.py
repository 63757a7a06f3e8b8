"""Flow and tracks of rigid objects and the sky agree with the manifest's poses and cameras."""

import cv2
import numpy as np
import pytest
from clips import (
    LABELS,
    carried,
    keys,
    project,
    project_local,
    rays_through,
    render_clips,
    tracked_points,
    tracks_of,
    transformed,
)
from devices import on_each_device

LENSES = {
    "pinhole": {"fov_x": keys((0, 60), (1, 50))},
    "opencv": {"fov_x": 60, "distortion": [-0.1, 0.03, 0.004, -0.002]},
    "fisheye": {"model": "fisheye", "fov_x": 200, "distortion": [0.02, -0.003, 0, 0]},
    "orthographic": {"model": "orthographic", "ortho_width": 5},
    "equirectangular": {"model": "equirectangular"},
}


def moving_job(lens):
    box = {
        "shape": "cube",
        "scale": keys((0, [0.5, 0.4, 0.3]), (1, [0.3, 0.6, 0.4])),
        "position": keys((0, [0, -0.6, 0.5]), (1, [0.3, 0.8, 0.9]), interpolation="smooth"),
        "rotation": keys((0, [0, 10, 0]), (1, [40, 10, 100])),
    }
    ball = {"shape": "sphere", "scale": 0.4, "position": keys((0, [1, 1, 0.5]), (1, [1, -1, 0.5]))}
    camera = {"position": keys((0, [4, 0, 2]), (1, [3, 1.5, 2.5])), "look_at": [0, 0, 0.6]}
    return {
        "scene": {
            "objects": {"floor": {"shape": "rectangle", "scale": 2}, "box": box, "ball": ball},
            "camera": camera | lens,
        },
        "time": {"steps": 3, "fps": 6, "shutter": 0.5},
        "render": {"width": 192, "height": 96, "spp": 1, "bounces": 1},
        "outputs": LABELS | {"tracks": ["npy"]},
    }


def step_pairs(records):
    for earlier, later in zip(records, records[1:], strict=False):
        yield earlier, later, "flow.exr"
        yield later, earlier, "flow_backward.exr"


@on_each_device
@pytest.mark.parametrize("model", LENSES)
def test_flow_agrees_with_the_manifests_poses(tmp_path, device, model):
    dataset = render_clips(tmp_path, moving_job(LENSES[model]), device=device)
    for record, other, name in step_pairs(dataset.records):
        points, pixels = dataset.seen_points(record)
        ids = dataset.image(record, "instance.png")[pixels[:, 1], pixels[:, 0], 0]
        assert set(ids) == {1, 2, 3}
        expected = project(other["camera"], carried(points, ids, record, other)) - (pixels + 0.5)
        flow = dataset.image(record, name)[pixels[:, 1], pixels[:, 0], :2]
        assert np.abs(expected).max() > 1
        assert np.abs(flow - expected).max() < 0.01


@on_each_device
@pytest.mark.parametrize("model", ["pinhole", "equirectangular"])
def test_the_sky_flows_with_the_cameras_turn_alone(tmp_path, device, model):
    dataset = render_clips(tmp_path, moving_job(LENSES[model]), device=device)
    for record, other, name in step_pairs(dataset.records):
        rows, columns = np.nonzero(dataset.image(record, "instance.png")[..., 0] == 0)
        pixels = np.stack([columns, rows], 1) + 0.5
        rays = rays_through(record["camera"], pixels)
        if model == "equirectangular":
            right, down = rays[:, 0], rays[:, 1]
            rays = np.c_[np.sin(right) * np.cos(down), np.sin(down), np.cos(right) * np.cos(down)]
        own, others = (np.array(r["camera"]["world_to_camera"])[:3, :3] for r in (record, other))
        expected = project_local(other["camera"], rays @ own @ others.T) - pixels
        assert np.abs(expected).max() > 1
        assert np.abs(dataset.image(record, name)[rows, columns, :2] - expected).max() < 0.01


@on_each_device
@pytest.mark.parametrize("model", ["pinhole", "fisheye", "orthographic"])
def test_forward_and_backward_flow_cancel_where_both_are_visible(tmp_path, device, model):
    job = moving_job(LENSES[model])
    job["render"] |= {"width": 768, "height": 384}
    dataset = render_clips(tmp_path, job, device=device)
    first, second, _ = dataset.records
    forward, backward = dataset.image(first, "flow.exr"), dataset.image(second, "flow_backward.exr")
    rows, columns = np.nonzero(forward[..., 2])
    landing = np.stack([columns, rows], 1) + forward[rows, columns, :2]
    inside = (landing > 1).all(1) & (landing < [765, 381]).all(1)
    (x, y), (u, v) = landing[inside].astype(int).T, (landing[inside] % 1).T[..., None]
    back = (1 - v) * ((1 - u) * backward[y, x] + u * backward[y, x + 1])
    back += v * ((1 - u) * backward[y + 1, x] + u * backward[y + 1, x + 1])
    # Interpolation between pixels holds only away from outlines and creases.
    is_smooth = np.abs(cv2.Laplacian(backward, -1)).max(2) < 0.02
    usable = (cv2.erode(np.uint8(is_smooth), np.ones((3, 3)))[y, x] > 0) & (back[:, 2] > 0.999)
    assert usable.mean() > 0.85
    assert np.abs(forward[rows, columns, :2][inside] + back[:, :2])[usable].max() < 0.01


@on_each_device
def test_a_point_is_hidden_by_what_covers_it_one_step_later(tmp_path, device):
    # The card is a thousandth of their distance above the floor, and four pixels wide.
    card = {"shape": "rectangle", "scale": [2, 9, 1]}
    card["position"] = keys((0, [-4, 0, 0.01]), (1, [2, 0, 0.01]))
    camera = {"model": "orthographic", "ortho_width": 16, "position": [0, 0, 10]}
    job = {
        "scene": {
            "objects": {"floor": {"shape": "rectangle", "scale": 20}, "card": card},
            "camera": camera | {"look_at": [0, 0, 0], "up": [0, 1, 0]},
        },
        "time": {"steps": 2, "fps": 1},
        "render": {"width": 16, "height": 2, "spp": 1},
        "outputs": LABELS,
    }
    dataset = render_clips(tmp_path, job, device=device)
    first, second = dataset.records
    forward, backward = dataset.image(first, "flow.exr"), dataset.image(second, "flow_backward.exr")
    assert forward[0, :, 0] == pytest.approx([0] * 2 + [6] * 4 + [0] * 10, abs=1e-4)
    assert forward[0, :, 2].tolist() == [1] * 8 + [0] * 4 + [1] * 4
    assert backward[0, :, 0] == pytest.approx([0] * 8 + [-6] * 4 + [0] * 4, abs=1e-4)
    assert backward[0, :, 2].tolist() == [1] * 2 + [0] * 4 + [1] * 10


@on_each_device
@pytest.mark.parametrize("model", LENSES)
def test_a_track_stays_on_its_point_and_says_when_it_is_hidden(tmp_path, device, model):
    job = moving_job(LENSES[model]) | {"time": {"steps": 6, "fps": 5}}
    job["outputs"] = {"depth": ["exr"], "tracks": ["npy"]}
    job["render"] |= {"width": 768, "height": 384, "tracks": 300}
    dataset = render_clips(tmp_path, job, device=device)
    first, *others = dataset.records
    points = tracked_points(first, tracks_of(dataset, first))
    assert points.shape == (300, 3)
    ids = np.zeros(300, int)
    for each in first["objects"]:
        local = transformed(np.linalg.inv(each["object_to_world"]), points)
        distance = {
            "floor": np.abs(local[:, 2]),
            "box": np.abs(np.abs(local).max(1) - 1),
            "ball": np.abs(np.linalg.norm(local, axis=1) - 1),
        }[each["name"]]
        ids[distance < (2e-3 if each["name"] == "ball" else 1e-4)] = each["id"]
    assert set(ids) == {1, 2, 3}
    was_hidden = False
    for record in others:
        tracks = tracks_of(dataset, record)
        expected = project(record["camera"], carried(points, ids, first, record))
        assert np.abs(tracks[:, :2] - expected).max() < 0.01
        inside = (tracks[:, :2] > 0).all(1) & (tracks[:, :2] < [768, 384]).all(1)
        assert not tracks[~inside, 3].any()
        if model == "equirectangular":  # A panorama has distances in place of depths.
            continue
        depth = dataset.image(record, "depth.exr")[..., 0]
        x, y = tracks[inside, :2].astype(int).T
        block = np.ones((3, 3))
        nearest, farthest = cv2.erode(depth, block)[y, x], cv2.dilate(depth, block)[y, x]
        _, _, z, visible = tracks[inside].T
        behind = (z > farthest + 0.05) & (nearest > 0)
        assert not visible[behind].any()
        assert visible[(z < farthest) & (farthest - nearest < 0.05)].all()
        was_hidden |= behind.any()
    assert was_hidden or model == "equirectangular"
