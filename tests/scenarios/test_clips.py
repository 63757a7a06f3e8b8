"""Clips: their ids, keyframes and moving cameras, and how they are shared out and resumed."""

import json

import numpy as np
import pytest
from clips import checksums, keys, pose_of, render_clips
from conftest import BUILD, ROOT
from devices import on_each_device
from exports import REFUSED, Dataset, run
from runs import mpirun, require
from runs import run as run_command
from scipy.spatial.transform import Rotation

TINY = {"width": 12, "height": 8, "spp": 2, "bounces": 2}


def box_job(time=None, **box):
    return {
        "scene": {
            "objects": {"box": {"shape": "cube"} | box},
            "environment": {"color": 1},
            "camera": {"position": [0, -9, 3], "look_at": [0, 0, 0]},
        },
        "time": time or {"steps": 9, "fps": 2},
        "render": TINY,
        "outputs": {"color": ["exr"]},
    }


def busy_job():
    """Everything that can move does so, in six clips of four steps."""
    horn = {"file": str(ROOT / "scenes/animated/tentacle.gltf"), "animation": "Sway", "scale": 2}
    die = {"shape": "cube", "scale": 0.3, "position": [1, 0, 1], "physics": {"dynamic": True}}
    resting = {"shape": "cube", "scale": 0.2, "count": 2, "physics": {"dynamic": True}}
    resting["place"] = {"on": "floor", "mode": "drop", "region": [[-2, -2], [-1, 2]]}
    ball = {"shape": "sphere", "scale": 0.3, "position": keys((0, [0, 1, 1]), (1, [0, 2, 1]))}
    floor = {"shape": "rectangle", "scale": 5, "material": "paint"}
    return {
        "scene": {
            "materials": {"paint": {"base_color": keys((0, [1, 0, 0]), (1, [0, 0, 1]))}},
            "objects": {"floor": floor, "horn": horn, "die": die, "resting": resting, "ball": ball},
            "lights": {"sun": {"type": "sun", "elevation": keys((0, 20), (1, 80))}},
            "environment": {"color": 0.3},
        },
        "draws": 3,
        "parameters": {
            "objects.die.velocity": {"uniform": [[-3, -1, -3], [-1, 1, 0]]},
            "environment.strength": {"uniform": [0.5, 1], "per": ["draw", "step"]},
        },
        "time": {"steps": 4, "fps": 4, "shutter": 0.5},
        "views": {
            "sampler": "random",
            "count": 2,
            "distance": 6,
            "elevation": [20, 50],
            "motion": {"azimuth": {"uniform": [-20, 20]}, "distance": -1},
        },
        "render": TINY | {"width": 32, "height": 24, "tracks": 16},
        "outputs": {name: ["exr"] for name in ("color", "depth", "flow", "flow_backward")}
        | {"tracks": ["npy"], "amodal": ["json"]},
    }


def eye_of(record):
    return np.array(record["camera"]["camera_to_world_opengl"])[:3, 3]


def test_ids_run_through_steps_then_views_then_variants(tmp_path):
    records = render_clips(tmp_path, busy_job()).records
    assert [record["id"] for record in records] == list(range(24))
    for record in records:
        assert record["id"] == (record["variant"] * 2 + record["view"]) * 4 + record["step"]
        assert record["time"] == record["step"] / 4
    velocities = [tuple(record["parameters"]["objects.die.velocity"]) for record in records]
    assert [len(set(velocities[i : i + 8])) for i in (0, 8, 16)] == [1, 1, 1]
    strengths = [record["parameters"]["environment.strength"] for record in records]
    assert strengths[:4] == strengths[4:8]
    assert len(set(strengths)) == 12


def test_each_step_has_noise_of_its_own(tmp_path):
    files = checksums(render_clips(tmp_path, box_job())).values()
    assert len({each["color.exr"]["checksum"] for each in files}) == 9


@pytest.mark.parametrize(
    ("interpolation", "expected"),
    [
        ("linear", [1, 1, 1, 2, 3, 1.5, 0, 0, 0]),
        ("step", [1, 1, 1, 1, 3, 3, 0, 0, 0]),
        ("smooth", [1, 1, 1, 2, 3, 1.5, 0, 0, 0]),
    ],
)
def test_keyframes_are_interpolated_and_hold_their_ends(tmp_path, interpolation, expected):
    position = keys((1, [1, 0, 0]), (2, [3, 0, 0]), (3, [0, 0, 0]), interpolation=interpolation)
    records = render_clips(tmp_path, box_job(position=position)).records
    assert [pose_of(record, "box")[0, 3] for record in records] == pytest.approx(expected)


def test_smooth_keyframes_ease_in_and_out(tmp_path):
    job = box_job(position=keys((0, [0, 0, 0]), (4, [1, 0, 0]), interpolation="smooth"))
    share = np.linspace(0, 1, 9)
    places = [pose_of(record, "box")[0, 3] for record in render_clips(tmp_path, job).records]
    assert places == pytest.approx(3 * share**2 - 2 * share**3)


def test_angles_go_the_long_way_and_quaternions_the_short_one(tmp_path):
    half = np.radians(135)
    turns = {
        "rotation": keys((0, [0, 0, 0]), (4, [0, 0, 270])),
        "quaternion": keys((0, [1, 0, 0, 0]), (4, [np.cos(half), 0, 0, np.sin(half)])),
    }
    for (key, turn), total in zip(turns.items(), (270, -90), strict=True):
        for record in render_clips(tmp_path, box_job(**{key: turn})).records:
            expected = Rotation.from_euler("z", total * record["time"] / 4, degrees=True)
            assert pose_of(record, "box")[:3, :3] == pytest.approx(expected.as_matrix(), abs=1e-6)


def test_a_keyed_colour_is_that_of_each_steps_time(tmp_path):
    job = box_job()
    job["scene"]["environment"]["color"] = keys((0, [0, 1, 2]), (4, [4, 1, 0]))
    dataset = render_clips(tmp_path, job)
    for record in dataset.records:
        expected = [record["time"], 1, 2 - record["time"] / 2]
        assert dataset.image(record, "color.exr")[0, 0, :3] == pytest.approx(expected, abs=0.002)


def test_motion_adds_so_much_a_second_to_a_camera(tmp_path):
    motion = {"azimuth": 10, "elevation": -5, "distance": 0.5, "look_at": [0, 0, 0]}
    views = {"sampler": "orbit", "count": 2, "distance": 6, "elevation": 40, "motion": motion}
    for record in render_clips(tmp_path, box_job() | {"views": views}).records:
        time = record["time"]
        azimuth, elevation = np.radians([180 * record["view"] + 10 * time, 40 - 5 * time])
        level = np.cos(elevation) * np.array([np.cos(azimuth), np.sin(azimuth)])
        assert eye_of(record) == pytest.approx((6 + time / 2) * np.r_[level, np.sin(elevation)])


def test_a_camera_that_looks_at_an_object_by_name_follows_it(tmp_path):
    job = box_job(position=keys((0, [0, 0, 0]), (4, [4, 0, 1])))
    job["scene"]["camera"]["look_at"] = "box"
    for record in render_clips(tmp_path, job).records:
        center = np.array(record["camera"]["world_to_camera"]) @ pose_of(record, "box")[:, 3]
        assert center[:2] == pytest.approx([0, 0], abs=1e-5)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ('scene.objects.box.scale={"keys": []}', ["box.scale.keys"]),
        ('scene.objects.box.scale={"keys": [[1, 2], [0, 1]]}', ["box.scale.keys", "later"]),
        ('scene.objects.box.position={"keys": [[0, [1, 2]]]}', ["box.position.keys"]),
        ('scene.objects.box.scale={"keys": [[0, 1]], "interpolation": "liner"}', ['"linear"']),
        ('scene.environment.strength={"keys": [[0, 1], [1, -1]]}', ["environment.strength"]),
        ("time.steps=0", ["time.steps"]),
        ("time.shutter=2", ["time.shutter"]),
        ("time.only_step=9", ["time.only_step"]),
    ],
)
def test_a_bad_clip_is_refused_with_its_key(tmp_path, change, words):
    message = render_clips(tmp_path, box_job(), "--set", change, code=REFUSED).messages
    assert all(word in message for word in words), message


@pytest.mark.parametrize("key", ["gravity", "objects.floor.physics.friction", "objects.ball.scale"])
def test_keyframes_that_the_simulation_cannot_follow_get_a_warning(tmp_path, key):
    job = busy_job() | {"draws": 1}
    job["scene"]["objects"]["floor"]["physics"] = {}
    change = f"scene.{key}={json.dumps(keys((0, 0.2), (1, 0.4)))}"
    said = render_clips(tmp_path, job, "--set", change).messages
    (warning,) = [line for line in said.splitlines() if "warning" in line]
    assert key in warning
    assert "time 0" in warning


@on_each_device
def test_steps_that_are_rendered_alone_and_then_resumed_have_the_same_bytes(tmp_path, device):
    whole = checksums(render_clips(tmp_path, busy_job(), device=device))
    command = ["render", tmp_path / "job.json", "-o", tmp_path / "pieces", "--device", device]
    for frames in ("14", "3,9-10", "23"):
        run(*command, "--frames", frames)
    run(*command)
    assert checksums(Dataset(tmp_path / "pieces")) == whole


@pytest.mark.parametrize("frame", [0, 14, 23])
def test_the_planned_scene_of_a_step_renders_to_the_same_bytes(raymill, tmp_path, frame):
    whole = checksums(render_clips(tmp_path, busy_job()))
    lone = json.loads(raymill("plan", tmp_path / "job.json", "--scene", str(frame)).stdout)
    alone = render_clips(tmp_path, lone)
    assert "warning" not in alone.messages
    (files,) = checksums(alone).values()
    assert {key: file["checksum"] for key, file in files.items()} == {
        key: file["checksum"] for key, file in whole[frame].items()
    }


def test_plan_gives_the_cameras_of_the_render(raymill, tmp_path):
    records = render_clips(tmp_path, busy_job()).records
    planned = map(json.loads, raymill("plan", tmp_path / "job.json").stdout.splitlines())
    shown = ("id", "step", "time", "camera")
    assert [[each[key] for key in shown] for each in planned] == [
        [each[key] for key in shown] for each in records
    ]


def test_a_shard_has_whole_clips(raymill, tmp_path):
    job = busy_job() | {"draws": 1}
    job["views"]["count"] = 7
    seen = []
    for shard in range(3):
        dataset = render_clips(tmp_path, job, "--shard", f"{shard}/3")
        raymill("merge", dataset.folder)
        records = dataset.records
        assert [record["step"] for record in records] == [0, 1, 2, 3] * (len(records) // 4)
        seen += [record["id"] for record in records]
    assert sorted(seen) == list(range(28))


def test_ranks_render_whole_clips_to_the_same_bytes(tmp_path):
    require("mpirun.openmpi")
    job = busy_job() | {"draws": 12}
    whole = checksums(render_clips(tmp_path, job))
    out = tmp_path / "ranks"
    command = [BUILD / "raymill", "render", tmp_path / "job.json", "-o", out, "--device", "cpu"]
    result = run_command(*mpirun(2), *command)
    assert result.returncode == 0, result.stderr
    assert checksums(Dataset(out)) == whole
    ranks = np.reshape([record["worker"]["rank"] for record in Dataset(out).records], (-1, 4))
    assert (ranks == ranks[:, :1]).all()


@pytest.mark.parametrize("name", ["movi", "animated_objects"])
def test_the_examples_render_without_a_warning(tmp_path, name):
    small = ["render.width=24", "render.height=24", "render.spp=1", "views.count=1"]
    options = [word for setting in small for word in ("--set", setting)]
    said = run("render", ROOT / f"configs/{name}.json", "-o", tmp_path, "--device", "cpu", *options)
    assert "warning" not in said
    dataset = Dataset(tmp_path)
    assert all(dataset.image(r, "flow.exr")[..., :2].any() for r in dataset.records[::24])
