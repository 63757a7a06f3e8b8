"""Runs clang-tidy on the sources, the tests and every header that they include.

Nearly all of clang-tidy's time goes to the libraries' headers, so the files of one folder are
checked together, as one translation unit.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"


def compiler_flags(command: str) -> list[str]:
    """The flags of a compile command, without the compiler, the input and the output."""
    words = shlex.split(command)
    return words[1 : words.index("-o")]


def units() -> dict[Path, tuple[list[Path], list[str]]]:
    """For each folder, its sources and their flags."""
    sources: dict[Path, list[Path]] = defaultdict(list)
    flags: dict[Path, list[str]] = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        file = Path(entry["file"]).resolve()
        if file.parent.name == "Unity":  # CMake has joined a folder's files already
            parts = [Path(name) for name in re.findall('#include "(.*)"', file.read_text())]
            sources[parts[0].parent] = parts
            flags[parts[0].parent] = compiler_flags(entry["command"])
        if file.suffix != ".cpp" or BUILD in file.parents:
            continue
        # A program's main file stands alone: it may be built with flags or macros of its own.
        key = file if "int main(" in file.read_text() else file.parent
        sources[key].append(file)
        flags[key] = compiler_flags(entry["command"])
    # Only one of the two CUDA back ends is in any build.
    stand_in = ROOT / "src/render/cuda/no_cuda.cpp"
    if stand_in not in sources[stand_in.parent]:
        sources[stand_in], flags[stand_in] = [stand_in], flags[stand_in.parent]
    return {key: (sources[key], flags[key]) for key in sources}


def check(name: Path, sources: list[Path], flags: list[str]) -> bool:
    unit = BUILD / "tidy" / ("-".join(name.relative_to(ROOT).with_suffix("").parts) + ".cpp")
    unit.parent.mkdir(exist_ok=True)
    unit.write_text("".join(f'#include "{source}"  // NOLINT\n' for source in sources))
    command = ["clang-tidy", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", str(unit), "--"]
    command += [*flags, "-Wno-everything"]  # warnings are the real compiler's to give
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout + result.stderr)
    return result.returncode == 0


def main() -> int:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = [pool.submit(check, name, *unit) for name, unit in units().items()]
    return 0 if all(result.result() for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
