"""A random glTF rig, and its poses as the glTF specification defines them."""

import numpy as np
from animated_gltf import Gltf, turned_surface
from clips import transformed
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial.transform import Rotation, Slerp

TIMES = np.array([0, 0.375, 1, 1.5])
PARENTS = [None, 0, 1, 1]


class Rig:
    """A skinned barrel with two morph targets and eight weights a vertex, and a rigid lid.

    The lid is a child of a joint.
    """

    def __init__(self, interpolation="LINEAR", seed=0):
        random = np.random.default_rng(seed)
        self.interpolation = interpolation
        heights = np.linspace(-0.5, 0.5, 7)
        self.faces, shape = turned_surface(0.35 - 0.4 * heights**2, heights, 9)
        self.rest = shape["POSITION"].round(6)
        count = len(self.rest)
        self.targets = [0.2 * np.sin(self.rest @ random.normal(0, 2, (3, 3))) for _ in range(2)]
        self.joints = np.tile([0, 1, 2, 3, 3, 1, 0, 2], (count, 1))
        weights = 1.2 + np.sin(self.rest @ random.normal(0, 2, (3, 8)))
        self.weights = weights / weights.sum(1, keepdims=True)
        self.inverse_binds = np.tile(np.eye(4), (4, 1, 1))
        self.inverse_binds[:, :3, 3] = random.normal(0, 0.05, (4, 3))
        self.values = {(4, "weights"): random.uniform(-0.3, 1, (4, 2))}
        for node in range(4):
            turns = Rotation.from_rotvec(random.normal(0, 0.25, (4, 3))).as_quat()
            if interpolation == "LINEAR":
                turns[1] *= -1  # The shorter arc is taken all the same.
            self.values[node, "rotation"] = turns
            self.values[node, "translation"] = random.normal(0, 0.1, (4, 3))
            self.values[node, "scale"] = random.uniform(0.85, 1.15, (4, 3))
        self.tangents = {
            key: random.normal(0, 0.3, values.shape) for key, values in self.values.items()
        }
        self.lid = self.rest * [1, 0.2, 1] + [0, 0.9, 0]

    def write(self, path):
        file = Gltf()
        for node in range(4):
            children = [i for i, parent in enumerate(PARENTS) if parent == node] + [5] * (node == 2)
            file.add("nodes", name=f"joint{node}", **{"children": children} if children else {})
        attributes = {"POSITION": self.rest}
        for i in range(2):
            attributes[f"JOINTS_{i}"] = self.joints[:, 4 * i : 4 * i + 4]
            attributes[f"WEIGHTS_{i}"] = self.weights[:, 4 * i : 4 * i + 4]
        mesh = file.mesh(self.faces, attributes, tuple({"POSITION": t} for t in self.targets))
        # The transform of a skinned mesh's own node must have no effect.
        skin = file.skin([0, 1, 2, 3], self.inverse_binds)
        file.add("nodes", name="barrel", mesh=mesh, skin=skin, translation=[9, 9, 9])
        file.add("nodes", name="lid", mesh=file.mesh(self.faces, {"POSITION": self.lid}))
        channels = self.values
        if self.interpolation == "CUBICSPLINE":
            channels = {
                key: np.stack([self.tangents[key], values, self.tangents[key]], 1).reshape(12, -1)
                for key, values in channels.items()
            }
        file.animation("Nod", [0, 1], {(0, "translation"): [[0, 0, 0], [0, 1, 0]]})
        file.animation("Dance", TIMES, channels, self.interpolation)
        file.write(path)
        return path.name

    def value(self, key, time):
        values = self.values[key]
        if self.interpolation == "STEP":
            return values[np.searchsorted(TIMES, time, "right") - 1]
        if self.interpolation == "CUBICSPLINE":
            return CubicHermiteSpline(TIMES, values, self.tangents[key])(time)
        if key[1] == "rotation":
            return Slerp(TIMES, Rotation.from_quat(values))(time).as_quat()
        return np.array([np.interp(time, TIMES, column) for column in values.T])

    def triangles(self, time):
        """Returns [triangles, 3, 3] corners, in the file's axes."""
        time %= TIMES[-1]
        nodes = []
        for node, parent in enumerate(PARENTS):
            local = np.eye(4)
            turn = Rotation.from_quat(self.value((node, "rotation"), time)).as_matrix()
            local[:3, :3] = turn * self.value((node, "scale"), time)
            local[:3, 3] = self.value((node, "translation"), time)
            nodes.append(local if parent is None else nodes[parent] @ local)
        morphed = self.rest + np.tensordot(self.value((4, "weights"), time), self.targets, 1)
        skins = np.einsum("vj,vjab->vab", self.weights, (nodes @ self.inverse_binds)[self.joints])
        barrel = np.einsum("vab,vb->va", skins[:, :3, :3], morphed) + skins[:, :3, 3]
        return np.concatenate([barrel[self.faces], transformed(nodes[2], self.lid)[self.faces]])


def locate(triangles, points):
    """Returns each point's triangle, and its weights of the corners. It must lie on one."""
    a, b, c = np.moveaxis(triangles, 1, 0)
    normals = np.cross(b - a, c - a)
    axes = np.stack([b - a, c - a, normals / np.linalg.norm(normals, axis=1, keepdims=True)], 2)
    u, v, height = np.einsum("tab,ptb->apt", np.linalg.inv(axes), points[:, None] - a)
    weights = np.stack([1 - u - v, u, v], 2)
    miss = np.abs(height) + np.maximum(-weights.min(2), 0)
    nearest = miss.argmin(1)
    assert miss.min(1).max() < 2e-4
    return nearest, weights[np.arange(len(points)), nearest]
