#!/usr/bin/env python3
"""Times `raymill plan` of the last frame of 800,000 assets x 150 views, and gives its peak memory.

The assets are named by a text list, a JSON list with categories, and a pattern over empty files.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VIEWS = {"sampler": "hammersley", "count": 150, "distance": 2}


def write_sources(folder: Path, count: int) -> dict[str, dict[str, str]]:
    names = [
        f"{i % 160:03}/{i * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128:032x}.glb"
        for i in range(count)
    ]
    (folder / "all.txt").write_text("\n".join(names))
    entries = ({"file": name, "category": f"c{i % 1000}"} for i, name in enumerate(names))
    (folder / "all.jsonl").write_text("\n".join(map(json.dumps, entries)))
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()
    return {
        "text list": {"list": str(folder / "all.txt")},
        "JSON list": {"list": str(folder / "all.jsonl")},
        "pattern": {"files": str(folder / "**/*.glb")},
    }


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds, and megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"failed: {' '.join(command)}")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/raymill")
    parser.add_argument("--assets", type=int, default=800_000)
    arguments = parser.parse_args()
    plan = [
        *(str(arguments.program), "plan", str(ROOT / "configs/object_list.json")),
        *(f"--frames={arguments.assets * 150 - 1}", f"--set=views={json.dumps(VIEWS)}"),
    ]
    # A child's peak memory starts at its parent's, so another process makes the lists.
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as pool:
        for name, source in (
            pool.submit(write_sources, Path(folder), arguments.assets).result().items()
        ):
            each = f'--set=parameters."objects.subject.file".each={json.dumps(source)}'
            seconds, megabytes = zip(*(measure([*plan, each]) for _ in range(3)), strict=True)
            print(f"{name:10}{statistics.median(seconds):6.2f} s{max(megabytes):6.0f} MB")


if __name__ == "__main__":
    main()
