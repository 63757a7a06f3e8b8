"""Dynamic objects obey mechanics through a clip."""

import numpy as np
import pytest
from clips import keys, pose_of, render_clips
from scipy.spatial.transform import Rotation

FLOOR = {"shape": "rectangle", "scale": 50}


def simulated(folder, objects, seconds=2, fps=24, **scene):
    """Returns the times, and each object's [steps, 4, 4] poses."""
    job = {
        "scene": {"objects": objects, "camera": {"distance": 9}} | scene,
        "time": {"steps": int(seconds * fps) + 1, "fps": fps},
        "render": {"width": 2, "height": 2, "spp": 1, "bounces": 1},
        "outputs": {"depth": ["exr"]},
    }
    records = render_clips(folder, job).records
    names = [each["name"] for each in records[0]["objects"]]
    poses = {name: np.array([pose_of(record, name) for record in records]) for name in names}
    return np.array([record["time"] for record in records]), poses


def dynamic(shape="cube", scale=0.5, physics=None, **settings):
    return {
        "shape": shape,
        "scale": scale,
        "physics": {"dynamic": True} | (physics or {}),
    } | settings


@pytest.mark.parametrize("size", [0.01, 1, 10])
def test_a_thrown_object_flies_a_parabola_and_spins_evenly(tmp_path, size):
    die = dynamic(scale=size, position=[1, 2, 3], velocity=[2, -1, 5], angular_velocity=[0, 90, 0])
    times, poses = simulated(tmp_path, {"die": die}, fps=7, gravity=4)
    expected = [1, 2, 3] + np.outer(times, [2, -1, 5]) + np.outer(times**2 / 2, [0, 0, -4])
    assert poses["die"][:, :3, 3] == pytest.approx(expected, abs=1e-3)
    turns = Rotation.from_rotvec(np.outer(times, [0, 90, 0]), degrees=True).as_matrix()
    assert poses["die"][:, :3, :3] / size == pytest.approx(turns, abs=1e-3)


def test_a_ball_bounces_to_the_square_of_its_restitution(tmp_path):
    ball = dynamic("sphere", position=[0, 0, 4.5], physics={"restitution": 0.7})
    times, poses = simulated(tmp_path, {"floor": FLOOR, "ball": ball}, fps=60)
    heights = poses["ball"][:, 2, 3] - 0.5
    assert heights.min() > -0.02
    assert heights[times > 1].max() == pytest.approx(4 * 0.7**2, rel=0.05)


def test_a_sliding_box_stops_where_friction_says(tmp_path):
    box = dynamic(scale=[0.5, 0.5, 0.1], position=[0, 0, 0.1], velocity=[4, 0, 0])
    _, poses = simulated(tmp_path, {"floor": FLOOR, "box": box})
    assert poses["box"][-1, 0, 3] == pytest.approx(4**2 / (2 * 0.5 * 9.81), rel=0.05)


def test_dropped_objects_lie_still_until_they_are_hit(tmp_path):
    def resting(y):
        return dynamic(place={"on": "floor", "mode": "drop", "region": [[-1, y - 1], [1, y + 1]]})

    shot = dynamic(scale=[0.5, 2, 0.5], position=[-8, 0, 2], velocity=[12, 0, 0])
    objects = {"floor": FLOOR, "near": resting(0), "far": resting(9), "shot": shot}
    times, poses = simulated(tmp_path, objects)
    assert (poses["far"] == poses["far"][0]).all()
    assert (poses["near"][times < 0.4] == poses["near"][0]).all()
    assert poses["near"][-1, 0, 3] > poses["near"][0, 0, 3] + 1
    assert all(poses[name][:, 2, 3].min() > 0.47 for name in ("near", "shot"))


def test_a_fast_small_object_does_not_pass_through_a_thin_wall(tmp_path):
    wall = {"shape": "rectangle", "scale": 5, "rotation": [0, 90, 0]}
    bullet = dynamic("sphere", 0.02, position=[-3, 0, 0], velocity=[100, 0, 0])
    _, poses = simulated(tmp_path, {"wall": wall, "bullet": bullet}, seconds=0.5, gravity=0)
    assert poses["bullet"][:, 0, 3].max() < 0


def test_a_keyed_object_pushes_dynamic_ones_and_keeps_its_path(tmp_path):
    pusher = {"shape": "cube", "position": keys((0, [-3, 0, 1]), (2, [3, 0, 1]))}
    objects = {"floor": FLOOR, "pusher": pusher, "box": dynamic(position=[0, 0, 0.5])}
    times, poses = simulated(tmp_path, objects)
    assert poses["pusher"][:, 0, 3] == pytest.approx(3 * times - 3)
    assert (poses["box"][:, 0, 3] - poses["pusher"][:, 0, 3]).min() > 1.45


def test_the_motion_does_not_depend_on_the_frame_rate_or_the_clips_length(tmp_path):
    die = dynamic(position=[0, 0, 2], velocity=[1, 0, 0], angular_velocity=[100, 50, 20])
    _, slow = simulated(tmp_path, {"floor": FLOOR, "die": die}, seconds=3, fps=4)
    _, fast = simulated(tmp_path, {"floor": FLOOR, "die": die}, seconds=2, fps=12)
    assert fast["die"][::3] == pytest.approx(slow["die"][:9], abs=1e-9)
