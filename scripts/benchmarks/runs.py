"""Runs raymill as a user would, and times it by the wall clock."""

import fcntl
import json
import os
import re
import resource
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from benchmarks.memory import MemoryWatch, Usage, find_gpus
from benchmarks.report import BenchmarkError
from benchmarks.settings import Json, Settings

CHATTER = re.compile(r"raymill: (rendering |warning: |\d+/\d+ frames, )")
RAYS = re.compile(r"Traced ([\d.,]+) million rays")
FRAMES_SECONDS = re.compile(r"(?:rendered|streamed) [\d,]+ frames? in ([\d.]+) s")
START_UP_SECONDS = re.compile(r"with ([\d.]+) s of start-up")
GOOD_RECORD = re.compile(rb'"status": ?"ok"')
TAR_BLOCK_BYTES = 512
PIPE_BYTES = 2**20
SUMMARY_LINES = 12
STOP_SECONDS = 10


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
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

    @property
    def seconds_without_start(self) -> float | None:
        """The time that raymill gives for its frames, or None if its summary has none.

        It runs from when the devices hold what all frames share until the last frame is committed.
        """
        summary = "\n".join(self.summary)
        whole, start_up = FRAMES_SECONDS.search(summary), START_UP_SECONDS.search(summary)
        # A program that names no start-up leaves it out of its time.
        return float(whole[1]) - (float(start_up[1]) if start_up else 0) if whole else None

    def checked(self) -> "Run":
        if self.exit_code == 0 and self.frames == self.frames_wanted:
            return self
        problem = (
            f"raymill ended with {self.exit_code} after {self.seconds:.1f} s, and it delivered "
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
    job_file = output.with_name("job.json")
    job_file.write_text(json.dumps(job))
    return render_file(
        output,
        settings,
        job_file,
        frames,
        cores=cores,
        watch_memory=watch_memory,
        watch_first_file=watch_first_file,
    )


def render_file(
    output: Path,
    settings: Settings,
    job_file: Path,
    frames: int,
    *,
    options: Sequence[str] = (),
    cores: int | None = None,
    stream: bool = False,
    watch_memory: bool = False,
    watch_first_file: bool = False,
) -> Run:
    """Renders a job file as it is. A stream is counted and discarded, and `output` stays empty."""
    log_file = output.with_name("log")
    command = [str(settings.program), "render", str(job_file), "-o", "-" if stream else str(output)]
    command += ["--device", settings.device, *options]
    gpus = find_gpus(settings.device) if watch_memory else None
    first_file_seconds = None
    cpu_seconds_before = children_cpu_seconds()
    with log_file.open("wb") as log, pinned(cores):
        start = time.perf_counter()
        process = subprocess.Popen(
            command, bufsize=PIPE_BYTES, stdout=subprocess.PIPE if stream else None, stderr=log
        )
    with process, limited(process, settings.limit_seconds):
        watch = MemoryWatch(process.pid, gpus) if watch_memory else None
        if watch_first_file and wait_for(frame_path(output, 0), process):
            first_file_seconds = time.perf_counter() - start
        streamed = read_stream(process.stdout) if process.stdout else None
        process.wait()
        seconds = time.perf_counter() - start
    memory = watch.stop() if watch else []
    done, model = streamed or read_manifest(output)
    return Run(
        seconds=seconds,
        cpu_seconds=children_cpu_seconds() - cpu_seconds_before,
        first_file_seconds=first_file_seconds,
        frames=done,
        frames_wanted=frames,
        exit_code=process.returncode,
        model=model,
        summary=closing_lines(log_file.read_text(errors="replace")),
        memory=memory,
    )


def children_cpu_seconds() -> float:
    """The user and system time of all threads of the child processes that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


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
    """The number of good frames, and the model of the device.

    Only the first good record is parsed, since a record of many objects takes megabytes.
    """
    done, model = 0, "no device"
    for part in output.glob("manifest*.jsonl"):
        with part.open("rb") as lines:
            for line in filter(GOOD_RECORD.search, lines):
                if done == 0:
                    model = json.loads(line)["worker"]["model"]
                done += 1
    return done, model


def read_stream(pipe: IO[bytes]) -> tuple[int, str]:
    """Reads a tar to its end, and returns the number of frames and the model of the device.

    Only the headers and the first record are parsed, so that the reader does not limit the rate.
    """
    with suppress(OSError):
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
    done, model = 0, "no device"
    while len(header := pipe.read(TAR_BLOCK_BYTES)) == TAR_BLOCK_BYTES:
        name = header[:100].rstrip(b"\0")
        size = int(header[124:136].strip(b"\0 ") or b"0", 8)
        contents = pipe.read(size + -size % TAR_BLOCK_BYTES)
        if name.endswith(b".json") and len(contents) >= size:
            if done == 0:
                model = json.loads(contents[:size])["worker"]["model"]
            done += 1
    return done, model


def closing_lines(log: str) -> list[str]:
    lines = [line for line in log.splitlines() if line.strip() and not CHATTER.match(line)]
    return lines[-SUMMARY_LINES:]
