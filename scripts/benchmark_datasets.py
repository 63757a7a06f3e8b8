#!/usr/bin/env python3
"""Times whole datasets from start to exit, and measures their memory.

It needs numpy, pillow and nvidia-ml-py, from benchmark-requirements.txt. The rows:

  objects     240 glTF files x 24 views on 8 cores, with their own materials, under an environment
              map; PNG colour, EXR depth and normal. No two files or textures have the same bytes,
              and a quarter of the files have every texture at 4096 x 4096
  memory      the same over 2,000 assets, which are links to those files, with one view each
  small       cornell at a quarter of the size and an eighth of the samples, in tar files
  first-file  from the start until the first frame has its final name, for cornell and atrium
  triangles   a mesh of 10 million triangles, against a tenth of that
  instances   10,000 instances of the bust, likewise
  pixels      cornell at 8 times the size, 4096 x 4096, likewise
  samples     cornell at 128 times the samples, 2^32 in a frame, likewise
  inputs      only makes the files that the rows need, in --inputs

Host memory is the sum of the resident sets of raymill and its loaders. GPU memory is the growth in
the card's use, CUDA's own included, so the GPUs must be otherwise idle. Both are sampled every
25 ms. Inputs are read from the system's cache.
"""

import argparse
import functools
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks import dataset_rows, scaling
from benchmarks.object_files import link_files, make_object_files
from benchmarks.report import attempt, say
from benchmarks.settings import Settings, check_paths, make_parser, make_settings, positive

ROWS = ("objects", "memory", "small", "first-file", "triangles", "instances", "pixels", "samples")
AMOUNTS = (
    ("files", 240, "distinct files in objects and memory"),
    ("views", 24, "of each file in objects"),
    ("assets", 2000, "in memory"),
    ("cores", 8, "that objects and memory may use"),
    ("frames", 20_000, "in small"),
    ("triangles", 10_000_000, "of the larger mesh"),
    ("instances", 10_000, "of the larger crowd"),
)


def parse_arguments() -> argparse.Namespace:
    parser = make_parser(__doc__)
    parser.add_argument("rows", nargs="*", default=ROWS, help="default: all")
    parser.add_argument("--inputs", type=Path, help="keeps the made files here, for later runs")
    for name, default, meaning in AMOUNTS:
        parser.add_argument(
            f"--{name}", type=positive, default=default, help=f"{meaning} (default: {default:,})"
        )
    arguments = parser.parse_args()
    for row in arguments.rows:
        if row not in (*ROWS, "inputs"):
            parser.error(f"{row} is none of {', '.join(ROWS)} and inputs")
    if "inputs" in arguments.rows and not arguments.inputs:
        parser.error("inputs needs --inputs")
    if arguments.triangles < 200 or arguments.instances < 10:
        parser.error("it takes at least 200 triangles and 10 instances")
    check_paths(parser, arguments, needs_program=set(arguments.rows) != {"inputs"})
    return arguments


def row_steps(
    arguments: argparse.Namespace, settings: Settings, inputs: Path
) -> dict[str, list[Callable[[], None]]]:
    """The steps of each row, which fail independently."""

    def objects() -> Path:
        return make_object_files(settings.data / "data/objects", inputs, arguments.files)

    def make_inputs() -> None:
        objects()
        scaling.triangle_pair(settings, inputs, arguments.triangles)
        say(f"inputs: ready in {inputs}")

    def ten_times(name: str, pair: Callable[[], scaling.Pair]) -> list[Callable[[], None]]:
        return [lambda: dataset_rows.ten_times(settings, name, pair())]

    cores = arguments.cores
    return {
        "inputs": [make_inputs],
        "objects": [lambda: dataset_rows.object_list(settings, objects(), arguments.views, cores)],
        "memory": [
            lambda: dataset_rows.memory(settings, link_files(objects(), arguments.assets), cores)
        ],
        "small": [lambda: dataset_rows.small_frames(settings, arguments.frames)],
        "first-file": [
            functools.partial(dataset_rows.first_file, settings, job)
            for job in ("cornell", "atrium")
        ],
        "triangles": ten_times(
            "triangles", lambda: scaling.triangle_pair(settings, inputs, arguments.triangles)
        ),
        "instances": ten_times(
            "instances", lambda: scaling.instance_pair(settings, arguments.instances)
        ),
        "pixels": ten_times("pixels", lambda: scaling.pixel_pair(settings)),
        "samples": ten_times("samples", lambda: scaling.sample_pair(settings)),
    }


def main() -> None:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as scratch:
        settings = make_settings(arguments, scratch)
        inputs = (arguments.inputs or settings.scratch).resolve()
        inputs.mkdir(parents=True, exist_ok=True)
        steps = row_steps(arguments, settings, inputs)
        passed = [attempt(row, step) for row in arguments.rows for step in steps[row]]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
