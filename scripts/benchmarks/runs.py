"""Runs raymill as a user would, and times it by the wall clock."""

import json
import os
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.memory import MemoryWatch, Usage, find_gpus
from benchmarks.report import BenchmarkError
from benchmarks.settings import Json, Settings

CHATTER = re.compile(r"raymill: (rendering |warning: |\d+/\d+ frames, )")
RAYS = re.compile(r"Traced ([\d.,]+) million rays")
SUMMARY_LINES = 12
STOP_SECONDS = 10


@dataclass(frozen=True)
class Run:
    seconds: float
    first_file_seconds: float | None
    frames: int
    frames_wanted: int
    exit_code: int
    model: str
    summary: list[str]
    memory: list[Usage]

    @property
    def rays(self) -> float | None:
        found = RAYS.search("\n".join(self.summary))
        return 1e6 * float(found[1].replace(",", "")) if found else None

    def checked(self) -> "Run":
        if self.exit_code == 0 and self.frames == self.frames_wanted:
            return self
        problem = (
            f"raymill ended with {self.exit_code} after {self.seconds:.1f} s, and the manifest has "
            f"{self.frames} of {self.frames_wanted} frames"
        )
        raise BenchmarkError("\n    | ".join([problem, *self.summary]))


@contextmanager
def output_folder(settings: Settings) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=settings.scratch) as folder:
        yield Path(folder) / "dataset"


def frame_path(output: Path, frame: int) -> Path:
    return output / f"color/000/{frame // 1000:03}/{frame:09}.exr"


def render(settings: Settings, job: Json, frames: int, cores: int | None = None) -> Run:
    """Also samples the memory. The dataset is deleted."""
    with output_folder(settings) as output:
        return render_into(output, settings, job, frames, cores=cores, watch_memory=True)


def render_into(
    output: Path,
    settings: Settings,
    job: Json,
    frames: int,
    *,
    cores: int | None = None,
    watch_memory: bool = False,
    watch_first_file: bool = False,
) -> Run:
    """`frames` is how many the job should give. Call `checked` before trusting the result."""
    job_file, log_file = output.with_name("job.json"), output.with_name("log")
    job_file.write_text(json.dumps(job))
    command = [str(settings.program), "render", str(job_file), "-o", str(output)]
    gpus = find_gpus(settings.device) if watch_memory else None
    first_file_seconds = None
    with log_file.open("wb") as log, pinned(cores):
        start = time.perf_counter()
        process = subprocess.Popen([*command, "--device", settings.device], stderr=log)
    with limited(process, settings.limit_seconds):
        watch = MemoryWatch(process.pid, gpus) if watch_memory else None
        if watch_first_file and wait_for(frame_path(output, 0), process):
            first_file_seconds = time.perf_counter() - start
        process.wait()
        seconds = time.perf_counter() - start
    memory = watch.stop() if watch else []
    done, model = read_manifest(output)
    summary = closing_lines(log_file.read_text(errors="replace"))
    return Run(
        seconds, first_file_seconds, done, frames, process.returncode, model, summary, memory
    )


@contextmanager
def pinned(cores: int | None) -> Iterator[None]:
    """Processes that start within this keep to the first `cores` allowed cores."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:cores])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


@contextmanager
def limited(process: subprocess.Popen[bytes], seconds: float) -> Iterator[None]:
    # Timers, because a wait with a timeout polls, and would add up to 50 ms to every time.
    timers = [
        threading.Timer(seconds, process.terminate),
        threading.Timer(seconds + STOP_SECONDS, process.kill),
    ]
    for timer in timers:
        timer.start()
    try:
        yield
    finally:
        for timer in timers:
            timer.cancel()
        process.kill()
        process.wait()


def wait_for(file: Path, process: subprocess.Popen[bytes]) -> bool:
    while not file.exists() and process.poll() is None:
        time.sleep(0.001)
    return file.exists()


def read_manifest(output: Path) -> tuple[int, str]:
    """The number of good frames, and the model of the device."""
    done, model = 0, "no device"
    for part in output.glob("manifest*.jsonl"):
        with part.open() as lines:
            for record in map(json.loads, lines):
                if record["status"] == "ok":
                    done, model = done + 1, record["worker"]["model"]
    return done, model


def closing_lines(log: str) -> list[str]:
    lines = [line for line in log.splitlines() if line.strip() and not CHATTER.match(line)]
    return lines[-SUMMARY_LINES:]
