"""Objects that rest or float, poses as quaternions and matrices, and aiming at an object."""

import json

import numpy as np
import pytest
import trimesh
from hulls import (
    FLOOR,
    MESHES,
    arrange,
    assert_refused,
    bowl,
    box,
    frame_of_bars,
    left_out,
    open_box,
    poses_of,
    square,
    tiny_job,
    write_mesh,
)
from jsonschema import Draft7Validator
from reading import with_openexr
from scipy.spatial.transform import Rotation
from scipy.stats import kstest

CUBE = {"shape": "cube", "scale": 0.5}
TURNED = {"objects.item.quaternion": {"random_rotation": True}}
ANY_MESH = TURNED | {"objects.item.file": {"choice": MESHES}}

# A resting object is nearer than this to its support, as a share of its size.
TOUCH = 1e-3


def rotation_of(quaternion):
    return Rotation.from_quat(np.roll(quaternion, -1)).as_matrix()


def checksums(record):
    return {name: file["checksum"] for name, file in record["files"].items()}


# Resting


def test_a_resting_object_keeps_its_rotation_and_its_x_and_y(dataset):
    item = CUBE | {"position": [3, -2, -7], "rotation": [20, 30, 40], "place": {"on": "floor"}}
    (scene,) = arrange(dataset, tiny_job({"floor": FLOOR | {"position": [0, 0, 2]}, "item": item}))
    expected = Rotation.from_euler("xyz", [20, 30, 40], degrees=True).as_matrix()
    assert scene["item"].pose[:3, :3] == pytest.approx(expected / 2)
    assert scene["item"].centre[:2] == pytest.approx([3, -2])
    assert 2 <= scene["item"].low[2] < 2 + TOUCH


def test_resting_objects_touch_the_floor_within_their_region_and_do_not_overlap(dataset):
    item = {"count": 14, "normalize": True, "place": {"on": "floor", "region": square(2, 10, -5)}}
    for scene in arrange(dataset, tiny_job({"floor": FLOOR, "item": item}, ANY_MESH, draws=3)):
        assert len(scene.placed) == 14 and scene.overlaps(TOUCH) == {}
        for body in scene.placed:
            assert 0 <= body.low[2] < TOUCH
            assert np.abs(body.centre[:2] - [10, -5]).max() <= 2


def test_an_object_rests_on_a_slope_at_the_height_of_its_uphill_edge(dataset):
    slope = FLOOR | {"rotation": [0, 30, 0]}
    item = CUBE | {"position": [2, 1, 0], "place": {"on": "slope"}}
    (scene,) = arrange(dataset, tiny_job({"slope": slope, "item": item}))
    height = -1.5 * np.tan(np.radians(30)) + 0.5
    assert scene["item"].centre == pytest.approx([2, 1, height], abs=TOUCH)


def test_a_ball_rests_on_a_ball_where_their_radii_add_up(dataset):
    item = {"shape": "sphere", "position": [1.8, 0, 0], "place": {"on": "globe"}}
    (scene,) = arrange(dataset, tiny_job({"globe": {"shape": "sphere", "scale": 2}, "item": item}))
    assert scene["item"].centre == pytest.approx([1.8, 0, 2.4], abs=0.01)


def test_objects_rest_inside_a_bowl(dataset, tmp_path):
    item = {"count": 5, "normalize": True, "place": {"on": "bowl", "region": square(1.3)}}
    objects = {"bowl": {"file": write_mesh(tmp_path / "bowl.ply", bowl(3))}, "item": item}
    (scene,) = arrange(dataset, tiny_job(objects, ANY_MESH))
    assert len(scene.placed) == 5 and not scene.overlaps(TOUCH) and not scene.hovering(TOUCH)
    assert all(np.linalg.norm(body.centre) < 3 and body.high[2] < 0 for body in scene.placed)


def test_objects_in_a_bins_region_rest_on_its_bottom_and_not_on_its_rim(dataset, tmp_path):
    walls = {"file": write_mesh(tmp_path / "bin.ply", open_box(3, 4))}
    item = CUBE | {"count": 8, "place": {"on": "bin", "region": square(2.4)}}
    (scene,) = arrange(dataset, tiny_job({"bin": walls, "item": item}))
    assert [body.low[2] for body in scene.placed] == pytest.approx([0] * 8, abs=TOUCH)


def test_a_stack_is_built_from_the_bottom_whatever_its_names_are(dataset):
    supports = {"a": "c", "b": "floor", "c": "b"}
    objects = {name: CUBE | {"place": {"on": on}} for name, on in supports.items()}
    (scene,) = arrange(dataset, tiny_job(objects | {"floor": FLOOR}))
    assert [scene[name].low[2] for name in "bca"] == pytest.approx([0, 1, 2], abs=TOUCH)


def test_a_region_wider_than_its_table_keeps_the_centres_above_the_table(dataset):
    item = {"shape": "cube", "scale": 0.1, "count": 10, "place": {"on": "top", "region": square(3)}}
    (scene,) = arrange(dataset, tiny_job({"top": {"shape": "cube"}, "item": item}))
    scene.assert_settled(10)
    assert all(np.abs(body.centre[:2]).max() <= 1 for body in scene.placed)


def test_resting_objects_avoid_a_fixed_object_and_its_inside(dataset):
    item = CUBE | {"count": 12, "place": {"on": "floor", "region": square(5)}}
    objects = {"floor": FLOOR, "block": {"shape": "cube", "scale": 3}, "item": item}
    (scene,) = arrange(dataset, tiny_job(objects))
    scene.assert_settled(12)
    assert all(np.abs(body.centre[:2]).max() >= 3.5 for body in scene.placed)


@pytest.mark.parametrize("mode", ["rest", "drop"])
def test_objects_land_on_the_floor_of_a_closed_room(dataset, mode):
    item = CUBE | {"count": 3, "place": {"mode": mode, "on": "floor", "region": square(3)}}
    room = {"shape": "cube", "scale": [5, 5, 2], "position": [0, 0, 1.9]}
    objects = {"floor": {"shape": "rectangle", "scale": 5}, "room": room, "item": item}
    (scene,) = arrange(dataset, tiny_job(objects))
    scene.assert_settled(3)
    assert all(body.high[2] < 3.9 for body in scene.placed)


def test_a_resting_ring_with_a_collider_lies_around_a_peg(dataset, tmp_path):
    file = write_mesh(tmp_path / "ring.ply", *frame_of_bars(0.2))
    ring = {"file": file, "physics": {"collider": file}, "place": {"on": "floor"}}
    (scene,) = arrange(dataset, tiny_job({"floor": FLOOR, "peg": CUBE, "ring": ring}))
    scene.assert_settled(1)
    assert scene["ring"].centre == pytest.approx([0, 0, 0.1], abs=TOUCH)


def test_objects_that_find_no_room_are_left_out_with_a_warning(dataset):
    item = CUBE | {"count": 4, "place": {"on": "floor", "region": square(0.4)}}
    (scene,) = arrange(dataset, tiny_job({"floor": FLOOR, "item": item}))
    assert len(scene.placed) == 1
    assert list(scene.left_out.values()) == ["it found no room in its region"] * 3


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"floor": FLOOR | {"position": [99, 0, 0]}}, 'it is not above "floor"'),
        ({"floor": FLOOR | {"enabled": False}}, 'its support "floor" is not in the scene'),
        ({"rock": {"shape": "sphere"}}, 'it would overlap "rock"'),
    ],
)
def test_the_warning_says_why_an_object_cannot_rest(dataset, changes, cause):
    objects = {"floor": FLOOR, "item": CUBE | {"place": {"on": "floor"}}} | changes
    _, (record,) = dataset(tiny_job(objects))
    assert left_out(record) == {"item": cause}
    assert "item" not in poses_of(record)


def test_the_planned_scene_omits_what_was_left_out_and_keeps_the_ids(dataset, raymill, tmp_path):
    item = CUBE | {"count": 3, "place": {"on": "floor", "region": square(0.1)}}
    last = CUBE | {"position": [0, 2, 1]}
    _, (record,) = dataset(tiny_job({"floor": FLOOR, "item": item, "last": last}))
    scene = json.loads(raymill("plan", tmp_path / "job.json", "--scene", "0").stdout)
    _, (again,) = dataset(scene, name="again")
    assert again["objects"] == record["objects"] and checksums(again) == checksums(record)


# Floating


def test_floating_objects_keep_their_rotations_and_do_not_overlap(dataset):
    region = [[-1.5, -1.5, 0], [1.5, 1.5, 3]]
    item = CUBE | {"count": 10, "place": {"mode": "float", "region": region}}
    job = tiny_job({"floor": FLOOR, "item": item}, TURNED)
    _, (record,) = dataset(job, name="drawn")
    (scene,) = arrange(dataset, job)
    assert len(scene.placed) == 10 and scene.overlaps(TOUCH) == {}
    for body in scene.placed:
        quaternion = record["parameters"][f"objects.{body.name}.quaternion"]
        assert body.pose[:3, :3] == pytest.approx(rotation_of(quaternion) / 2)
        assert (region[0] <= body.centre).all() and (body.centre <= region[1]).all()


def test_the_centres_of_floating_objects_fill_their_region_evenly(dataset, tmp_path):
    low, high = np.array([[1, -4, 10], [3, 4, 11]])
    file = write_mesh(tmp_path / "far.ply", box([500, 500, 500], [501, 501, 501]))
    place = {"mode": "float", "region": [low.tolist(), high.tolist()]}
    item = {"file": file, "scale": 0.01, "count": 300, "place": place}
    (scene,) = arrange(dataset, tiny_job({"item": item}))
    shares = (np.array([body.centre for body in scene.placed]) - low) / (high - low)
    assert shares.shape == (300, 3) and shares.min() >= 0 and shares.max() <= 1
    assert all(kstest(axis, "uniform").pvalue > 1e-3 for axis in shares.T)


def test_a_place_depends_only_on_what_its_per_names(dataset):
    place = {"mode": "float", "region": [[0, 0, 0], [9, 9, 9]], "per": ["draw"]}
    job = tiny_job({"item": CUBE | {"place": place}}, {"environment.color": {"each": [1, 2]}})
    _, records = dataset(job | {"draws": 2})
    places = {(record["draw"], str(poses_of(record))) for record in records}
    assert len(places) == len({pose for _, pose in places}) == 2


# Quaternions and matrices


@pytest.mark.parametrize("quaternion", [[1, 0, 0, 0], [0.5, 0.5, -0.5, 0.5], [1, 2, 3, 4]])
def test_a_quaternion_has_w_first_and_turns_the_scaled_object(dataset, quaternion):
    item = {"shape": "cube", "scale": [1, 2, 3], "quaternion": quaternion, "position": [4, 5, 6]}
    (scene,) = arrange(dataset, tiny_job({"item": item}))
    expected = np.column_stack([rotation_of(quaternion) * [1, 2, 3], [4, 5, 6]])
    assert scene["item"].pose[:3] == pytest.approx(expected)


@pytest.mark.parametrize("kept", [{}, {"normalize": True, "up": "z"}], ids=["alone", "with up"])
def test_a_manifests_object_to_world_gives_the_same_image(dataset, kept):
    item = {"file": MESHES[0], "normalize": True, "scale": [5, 6, -7], "rotation": [10, 20, 30]}
    outputs = {"outputs": {"depth": ["exr"], "normal": ["exr"], "nocs": ["exr"]}}
    _, (first,) = dataset(tiny_job({"item": item | {"position": [1, 0, 0]}}, **outputs))
    item = {"file": MESHES[0], "object_to_world": poses_of(first)["item"]} | kept
    _, (second,) = dataset(tiny_job({"item": item}, **outputs), name="second")
    assert first["objects"][0]["pixels"] > 4
    assert second["objects"] == first["objects"] and checksums(second) == checksums(first)


# Aiming at an object


def off_centre(tmp_path):
    """Returns objects in which the box of "item" has its centre at (3, 4, 1) once it rests."""
    file = write_mesh(tmp_path / "item.ply", box([2, 3, 7], [4, 5, 9]))
    return {"floor": FLOOR, "item": {"file": file, "place": {"on": "floor"}}}


def in_camera(record, point):
    return (np.array(record["camera"]["world_to_camera"]) @ [*point, 1])[:3]


@pytest.mark.parametrize(
    "views",
    [
        None,
        {"sampler": "orbit", "count": 2, "distance": 7, "look_at": "item"},
        {"sampler": "random", "count": 2, "distance": 7, "look_at": {"choice": ["item"]}},
        {"sampler": "hammersley", "count": 2, "distance": 7, "look_at": "item"},
        {"sampler": "list", "cameras": [{"position": [3, -3, 1], "look_at": "item"}]},
    ],
    ids=lambda views: views["sampler"] if views else "the scene's camera",
)
def test_a_camera_looks_at_the_centre_of_a_placed_objects_box(dataset, raymill, tmp_path, views):
    job = tiny_job(off_centre(tmp_path))
    job["scene"]["camera"] = {} if views else {"distance": 7, "look_at": "item"}
    _, records = dataset(job | ({"views": views} if views else {}))
    planned = map(json.loads, raymill("plan", tmp_path / "job.json").stdout.splitlines())
    for record, plan in zip(records, planned, strict=True):
        assert in_camera(record, [3, 4, 1]) == pytest.approx([0, 0, 7], abs=TOUCH)
        assert plan["camera"] == record["camera"]


def test_a_camera_looks_at_the_centre_of_a_whole_groups_box(dataset):
    job = tiny_job({"item": CUBE | {"count": 2}})
    job["parameters"] = {"objects.item.position": {"uniform": [[-3, -3, -3], [3, 3, 3]]}}
    job["scene"]["camera"] = {"distance": 7, "look_at": "item"}
    _, (record,) = dataset(job)
    centre = np.mean(list(poses_of(record).values()), axis=0)[:3, 3]
    assert in_camera(record, centre) == pytest.approx([0, 0, 7], abs=1e-5)


@pytest.mark.parametrize("kind", ["spot", "area", "sun"])
def test_a_light_that_looks_at_an_object_lights_as_one_aimed_at_its_centre(dataset, tmp_path, kind):
    def image(name, target):
        job = tiny_job(off_centre(tmp_path), outputs={"color": ["exr"]})
        job["scene"]["lights"] = {"lamp": {"type": kind, "position": [0, 0, 4], "look_at": target}}
        job["scene"]["camera"] = {"position": [0, 0, 5], "look_at": [3, 4, 1]}
        folder, (record,) = dataset(job, name=name)
        return with_openexr(str(folder / record["files"]["color.exr"]["path"]))[..., :3]

    expected = image("point", [3, 4, 1]).astype(float)
    assert expected.max() > 0
    assert image("name", "item") == pytest.approx(expected, abs=0.01 * expected.max())


# The new keys as parameters, and in the schema


def job_with_every_key(tmp_path):
    file = write_mesh(tmp_path / "block.ply", box([-1, -1, -1], [1, 1, 1]))
    physics = {"friction": 0.4, "restitution": 0.1, "density": 500, "collider": file}
    place = {"mode": "drop", "on": "floor", "region": square(2), "per": ["draw"]}
    objects = {
        "floor": FLOOR,
        "shelf": {"shape": "cube", "scale": 5, "position": [0, 20, 0], "quaternion": [1, 0, 0, 0]},
        "sign": {"shape": "cube", "object_to_world": (np.eye(4) + 9 * np.eye(4, k=3)).tolist()},
        "item": {"file": file, "count": 2, "category": "can", "place": place, "physics": physics},
    }
    job = tiny_job(objects, outputs={"color": ["exr"], "instance": ["png"]})
    job["scene"] |= {
        "gravity": 9.81,
        "camera": {"distance": 9, "look_at": "item", "model": "orthographic", "ortho_width": "fit"},
        "lights": {"lamp": {"type": "area", "position": [0, 0, 9], "look_at": "item"}},
    }
    return job


def test_the_schema_accepts_every_key_of_placing(raymill, dataset, tmp_path):
    job = job_with_every_key(tmp_path)
    Draft7Validator(json.loads(raymill("schema", "scene").stdout)).validate(job["scene"])
    views = {"sampler": "hammersley", "count": 1, "distance": 9, "below_horizon": 0.25}
    job |= {
        "views": views | {"look_at": "item", "ortho_width": "fit"},
        "parameters": {"objects.item.scale": {"choice": [1, 2], "replace": False}},
        "categories": {"ape": 1, "can": 5},
        "splits": {"train": 0.9, "val": 0.1},
    }
    schema = Draft7Validator(json.loads(raymill("schema", "job").stdout))
    schema.validate(job)
    dataset(job)
    job["scene"]["objects"]["item"]["place"]["mode"] = "hang"
    assert not schema.is_valid(job)


PARAMETERS = {
    "gravity": 1.62,
    "objects.item.count": 3,
    "objects.item.quaternion": [1, 2, 3, 4],
    "objects.item.place": {"mode": "float", "region": [[0, 0, 5], [4, 4, 9]]},
    "objects.item.place.mode": "rest",
    "objects.item.place.on": "sign",
    "objects.item.place.region": square(1, 0, 20),
    "objects.item.place.region.1.0": 6,
    "objects.floor.physics": {"friction": 0.1},
    "objects.item.physics.friction": 0.1,
    "objects.item.physics.restitution": 0.8,
    "objects.item.physics.density": 20,
    "objects.item.physics.collider": "ball.ply",
    "objects.floor.physics.friction": 0.1,
    "objects.sign.object_to_world": (np.eye(4) - 4 * np.eye(4, k=3)).tolist(),
    "camera.look_at": "sign",
    "camera.ortho_width": 3,
    "lights.lamp.look_at": "shelf",
}


@pytest.mark.parametrize("key", PARAMETERS)
def test_a_parameter_acts_as_its_value_does_in_the_scene(dataset, raymill, tmp_path, key):
    job, value = job_with_every_key(tmp_path), PARAMETERS[key]
    if value == "ball.ply":
        value = write_mesh(tmp_path / value, trimesh.creation.icosphere(1, 1.5))
    _, (drawn,) = dataset(job | {"parameters": {key: {"choice": [value]}}}, name="drawn")
    scene = json.loads(raymill("plan", tmp_path / "job.json", "--scene", "0").stdout)
    _, (written,) = dataset(job, "--set", f"scene.{key}={json.dumps(value)}", name="written")
    _, (planned,) = dataset(scene, name="planned")
    assert (poses_of(drawn), drawn["camera"]) == (poses_of(written), written["camera"])
    assert checksums(drawn) == checksums(written) == checksums(planned)


# Bad input

ON_FLOOR = {"on": "floor"}
DROP = {"mode": "drop", "on": "floor"}
IDENTITY = np.eye(4).tolist()

BAD_OBJECTS = {
    "an unknown support": ({"place": {"on": "flor"}}, "place.on", '"floor"'),
    "no support": ({"place": {"mode": "drop"}}, "place", 'needs "on"'),
    "itself as support": ({"place": {"on": "item"}}, "place.on", "another object"),
    "an unknown mode": ({"place": ON_FLOOR | {"mode": "dorp"}}, "place.mode", "rest, drop, float"),
    "no region to float in": ({"place": {"mode": "float"}}, "place", '"region"'),
    "a flat region": ({"place": {"mode": "float", "region": square(1)}}, "region", "[x, y, z]"),
    "a solid region": ({"place": DROP | {"region": [[0] * 3, [1] * 3]}}, "region", "[x, y]"),
    "a reversed region": ({"place": DROP | {"region": square(-1)}}, "region", "low corner"),
    "a place for each view": ({"place": DROP | {"per": ["view"]}}, "place.per", '"view"'),
    "negative friction": ({"physics": {"friction": -1}}, "physics.friction", "-1"),
    "too much restitution": ({"physics": {"restitution": 2}}, "physics.restitution", "2"),
    "no density": ({"physics": {"density": 0}}, "physics.density", "0"),
    "a missing collider": ({"place": DROP, "physics": {"collider": "no.obj"}}, "no.obj"),
    "a zero quaternion": ({"quaternion": [0, 0, 0, 0]}, "quaternion", "zero"),
    "a short quaternion": ({"quaternion": [0, 0, 1]}, "quaternion", "4"),
    "two rotations": ({"quaternion": [1, 0, 0, 0], "rotation": [1, 2, 3]}, "quaternion", "rotat"),
    "a matrix and a position": ({"object_to_world": IDENTITY, "position": [1, 0, 0]}, "position"),
    "a matrix and a place": ({"object_to_world": IDENTITY, "place": ON_FLOOR}, "place"),
    "a transposed matrix": ({"object_to_world": [*IDENTITY[:3], [1, 2, 3, 1]]}, "transposed"),
    "a flat matrix": ({"object_to_world": np.diag([1, 1, 0, 1]).tolist()}, "flatten"),
}


@pytest.mark.parametrize("name", BAD_OBJECTS)
def test_the_error_names_the_file_and_the_cause_of(raymill, tmp_path, name):
    keys, *words = BAD_OBJECTS[name]
    job = tiny_job({"floor": FLOOR, "item": {"shape": "cube"} | keys})
    assert_refused(raymill, tmp_path, job, "objects.item", *words)


@pytest.mark.parametrize(
    ("keys", "limit"),
    [({"count": 1001, "place": DROP}, "1000"), ({"count": 10_001, "place": ON_FLOOR}, "10000")],
)
def test_the_error_gives_the_limit_of_placed_objects(raymill, tmp_path, keys, limit):
    job = tiny_job({"floor": FLOOR, "item": CUBE | keys})
    assert_refused(raymill, tmp_path, job, "objects.item", f"most {limit} ")


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        ({"on": "b"}, {"on": "a"}, "rests on this object in turn"),
        ({"on": "b"}, DROP, "nothing can rest on it"),
        (DROP | {"on": "b"}, DROP, "is dropped too"),
    ],
)
def test_a_support_that_cannot_be_placed_first_is_refused(raymill, tmp_path, first, second, cause):
    objects = {"floor": FLOOR, "a": CUBE | {"place": first}, "b": CUBE | {"place": second}}
    assert_refused(raymill, tmp_path, tiny_job(objects), "place.on", cause)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"gravity": 0}, ["gravity"]),
        ({"gravity": -9.81}, ["gravity", "-9.81"]),
        ({"camera": {"distance": 3, "look_at": "iten"}}, ["camera.look_at", '"item"']),
        ({"lights": {"a": {"type": "spot", "position": [0, 0, 3], "look_at": "iten"}}}, ['"item"']),
    ],
)
def test_bad_gravity_or_an_unknown_target_is_refused(raymill, tmp_path, changes, words):
    job = tiny_job({"floor": FLOOR, "item": CUBE | {"place": DROP}})
    job["scene"] |= changes
    assert_refused(raymill, tmp_path, job, *words)
