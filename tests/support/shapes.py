"""Scenes whose geometry is differentiated, and the check of that against central differences."""

import numpy as np
import raymill
from devices import on_host
from differences import pattern
from scipy.ndimage import gaussian_filter
from scipy.spatial import ConvexHull

TOLERANCE = 0.05
CAMERA = {"position": [0.6, -4, 2.4], "look_at": [0, 0, 0.5], "fov_x": 42}
LIGHTS = {
    "point": {"type": "point", "position": [1.5, -1, 3], "intensity": 25},
    "spot": {"type": "spot", "position": [1.5, -1, 3], "intensity": 25, "angle": 70, "blend": 0.7},
    "sun": {"type": "sun", "direction": [-0.7, 0.2, -1], "irradiance": 3, "angle": 0},
    "disc": {"type": "sun", "azimuth": -20, "elevation": 50, "irradiance": 3, "angle": 20},
    "area": {"type": "area", "position": [1.5, -1, 3], "size": [1.5, 1], "radiance": 15},
}


def pebble(count=60):
    """Returns the vertices and faces of a convex mesh without symmetry, which rests on z = 0."""
    index = np.arange(count) + 0.5
    height, angle = 1 - 2 * index / count, index * np.pi * (1 + 5**0.5)
    ring = np.sqrt(1 - height**2)
    ball = np.c_[ring * np.cos(angle), ring * np.sin(angle), height]
    faces = ConvexHull(ball).simplices
    is_inverted = np.linalg.det(ball[faces]) < 0
    faces[is_inverted] = faces[is_inverted, ::-1]
    vertices = ball @ np.array([[0.9, 0.15, 0.1], [0, 0.5, 0], [0.1, 0, 0.6]])
    return (vertices - [0, 0, vertices[:, 2].min() - 0.03]).astype("f4"), faces.astype("i4")


def sky_map():
    sky = pattern((8, 16, 3), 0.1, 0.4)
    sky[2, 9] = 25
    return sky


def shape_scene(light="area", floor=False, smooth=True, material=None):
    """Returns a scene, and the values that complete it."""
    vertices, faces = pebble()
    values = {"objects.thing.vertices": vertices, "objects.thing.faces": faces}
    scene = {
        "materials": {
            "m": {"base_color": [0.7, 0.5, 0.3], "roughness": 0.5} | (material or {}),
            "matte": {"base_color": 0.5, "specular": 0},
            "glow": {"base_color": 0, "specular": 0, "emission": 15},
        },
        "objects": {"thing": {"material": "m", "smooth": smooth}},
        "lights": {"key": LIGHTS[light]} if light in LIGHTS else {},
        "environment": {"color": 1 if light == "sky" else 0, "visible": False},
        "camera": CAMERA,
    }
    if floor:
        scene["objects"]["floor"] = {"shape": "rectangle", "scale": 6, "material": "matte"}
    if light == "map":
        values["environment.image"] = sky_map()
    if light == "emitter":
        lamp = {"position": [1.5, -1, 3], "rotation": [190, 20, 0], "scale": 0.6}
        scene["objects"]["lamp"] = {"shape": "rectangle", "material": "glow"} | lamp
    return scene, values


def open_shapes(scene, device, passes=("color",), **render):
    render = {"width": 32, "height": 32, "spp": 256, "bounces": 1} | render
    if device != "cpu":
        render["spp"] *= 16
    job = {"scene": scene, "render": render, "outputs": {name: ["exr"] for name in passes}}
    return raymill.Renderer(job, device)


def derivatives(renderer, values, key, direction, cameras=None, channels=slice(None)):
    """Returns the derivative of a loss along `direction`, from `backward` and from differences.

    `direction` is the step of those too. The loss weighs the image by a blurred copy of its change,
    so that gains and losses cannot cancel.
    """
    name = key.removeprefix("cameras.")
    direction = np.asarray(direction, float)

    def change(seed):
        images = []
        for sign in (1, -1):
            own, views = dict(values), dict(cameras or {})
            holder = own if name == key else views
            holder[name] = np.asarray(holder[name], float) + sign * direction
            images.append(on_host(renderer.render(own, views or None, seed))["color"].astype(float))
        return (images[0] - images[1]) / 2

    adjoint = np.zeros((1, renderer.height, renderer.width, 4), "f4")
    adjoint[..., channels] = gaussian_filter(change(seed=3), (0, 1.5, 1.5, 0))[..., channels]
    gradient = on_host(renderer.backward(values, {"color": adjoint}, cameras, 9, [key]))[key]
    assert gradient.shape == direction.shape
    expected = (adjoint * change(seed=5)).sum()
    assert expected > 0
    return (gradient * direction).sum(), expected


def check(*arguments, **options):
    found, expected = derivatives(*arguments, **options)
    assert abs(found / expected - 1) < TOLERANCE, f"ratio {found / expected:.3f}"
