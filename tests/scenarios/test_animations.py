"""Animated files are posed as the glTF specification says."""

import json
from pathlib import Path

import numpy as np
import pytest
from clips import (
    LABELS,
    checksums,
    keys,
    pose_of,
    project,
    render_clips,
    tracked_points,
    tracks_of,
    transformed,
)
from conftest import ROOT
from devices import on_each_device
from exports import REFUSED, write_obj
from one_file import inspect
from rigs import Rig, locate

ANIMATED = ROOT / "scenes/animated"
ASSIMP_MODELS = Path("/usr/share/assimp/models")


def rig_job(file, **settings):
    return {
        "scene": {"objects": {"rig": {"file": file, "animation": "Dance"} | settings}},
        "views": {"sampler": "orbit", "count": 1, "distance": 4, "motion": {"azimuth": 20}},
        "time": {"steps": 6, "fps": 3, "shutter": 0.5},
        "render": {"width": 128, "height": 128, "spp": 1, "bounces": 1},
        "outputs": LABELS | {"tracks": ["npy"]},
    }


def in_world(rig, record, start=0):
    return transformed(pose_of(record, "rig"), rig.triangles(start + record["time"]))


def points_at(triangles, places):
    return np.einsum("pc,pca->pa", places[1], triangles[places[0]])


@on_each_device
@pytest.mark.parametrize("interpolation", ["LINEAR", "STEP", "CUBICSPLINE"])
def test_tracks_and_flow_follow_an_independent_skinning(tmp_path, device, interpolation):
    rig = Rig(interpolation)
    settings = {"animation_time": 0.1, "rotation": keys((0, [0, 0, 0]), (2, [30, 0, 50]))}
    job = rig_job(rig.write(tmp_path / "rig.gltf"), **settings)
    dataset = render_clips(tmp_path, job, device=device)
    records = dataset.records
    posed = [in_world(rig, record, 0.1) for record in records]
    tracked = locate(posed[0], tracked_points(records[0], tracks_of(dataset, records[0])))
    assert 0.05 < np.mean(tracked[0] >= len(rig.faces)) < 0.95  # Both parts have tracks.
    for step, record in enumerate(records):
        expected = project(record["camera"], points_at(posed[step], tracked))
        assert np.abs(tracks_of(dataset, record)[:, :2] - expected).max() < 0.01
        points, pixels = dataset.seen_points(record)
        seen = locate(posed[step], points)
        for other, name in ((step + 1, "flow.exr"), (step - 1, "flow_backward.exr")):
            if 0 <= other < len(records):
                there = project(records[other]["camera"], points_at(posed[other], seen))
                flow = dataset.image(record, name)[pixels[:, 1], pixels[:, 0], :2]
                assert np.abs(pixels + 0.5 + flow - there).max() < 0.01


@on_each_device
def test_animation_time_poses_an_object_in_a_job_without_time(tmp_path, device):
    rig = Rig()
    job = rig_job(rig.write(tmp_path / "rig.gltf"), animation=1)
    del job["time"], job["views"]["motion"]
    job["parameters"] = {"objects.rig.animation_time": {"each": [0.2, 0.9, 1.7]}}
    dataset = render_clips(tmp_path, job | {"outputs": {"position": ["exr"]}}, device=device)
    for record, seconds in zip(dataset.records, [0.2, 0.9, 1.7], strict=True):
        points, _ = dataset.seen_points(record)
        assert len(points) > 500
        assert "step" not in record
        locate(transformed(pose_of(record, "rig"), rig.triangles(seconds)), points)


def test_keyframes_on_animation_time_can_hold_the_last_pose(tmp_path):
    rig = Rig()
    job = rig_job(rig.write(tmp_path / "rig.gltf"), animation_time=keys((1.49, 0), (101.49, -100)))
    dataset = render_clips(tmp_path, job | {"time": {"steps": 4, "fps": 1}})
    for record in dataset.records:
        posed = transformed(pose_of(record, "rig"), rig.triangles(min(record["time"], 1.49)))
        locate(posed, dataset.seen_points(record)[0])


def test_normalize_uses_the_box_of_the_whole_animation(tmp_path):
    rig = Rig()
    job = rig_job(rig.write(tmp_path / "rig.gltf"), normalize=True)
    records = render_clips(tmp_path, job | {"outputs": {"depth": ["exr"]}}).records
    assert all(np.array_equal(pose_of(r, "rig"), pose_of(records[0], "rig")) for r in records)
    times = np.r_[np.linspace(0, 1.4999, 200), 0.375, 1]
    points = np.concatenate([in_world(rig, records[0], t).reshape(-1, 3) for t in times])
    assert np.ptp(points, axis=0).max() == pytest.approx(1, abs=0.002)
    assert points.min(0) + points.max(0) == pytest.approx([0, 0, 0], abs=0.002)


@on_each_device
def test_normals_follow_the_skin(tmp_path, device):
    job = rig_job(str(ANIMATED / "tentacle.gltf"), animation="Curl", animation_time=0.5)
    job["views"] |= {"distance": 2, "azimuth": -90, "look_at": [0, 0, 0.4]}
    job |= {"time": {"steps": 1}, "outputs": {"position": ["exr"], "normal": ["exr"]}}
    dataset = render_clips(tmp_path, job, device=device)
    position, normal = (dataset.image(dataset.records[0], f"{n}.exr") for n in job["outputs"])
    down, right = position[1:, :-1] - position[:-1, :-1], position[:-1, 1:] - position[:-1, :-1]
    inside = (np.linalg.norm([down, right], axis=3).max(0) < 0.03) & position[:-1, :-1].any(2)
    facing = np.cross(down, right)[inside]
    cosines = (facing * normal[:-1, :-1][inside]).sum(1) / np.linalg.norm(facing, axis=1)
    assert len(cosines) > 500
    assert np.quantile(cosines, 0.05) > 0.9


def test_inspect_lists_the_animations_and_their_lengths(tmp_path):
    Rig().write(tmp_path / "rig.gltf")
    listed = inspect(tmp_path / "rig.gltf")["animations"]
    assert listed == [{"name": "Nod", "seconds": 1}, {"name": "Dance", "seconds": 1.5}]


@pytest.mark.parametrize("animation", ["Danse", 2])
def test_an_unknown_animation_is_an_error_that_lists_the_known_ones(tmp_path, animation):
    job = rig_job(Rig().write(tmp_path / "rig.gltf"), animation=animation)
    message = render_clips(tmp_path, job, code=REFUSED).messages
    assert all(word in message for word in ("rig.gltf", '"Nod"', '"Dance"'))


def test_a_listed_file_without_the_animation_stands_still_with_a_warning(tmp_path):
    files = [Rig().write(tmp_path / "rig.gltf"), write_obj(tmp_path / "still.obj").name]
    job = rig_job(files[0], normalize=True)
    job["parameters"] = {"objects.rig.file": {"each": files}}
    del job["views"]["motion"]
    dataset = render_clips(tmp_path, job)
    flows = [np.abs(dataset.image(r, "flow.exr")[..., :2]).max() for r in dataset.records]
    assert min(flows[:6]) > 1
    assert max(flows[6:]) == 0
    (warning,) = [line for line in dataset.messages.splitlines() if "still.obj" in line]
    assert "Dance" in warning


def test_copies_of_one_file_have_their_own_poses(tmp_path):
    rig = Rig()
    job = rig_job(rig.write(tmp_path / "rig.gltf"), position=[0, -0.8, 0])
    twin = job["scene"]["objects"]["rig"] | {"position": [0, 0.8, 0], "animation_time": 0.7}
    job["scene"]["objects"]["twin"] = twin
    dataset = render_clips(tmp_path, job)
    for record in dataset.records:
        ids = dataset.image(record, "instance.png")[..., 0]
        for each, start in zip(record["objects"], (0, 0.7), strict=True):
            posed = transformed(each["object_to_world"], rig.triangles(start + record["time"]))
            points, _ = dataset.seen_points(record, ids == each["id"])
            assert len(points) > 100
            locate(posed, points)


@pytest.mark.parametrize("name", ["FBX/huesitos.fbx", "FBX/animation_with_skeleton.fbx"])
def test_an_fbx_skeleton_moves_its_mesh(tmp_path, name):
    if not ASSIMP_MODELS.exists():
        pytest.skip("assimp-testmodels is not installed")
    job = rig_job(str(ASSIMP_MODELS / name), animation=0, normalize=True)
    job["views"] = {"sampler": "orbit", "count": 1, "distance": 2, "azimuth": -60}
    dataset = render_clips(tmp_path, job)
    tracks = np.stack([tracks_of(dataset, record) for record in dataset.records])
    travel = np.ptp(tracks[..., :2], axis=0).max(1)
    assert travel.max() > 2
    assert travel.min() < travel.max() / 2


def test_a_file_whose_animation_is_not_asked_for_keeps_its_rest_pose(tmp_path):
    document = json.loads((ANIMATED / "windmill.gltf").read_text())
    del document["animations"]
    (tmp_path / "plain.gltf").write_text(json.dumps(document))
    jobs = [rig_job(file) for file in (str(ANIMATED / "windmill.gltf"), "plain.gltf")]
    for job in jobs:
        del job["scene"]["objects"]["rig"]["animation"]
    assert checksums(render_clips(tmp_path, jobs[0])) == checksums(render_clips(tmp_path, jobs[1]))
