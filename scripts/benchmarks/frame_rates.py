"""Rates of small frames from the PyTorch renderer. Only a fresh process loads this."""

import itertools
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from raymill import SceneWarning
from raymill.torch import Renderer
from torch import Tensor

from benchmarks.report import BenchmarkError
from benchmarks.settings import Json
from benchmarks.step_raymill import synchronize
from benchmarks.wall_clock import median_seconds

SPP = 4
WARM_UP_CALLS = 2
# The job has too few frames of its own for every call to get new ones.
DRAWS = 10_000_000


def small_frames(size: int) -> Json:
    return {"render.width": size, "render.height": size, "render.spp": SPP}


def frames_a_second(
    renderer: Renderer, call: Callable[[], Tensor], count: int, duration_seconds: float
) -> float:
    first, *_, last = (call() for _ in range(WARM_UP_CALLS))
    if len(last) != count or not last.isfinite().all() or not last[..., :3].any():
        raise BenchmarkError("a call gave too few frames, a NaN, or nothing but black")
    if last.equal(first):
        raise BenchmarkError("two calls gave the same frames")
    return count / median_seconds(call, partial(synchronize, renderer.device), duration_seconds)


def camera_rate(
    job: Path | Json, ranges: Json, device: str, size: int, count: int, duration_seconds: float
) -> float:
    """`ranges` has the keys of a camera. A tuple is a range from which each call draws anew."""
    random, seeds = np.random.default_rng(0), itertools.count()
    with Renderer(job, device, small_frames(size)) as renderer:

        def call() -> Tensor:
            cameras = {
                key: random.uniform(each[0], each[1], count) if isinstance(each, tuple) else each
                for key, each in ranges.items()
            }
            return renderer.render(cameras=cameras, seed=next(seeds))["color"]

        return frames_a_second(renderer, call, count, duration_seconds)


def batch_rates(
    job: Path, device: str, size: int, batches: Sequence[int], duration_seconds: float
) -> dict[int, float | BenchmarkError]:
    """Returns the rate at each size of batch, or the cause of its failure."""
    warnings.simplefilter("ignore", SceneWarning)
    ids = itertools.count()
    rates: dict[int, float | BenchmarkError] = {}
    with Renderer(job, device, small_frames(size) | {"draws": DRAWS}) as renderer:

        def call(batch: int) -> Tensor:
            images, records = renderer.frames(list(itertools.islice(ids, batch)))
            if len(records) != batch:
                raise BenchmarkError(f"{batch} frames came with {len(records)} records")
            return images["color"]

        for batch in batches:
            try:
                rates[batch] = frames_a_second(
                    renderer, partial(call, batch), batch, duration_seconds
                )
            except Exception as error:
                rates[batch] = BenchmarkError(f"{type(error).__name__}: {error}")
    return rates
