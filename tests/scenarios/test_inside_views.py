"""The sampler "inside", and cameras that are drawn again until they meet a set's "require"."""

import json
import lzma
import os
from pathlib import Path

import numpy as np
import pytest
import trimesh
from conftest import ROOT
from exports import SOME_FRAMES_FAILED, render_job

DATA = Path(os.environ.get("RAYMILL_TEST_DATA", ROOT.parent / "shared"))
SPONZA = DATA / "data/interior/sponza.glb.xz"

# The room spans 6 x 4 x 3 above the origin. The table's top is a sheet at a height of 0.7.
FURNISHED = {
    "room": {"shape": "cube", "scale": [3, 2, 1.5], "position": [0, 0, 1.5]},
    "table": {"shape": "rectangle", "position": [1, 0, 0.7]},
    "ball": {"shape": "sphere", "scale": 0.4, "position": [-2, 1, 1]},
}


def job_with(objects=None, **views):
    return {
        "scene": {"objects": objects or FURNISHED},
        "views": {"sampler": "inside", "count": 200} | views,
        "render": {"width": 32, "height": 24, "spp": 1, "bounces": 1},
        "outputs": {"instance": ["png"]},
    }


@pytest.fixture
def plan(raymill, tmp_path):
    def run(job, *options, code=0):
        (tmp_path / "job.json").write_text(json.dumps(job))
        result = raymill("plan", tmp_path / "job.json", *options)
        assert result.returncode == code, result.stderr
        return result.stderr if code else [json.loads(line) for line in result.stdout.splitlines()]

    return run


def poses_of(records):
    return np.array([record["camera"]["camera_to_world_opengl"] for record in records])


def positions_of(records):
    return poses_of(records)[:, :3, 3]


def distance_to_surface(mesh, point, within):
    """Returns the distance to the nearest triangle whose box comes `within` reach."""
    triangles = mesh.triangles
    gaps = np.maximum(mesh.lows - point, point - mesh.highs).max(axis=1)
    near = triangles[gaps < within]
    nearest = trimesh.triangles.closest_point(near, np.tile(point, (len(near), 1)))
    return np.nanmin(np.linalg.norm(nearest - point, axis=1), initial=within)


def test_cameras_fill_the_box_of_their_object(plan):
    positions = positions_of(plan(job_with(object="ball")))
    assert np.allclose(positions.min(axis=0), [-2.4, 0.6, 0.6], atol=0.03)
    assert np.allclose(positions.max(axis=0), [-1.6, 1.4, 1.4], atol=0.03)


def test_height_is_measured_from_the_surface_below(plan):
    x, y, z = positions_of(plan(job_with(region=[[-1, -2], [3, 2]], height=1.6))).T
    over_table = (np.abs(x - 1) < 1) & (np.abs(y) < 1)
    assert 20 < over_table.sum() < 100
    assert np.allclose(z, np.where(over_table, 2.3, 1.6), atol=1e-4)


def test_cameras_stand_on_an_object_that_is_too_low_to_stand_in(plan):
    x, y, z = positions_of(plan(job_with(object="table", height=0.5))).T
    assert max(np.abs(x - 1).max(), np.abs(y).max()) <= 1
    assert np.allclose(z, 1.2)


def test_the_angles_are_those_of_the_direction_of_view(plan):
    forward = -poses_of(plan(job_with(elevation=-30, azimuth=[80, 100])))[:, :3, 2]
    assert np.allclose(forward[:, 2], -0.5)
    azimuths = np.degrees(np.arctan2(forward[:, 1], forward[:, 0]))
    assert 80 <= azimuths.min() < 81
    assert 99 < azimuths.max() <= 100


def test_cameras_may_look_at_an_object(plan):
    poses = poses_of(plan(job_with(look_at="ball", count=5)))
    towards = [-2, 1, 1] - poses[:, :3, 3]
    assert np.allclose(-poses[:, :3, 2], towards / np.linalg.norm(towards, axis=1)[:, None])


def test_clearance_is_kept_and_no_more(plan):
    positions = positions_of(plan(job_with(require={"clearance": 0.5}, count=500)))
    to_walls = ([3, 2, 1.5] - np.abs(positions - [0, 0, 1.5])).min(axis=1)
    to_table = np.linalg.norm(np.maximum(np.abs(positions - [1, 0, 0.7]) - [1, 1, 0], 0), axis=1)
    to_ball = np.linalg.norm(positions - [-2, 1, 1], axis=1) - 0.4
    for distances in (to_walls, to_table, to_ball):
        assert 0.4995 < distances.min() < 0.53


def test_no_camera_stands_within_a_solid(tmp_path, plan):
    walls = trimesh.creation.box([2, 2, 2])
    walls.invert()
    walls.export(tmp_path / "room.obj")
    room = FURNISHED["room"] | {"file": "room.obj", "up": "z"}
    del room["shape"]
    cupboard = {"shape": "cube", "scale": [0.9, 1.9, 1.4], "position": [2, 0, 1.5]}
    positions = positions_of(plan(job_with({"room": room, "cupboard": cupboard})))
    assert not (np.abs(positions - cupboard["position"]) < cupboard["scale"]).all(axis=1).any()
    assert positions[:, 0].max() > 2


@pytest.mark.parametrize("has_lamp", [False, True])
def test_a_sealed_room_gets_cameras_only_if_the_scene_has_a_lamp(tmp_path, plan, has_lamp):
    """Two rooms stand side by side, and the ceiling of the one at +x is glass."""
    walls = trimesh.creation.box([2, 2, 2])
    walls.invert()
    walls.export(tmp_path / "sealed.obj")
    walls.update_faces(walls.face_normals[:, 2] > -0.5)
    walls.export(tmp_path / "lit.obj")
    glass = {"shape": "rectangle", "rotation": [180, 0, 0], "position": [1.01, 0, 1]}
    job = job_with(
        {
            "sealed": {"file": "sealed.obj", "up": "z", "position": [-1.01, 0, 0]},
            "lit": {"file": "lit.obj", "up": "z", "position": [1.01, 0, 0]},
            "glass": glass | {"material_overrides": {"transmission": 1}},
        }
    )
    job["scene"]["lights"] = {
        "lamp": {"type": "point", "position": [-1, 0, 0], "enabled": has_lamp}
    }
    share = (positions_of(plan(job))[:, 0] < 0).mean()
    assert 0.4 < share < 0.6 if has_lamp else share == 0


def test_a_camera_that_meets_the_requirements_is_not_drawn_again(plan):
    free = positions_of(plan(job_with({"room": FURNISHED["room"]})))
    kept = positions_of(plan(job_with({"room": FURNISHED["room"]}, require={"clearance": 0.3})))
    is_clear = ([3, 2, 1.5] - np.abs(free - [0, 0, 1.5])).min(axis=1) > 0.3
    assert np.array_equal((free == kept).all(axis=1), is_clear)


@pytest.mark.parametrize("size", [(32, 24), (160, 120)])
def test_the_images_have_the_required_objects_and_coverage(tmp_path, plan, size):
    require = {"objects": 2, "coverage": 0.1}
    job = job_with(count=20, fov_x=90, subject=["ball", "table"], require=require)
    job["render"] |= {"width": size[0], "height": size[1]}
    records = render_job(tmp_path, job).records
    for record in records:
        ball, _, table = (each["pixels"] for each in record["objects"])
        assert min(ball, table) > 0
        assert ball + table >= 0.1 * size[0] * size[1]
    assert [each["camera"] for each in plan(job)] == [each["camera"] for each in records]
    assert plan(job, "--frames", "7")[0]["camera"] == records[7]["camera"]


@pytest.mark.parametrize("sampler", ["random", "hammersley"])
def test_sets_on_a_sphere_take_requirements_too(plan, sampler):
    floor = {"floor": {"shape": "rectangle", "scale": 10}}
    job = job_with(floor, sampler=sampler, distance=2, require={"clearance": 1})
    assert 1 <= np.abs(positions_of(plan(job))[:, 2]).min() < 1.05


def test_every_camera_of_a_rig_keeps_the_clearance(plan):
    rig = {"a": {}, "b": {"offset": [1, 0, 0]}}
    job = job_with({"room": FURNISHED["room"]}, rig=rig, require={"clearance": 0.6})
    assert ([3, 2, 1.5] - np.abs(positions_of(plan(job)) - [0, 0, 1.5])).min() >= 0.6


def test_a_frame_fails_after_1000_tries_and_says_why(tmp_path):
    job = job_with(count=1, require={"clearance": 2})
    (record,) = render_job(tmp_path, job, code=SOME_FRAMES_FAILED).records
    assert "no camera was found in 1000 tries: 1000 came within 2 of a surface" in record["error"]


@pytest.mark.parametrize(
    ("views", "cause"),
    [
        ({"object": "rom"}, '"room"?'),
        ({"region": [[0, 0], [1, 1]]}, 'unless the set has a "height"'),
        ({"region": [[0, 0, 2], [1, 1, 1]]}, "the low corner and then the high one"),
        ({"height": [2, 1]}, "must be [low, high]"),
        ({"look_at": "ball", "azimuth": 0}, "cannot be given together"),
        ({"require": {"objects": 4}}, "the scene has only 3 objects"),
    ],
)
def test_a_faulty_set_is_refused(plan, views, cause):
    assert cause in plan(job_with(**views), code=2)


@pytest.mark.skipif(not SPONZA.exists(), reason="no test data at RAYMILL_TEST_DATA")
def test_500_cameras_in_sponza_keep_their_clearance(tmp_path, plan):
    (tmp_path / "sponza.glb").write_bytes(lzma.decompress(SPONZA.read_bytes()))
    sponza = {"sponza": {"file": "sponza.glb", "up": "y"}}
    job = job_with(sponza, count=500, height=[1.2, 1.8], require={"clearance": 0.5})
    positions = positions_of(plan(job))
    mesh = trimesh.load_scene(tmp_path / "sponza.glb", skip_materials=True).to_mesh()
    mesh.lows, mesh.highs = mesh.triangles.min(axis=1), mesh.triangles.max(axis=1)
    distances = [distance_to_surface(mesh, [x, z, -y], 0.6) for x, y, z in positions]
    assert len(distances) == 500
    assert 0.5 - 1e-5 <= min(distances) < 0.51
