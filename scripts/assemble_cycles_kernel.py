#!/usr/bin/env python3
"""Adds machine code for one GPU architecture to the Cycles in the bpy package.

Run it once, with the Python that has bpy. It needs CUDA's ptxas.

Cycles looks in its lib folder for kernel_sm_XY.cubin.zst, and without that file gives the driver
its PTX, which the driver is very slow to compile. This script assembles the same PTX on all cores.
The OptiX back end loads that kernel too, beside its own.
"""

import argparse
import importlib.util
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


class AssemblyError(Exception):
    """The kernel cannot be assembled."""


def kernel_folder() -> Path:
    spec = importlib.util.find_spec("bpy")
    if spec and spec.origin:
        for folder in Path(spec.origin).parent.glob("*/scripts/addons_core/cycles/lib"):
            return folder
    raise AssemblyError(f"{sys.executable} has no bpy package with Cycles' kernels")


def closest_ptx(folder: Path, capability: int) -> Path:
    """Chooses as Cycles does: the newest PTX that is not newer than the GPU."""
    for older in range(capability, 0, -1):
        if (file := folder / f"kernel_compute_{older}.ptx.zst").exists():
            return file
    raise AssemblyError(f"{folder} has no PTX that sm_{capability} can run")


def assemble(packed_ptx: Path, capability: int, ptxas: str) -> bytes:
    """Returns the compressed cubin."""
    import zstandard  # bpy depends on it.

    with tempfile.TemporaryDirectory() as scratch:
        ptx, cubin = Path(scratch, "kernel.ptx"), Path(scratch, "kernel.cubin")
        with zstandard.open(packed_ptx, "rb") as stream:
            ptx.write_bytes(stream.read())
        command = [ptxas, f"--gpu-name=sm_{capability}", "--split-compile=0", "-o", cubin, ptx]
        if code := subprocess.run(list(map(str, command)), check=False).returncode:
            raise AssemblyError(f"{ptxas} ended with {code}")
        # Cycles needs the size in the frame's header, which a streaming compressor leaves out.
        return bytes(zstandard.ZstdCompressor(write_content_size=True).compress(cubin.read_bytes()))


def install(folder: Path, capability: int, ptxas: str) -> None:
    kernel = folder / f"kernel_sm_{capability}.cubin.zst"
    if kernel.exists():
        print(f"{kernel} is there already")
        return
    ptx = closest_ptx(folder, capability)
    print(f"Assembling {ptx.name} for sm_{capability}, which takes minutes", flush=True)
    # The file is opened first, so that a read-only folder is found before the wait.
    partial = kernel.with_suffix(".partial")
    try:
        with partial.open("wb") as stream:
            stream.write(assemble(ptx, capability, ptxas))
        partial.replace(kernel)
    finally:
        partial.unlink(missing_ok=True)
    print(f"Wrote {kernel}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("architecture", help="sm_90 for an H100 or H200")
    parser.add_argument("--ptxas", default="ptxas", help="default: the one on PATH")
    arguments = parser.parse_args()
    architecture = re.fullmatch(r"sm_(\d{2,3})", arguments.architecture)
    if not architecture:
        parser.error(f"{arguments.architecture} is not an architecture such as sm_90")
    if not shutil.which(arguments.ptxas):
        parser.error(f"{arguments.ptxas} is missing; it comes with the CUDA toolkit")
    try:
        install(kernel_folder(), int(architecture[1]), arguments.ptxas)
    except (AssemblyError, OSError) as error:
        sys.exit(f"{parser.prog}: {error}")


if __name__ == "__main__":
    main()
