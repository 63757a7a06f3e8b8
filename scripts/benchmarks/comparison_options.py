"""The options of the scripts that compare raymill with another renderer."""

import argparse
from collections.abc import Sequence

from benchmarks.images import BLOCKS_A_SIDE
from benchmarks.settings import check_paths, positive


def parse_comparison(
    parser: argparse.ArgumentParser, jobs: Sequence[str], extra_jobs: Sequence[str] = ()
) -> argparse.Namespace:
    """Adds the shared options, and parses the command. `extra_jobs` run only if they are named."""
    parser.add_argument("jobs", nargs="*", default=jobs, help=f"default: {' '.join(jobs)}")
    parser.add_argument(
        "--seconds", type=float, default=4, help="about how long raymill runs (default: 4)"
    )
    parser.add_argument("--frames", type=positive, help="of raymill's run, in place of --seconds")
    arguments = parser.parse_args()
    check_paths(parser, arguments)
    known = [*jobs, *extra_jobs]
    for job in arguments.jobs:
        if job not in known:
            parser.error(f"{job} is none of {', '.join(known)}")
    if arguments.frames == 1:
        parser.error("it takes at least 2 frames")
    if arguments.size % BLOCKS_A_SIDE:
        parser.error(f"--size must be a multiple of {BLOCKS_A_SIDE}")
    return arguments
