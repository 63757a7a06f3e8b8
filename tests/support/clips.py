"""Renders clips on either back end, and does their geometry from the manifest alone."""

import json

import cv2
import numpy as np
from exports import Dataset, run, unused_path

LABELS = {name: ["exr"] for name in ("position", "flow", "flow_backward")} | {"instance": ["png"]}


def keys(*pairs, interpolation="linear"):
    return {"keys": [list(pair) for pair in pairs], "interpolation": interpolation}


def render_clips(folder, job, *options, device="cpu", code=0):
    """The dataset's `messages` are those of the render."""
    (folder / "job.json").write_text(json.dumps(job))
    out = unused_path(folder, "dataset")
    said = run("render", folder / "job.json", "-o", out, "--device", device, *options, code=code)
    return Dataset(out, said)


def checksums(dataset):
    return {record["id"]: record["files"] for record in dataset.records}


def tracks_of(dataset, record):
    return np.load(dataset.path(record, "tracks.npy")).astype(float)


def transformed(matrix, points):
    matrix = np.asarray(matrix)
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def pose_of(record, name):
    return np.array(next(o for o in record["objects"] if o["name"] == name)["object_to_world"])


def project_local(camera, local):
    """Returns the pixels of points or directions in the camera's axes."""
    x, y, z = local.T
    terms = np.array(camera.get("distortion", [0, 0, 0, 0]), float)
    if camera["model"] == "orthographic":
        plane = local[:, :2]
    elif camera["model"] == "equirectangular":
        plane = np.stack([np.arctan2(x, z), np.arctan2(y, np.hypot(x, z))], 1)
    elif camera["model"] == "fisheye":
        angle = np.arctan2(np.hypot(x, y), z)
        radius = angle * (1 + sum(k * angle ** (2 * i + 2) for i, k in enumerate(terms)))
        plane = local[:, :2] * (radius / np.hypot(x, y))[:, None]
    else:
        plane = cv2.projectPoints(local, np.zeros(3), np.zeros(3), np.eye(3), terms)[0][:, 0]
    matrix = np.array(camera["K"])
    return plane @ matrix[:2, :2].T + matrix[:2, 2]


def project(camera, points):
    return project_local(camera, transformed(camera["world_to_camera"], points))


def rays_through(camera, pixels):
    """Returns a pinhole's directions, in its own axes and with z = 1."""
    return np.c_[pixels, np.ones(len(pixels))] @ np.linalg.inv(camera["K"]).T


def tracked_points(record, tracks):
    """Returns where tracks in front of the camera are in the world, by Newton's method."""
    camera = record["camera"]
    local = rays_through(camera, tracks[:, :2]) * tracks[:, 2:3]
    for _ in range(8):
        pixels = project_local(camera, local)
        slopes = [
            (project_local(camera, local + 1e-6 * axis) - pixels) / 1e-6 for axis in np.eye(2, 3)
        ]
        local[:, :2] += np.linalg.solve(np.stack(slopes, 2), (tracks[:, :2] - pixels)[..., None])[
            ..., 0
        ]
    return transformed(np.linalg.inv(record["camera"]["world_to_camera"]), local)


def carried(points, ids, record, other):
    """Moves points of the objects with these ids to another step, by the manifest's poses."""
    moved = points.copy()
    for each in record["objects"]:
        change = pose_of(other, each["name"]) @ np.linalg.inv(each["object_to_world"])
        moved[ids == each["id"]] = transformed(change, points[ids == each["id"]])
    return moved
