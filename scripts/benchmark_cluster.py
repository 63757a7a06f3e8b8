#!/usr/bin/env python3
"""Measures, without a GPU, how two ranks scale and how long a large dataset takes to resume."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

from benchmark_plan import ROOT, measure

RECORDS = 1_000_000
JOURNALS = 1_000


def scaling(program: str, scratch: Path) -> None:
    """One rank on one core, and two on two, from start to exit."""
    cores = [str(core) for core in sorted(os.sched_getaffinity(0))[:2]]
    render = [program, "render", str(ROOT / "configs/object_list.json"), "--device=cpu"]
    render += ["--set=render.width=256", "--set=render.height=256", "--set=render.spp=32"]
    seconds: dict[int, list[float]] = {1: [], 2: []}
    for repeat in range(3):
        for ranks, times in seconds.items():
            mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
            mpirun += ["--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"]
            pin = f'exec taskset -c $((OMPI_COMM_WORLD_RANK ? {cores[1]} : {cores[0]})) "$@"'
            output = ["-o", str(scratch / f"{repeat}-{ranks}")]
            times.append(
                measure([*mpirun, "-n", str(ranks), "sh", "-c", pin, "sh", *render, *output])[0]
            )
    one, two = (statistics.median(times) for times in seconds.values())
    print(f"one rank {one:.2f} s, two ranks {two:.2f} s: {one / two:.2f} times as fast")


def fill(dataset: Path) -> int:
    """Copies frame 0's record for all but the last, with empty files. Returns its size."""
    record = json.loads((dataset / "manifest.jsonl").read_text())
    template = json.dumps(record | {"id": "@id"}, separators=(",", ":")).replace(
        "000/000/000000000", "@path"
    )
    for journal in range(JOURNALS):
        lines = []
        for frame in range(journal or JOURNALS, RECORDS - 1, JOURNALS):
            path = f"000/{frame // 1000:03}/{frame:09}"
            text = template.replace('"@id"', str(frame)).replace("@path", path)
            lines.append(f"{frame} ok {zlib.crc32(f'{frame} ok {text}'.encode()):08x} {text}\n")
        (dataset / f"journals/{journal:04}.journal").write_text("".join(lines))
    for key in record["files"]:
        name, extension = key.split(".")
        for frame in range(1, RECORDS - 1):
            folder = f"{dataset}/{name}/000/{frame // 1000:03}"
            if frame % 1000 == 0:
                os.mkdir(folder)
            os.close(os.open(f"{folder}/{frame:09}.{extension}", os.O_CREAT))
    os.sync()
    return len(template)


def recovery(program: str, scratch: Path) -> None:
    dataset = scratch / "large"
    render = [
        program,
        "render",
        str(ROOT / "configs/object_list.json"),
        "--device=cpu",
        "-o",
        str(dataset),
    ]
    render += [f"--set=views.count={RECORDS // 4}", "--set=render.spp=1"]
    subprocess.run([*render, "--frames=0"], check=True, stderr=subprocess.DEVNULL)
    print(f"{RECORDS} records of {fill(dataset)} bytes in {JOURNALS} journals")
    for name, command in (("resume", render), ("merge", [program, "merge", str(dataset)])):
        (dataset / "manifest.jsonl").unlink()
        seconds, megabytes = measure(command)
        with (dataset / "manifest.jsonl").open("rb") as manifest:
            if sum(1 for _ in manifest) != RECORDS:
                sys.exit("the manifest is not complete")
        print(f"{name:8}{seconds:6.1f} s{megabytes:6.0f} MB")
    seconds, megabytes = measure([program, "report", str(dataset)])
    print(f"{'report':8}{seconds:6.1f} s{megabytes:6.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=str(ROOT / "build/raymill"))
    parser.add_argument("--only", choices=["scaling", "recovery"])
    arguments = parser.parse_args()
    for part in (scaling, recovery):
        if arguments.only in (None, part.__name__):
            with tempfile.TemporaryDirectory() as scratch:
                part(arguments.program, Path(scratch))


if __name__ == "__main__":
    main()
