"""The gradients of shapes, poses, lights and cameras agree with central differences."""

import numpy as np
import pytest
from devices import on_each_device, on_host
from differences import bumps, pattern
from shapes import CAMERA, LIGHTS, check, open_shapes, pebble, shape_scene, sky_map

pytestmark = on_each_device
alone_and_on_a_floor = pytest.mark.parametrize("floor", [False, True], ids=["alone", "floor"])

MATRIX = [[1, 0.1, 0, 0.1], [0, 0.9, 0.1, 0], [0.02, 0, 1.1, 0.05], [0, 0, 0, 1]]
MATRIX_STEP = [[0.02, -0.02, 0.01, 0.01], [0.02, 0, 0.02, -0.02], [0.01, 0.01, 0.02, 0], [0] * 4]
POSES = {
    "position": ([0.1, 0, 0.05], [0.03, -0.02, 0.015]),
    "rotation": ([3.0, -2, 20], [1, 2, 4]),
    "quaternion": ([1, 0.02, 0.01, 0.2], [0.01, 0.01, -0.015, 0.03]),
    "scale": ([1, 1.2, 0.9], [0.03, -0.04, 0.02]),
    "object_to_world": (MATRIX, MATRIX_STEP),
}


def ripple(vertices):
    return 0.02 * np.sin(vertices @ np.array([[2, 1, 3], [-3, 2, 1], [1, -2, 2]]) + [0, 1, 2])


@alone_and_on_a_floor
@pytest.mark.parametrize("name", POSES)
def test_an_objects_pose(device, floor, name):
    scene, values = shape_scene(floor=floor)
    value, step = POSES[name]
    key = f"objects.thing.{name}"
    check(open_shapes(scene, device), values | {key: value}, key, step)


@alone_and_on_a_floor
@pytest.mark.parametrize("smooth", [False, True], ids=["flat", "smooth"])
@pytest.mark.parametrize("normalize", [False, True], ids=["as_given", "normalized"])
def test_vertices(device, floor, smooth, normalize):
    scene, values = shape_scene(floor=floor, smooth=smooth)
    if normalize:
        scene["objects"]["thing"] |= {"normalize": True, "scale": 2, "position": [0, 0, 0.75]}
    key = "objects.thing.vertices"
    # A longer step would put other vertices on the box that normalizes them.
    step = ripple(values[key]) / (3 if normalize else 1)
    check(open_shapes(scene, device, spp=1024), values, key, step)


@alone_and_on_a_floor
@pytest.mark.parametrize("light", [*LIGHTS, "sky", "map", "emitter"])
def test_an_object_moves_with_its_shadow_under_any_light(device, floor, light):
    scene, values = shape_scene(light, floor)
    value, step = POSES["position"]
    key = "objects.thing.position"
    check(open_shapes(scene, device), values | {key: value}, key, step, channels=slice(3))


@pytest.mark.parametrize("light", [*LIGHTS, "sky", "map", "emitter"])
def test_a_shadow_alone_has_a_gradient(device, light):
    scene, values = shape_scene(light, floor=True)
    scene["camera"] = {"position": [-1.6, -0.4, 0.35], "look_at": [-1, 0.4, 0], "fov_x": 40}
    key = "objects.thing.position"
    values[key] = [0.0, 0, 0.45]
    samples = 8192 if light == "map" else 1024
    renderer = open_shapes(scene, device, ("color", "instance"), spp=samples)
    assert on_host(renderer.render(values))["instance"].max() == 1
    check(renderer, values, key, [0.02, -0.01, 0.01])


@alone_and_on_a_floor
@pytest.mark.parametrize(
    ("light", "name", "value", "step"),
    [
        ("point", "position", None, [0.1, 0.08, -0.03]),
        ("spot", "position", None, [0.1, 0.08, -0.03]),
        ("spot", "look_at", [0.6, 0.4, 0], [0.05, 0.03, 0]),
        ("area", "position", None, [0.1, 0.08, -0.03]),
        ("sun", "direction", None, [0.03, 0.04, 0]),
        ("disc", "azimuth", -20.0, 3),
        ("disc", "elevation", 50.0, 2),
    ],
)
def test_a_lights_pose(device, floor, light, name, value, step):
    scene, values = shape_scene(light, floor)
    key = f"lights.key.{name}"
    check(open_shapes(scene, device), values | {key: value or LIGHTS[light][name]}, key, step)


def test_a_lamp_that_looks_straight_down(device):
    scene, values = shape_scene(floor=True)
    scene["lights"]["key"] = LIGHTS["area"] | {"size": 1}
    key = "lights.key.position"
    check(open_shapes(scene, device), values | {key: [0.0, 0, 3]}, key, [0.1, 0, 0])


@alone_and_on_a_floor
@pytest.mark.parametrize("name", ["position", "rotation", "scale"])
def test_the_pose_of_an_emissive_object(device, floor, name):
    scene, values = shape_scene("emitter", floor)
    step = {"position": [0.1, 0.08, -0.03], "rotation": [3, -4, 5], "scale": 0.02}[name]
    key = f"objects.lamp.{name}"
    check(open_shapes(scene, device), values | {key: scene["objects"]["lamp"][name]}, key, step)


ORBIT = {"distance": 4.5, "elevation": 28.0, "azimuth": -80.0, "look_at": [0, 0, 0.5], "roll": 5.0}
K = [[42, 0.5, 15], [0, 44, 17], [0, 0, 1]]


@alone_and_on_a_floor
@pytest.mark.parametrize(
    ("cameras", "name", "step"),
    [
        (CAMERA, "position", [0.15, 0.05, -0.1]),
        (CAMERA, "look_at", [0.03, 0, 0.02]),
        (CAMERA | {"up": [0.1, 0, 1]}, "up", [0.04, 0, 0]),
        (CAMERA, "fov_x", 1),
        (ORBIT, "distance", 0.1),
        (ORBIT, "elevation", 2),
        (ORBIT, "azimuth", 3),
        (ORBIT, "roll", 2),
        (ORBIT | {"K": K}, "K", [[1, 0.5, 0.2], [0, -1, 0.2], [0, 0, 0]]),
        (ORBIT | {"model": "orthographic", "ortho_width": 3}, "azimuth", 3),
        (ORBIT | {"model": "orthographic", "ortho_width": 3}, "ortho_width", 0.08),
        (ORBIT | {"model": "fisheye", "fov_x": 50}, "look_at", [0.03, 0, 0.02]),
        (ORBIT | {"distortion": [-0.2, 0.1, 0.01, 0]}, "look_at", [0.03, 0, 0.02]),
        (ORBIT | {"aperture_radius": 0.3, "focus_distance": 3}, "look_at", [0.03, 0, 0.02]),
    ],
)
def test_a_cameras_keys(device, floor, cameras, name, step):
    scene, values = shape_scene(floor=floor)
    check(open_shapes(scene, device), values, f"cameras.{name}", step, cameras)


@alone_and_on_a_floor
@pytest.mark.parametrize("name", ["world_to_camera", "camera_to_world_opengl"])
@pytest.mark.parametrize("turn", [0, 0.007], ids=["moved", "turned"])
def test_a_cameras_matrix(device, floor, name, turn):
    scene, values = shape_scene(floor=floor)
    renderer = open_shapes(scene, device)
    matrix = np.eye(4)
    back = np.subtract(CAMERA["position"], CAMERA["look_at"])
    right = np.cross([0, 0, 1], back)
    axes = np.stack([right, np.cross(back, right), back], 1)
    matrix[:3] = np.c_[axes / np.linalg.norm(axes, axis=0), CAMERA["position"]]
    if name == "world_to_camera":
        matrix = np.linalg.inv(matrix @ np.diag([1, -1, -1, 1]))
    twist = np.zeros((4, 4))
    twist[:3, :3] = np.cross(np.eye(3), [turn, -turn, 2 * turn])
    twist[:3, 3] = [0, 0, 0] if turn else [0.03, 0.02, 0.1]
    step = twist @ matrix if name == "world_to_camera" else matrix @ twist
    check(renderer, values, f"cameras.{name}", step, {name: matrix})


def test_the_scenes_own_camera(device):
    scene, values = shape_scene(floor=True)
    values["camera.position"] = CAMERA["position"]
    check(open_shapes(scene, device), values, "camera.position", [0.15, 0.05, -0.1])


def test_a_light_that_rides_on_the_camera_adds_to_its_gradient(device):
    scene, values = shape_scene("point", floor=True)
    scene["lights"]["key"] = LIGHTS["point"] | {"frame": "camera", "position": [2, -1, 1]}
    check(open_shapes(scene, device), values, "cameras.azimuth", 3, ORBIT)


def test_the_sky_that_the_camera_sees(device):
    scene = {"environment": {"color": 1}, "camera": CAMERA}
    check(open_shapes(scene, device), {"environment.image": sky_map()}, "cameras.azimuth", 1, ORBIT)


@pytest.mark.parametrize("pixel_filter", ["box", "gaussian", "blackman_harris"])
def test_alpha_alone(device, pixel_filter):
    scene, values = shape_scene()
    renderer = open_shapes(scene, device, filter=pixel_filter)
    key = "objects.thing.vertices"
    check(renderer, values, key, ripple(values[key]), channels=slice(3, 4))


@pytest.mark.parametrize("name", ["base_color", "roughness", "emission", "normal"])
def test_a_texture_moves_with_its_surface(device, name):
    scene, _ = shape_scene("point", material={"metallic": 0.5})
    scene["objects"] = {"wall": {"shape": "rectangle", "material": "m", "scale": 6}}
    texture = bumps(16, 16) if name == "normal" else pattern((16, 16, 3), 0.3, 0.8)
    values = {f"materials.m.{name}": texture[..., :1] if name == "roughness" else texture}
    renderer = open_shapes(scene, device)
    for key, step in (("position", [0.03, 0.02, 0]), ("rotation", [0, 0, 1])):
        key = f"objects.wall.{key}"
        check(renderer, values | {key: [0.0, 0, 0]}, key, step)


@pytest.mark.parametrize("light", ["point", "sky"])
@pytest.mark.parametrize("normal", [[0.7, 0.5, 0.95], [0.5, 0.3, 0.95], bumps(4, 8)], ids="uvx")
def test_a_normal_map_on_a_curved_mesh(device, light, normal):
    scene, _ = shape_scene(light)
    scene["objects"] = {"ball": {"shape": "sphere", "material": "m"}}
    values = {"materials.m.normal": normal, "objects.ball.position": [0, 0, 0.5]}
    renderer = open_shapes(scene, device, spp=8192 if light == "sky" else 1024)
    check(renderer, values, "objects.ball.position", [0.03, -0.02, 0.015], channels=slice(3))


def test_a_texture_that_repeats_has_no_slope_across_the_end_of_its_mesh(device):
    scene, _ = shape_scene("sun")
    scene["objects"] = {"card": {"shape": "rectangle", "material": "m"}}
    ramp = np.tile(np.linspace(0, 1, 64, dtype="f4")[:, None], (64, 1, 3))
    values = {"materials.m.base_color": ramp, "materials.m.base_color.filter": "nearest"}
    key = "objects.card.position"
    check(
        open_shapes(scene, device),
        values | {key: [0.0, 0, 0]},
        key,
        [0.03, 0, 0],
        channels=slice(3),
    )


def test_a_mesh_without_shared_vertices_is_welded(device):
    scene, _ = shape_scene(floor=True)
    vertices, faces = pebble()
    soup = vertices[faces].reshape(-1, 3)
    key = "objects.thing.vertices"
    values = {key: soup, "objects.thing.faces": np.arange(len(soup), dtype="i4").reshape(-1, 3)}
    check(open_shapes(scene, device, spp=512), values, key, ripple(soup))


def test_the_corners_of_a_room_count_once(device):
    wall = {"shape": "rectangle", "scale": 2}
    scene, _ = shape_scene("point")
    scene["objects"] = {"floor": wall | {"material": "matte"}, "wall": {"material": "m"}}
    corners = [[-2, 2, 0], [2, 2, 0], [2, 2, 4], [-2, 2, 4]]
    values = {
        "objects.wall.vertices": np.float32(corners),
        "objects.wall.faces": [[0, 1, 2], [0, 2, 3]],
    }
    check(
        open_shapes(scene, device), values, "cameras.look_at", [0, 0, 0.04], CAMERA | {"fov_x": 25}
    )


@pytest.mark.parametrize("size", [1e-4, 1e4])
def test_the_scenes_units_do_not_matter(device, size):
    scene, values = shape_scene("sun", floor=True)
    scene["objects"]["thing"]["scale"] = size
    scene["objects"]["floor"]["scale"] *= size
    scene["camera"] = CAMERA | {
        k: (size * np.array(CAMERA[k])).tolist() for k in ("position", "look_at")
    }
    value, step = np.array(POSES["position"]) * size
    key = "objects.thing.position"
    check(open_shapes(scene, device), values | {key: value}, key, step)


@pytest.mark.parametrize("name", ["depth", "position", "normal"])
@pytest.mark.parametrize("smooth", [False, True], ids=["flat", "smooth"])
@pytest.mark.parametrize("key", ["vertices", "rotation", "cameras.position", "cameras.fov_x"])
def test_labels(device, name, smooth, key):
    scene, values = shape_scene(floor=True, smooth=smooth)
    renderer = open_shapes(scene, device, (name,), width=64, height=64, spp=1)
    cameras = dict(CAMERA)
    values["objects.thing.rotation"] = [3.0, -2, 20]
    step = {
        "vertices": ripple(pebble()[0]) / 20,
        "rotation": np.array([0.05, 0.1, 0.1]),
        "cameras.position": np.array([0.005, 0.002, -0.003]),
        "cameras.fov_x": np.array(0.05),
    }[key]
    holder, own = (cameras, key[8:]) if "." in key else (values, f"objects.thing.{key}")
    start, images = np.asarray(holder[own], float), []
    for sign in (1, -1, 0):
        holder[own] = start + sign * step
        images.append(on_host(renderer.render(values, cameras))[name].astype(float))
    change = (images[0] - images[1]) / 2
    # A label jumps where its pixel goes over an edge, and such a pixel has no derivative.
    bend = np.abs(images[0] + images[1] - 2 * images[2]).max(-1, keepdims=True)
    adjoint = np.float32(change * (bend <= 0.05 * np.abs(change).max(-1, keepdims=True)))
    key = key if "." in key else own
    gradient = on_host(renderer.backward(values, {name: adjoint}, cameras, wrt=[key]))[key]
    assert (gradient * step).sum() == pytest.approx((adjoint * change).sum(), rel=0.01, abs=1e-9)
