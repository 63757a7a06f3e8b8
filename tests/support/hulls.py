"""Small jobs that place objects, and the distances between those objects' convex hulls."""

import json
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations

import numpy as np
import trimesh
from conftest import ROOT
from scipy.optimize import nnls
from scipy.spatial import ConvexHull, QhullError

MESHES = sorted(str(path) for path in (ROOT / "scenes/meshes").glob("*.obj"))
FLOOR = {"shape": "rectangle", "scale": 50}

# No object may overlap another, or hover, by more than this share of its size.
TOLERANCE = 0.01


def tiny_job(objects, parameters=None, **keys):
    """Returns a job of one small frame for each variant."""
    return {
        "scene": {"objects": objects, "camera": {"distance": 9, "elevation": 40}},
        "parameters": parameters or {},
        "render": {"width": 8, "height": 8, "spp": 1},
        "outputs": {"instance": ["png"]},
    } | keys


def square(half_side, x=0, y=0):
    return [[x - half_side, y - half_side], [x + half_side, y + half_side]]


def write_mesh(path, *meshes):
    """Writes the meshes as one PLY file, whose upward axis is +Z."""
    trimesh.util.concatenate(meshes).export(path)
    return str(path)


def box(low, high):
    return trimesh.creation.box(bounds=[low, high])


def open_box(half_side, height):
    """Returns a bottom at z = 0 with four walls that have no thickness."""
    mesh = box([-half_side, -half_side, 0], [half_side, half_side, height])
    mesh.update_faces(mesh.face_normals[:, 2] < 0.5)
    return mesh


def frame_of_bars(height):
    """Returns four bars around a square hole of side 1.2."""
    spans = [(-1, -1, 1, -0.6), (-1, 0.6, 1, 1), (-1, -0.6, -0.6, 0.6), (0.6, -0.6, 1, 0.6)]
    return [box([x0, y0, 0], [x1, y1, height]) for x0, y0, x1, y1 in spans]


def bowl(radius):
    """Returns the lower half of a sphere around the origin."""
    angles = np.linspace(0, np.pi / 2, 9)
    profile = radius * np.column_stack([np.sin(angles), -np.cos(angles)])
    return trimesh.creation.revolve(profile, sections=24)


def poses_of(record):
    return {each["name"]: each["object_to_world"] for each in record["objects"]}


def left_out(record):
    """Maps the name of each object that was left out to the warning's cause."""
    halves = [warning.split(" is left out, because ") for warning in record["warnings"]]
    return {each[0].split('"')[-2]: each[1] for each in halves if len(each) == 2}


def assert_refused(raymill, folder, job, *words, codes=(2,)):
    """Checks that the job fails, with a message that has its file's name and these words."""
    (folder / "bad.json").write_text(json.dumps(job))
    result = raymill("render", folder / "bad.json", "-o", folder / "refused", "--device", "cpu")
    assert result.returncode in codes, result.stderr
    for word in ("bad.json", *words):
        assert word in result.stderr, result.stderr


def signed_distance(first, second, precision):
    """Returns the distance between the hulls of two sets of points, or minus their overlap's depth.

    A polytope grows within the hulls' Minkowski difference, towards the point of its surface that
    is nearest to the origin. The result is the gap along some direction, so it is never too large.
    """

    def lowest_along(directions):
        return first[(first @ directions.T).argmin(0)] - second[(second @ directions.T).argmax(0)]

    points = lowest_along(np.random.default_rng(0).normal(size=(12, 3)))
    best = -np.inf
    for _ in range(200):
        # The weights of this least-squares problem are in proportion to the nearest point's.
        weights, _ = nnls(np.vstack([points.T / precision, np.ones(len(points))]), [0, 0, 0, 1])
        nearest = weights @ points / weights.sum()
        if (most := np.linalg.norm(nearest)) > precision / 100:
            directions = nearest[None] / most
        else:
            planes = ConvexHull(points, qhull_options="QJ").equations
            planes = planes[np.argsort(-planes[:, 3])[:8]]
            most, directions = planes[0, 3], -planes[:, :3]
        found = lowest_along(directions)
        best = max(best, (found * directions).sum(1).max())
        if most - best < precision:
            return best
        points = np.vstack([points, found])
    raise AssertionError(f"the distance is somewhere between {best} and {most}")


def hull_of(points):
    try:
        return points[ConvexHull(points).vertices]
    except QhullError:  # The points are flat.
        return points


@cache
def mesh_of(source):
    if source == "cube":
        return box([-1, -1, -1], [1, 1, 1])
    if source == "sphere":
        return trimesh.creation.icosphere(subdivisions=4)
    if source == "rectangle":
        corners = [[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]
        return trimesh.Trimesh(corners, [[0, 1, 2], [0, 2, 3]])
    return trimesh.load(source, force="mesh", process=False, skip_materials=True)


@cache
def convex_parts_of(source, is_collider):
    pieces = mesh_of(source).split() if is_collider else [mesh_of(source)]
    return [hull_of(np.array(piece.vertices)) for piece in pieces]


@dataclass
class Body:
    """An object of a frame, where the manifest says it is."""

    name: str
    keys: dict
    pose: np.ndarray

    @property
    def source(self):
        return self.keys.get("file") or self.keys["shape"]

    @cached_property
    def size(self):
        """The longest side of its own box."""
        return (mesh_of(self.source).extents * np.linalg.norm(self.pose[:3, :3], axis=0)).max()

    @cached_property
    def centre(self):
        return self.to_world(mesh_of(self.source).bounds.mean(0))

    @cached_property
    def parts(self):
        """Its convex parts in the world. Those of an object without `place` are its triangles."""
        if "place" not in self.keys:
            return list(self.to_world(np.array(mesh_of(self.source).triangles)))
        collider = self.keys.get("physics", {}).get("collider")
        return [self.to_world(p) for p in convex_parts_of(collider or self.source, bool(collider))]

    @cached_property
    def part_bounds(self):
        return np.array([[part.min(0), part.max(0)] for part in self.parts])

    @property
    def low(self):
        return self.part_bounds[:, 0].min(0)

    @property
    def high(self):
        return self.part_bounds[:, 1].max(0)

    def to_world(self, points):
        return points @ self.pose[:3, :3].T + self.pose[:3, 3]

    def distance_to(self, other, reach):
        """Returns the signed distance between the nearest parts, or infinity beyond the reach."""
        own, others = self.part_bounds[:, None], other.part_bounds[None]
        gaps = np.maximum(own[..., 0, :] - others[..., 1, :], others[..., 0, :] - own[..., 1, :])
        precision = 1e-4 * min(self.size, other.size)
        return min(
            (
                signed_distance(self.parts[i], other.parts[k], precision)
                for i, k in np.argwhere(gaps.max(-1) < reach)
            ),
            default=np.inf,
        )


class Arrangement:
    """The objects of a frame whose job names its mesh files by absolute paths."""

    def __init__(self, job, record):
        self.left_out = left_out(record)
        self.bodies = {}
        written = job["scene"]["objects"]
        for name, pose in poses_of(record).items():
            keys = dict(written.get(name) or written[name.rpartition("_")[0]])
            if file := record["parameters"].get(f"objects.{name}.file"):
                keys["file"] = file
            self.bodies[name] = Body(name, keys, np.array(pose))
        self.placed = [body for body in self.bodies.values() if "place" in body.keys]

    def __getitem__(self, name):
        return self.bodies[name]

    @cached_property
    def distances(self):
        """Lists each placed body with each of its neighbours, and their signed distance."""
        found = []
        for pair in combinations(self.bodies.values(), 2):
            if sizes := [body.size for body in pair if "place" in body.keys]:
                distance = pair[0].distance_to(pair[1], 2 * TOLERANCE * max(sizes))
                both_ways = [(*pair, distance), (*pair[::-1], distance)]
                found += [each for each in both_ways if "place" in each[0].keys]
        return [each for each in found if each[2] < np.inf]

    def overlaps(self, tolerance=TOLERANCE):
        """Returns the depths of the overlaps beyond the tolerance, as shares of a body's size."""
        return {
            (body.name, other.name): -distance / body.size
            for body, other, distance in self.distances
            if -distance > tolerance * body.size
        }

    def hovering(self, tolerance=TOLERANCE):
        """Returns the names of the bodies that no chain of contacts joins to a fixed object."""
        loose = {body.name for body in self.placed}
        while held := {
            body.name
            for body, other, distance in self.distances
            if body.name in loose and other.name not in loose and distance < tolerance * body.size
        }:
            loose -= held
        return loose

    def assert_settled(self, count):
        """Checks that so many objects were placed, and that none overlaps or hovers."""
        assert not self.left_out, f"left out: {self.left_out}"
        assert len(self.placed) == count, f"{len(self.placed)} objects are placed"
        assert not self.overlaps(), f"overlapping: {self.overlaps()}"
        assert not self.hovering(), f"hovering: {self.hovering()}"


def arrange(dataset, job, *options, **settings):
    """Renders the job with the `dataset` fixture, and returns each frame's arrangement."""
    _, records = dataset(job, *options, **settings)
    return [Arrangement(job, record) for record in records]
