"""Checks that each layer includes only what docs/architecture.md allows it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# Each layer, and those right below it. A layer may use all that lies below it, however far.
BELOW: dict[str, set[str]] = {
    "kernels": set(),
    "base": set(),
    "image": {"base", "kernels"},
    "model": {"image"},
    "assets": {"model"},
    "bvh": {"base", "kernels"},
    "loader": {"assets", "bvh"},
    "scene": {"loader"},
    "render": {"scene"},
    "physics": {"loader"},
    "job": {"model"},
    "schedule": {"base"},
    "cluster": {"base"},
    "dataset": {"job", "schedule"},
    "frames": {"render", "physics", "dataset"},
    "pipeline": {"frames", "cluster"},
    "python": {"frames"},
    "export": {"dataset", "loader"},
    "cli": {"pipeline", "export"},
}

# Library headers that belong to one layer.
OWNERS = {
    r"mpi\.h": "cluster",
    r"cuda.*": "render",
    r"(bt|Bullet|LinearMath/).*": "physics",
    r"CLI/.*": "cli",
    r"nanobind/.*": "python",
}

# Kernels do no I/O and no allocation, and throw nothing.
KERNEL_HEADERS = {
    "bit",
    "cmath",
    "cstddef",
    "cstdint",
    "cstring",
    "array",
    "immintrin.h",
    "cuda_fp16.h",
}


def usable_by(layer: str) -> set[str]:
    return {layer}.union(*(usable_by(lower) for lower in BELOW[layer]))


def fault(layer: str, header: str, is_own: bool) -> str | None:
    if is_own:
        allowed = usable_by(layer)
        other = header.split("/")[0]
        return None if other in allowed and ".." not in header else f"{layer} may not use {other}"
    if layer == "kernels":
        return None if header in KERNEL_HEADERS else "kernels may not use this library header"
    if header.split("/")[0] in BELOW:
        return "the project's headers go in quotes"
    for pattern, owner in OWNERS.items():
        if re.fullmatch(pattern, header) and layer != owner:
            return f"only {owner} may include this"
    return None


def faults(folder: Path) -> Iterator[str]:
    if folder.name not in BELOW:
        yield f"{folder.relative_to(ROOT)}: is not a known layer"
        return
    for file in sorted(folder.rglob("*")):
        if file.suffix not in (".h", ".cpp", ".cu"):
            continue
        for mark, header in re.findall(
            r'^\s*#\s*include\s*([<"])(.*?)[>"]', file.read_text(), re.M
        ):
            if cause := fault(folder.name, header, mark == '"'):
                yield f"{file.relative_to(ROOT)}: {header}: {cause}"


def main() -> int:
    layers = [ROOT / "kernels", *(path for path in (ROOT / "src").iterdir() if path.is_dir())]
    found = [line for layer in layers for line in faults(layer)]
    for line in found:
        print(line, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
