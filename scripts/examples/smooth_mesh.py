"""A sphere that an optimiser can deform without tangling it."""

import itertools

import torch
from torch import Tensor


def icosphere(levels: int) -> tuple[Tensor, Tensor]:
    """Returns the vertices and the 20 * 4**levels faces of a unit sphere."""
    golden = (1 + 5**0.5) / 2
    corners = [(0, a, b) for a in (-1, 1) for b in (-golden, golden)]
    vertices = torch.cat([torch.tensor(corners).roll(shift, 1) for shift in range(3)])
    triples = torch.tensor(list(itertools.combinations(range(12), 3)))
    sides = (vertices[triples] - vertices[triples].roll(1, 1)).norm(dim=2)
    faces = triples[sides.amax(1) < 2.1]
    faces = torch.where(vertices[faces].det()[:, None] > 0, faces, faces.flip(1))
    for _ in range(levels):
        ends = torch.stack([faces, faces.roll(-1, 1)], 2).sort(2).values.reshape(-1, 2)
        edges, index = torch.unique(ends, dim=0, return_inverse=True)
        middles = len(vertices) + index.reshape(-1, 3)
        vertices = torch.cat([vertices, vertices[edges].mean(1)])
        vertices = vertices / vertices.norm(dim=1, keepdim=True)
        tips = torch.stack([faces, middles, middles.roll(1, 1)], 2).reshape(-1, 3)
        faces = torch.cat([tips, middles])
    return vertices / vertices.norm(dim=1, keepdim=True), faces


class SmoothMesh:
    """The "large steps" of Nicolet, Jacobson and Jakob (2021).

    An outline pulls at just a few vertices. Each step is spread over their neighbours, so that the
    surface follows as a whole.
    """

    def __init__(self, vertices: Tensor, faces: Tensor, stiffness: float) -> None:
        self.vertices, self.faces = vertices.clone().requires_grad_(), faces
        links = vertices.new_zeros(len(vertices), len(vertices))
        links[faces, faces.roll(1, 1)] = 1
        self._spread = torch.linalg.inv(
            torch.diag(1 + stiffness * links.sum(1)) - stiffness * links
        )
        self._mean, self._square = torch.zeros_like(vertices), torch.zeros_like(vertices)

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Takes a step of Adam in which all vertices have one scale, and clears the gradient."""
        assert self.vertices.grad is not None
        gradient = self._spread @ self.vertices.grad
        is_first = not self._square.any()
        self._mean.lerp_(gradient, 0.2)
        self._square.lerp_(gradient.square(), 1 if is_first else 0.05)
        self.vertices -= rate * self._spread @ self._mean / (self._square.max().sqrt() + 1e-30)
        self.vertices.grad = None
