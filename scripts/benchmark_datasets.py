#!/usr/bin/env python3
"""Times whole datasets, and measures their memory.

It needs numpy, pillow and nvidia-ml-py, from benchmark-requirements.txt. These rows are timed from
start to exit:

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

These rows run the job files of benchmarks/ unchanged, on 8 cores, so --size and --spp do not apply.
Each has two rates. The one without start-up is by raymill's own clock, which starts once the GPU
holds what all frames share, and stops when the last frame is committed. The other is from start to
exit. The name `jobs` selects all of these rows.

  new_camera         small frames of one scene
  new_light          the same with the sky turned in each frame, and its share of new_camera's rate
  new_object         the same with one of twelve objects in each frame
  new_object_stream  new_object through a pipe, to a reader that counts the frames
  new_pile           twenty objects, drawn anew for each frame
  new_pile_large     new_pile over the first 60 of the 240 files
  new_asset          one view of each of the 240 files
  new_asset_memory   new_asset over the 2,000 links, with the memory in each quarter of the run
  pile               one still scene of twenty objects
  textured_atrium    Sponza with its own textures
  denoised           16 samples and the denoiser; it runs only by name if the denoiser is missing

There are these too:

  bop         benchmarks/bop.json, which needs the denoiser. Then the same piles with their poses
              given and no amodal masks, from other random cameras. Then its exports
  trellis     configs/trellis.json over twelve glTF objects, and its exports
  movi        benchmarks/movi.json, in clips a second
  skinned     clips of a skinned mesh of 100,000 triangles, against the same mesh at rest
  long_clip   the memory for one clip of movi with that mesh, at 4 spp, with 120 and 1,200 steps
  moving      the wall time and CPU time of a frame of 8 x 8 pixels and one sample, in which 1,000,
              3,000 or 10,000 instances of a small mesh are placed anew; on 8 cores, and from the
              difference between a short run and a long one
  inputs      only makes the files that the rows need, in --inputs

Host memory is the sum of the resident sets of raymill and its loaders. GPU memory is the growth in
the card's use, CUDA's own included, so the GPUs must be otherwise idle. Both are sampled every
25 ms. Inputs are read from the system's cache.
"""

import argparse
import functools
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.job_rows import JobRows, has_denoiser
from benchmarks.object_files import link_files, make_object_files
from benchmarks.report import attempt_in_turn, say
from benchmarks.settings import Settings, check_paths, make_parser, make_settings, positive

from benchmarks import clip_rows, dataset_rows, export_rows, moving, scaling

JOB_ROWS = (
    "new_camera",
    "new_light",
    "new_object",
    "new_object_stream",
    "new_pile",
    "new_pile_large",
    "new_asset",
    "new_asset_memory",
    "pile",
    "textured_atrium",
    "denoised",
)
ROWS = (
    "objects",
    "memory",
    "small",
    "first-file",
    "triangles",
    "instances",
    "pixels",
    "samples",
    *JOB_ROWS,
    "bop",
    "trellis",
    "movi",
    "skinned",
    "long_clip",
    "moving",
)
AMOUNTS = (
    ("files", 240, "distinct files in objects, memory and new_asset"),
    ("views", 24, "of each file in objects"),
    ("assets", 2000, "in memory and new_asset_memory"),
    ("cores", 8, "that objects, memory, moving and the jobs may use"),
    ("frames", 20_000, "in small"),
    ("triangles", 10_000_000, "of the larger mesh"),
    ("instances", 10_000, "of the larger crowd"),
)


def parse_arguments() -> argparse.Namespace:
    parser = make_parser(__doc__)
    parser.add_argument("rows", nargs="*", help="default: all")
    parser.add_argument("--inputs", type=Path, help="keeps the made files here, for later runs")
    for name, default, meaning in AMOUNTS:
        parser.add_argument(
            f"--{name}", type=positive, default=default, help=f"{meaning} (default: {default:,})"
        )
    parser.add_argument(
        "--first",
        type=positive,
        metavar="N",
        help="renders only the first N frames of the jobs, and of the long runs of moving",
    )
    parser.add_argument(
        "--set",
        dest="changes",
        action="append",
        default=[],
        metavar="PATH=VALUE",
        help="changes the jobs of benchmarks/, as in render.spp=1 for a trial on the CPU",
    )
    parser.add_argument(
        "--moving",
        type=positive,
        nargs="+",
        default=moving.OBJECT_COUNTS,
        metavar="COUNT",
        help="the numbers of objects in moving (default: 1000 3000 10000)",
    )
    arguments = parser.parse_args()
    for row in arguments.rows:
        if row not in (*ROWS, "jobs", "inputs"):
            parser.error(f"{row} is none of {', '.join(ROWS)}, jobs and inputs")
    if "inputs" in arguments.rows and not arguments.inputs:
        parser.error("inputs needs --inputs")
    if arguments.triangles < 200 or arguments.instances < 10:
        parser.error("it takes at least 200 triangles and 10 instances")
    if arguments.first == 1 and "moving" in (arguments.rows or ROWS):
        parser.error("moving takes at least 2 frames")
    check_paths(parser, arguments, needs_program=set(arguments.rows) != {"inputs"})
    return arguments


def chosen_rows(names: list[str], builds: list[Settings]) -> list[str]:
    """Expands the default and `jobs`, which include a denoised job only where it can run."""
    rows = [row for name in names or ROWS for row in (JOB_ROWS if name == "jobs" else [name])]
    for row in ("denoised", "bop"):
        if row in rows and row not in names and not all(map(has_denoiser, builds)):
            say(f"{row}: left out, because the denoiser is missing; see scripts/install-denoiser")
            rows.remove(row)
    return rows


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

    cores = min(arguments.cores, len(os.sched_getaffinity(0)))
    jobs = JobRows(settings, cores, arguments.first, arguments.changes)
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
        "new_camera": [lambda: jobs.to_disk("new_camera")],
        "new_light": [lambda: jobs.to_disk("new_light")],
        "new_object": [lambda: jobs.to_disk("new_object")],
        "new_object_stream": [lambda: jobs.as_stream("new_object")],
        "new_pile": [lambda: jobs.to_disk("new_pile")],
        "new_pile_large": [lambda: jobs.new_pile_large(objects())],
        "new_asset": [lambda: jobs.new_asset(objects())],
        "new_asset_memory": [
            lambda: jobs.new_asset_memory(link_files(objects(), arguments.assets))
        ],
        "pile": [lambda: jobs.to_disk("pile")],
        "textured_atrium": [jobs.textured_atrium],
        "denoised": [lambda: jobs.to_disk("denoised")],
        "bop": [lambda: export_rows.bop(jobs)],
        "trellis": [lambda: export_rows.trellis(jobs)],
        "movi": [lambda: clip_rows.movi(jobs)],
        "skinned": [lambda: clip_rows.skinned(jobs)],
        "long_clip": [lambda: clip_rows.long_clip(jobs)],
        "moving": [lambda: moving.row(settings, arguments.moving, cores, arguments.first)],
    }


def main() -> None:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as scratch:
        builds = make_settings(arguments, scratch)
        inputs = Path(arguments.inputs or scratch).resolve()
        inputs.mkdir(parents=True, exist_ok=True)
        programs = [settings.program for settings in builds]
        tables = [row_steps(arguments, settings, inputs) for settings in builds]
        passed = [
            attempt_in_turn(row, list(zip(programs, steps, strict=True)))
            for row in chosen_rows(arguments.rows, builds)
            for steps in zip(*(table[row] for table in tables), strict=True)
        ]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
