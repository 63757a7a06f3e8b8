"""Whether two renderers' images agree, and how large the error of a frame is."""

from dataclasses import dataclass

import numpy as np

from benchmarks.meshes import Array
from benchmarks.report import BenchmarkError, say

BLOCKS_A_SIDE = 16
DARKNESS = 0.01
FIREFLY_SHARE = 0.001


@dataclass(frozen=True)
class Tolerance:
    """The relative differences that are allowed, and the share of blocks that must match."""

    mean: float
    block: float
    matching_blocks: float


# Mitsuba's rows of an environment map lie up to half a texel from raymill's, which alone moves a
# block by up to about 2%.
SAME_MODEL = Tolerance(mean=0.01, block=0.03, matching_blocks=0.99)


@dataclass(frozen=True)
class Frames:
    """Independent renders of one image, by frame, row, column and channel."""

    images: Array
    seconds_each: float
    spp: int


@dataclass(frozen=True)
class Agreement:
    mean_difference: float
    matching_blocks: float
    holds: bool

    def __str__(self) -> str:
        return (
            f"means differ by {self.mean_difference:.2%}, "
            f"{self.matching_blocks:.1%} of blocks match"
        )


@dataclass(frozen=True)
class Error:
    relative_mse: float
    mse: float


def block_means(images: Array, blocks: int) -> tuple[Array, Array]:
    """The mean of each block over all frames, and its variance, which is 0 for a lone frame."""
    frames, height, width = images.shape[:3]
    rows, columns = height // blocks, width // blocks
    cells = images[..., :3].astype(np.float64).reshape(frames, blocks, rows, blocks, columns, 3)
    variance = cells.var(axis=0, ddof=min(1, frames - 1)).mean(axis=(1, 3))
    return cells.mean(axis=(0, 2, 4)), variance / (frames * rows * columns)


def compare(images: Array, reference: Array, tolerance: Tolerance = SAME_MODEL) -> Agreement:
    """The means and enough blocks must be within their tolerance and five standard errors."""

    def within(blocks: int, share: float) -> tuple[Array, Array]:
        ours, our_variance = block_means(images, blocks)
        theirs, their_variance = block_means(reference, blocks)
        difference = np.abs(ours - theirs)
        allowed = share * theirs + 5 * np.sqrt(our_variance + their_variance) + 1e-4
        return (difference <= allowed).all(axis=-1), difference / np.maximum(theirs, 1e-4)

    means_match, mean_differences = within(1, tolerance.mean)
    matching = float(within(BLOCKS_A_SIDE, tolerance.block)[0].mean())
    holds = bool(means_match.all()) and matching >= tolerance.matching_blocks
    return Agreement(float(mean_differences.max()), matching, holds)


def require_agreement(
    images: Array, reference: Array, whose: str, tolerance: Tolerance = SAME_MODEL
) -> None:
    agreement = compare(images, reference, tolerance)
    if not agreement.holds:
        raise BenchmarkError(f"raymill's image differs from {whose}: {agreement}")
    say(f"  raymill's image agrees with {whose}: {agreement}")


def frame_error(images: Array, brightness: Array) -> Error:
    """The expected squared error of one frame against its renderer's converged image.

    A frame's squared distance from the mean of the other frames, less that mean's own noise, is
    the variance between the frames. `brightness` is an image that is independent of them.
    """
    squared = images.astype(np.float64).var(axis=0, ddof=1)
    relative = np.sort((squared / (brightness**2 + DARKNESS)).mean(axis=-1), axis=None)
    kept = relative[: len(relative) - int(FIREFLY_SHARE * len(relative))]
    return Error(float(kept.mean()), float(squared.mean()))
