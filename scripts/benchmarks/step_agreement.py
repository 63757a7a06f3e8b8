"""Whether two renderers' steps gave the same images and gradients, apart from noise."""

import numpy as np

from benchmarks.images import compare
from benchmarks.meshes import Array
from benchmarks.report import BenchmarkError
from benchmarks.step_measurement import Steps
from benchmarks.step_workloads import VERTICES

TOTAL_TOLERANCE = 0.02
BLOCK_TOLERANCE = 0.05
# A block that few paths reach has a poor estimate of its noise. It may differ by this share of the
# largest block.
SMALL_BLOCK_TOLERANCE = 0.005


def difference_and_error(ours: Array, theirs: Array) -> tuple[Array, Array]:
    """Returns the difference between the means over steps, and its standard error."""
    variance = sum(each.var(axis=0, ddof=1) / len(each) for each in (ours, theirs))
    return np.abs(ours.mean(axis=0) - theirs.mean(axis=0)), np.sqrt(variance)


def compare_gradients(ours: Array, theirs: Array) -> tuple[bool, str]:
    """Each channel's total and blocks must be within their tolerance and five standard errors."""
    size = np.abs(theirs.mean(axis=0))
    difference, error = difference_and_error(ours, theirs)
    allowed = BLOCK_TOLERANCE * size + SMALL_BLOCK_TOLERANCE * size.max(axis=0) + 5 * error
    matches = (difference <= allowed).all(axis=-1)
    total = size.sum(axis=0)
    if not total.all():
        return False, "Mitsuba's gradient is zero in a channel"
    difference, error = difference_and_error(ours.sum(axis=1), theirs.sum(axis=1))
    holds = matches.all() and (difference <= TOTAL_TOLERANCE * total + 5 * error).all()
    return bool(holds), (
        f"totals differ by {(difference / total).max():.2%} with a standard error of "
        f"{(error / total).max():.2%}, {matches.sum()} of {len(matches)} blocks match"
    )


def require_agreement(raymill: Steps, mitsuba: Steps) -> list[str]:
    """Returns a description of each check."""
    images = compare(raymill.images, mitsuba.images)
    checks = {"images": (images.holds, str(images))}
    for key, gradient in raymill.gradients.items():
        if key == VERTICES:  # Mitsuba's lacks the edges of shadows, and creases.
            share = raymill.variance / mitsuba.variance
            checks["the gradient's variance"] = share <= 1, f"{share:.3f} times Mitsuba's"
            continue
        checks[f"gradient of {key}"] = compare_gradients(gradient, mitsuba.gradients[key])
    lines = [f"{name}: {text}" for name, (_, text) in checks.items()]
    failed = [name for name, (holds, _) in checks.items() if not holds]
    if failed:
        raise BenchmarkError(f"the renderers disagree on {', '.join(failed)} ({'; '.join(lines)})")
    return lines
