#!/usr/bin/env python3
"""Times raymill's Python module, beside Mitsuba 3 where that can do the same work.

It needs raymill, PyTorch and the packages in benchmark-requirements.txt. The rows are these:

  wall     A step on the colour of the Cornell box's red wall.
  texture  A step on a base colour texture of the bust, and on the map of its sky.
  vertices A step on the bust's vertices. Mitsuba runs `prb_projective`, unfrozen and without edges
           of shadows. So only the images must agree, and raymill's gradient must have no more
           variance.
  first    The first step of wall and texture, in a fresh process that has loaded the scene. It
           takes their later steps too, since those show whether the renderers agree.
  cameras  `render` of many new cameras at 4 spp, in benchmarks/new_camera.json and the Cornell box.
  frames   `frames` of benchmarks/new_object.json at 4 spp, with new ids and with their records.

A step renders with 3 bounces, takes Huber's loss against a plain grey, differentiates it with as
many new samples, updates with Adam, and clamps. raymill runs with PyTorch's fused Adam. Mitsuba
runs `prb` under dr.freeze. Where dr.freeze can record the update too, both ways are timed and the
faster counts. No speed is given unless the images and gradients of eight warm-up steps agree.

The first step is given twice. In the usual figure, PyTorch has taken a step on plain tensors, and
Mitsuba finds its kernels in caches on the disk. In the cold one, PyTorch has only made the tensors,
and Mitsuba's caches are empty. The user's own caches of Mitsuba's kernels are left alone.

Each measurement has a process of its own. Times are medians by the wall clock, with the device
synchronised before and after each call.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.images import BLOCKS_A_SIDE
from benchmarks.python_rows import CAMERA_RANGES, STEP_NAMES, PythonRows
from benchmarks.python_table import Row, table, write_json
from benchmarks.report import quote, say
from benchmarks.settings import ROOT, Settings, positive
from benchmarks.step_measurement import GRADIENT_BLOCKS_A_SIDE

ROWS = [*STEP_NAMES, "first", "cameras", "frames"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("rows", nargs="*", default=ROWS, help="default: all six")
    add(
        "--data",
        type=Path,
        default=os.environ.get("RAYMILL_TEST_DATA", ROOT.parent / "shared"),
        help="the folder that holds reference/ and data/ (default: RAYMILL_TEST_DATA)",
    )
    add("--device", default="cuda", help="cpu, cuda or cuda:N (default: cuda)")
    add("--raymill-only", action="store_true", help="leaves Mitsuba out")
    add("--variant", help="Mitsuba's (default: cuda_ad_rgb, or llvm_ad_rgb on cpu)")
    add("--seconds", type=float, default=0.5, help="of timed calls in each figure (default: 0.5)")
    add("--size", type=positive, default=512, help="of a step's image (default: 512)")
    add("--spp", type=positive, default=16, help="of a step, each way (default: 16)")
    add("--texture-size", type=positive, default=1024, help="default: 1024")
    add("--frame-size", type=positive, default=64, help="in cameras and frames (default: 64)")
    add("--cameras", type=positive, default=1024, help="in each call (default: 1024)")
    add("--batches", type=positive, nargs="+", default=[64, 256, 1024], help="default: 64 256 1024")
    add("--limit", type=positive, default=60, help="seconds that a process may take (default: 60)")
    add("--json", type=Path, metavar="FILE", help="also writes the results to this file")
    arguments = parser.parse_args()
    for row in arguments.rows:
        if row not in ROWS:
            parser.error(f"{row} is none of {', '.join(ROWS)}")
    if not (arguments.data / "reference").is_dir():
        parser.error(f"{arguments.data}/reference is missing; see --data")
    if arguments.size % BLOCKS_A_SIDE:
        parser.error(f"--size must be a multiple of {BLOCKS_A_SIDE}")
    if arguments.texture_size < GRADIENT_BLOCKS_A_SIDE:
        parser.error(f"--texture-size must be at least {GRADIENT_BLOCKS_A_SIDE}")
    if arguments.json and not arguments.json.parent.is_dir():
        parser.error(f"{arguments.json.parent} is not a folder")
    return arguments


def measure(arguments: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    settings = Settings(
        program=ROOT / "build/raymill",
        device=arguments.device,
        data=arguments.data.resolve(),
        scratch=scratch,
        size=arguments.size,
        spp=arguments.spp,
        limit_seconds=arguments.limit,
    )
    variant = arguments.variant or ("llvm_ad_rgb" if arguments.device == "cpu" else "cuda_ad_rgb")
    rows = PythonRows(
        settings=settings,
        variant=None if arguments.raymill_only else variant,
        duration_seconds=arguments.seconds,
        texture_size=arguments.texture_size,
        frame_size=arguments.frame_size,
    )
    for name in STEP_NAMES:
        with_first = "first" in arguments.rows and name != "vertices"
        if with_first or name in arguments.rows:
            yield from rows.steps(name, with_first)
    if "cameras" in arguments.rows:
        for name in CAMERA_RANGES:
            yield from rows.cameras(name, arguments.cameras)
    if "frames" in arguments.rows:
        yield from rows.frames(arguments.batches)


def main() -> None:
    arguments = parse_arguments()
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for row in measure(arguments, Path(scratch).resolve()):
            rows.append(row)
            say(f"{row.name}: raymill {row.figure(row.raymill)}, Mitsuba {row.figure(row.mitsuba)}")
            quote([*row.notes, *(f"FAILED: {failure}" for failure in row.failures)])
            if arguments.json:
                write_json(arguments.json, vars(arguments), rows)
    say(f"\n{table(rows)}")
    sys.exit(1 if any(row.failures for row in rows) else 0)


if __name__ == "__main__":
    main()
