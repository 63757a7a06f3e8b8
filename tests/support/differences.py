"""Small scenes and values, and the check of a gradient against central differences."""

import numpy as np
import pytest
import raymill
from devices import on_host

SIZE = 12
TOLERANCE = 0.02


def pattern(shape, low, high, phase=0):
    """Returns smooth values that differ along every axis."""
    axes = np.meshgrid(*(np.arange(size) for size in shape), indexing="ij")
    wave = np.sin(phase + sum((0.9 + 0.6 * i) * axis for i, axis in enumerate(axes)))
    return (low + (high - low) * (wave + 1) / 2).astype(np.float32)


def bumps(height=4, width=4):
    normals = pattern((height, width, 3), 0.35, 0.65)
    normals[..., 2] = 0.9
    return normals


def corner(subject=None, lights=None, environment=None, material=None):
    """A subject on a floor before a wall, so that much of the light has scattered before."""
    return {
        "materials": {
            "m": {"base_color": [0.6, 0.4, 0.3], "roughness": 0.45, **(material or {})},
            "room": {"base_color": [0.7, 0.7, 0.6], "specular": 0},
        },
        "objects": {
            "floor": {"shape": "rectangle", "material": "room", "scale": 3},
            "wall": {
                "shape": "rectangle",
                "material": "room",
                "scale": 3,
                "rotation": [90, 0, 0],
                "position": [0, 1.5, 0],
            },
            "thing": {"position": [0, 0, 1], **(subject or {"shape": "sphere", "material": "m"})},
        },
        "lights": {"key": {"type": "area", "position": [2, -2, 3], "size": 2, "radiance": 4}}
        if lights is None
        else lights,
        "environment": environment or {"color": [0.2, 0.25, 0.3]},
        "camera": {"position": [0, -4, 2], "look_at": [0, 0, 1], "fov_x": 32},
    }


def open_scene(scene, device, passes=("color",), **render):
    render = {"width": SIZE, "height": SIZE, "spp": 256, "bounces": 3, **render}
    if device != "cpu":
        render["spp"] *= 16
    job = {"scene": scene, "render": render, "outputs": {name: ["exr"] for name in passes}}
    return raymill.Renderer(job, device)


def adjoints_for(renderer, views=1):
    shape = (views, renderer.height, renderer.width)
    return {
        name: pattern((*shape, channels), 0.2, 1.8, phase=len(name))
        for name, channels in renderer.channels.items()
    }


def direction_for(value):
    """Returns a change of every number, with both signs, so that a misplaced gradient shows."""
    if value.ndim < 2:
        return np.array([1, -0.7, 0.8])[: value.size].reshape(value.shape)
    return pattern(value.shape, -0.8, 1, phase=2).astype(float)


def check(renderer, values, step=0.15, keys=None, cameras=None, one_sided=0, repeats=1):
    """Compares a derivative along one direction, for each key.

    The loss weighs each pixel by how much it changes, so that gains and losses cannot cancel and
    noise matters least. `one_sided` is 1 or -1 for a value at the low or the high end of its range.
    A gradient that is noisier than its differences is the mean of `repeats`.
    """
    for key in keys or values:
        value = np.asarray(values[key], float)
        direction = np.abs(direction_for(value)) if one_sided else direction_for(value)

        def weighted_sum(weights, seed, key=key, value=value, direction=direction):
            total = dict.fromkeys(renderer.channels, 0)
            for steps, weight in weights.items():
                moved = {**values, key: value + steps * step * direction}
                for name, image in on_host(renderer.render(moved, cameras, seed)).items():
                    total[name] = total[name] + weight * image.astype(float) / step
            return total

        s = one_sided
        central = {1: 0.5, -1: -0.5}
        adjoints = weighted_sum({2 * s: s, 0: -s} if s else central, seed=3)
        changes = weighted_sum({0: -1.5 * s, s: 2 * s, 2 * s: -0.5 * s} if s else central, seed=5)
        expected = sum((adjoints[name] * change).sum() for name, change in changes.items())
        gradients = [
            renderer.backward(values, adjoints, cameras, 9 + i, [key]) for i in range(repeats)
        ]
        gradient = np.mean([on_host(each)[key] for each in gradients], axis=0)
        assert gradient.shape == value.shape
        assert gradient.dtype == np.float32
        assert expected > 0
        assert (gradient * direction).sum() == pytest.approx(expected, rel=TOLERANCE), key


CONSTANTS = {
    "base_color": [0.6, 0.4, 0.3],
    "roughness": 0.45,
    "metallic": 0.4,
    "specular": 0.6,
    "emission": [0.5, 0.3, 0.2],
}
TEXTURES = {
    "base_color": pattern((4, 5, 3), 0.2, 0.8),
    "roughness": pattern((4, 5, 1), 0.35, 0.7),
    "metallic": pattern((4, 5, 1), 0.2, 0.8),
    "specular": pattern((4, 5, 1), 0.2, 0.8),
    "emission": pattern((4, 5, 3), 0.3, 1.5),
    "normal": bumps(),
}


# The image is far from linear in these, so they need short steps, and so many samples.
STEPS = {"roughness": 0.04, "normal": 0.025, "strength": 0.1}


def check_property(device, scene, values, key, name):
    renderer = open_scene(scene, device, spp=512 if name in ("base_color", "emission") else 2048)
    check(renderer, values, STEPS.get(name, 0.15), [key])


def shiny_corner(subject=None):
    """A strong reflection, so that `specular` and `roughness` matter more than the noise."""
    return corner(subject, material={"ior": 2.5, "metallic": 0.3})
