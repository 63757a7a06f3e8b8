#!/usr/bin/env python3
"""Writes the files of scenes/animated/: one with a skin, one that morphs, and one of rigid parts.

It needs numpy.
"""

from pathlib import Path

import numpy as np
from animated_gltf import Gltf, about_z, tentacle, turned_surface

FOLDER = Path(__file__).resolve().parent.parent / "scenes/animated"


def jelly() -> Gltf:
    angles = np.linspace(0, np.pi, 13)
    radii, heights = 0.4 * np.sin(angles), 0.4 * (1 - np.cos(angles))
    faces, ball = turned_surface(radii, heights, 16)
    shapes = [(1.35 * radii, 0.55 * heights), (radii * (1.1 - 0.7 * heights), 1.35 * heights)]
    targets = tuple(
        {name: values - ball[name] for name, values in turned_surface(*shape, 16)[1].items()}
        for shape in shapes
    )
    file = Gltf()
    node = file.add("nodes", name="jelly", mesh=file.mesh(faces, ball, targets, (0.1, 0.5, 0.2)))
    weights = [[0, 0], [1, 0], [0, 1], [0, 0], [0, 0]]
    places = [[0, height, 0] for height in (0, 0, 0.15, 0.4, 0)]
    times = [0, 0.5, 0.9, 1.4, 2]
    file.animation("Hop", times, {(node, "weights"): weights, (node, "translation"): places})
    return file


def windmill() -> Gltf:
    file = Gltf()
    tower = turned_surface(np.array([0, 0.2, 0.11, 0.14, 0]), np.array([0, 0, 0.8, 0.8, 1]), 12)
    blade = turned_surface(np.array([0, 0.03, 0.08, 0]), np.array([0, 0.02, 0.45, 0.5]), 4)
    sail = file.mesh(*blade, color=(0.6, 0.05, 0.04))
    sails = [
        file.add("nodes", name=f"sail{i}", mesh=sail, rotation=turn.tolist(), scale=[1, 1, 0.2])
        for i, turn in enumerate(about_z(np.arange(0, 360, 90)))
    ]
    hub = file.add("nodes", name="hub", translation=[0, 0.75, 0.2], children=sails)
    file.add("nodes", name="tower", mesh=file.mesh(*tower, color=(0.8, 0.75, 0.65)), children=[hub])
    file.animation("Turn", np.linspace(0, 2, 5), {(hub, "rotation"): about_z(np.arange(5) * 90)})
    return file


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    files = {"tentacle": tentacle(24, 10), "jelly": jelly(), "windmill": windmill()}
    for name, file in files.items():
        file.write(FOLDER / f"{name}.gltf")


if __name__ == "__main__":
    main()
