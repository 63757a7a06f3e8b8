#!/usr/bin/env python3
"""Times the cornell, bust and atrium jobs at 512 x 512 and 128 samples a pixel.

Each job runs as a user would run it, with its EXR files written and synced, and is timed by the
wall clock. "A frame" is the whole run over its frames, start-up included. "Steady" leaves start-up
out: it is the time beyond that of a run of one frame, over the frames beyond that one.
"""

import argparse
import json
import lzma
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
JOBS = ("cornell", "bust", "atrium")
SIZE = ("render.width=512", "render.height=512", "render.spp=128")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=JOBS, help="default: all three")
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("RAYMILL_TEST_DATA", ROOT.parent / "shared"),
        help="the folder that holds reference/ and data/ (default: RAYMILL_TEST_DATA)",
    )
    parser.add_argument("--program", type=Path, default=ROOT / "build/raymill")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--frames", type=int, default=100, help="in each run (default: 100)")
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the median of")
    arguments = parser.parse_args()
    if arguments.frames < 2 or arguments.repeats < 1:
        parser.error("it takes at least 2 frames and 1 repeat")
    if not arguments.program.exists():
        parser.error(f"{arguments.program} is missing; run scripts/build")
    for job in arguments.jobs:
        if not (arguments.data / f"reference/{job}.json").exists():
            parser.error(f"{arguments.data}/reference/{job}.json is missing; see --data")
    return arguments


def job_command(arguments: argparse.Namespace, job: str, scratch: Path) -> list[str]:
    settings = list(SIZE)
    if job == "atrium":
        mesh = scratch / "sponza.glb"
        packed = arguments.data / "data/interior/sponza.glb.xz"
        mesh.write_bytes(lzma.decompress(packed.read_bytes()))
        settings.append(f"scene.objects.sponza.file={mesh}")
    return [
        *(str(arguments.program), "render", str(arguments.data / f"reference/{job}.json")),
        *("--device", arguments.device),
        *(f"--set={setting}" for setting in settings),
    ]


def timed_run(command: list[str], frames: int) -> tuple[float, str]:
    """The seconds from start to exit, and the device's model."""
    with tempfile.TemporaryDirectory() as output:
        start = time.perf_counter()
        result = subprocess.run(
            [*command, f"--set=draws={frames}", "-o", output],
            capture_output=True,
            text=True,
            check=False,
        )
        seconds = time.perf_counter() - start
        if result.returncode != 0:
            sys.exit(result.stderr.strip())
        records = (Path(output) / "manifest.jsonl").read_text().splitlines()
    if len(records) != frames:
        sys.exit(f"expected {frames} frames, but the manifest has {len(records)}")
    return seconds, json.loads(records[0])["worker"]["model"]


def main() -> None:
    arguments = parse_arguments()
    frames: int = arguments.frames
    print(f"{'job':10}{'ms a frame':>12}{'steady ms':>12}{'one frame, s':>14}  device")
    for job in arguments.jobs:
        with tempfile.TemporaryDirectory() as scratch:
            command = job_command(arguments, job, Path(scratch))
            _, model = timed_run(command, 1)  # warms the file cache and the driver
            one, many = (
                statistics.median(timed_run(command, count)[0] for _ in range(arguments.repeats))
                for count in (1, frames)
            )
        steady = (many - one) / (frames - 1)
        print(f"{job:10}{1e3 * many / frames:12.1f}{1e3 * steady:12.1f}{one:14.2f}  {model}")


if __name__ == "__main__":
    main()
