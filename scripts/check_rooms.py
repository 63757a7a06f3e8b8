"""Checks that each room includes only what docs/architecture.md allows it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# Every room under src/ may also use base.
MAY_USE: dict[str, set[str]] = {
    "kernels": set(),
    "base": set(),
    "job": set(),
    "image": set(),
    "assets": {"image"},
    "scene": {"job", "assets", "image", "kernels"},
    "render": {"scene", "image", "kernels"},
    "dataset": {"job", "image"},
    "cluster": set(),
}
MAY_USE["pipeline"] = set(MAY_USE)
MAY_USE["export"] = {"dataset", "job", "image", "kernels"}
MAY_USE["cli"] = set(MAY_USE)

# Library headers that belong to one room.
OWNERS = {r"mpi\.h": "cluster", r"cuda.*": "render", r"CLI/.*": "cli"}

# Kernels do no I/O and no allocation, and throw nothing.
KERNEL_HEADERS = {"bit", "cmath", "cstdint", "cstring"}


def fault(room: str, header: str, is_own: bool) -> str | None:
    if is_own:
        allowed = MAY_USE[room] | {room} | (set() if room == "kernels" else {"base"})
        other = header.split("/")[0]
        return None if other in allowed and ".." not in header else f"{room} may not use {other}"
    if room == "kernels":
        return None if header in KERNEL_HEADERS else "kernels may not use this library header"
    if header.split("/")[0] in MAY_USE:
        return "the project's headers go in quotes"
    for pattern, owner in OWNERS.items():
        if re.fullmatch(pattern, header) and room != owner:
            return f"only {owner} may include this"
    return None


def faults(folder: Path) -> Iterator[str]:
    if folder.name not in MAY_USE:
        yield f"{folder.relative_to(ROOT)}: is not a known room"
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
    rooms = [ROOT / "kernels", *(path for path in (ROOT / "src").iterdir() if path.is_dir())]
    found = [line for room in rooms for line in faults(room)]
    for line in found:
        print(line, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
