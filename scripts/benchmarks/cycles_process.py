"""Runs cycles_side.py under another Python, because bpy is built for one version of it."""

import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.meshes import Array
from benchmarks.report import BenchmarkError
from benchmarks.runs import closing_lines
from benchmarks.settings import ROOT, Json

GPU_BACK_ENDS = ["cuda", "optix"]


class CyclesError(BenchmarkError):
    """Cycles is missing, or it failed."""


@dataclass(frozen=True)
class CyclesFrames:
    """Independent renders of one image, and the seconds that each took."""

    images: Array
    seconds: list[float]
    device: str
    version: str

    @property
    def warm_seconds(self) -> float:
        """The first frame is left out, since it loads the kernels and builds the BVH."""
        return min(self.seconds[1:])


@dataclass(frozen=True)
class Cycles:
    """Each call has a new process, so that a back end that crashes spoils nothing else."""

    python: Path
    scratch: Path
    limit_seconds: float

    def read_images(self, files: list[Path]) -> Array:
        return self._call({"files": list(map(str, files))})[0]

    def render(self, description: Json, back_end: str, frames: int) -> CyclesFrames:
        images, reply = self._call({"scene": description, "back_end": back_end, "frames": frames})
        return CyclesFrames(images, **reply)

    def _call(self, request: Json) -> tuple[Array, Json]:
        with tempfile.TemporaryDirectory(dir=self.scratch) as name:
            folder = Path(name)
            (folder / "request.json").write_text(json.dumps(request))
            try:
                # -E keeps this Python's PYTHONPATH from the other one.
                process = subprocess.run(
                    [str(self.python), "-E", "-m", "benchmarks.cycles_side", name],
                    cwd=ROOT / "scripts",
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    timeout=self.limit_seconds,
                    check=False,
                )
            except subprocess.TimeoutExpired:
                raise CyclesError(
                    "Cycles ran past --limit. If it was compiling its CUDA kernel, "
                    "run scripts/assemble_cycles_kernel.py first"
                ) from None
            if not (folder / "reply.json").exists():
                problem = f"{self.python} (see --bpy-python) ended with {process.returncode}"
                log = closing_lines(process.stdout.decode(errors="replace"))
                raise CyclesError("\n    | ".join([problem, *log]))
            reply = json.loads((folder / "reply.json").read_text())
            if "error" in reply:
                raise CyclesError(reply["error"])
            return np.load(folder / "images.npy"), reply
