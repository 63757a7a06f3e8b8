"""The options that the benchmarks share, and the jobs that they start from."""

import argparse
import json
import lzma
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent.parent
COMMENT_LINE = re.compile(r"^\s*//.*$", re.MULTILINE)
DEFAULT_SIZE = 512

Json = dict[str, Any]


@dataclass(frozen=True)
class Settings:
    program: Path
    device: str
    data: Path
    scratch: Path
    size: int
    spp: int
    limit_seconds: float


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("RAYMILL_TEST_DATA", ROOT.parent / "shared"),
        help="the folder that holds reference/ and data/ (default: RAYMILL_TEST_DATA)",
    )
    parser.add_argument(
        "--program",
        dest="programs",
        type=Path,
        action="append",
        metavar="PATH",
        help="default: build/raymill; if it is repeated, the programs take turns at each row",
    )
    parser.add_argument("--device", default="cuda", help="raymill's (default: cuda)")
    parser.add_argument(
        "--size", type=positive, default=DEFAULT_SIZE, help="of a frame (default: %(default)s)"
    )
    parser.add_argument("--spp", type=positive, default=128, help="default: 128")
    parser.add_argument(
        "--limit", type=positive, default=600, help="seconds after which a run is stopped"
    )
    parser.add_argument("--scratch", type=Path, help="where frames are written (default: TMPDIR)")
    return parser


def programs(arguments: argparse.Namespace) -> list[Path]:
    return list(arguments.programs or [ROOT / "build/raymill"])


def check_paths(
    parser: argparse.ArgumentParser, arguments: argparse.Namespace, needs_program: bool = True
) -> None:
    for program in programs(arguments):
        if needs_program and not program.is_file():
            parser.error(f"{program} is missing; run scripts/build")
    if not (arguments.data / "reference").is_dir():
        parser.error(f"{arguments.data}/reference is missing; see --data")
    if arguments.scratch and not arguments.scratch.is_dir():
        parser.error(f"{arguments.scratch} is not a folder")


def make_settings(arguments: argparse.Namespace, scratch: str) -> list[Settings]:
    """Returns the settings of each program that is to be timed."""
    return [
        Settings(
            program=program.resolve(),
            device=arguments.device,
            data=arguments.data.resolve(),
            scratch=Path(scratch).resolve(),
            size=arguments.size,
            spp=arguments.spp,
            limit_seconds=arguments.limit,
        )
        for program in programs(arguments)
    ]


def resized(job: Json, size: int, spp: int) -> Json:
    return job | {"render": job.get("render", {}) | {"width": size, "height": size, "spp": spp}}


def reference_job(settings: Settings, name: str) -> Json:
    """The job at the benchmark's size, with absolute paths, and its meshes unpacked."""
    job = read_job(settings, settings.data / f"reference/{name}.json")
    return resized(job, settings.size, settings.spp)


def read_job(settings: Settings, file: Path) -> Json:
    """Reads a still job whose paths under ../data mean the test data, and makes them absolute."""
    folder = settings.data / "reference"
    job: Json = json.loads(COMMENT_LINE.sub("", file.read_text()))
    scene = job["scene"]
    for owner in (*scene["objects"].values(), scene.get("environment", {})):
        if "file" in owner:
            owner["file"] = str(unpacked((folder / owner["file"]).resolve(), settings.scratch))
    return job


def unpacked(file: Path, scratch: Path) -> Path:
    if file.exists():
        return file
    copy = scratch / file.name
    if not copy.exists():
        copy.write_bytes(lzma.decompress(Path(f"{file}.xz").read_bytes()))
    return copy
