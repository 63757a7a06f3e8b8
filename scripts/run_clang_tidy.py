"""Runs clang-tidy on the sources, the tests and every header that they include.

    run_clang_tidy.py [PATH]...

With paths, only the units that have a source below one of them are checked.

Nearly all of clang-tidy's time goes to the libraries' headers, so the files of one layer or one
folder of tests are checked together, as one translation unit.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = (ROOT / os.environ.get("RAYMILL_BUILD", "build")).resolve()
# A build with CUDA leaves this file out, since it defines the same functions as the CUDA back end.
NO_CUDA = ROOT / "src/render/cuda/no_cuda.cpp"
# no_mpi.cpp defines the same functions as communicator.cpp, and module.cpp has flags of its own.
CHECKED_ALONE = {ROOT / "src/cluster/no_mpi.cpp", ROOT / "src/python/module.cpp"}


@dataclass(frozen=True)
class Unit:
    flags: list[str]
    sources: list[Path] = field(default_factory=list)


def compiler_flags(command: str) -> list[str]:
    """The flags of a compile command, without the compiler, the input and the output."""
    words = shlex.split(command)
    return words[1 : words.index("-o")]


def own_sources(file: Path) -> list[Path]:
    """The C++ sources that compiling `file` covers, without generated ones and nanobind's."""
    parts = [file]
    if file.parent.name == "Unity":
        parts = [Path(name).resolve() for name in re.findall('#include "(.*)"', file.read_text())]
    folders = {ROOT / "kernels", ROOT / "src", ROOT / "tests"}
    return [part for part in parts if part.suffix == ".cpp" and folders & set(part.parents)]


def unit_path(source: Path) -> Path:
    """The layer or the folder of tests that a source is checked with."""
    # A program's main file stands alone: it may be built with flags or macros of its own.
    if source in CHECKED_ALONE or "int main(" in source.read_text():
        return source
    return ROOT.joinpath(*source.relative_to(ROOT).parts[:2])


def find_units() -> dict[Path, Unit]:
    units: dict[Path, Unit] = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        for source in own_sources(Path(entry["file"]).resolve()):
            unit = units.setdefault(unit_path(source), Unit(compiler_flags(entry["command"])))
            if source not in unit.sources:
                unit.sources.append(source)
    render = units[unit_path(NO_CUDA)]
    if NO_CUDA not in render.sources:
        units[NO_CUDA] = Unit(render.flags, [NO_CUDA])
    return units


def check(path: Path, unit: Unit) -> bool:
    file = BUILD / "tidy" / ("-".join(path.relative_to(ROOT).with_suffix("").parts) + ".cpp")
    file.parent.mkdir(exist_ok=True)
    file.write_text("".join(f'#include "{source}"  // NOLINT\n' for source in unit.sources))
    command = ["clang-tidy", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", str(file), "--"]
    command += [*unit.flags, "-Wno-everything"]  # Warnings are left to the real compiler.
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    wanted = [Path(name).resolve() for name in sys.argv[1:]] or [ROOT]
    units = {
        path: unit
        for path, unit in find_units().items()
        if any(source.is_relative_to(each) for source in unit.sources for each in wanted)
    }
    if not units:
        sys.exit(f"The build has no source below {' or '.join(map(str, wanted))}.")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(check, units, units.values()))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
