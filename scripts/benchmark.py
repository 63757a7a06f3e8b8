#!/usr/bin/env python3
"""Runs raymill and Mitsuba 3 side by side on the cornell, bust and atrium jobs.

It needs the packages in benchmark-requirements.txt. Both get the same triangles, lights, camera,
depth, samples and box filter, and no time is reported unless their images agree.

raymill runs as a user would run it, with its EXR files written and synced, and is timed by the wall
clock. "Start to exit" is a whole run over its frames. "Without start-up" is the time beyond that of
a run of one frame, over the frames beyond that one.

Mitsuba loads each scene once, with a mesh for each material, and writes no files. Its time is that
of its fastest frame with warm kernels and the independent sampler, plain or under dr.freeze. Its
rays are counted by an untimed loop that follows its path integrator's rules.

The error is the relative mean squared error of a frame, (pixel - converged)^2 / (converged^2 +
0.01), without the worst 0.1% of pixels, which are fireflies. The plain MSE of all pixels is given
too. Each renderer is measured against its own converged image, so that it is not charged for the
other's convention for the rows of an environment map. That image is the mean of its other frames,
with their own noise subtracted. The divisor, the same for both, is from further raymill frames.

For equal error, Mitsuba gets the sampler with the least error x time, at whatever number of samples
that sampler rounds to. The time to equal error takes error to fall as 1 / time.

With --raymill-only, just raymill's times are taken. That needs only numpy, and checks no image.
"""

import argparse
import sys
import tempfile
from contextlib import closing
from functools import partial

from benchmarks.comparison import H200_SECONDS, SAMPLERS, Comparison
from benchmarks.comparison_options import parse_comparison
from benchmarks.mitsuba_process import Mitsuba
from benchmarks.report import attempt_in_turn
from benchmarks.settings import make_parser, make_settings


def parse_arguments() -> argparse.Namespace:
    parser = make_parser(__doc__)
    parser.add_argument("--raymill-only", action="store_true", help="leaves Mitsuba out")
    parser.add_argument("--variant", help="Mitsuba's (default: cuda_ad_rgb, or llvm_ad_rgb on cpu)")
    parser.add_argument(
        "--samplers",
        nargs="*",
        choices=SAMPLERS,
        default=SAMPLERS,
        help="those that Mitsuba tries besides independent (default: all)",
    )
    return parse_comparison(parser, list(H200_SECONDS))


def main() -> None:
    arguments = parse_arguments()
    variant = arguments.variant or ("llvm_ad_rgb" if arguments.device == "cpu" else "cuda_ad_rgb")
    with (
        tempfile.TemporaryDirectory(dir=arguments.scratch) as scratch,
        closing(Mitsuba(variant, arguments.limit)) as mitsuba,
    ):
        comparisons = [
            Comparison(settings, mitsuba, arguments.samplers, arguments.seconds, arguments.frames)
            for settings in make_settings(arguments, scratch)
        ]
        row = Comparison.raymill_row if arguments.raymill_only else Comparison.row
        passed = [
            attempt_in_turn(
                job, [(each.settings.program, partial(row, each, job)) for each in comparisons]
            )
            for job in arguments.jobs
        ]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
