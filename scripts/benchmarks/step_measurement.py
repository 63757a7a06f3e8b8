"""Measures either renderer's steps, and keeps what is needed to check them against the other's."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from benchmarks.meshes import Array
from benchmarks.report import BenchmarkError
from benchmarks.wall_clock import median_seconds, seconds_of

WARM_UP_STEPS = 8
GRADIENT_BLOCKS_A_SIDE = 4


class Optimisation(Protocol):
    """A loaded scene. Its arrays are on the host and in raymill's layout."""

    def step(self) -> None:
        """Renders with a new seed, differentiates the loss, updates with Adam and clamps."""

    def synchronize(self) -> None: ...

    def image(self) -> Array:
        """Returns the image of the latest step."""

    def gradients(self) -> dict[str, Array]:
        """Returns the gradients of the latest step."""

    def values(self) -> dict[str, Array]: ...


@dataclass(frozen=True)
class Steps:
    """`images` and `gradients` have a row for each warm-up step. Gradients are summed in blocks."""

    first_seconds: float
    median_seconds: float
    images: Array
    gradients: dict[str, Array]
    variance: float  # of the gradients between those steps, summed over all their numbers


def block_sums(gradient: Array) -> Array:
    """Returns a row of three channels for each block. A colour is one block."""
    sums = gradient.astype(np.float64)
    for axis in range(gradient.ndim - 1):
        starts = np.arange(GRADIENT_BLOCKS_A_SIDE) * sums.shape[axis] // GRADIENT_BLOCKS_A_SIDE
        sums = np.add.reduceat(sums, starts, axis)
    return sums.reshape(-1, 3)


def first_step_seconds(optimisation: Optimisation) -> float:
    return seconds_of(optimisation.step, optimisation.synchronize)


def measure_steps(optimisation: Optimisation, duration_seconds: float) -> Steps:
    first_seconds = first_step_seconds(optimisation)
    images, sums = [], []
    total, squares = np.zeros(1), 0.0
    for _ in range(WARM_UP_STEPS):
        optimisation.step()
        images.append(optimisation.image())
        whole = optimisation.gradients()
        sums.append({key: block_sums(each) for key, each in whole.items()})
        numbers = np.concatenate([each.ravel() for each in whole.values()], dtype=float)
        total, squares = total + numbers, squares + float(numbers @ numbers)
    variance = (squares - float(total @ total) / WARM_UP_STEPS) / (WARM_UP_STEPS - 1)
    if np.array_equal(images[-1], images[-2]):
        raise BenchmarkError("two steps gave the same image, although their seeds differ")
    before = optimisation.values()
    median = median_seconds(optimisation.step, optimisation.synchronize, duration_seconds)
    for key, value in optimisation.values().items():
        if not np.isfinite(value).all():
            raise BenchmarkError(f"the timed steps left a NaN or an infinity in {key}")
        if np.array_equal(value, before[key]):
            raise BenchmarkError(f"the timed steps did not change {key}")
    gradients = {key: np.stack([each[key] for each in sums]) for key in sums[0]}
    return Steps(first_seconds, median, np.stack(images), gradients, variance)
