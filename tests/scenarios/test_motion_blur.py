"""A pixel's value is its mean over the time for which the shutter is open."""

import numpy as np
import pytest
from animated_gltf import Gltf
from clips import checksums, keys, render_clips
from devices import on_each_device

FROM_ABOVE = {
    "model": "orthographic",
    "ortho_width": 32,
    "position": [0, 0, 50],
    "look_at": [0, 0, 0],
    "up": [0, 1, 0],
}
CORNERS = np.array([[-40, -40, 0], [0, -40, 0], [0, 40, 0], [-40, 40, 0]], float)
FACES = np.array([[0, 1, 2], [0, 2, 3]])
TRAVEL = [[-16, 0, 0], [16, 0, 0]]


def blur_job(objects, camera=None, height=16, spp=256):
    """Each unit is a pixel. The second step is at one second, and its shutter is open for half."""
    return {
        "scene": {
            "objects": objects,
            "environment": {"color": 1, "visible": False},
            "camera": FROM_ABOVE | (camera or {}),
        },
        "time": {"steps": 2, "fps": 1, "shutter": 0.5, "only_step": 1},
        "render": {"width": 32, "height": height, "spp": spp, "bounces": 1, "filter": "box"},
        "outputs": {"color": ["exr"], "instance": ["png"]},
    }


def animated_card(path, kind):
    """Writes a card whose right edge goes from x = -16 to 16 in two seconds."""
    file = Gltf()
    attributes = {"POSITION": CORNERS}
    if kind == "morph":
        mesh = file.mesh(FACES, attributes, ({"POSITION": (CORNERS[:, :1] == 0) * [16, 0, 0]},))
        channels = {(file.add("nodes", mesh=mesh), "weights"): [-1, 1]}
    elif kind == "skin":
        joints = [file.add("nodes"), file.add("nodes")]
        attributes["JOINTS_0"] = (CORNERS[:, :1] == 0) * [1, 0, 0, 0]
        attributes["WEIGHTS_0"] = np.tile([1, 0, 0, 0], (4, 1))
        skin = file.skin(joints, np.tile(np.eye(4), (2, 1, 1)))
        file.add("nodes", mesh=file.mesh(FACES, attributes), skin=skin)
        channels = {(joints[1], "translation"): TRAVEL}
    else:
        channels = {(file.add("nodes", mesh=file.mesh(FACES, attributes)), "translation"): TRAVEL}
    file.animation("Slide", [0, 2], channels)
    file.write(path)
    return {"file": path.name, "up": "z", "animation": 0}


def alpha_of(dataset):
    return dataset.image(dataset.records[0], "color.exr")[..., 3].astype(float)


def half_plane(**settings):
    return {"shape": "rectangle", "scale": 40, "position": [-40, 0, 0]} | settings


@on_each_device
@pytest.mark.parametrize("mover", ["object", "camera", "node", "skin", "morph"])
def test_a_moving_edge_blurs_to_the_analytic_ramp(tmp_path, device, mover):
    card, camera = half_plane(), None
    if mover == "object":
        card["position"] = keys((0, [-56, 0, 0]), (2, [-24, 0, 0]))
    elif mover == "camera":
        camera = {
            "position": keys((0, [16, 0, 50]), (2, [-16, 0, 50])),
            "look_at": keys((0, [16, 0, 0]), (2, [-16, 0, 0])),
        }
    else:
        card = animated_card(tmp_path / "card.gltf", mover)
    dataset = render_clips(tmp_path, blur_job({"card": card}, camera), device=device)
    x = np.arange(32) - 15.5
    assert alpha_of(dataset).mean(0) == pytest.approx(np.clip(0.5 - x / 8, 0, 1), abs=0.01)
    ids = dataset.image(dataset.records[0], "instance.png")[..., 0]
    assert (ids == (x < 0)).all()


@on_each_device
@pytest.mark.parametrize("degrees", [120, 720])
@pytest.mark.parametrize("mover", ["object", "node", "skin"])
def test_a_fast_spin_blurs_along_its_arc(tmp_path, device, mover, degrees):
    # The blade is a wedge of 30 degrees, which turns by `degrees` while the shutter is open.
    half = np.radians(15)
    blade = np.array([[0, 0, 0], [15, -15 * np.tan(half), 0], [15, 15 * np.tan(half), 0]])
    file = Gltf()
    attributes = {"POSITION": blade}
    if mover == "skin":
        attributes |= {"JOINTS_0": np.zeros((3, 4)), "WEIGHTS_0": np.tile([1, 0, 0, 0], (3, 1))}
        file.add("nodes")
        skin = file.skin([0], np.eye(4)[None])
        file.add("nodes", mesh=file.mesh(FACES[:1], attributes), skin=skin)
    else:
        file.add("nodes", mesh=file.mesh(FACES[:1], attributes))
    times = np.linspace(0, 2, 65)
    angles = np.radians(degrees * (times - 1))  # Quaternions have half of the angle.
    file.animation(
        "Spin", times, {(0, "rotation"): np.c_[np.zeros((65, 2)), np.sin(angles), np.cos(angles)]}
    )
    file.write(tmp_path / "blade.gltf")
    turn = keys((0, [0, 0, -2 * degrees]), (2, [0, 0, 2 * degrees]))
    motion = {"rotation": turn} if mover == "object" else {"animation": 0}
    job = blur_job({"blade": {"file": "blade.gltf", "up": "z"} | motion}, height=32, spp=512)
    alpha = alpha_of(render_clips(tmp_path, job, device=device))
    y, x = np.mgrid[:32, :32] - 15.5
    radius, angle = np.hypot(x, y), np.degrees(np.abs(np.arctan2(y, x)))
    swept = angle < (40 if degrees == 120 else 181)
    for low, high in ((6, 10), (10, 13), (13, 14.3)):
        ring = swept & (radius > low) & (radius < high)
        assert alpha[ring].mean() == pytest.approx(30 / min(degrees, 360), rel=0.03)
    assert not alpha[radius > 16.5].any()
    assert degrees > 360 or not alpha[(angle > 85) & (radius > 6)].any()


@on_each_device
@pytest.mark.parametrize("light", ["sun", "point"])
def test_the_shadow_of_a_moving_object_blurs_too(tmp_path, device, light):
    def lit_floor(**card):
        floor = {"shape": "rectangle", "scale": 40, "material": "matte"}
        job = blur_job({"floor": floor} | card, {"position": [0, 0, 1]})
        sun = {"type": "sun", "elevation": 90, "angle": 0}
        lamp = {"type": "point", "position": [0, 0, 4000], "intensity": 1.6e7}
        job["scene"] |= {
            "lights": {"light": sun if light == "sun" else lamp},
            "materials": {"matte": {"specular": 0}},
            "environment": {"color": 0},
        }
        dataset = render_clips(tmp_path, job, device=device)
        return dataset.image(dataset.records[0], "color.exr")[..., 0].astype(float).mean(0)

    card = half_plane(position=keys((0, [-56, 0, 2]), (2, [-24, 0, 2])))
    ramp = np.clip(0.5 + (np.arange(32) - 15.5) / 8, 0, 1)
    assert lit_floor(card=card) / lit_floor() == pytest.approx(ramp, abs=0.015)


@on_each_device
def test_a_moving_emitter_lights_the_scene_from_where_it_is(tmp_path, device):
    def floor_under(position, **time):
        lamp = {"shape": "sphere", "scale": 1.5, "material": "glow", "position": position}
        job = blur_job(
            {"floor": {"shape": "rectangle", "scale": 40}, "lamp": lamp}, spp=256 if time else 4096
        )
        job["scene"]["camera"]["position"] = [0, 0, 1]
        job["scene"] |= {"materials": {"glow": {"emission": 9}}, "environment": {"color": 0}}
        job["time"] = time or job["time"]
        dataset = render_clips(tmp_path, job, device=device)
        images = [dataset.image(record, "color.exr")[..., 0] for record in dataset.records]
        return np.mean(images, axis=(0, 1), dtype=float)

    blurred = floor_under(keys((0, [-32, 0, 4]), (2, [32, 0, 4])))
    stills = floor_under(keys((0, [-7.5, 0, 4]), (15, [7.5, 0, 4])), steps=16, fps=1)
    assert blurred == pytest.approx(stills, rel=0.04)


def test_an_open_shutter_changes_nothing_where_nothing_moves(tmp_path):
    job = blur_job({"card": half_plane(rotation=[0, 0, 20])}, spp=4)
    blurred = render_clips(tmp_path, job)
    assert checksums(blurred) == checksums(render_clips(tmp_path, job, "--set", "time.shutter=0"))
