"""Times calls by the wall clock, with the device idle before and after each."""

import statistics
import time
from collections.abc import Callable

FEWEST_CALLS = 3


def seconds_of(call: Callable[[], object], synchronize: Callable[[], None]) -> float:
    synchronize()
    start = time.perf_counter()
    call()
    synchronize()
    return time.perf_counter() - start


def median_seconds(
    call: Callable[[], object], synchronize: Callable[[], None], duration_seconds: float
) -> float:
    """Repeats the call for about `duration_seconds`. The caller does the warm-up."""
    seconds: list[float] = []
    end = time.perf_counter() + duration_seconds
    while len(seconds) < FEWEST_CALLS or time.perf_counter() < end:
        seconds.append(seconds_of(call, synchronize))
    return statistics.median(seconds)
