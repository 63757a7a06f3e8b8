#!/usr/bin/env python3
"""Runs raymill and Cycles side by side, or compares their materials.

Cycles comes from the bpy package, which needs one version of Python, and so it runs in a process
of its own under --bpy-python. This script needs only numpy, and pillow for --images.

Both get the same files, placement, sky, camera, bounces, samples and box filter, and no clamp.
raymill is timed as in benchmark.py, with its files written. Cycles has persistent data, no adaptive
sampling and no denoiser. Its time is that of its fastest warm frame, without writing a file, on the
faster of its back ends.

No time is reported unless the images agree. Lambertian jobs get the test of benchmark.py. The two
renderers model glTF's materials differently, so pile and textured_atrium must pass that test with
white Lambertian objects, and then a wider test with their own materials. Those two jobs keep their
shape, and are scaled by --size / 512.

The job "materials" times nothing. It prints the table of docs/materials.md, which has --size 256.
"""

import argparse
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.comparison_options import parse_comparison
from benchmarks.cycles_comparison import GLTF_JOBS, LAMBERTIAN_JOBS, CyclesComparison
from benchmarks.cycles_pairs import PairRenderer
from benchmarks.cycles_process import GPU_BACK_ENDS, Cycles
from benchmarks.material_table import say_material_table
from benchmarks.report import attempt_in_turn
from benchmarks.settings import Settings, make_parser, make_settings


def parse_arguments() -> argparse.Namespace:
    parser = make_parser(__doc__)
    parser.add_argument(
        "--bpy-python",
        default=sys.executable,
        metavar="PATH",
        help="a Python that has bpy (default: this one)",
    )
    parser.add_argument(
        "--back-ends",
        nargs="+",
        choices=GPU_BACK_ENDS,
        default=GPU_BACK_ENDS,
        help="those that Cycles tries on a GPU (default: both)",
    )
    parser.add_argument(
        "--images", type=Path, metavar="DIR", help="gets each pair of images, as a PNG file"
    )
    arguments = parse_comparison(parser, [*LAMBERTIAN_JOBS, *GLTF_JOBS], ["materials"])
    if arguments.device not in ("cpu", "cuda"):
        parser.error("--device must be cpu or cuda; choose a GPU with CUDA_VISIBLE_DEVICES")
    if not (python := shutil.which(arguments.bpy_python)):
        parser.error(f"{arguments.bpy_python} is not a program; see --bpy-python")
    arguments.bpy_python = Path(python).absolute()
    return arguments


def row(arguments: argparse.Namespace, settings: Settings, job: str) -> None:
    cycles = Cycles(arguments.bpy_python, settings.scratch, settings.limit_seconds)
    back_ends = ["cpu"] if settings.device == "cpu" else arguments.back_ends
    renderer = PairRenderer(settings, cycles, arguments.images)
    if job == "materials":
        say_material_table(renderer, back_ends[0])
    else:
        CyclesComparison(renderer, back_ends, arguments.seconds, arguments.frames).row(job)


def main() -> None:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as scratch:
        programs = make_settings(arguments, scratch)
        passed = [
            attempt_in_turn(
                job, [(each.program, partial(row, arguments, each, job)) for each in programs]
            )
            for job in arguments.jobs
        ]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
