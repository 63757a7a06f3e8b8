"""The measurements of benchmark_datasets.py. Each prints its figures, then raymill's summary."""

import os
import statistics
from pathlib import Path

from benchmarks.memory import Usage, peak
from benchmarks.report import BenchmarkError, quote, say
from benchmarks.runs import Run, output_folder, render, render_into
from benchmarks.scaling import Pair
from benchmarks.settings import Json, Settings, reference_job, resized

# Several, so that the first file competes with later frames, as it does in a real job.
FIRST_FILE_FRAMES = 4
FIRST_FILE_RUNS = 3


def object_job(settings: Settings, folder: Path, views: int) -> Json:
    files = sorted(folder.glob("*.glb"))
    job = {
        "version": 1,
        "scene": {
            "objects": {"subject": {"file": str(files[0]), "normalize": True, "lights": False}},
            "environment": {"file": str(settings.data / "data/envmaps/studio_small_03_1k.hdr")},
        },
        "parameters": {"objects.subject.file": {"each": {"files": str(folder / "*.glb")}}},
        # The cameras of configs/object_list.json.
        "views": {
            "sampler": "random",
            "count": views,
            "distance": {"uniform": [1.5, 2.2]},
            "fov_x": 49.13,
        },
        "outputs": {"color": ["png"], "depth": ["exr"], "normal": ["exr"]},
    }
    return resized(job, settings.size, settings.spp)


def rate(run: Run) -> str:
    return (
        f"{run.frames / run.seconds:.1f} frames a second ({run.frames} of {run.frames_wanted} "
        f"frames in {run.seconds:.2f} s, on {run.model})"
    )


def conclude(run: Run) -> None:
    quote(run.checked().summary)


def render_objects(settings: Settings, folder: Path, views: int, cores: int) -> tuple[Run, str]:
    """The run, and its description."""
    files = len(list(folder.glob("*.glb")))
    # Otherwise the run's own syncs would wait for the inputs to reach the disk.
    os.sync()
    run = render(settings, object_job(settings, folder, views), files * views, cores)
    return run, f"{files} files x {views} views on {cores} cores"


def object_list(settings: Settings, folder: Path, views: int, cores: int) -> None:
    run, work = render_objects(settings, folder, views, cores)
    say(f"objects: {work}: {rate(run)}; peak {peak(run.memory)}")
    conclude(run)


def memory(settings: Settings, folder: Path, cores: int) -> None:
    run, work = render_objects(settings, folder, 1, cores)
    say(f"memory: {work}: {rate(run)}; peak {peak(run.memory)}")
    say_quarters(run)
    conclude(run)


def say_quarters(run: Run) -> None:
    count = len(run.memory)
    for quarter in range(4):
        samples = run.memory[count * quarter // 4 : count * (quarter + 1) // 4]
        say(f"  quarter {quarter + 1} of the run: peak {peak(samples)}; median {median(samples)}")


def median(samples: list[Usage]) -> Usage:
    return Usage(
        statistics.median_low([sample.host_bytes for sample in samples] or [0]),
        statistics.median_low([sample.gpu_bytes for sample in samples] or [0]),
    )


def small_frames(settings: Settings, frames: int) -> None:
    size, spp = max(1, settings.size // 4), max(1, settings.spp // 8)
    job = resized(reference_job(settings, "cornell"), size, spp)
    with output_folder(settings) as output:
        run = render_into(output, settings, job | {"draws": frames, "frames_per_tar": 1000}, frames)
        tars = [tar.stat().st_size for tar in output.glob("tars/*/*.tar")]
    packed = f"{sum(tars) / 1e6:.0f} MB in {len(tars)} tars"
    say(f"small: {size} x {size}, {spp} spp: {rate(run)}; {packed}")
    conclude(run)


def first_file(settings: Settings, name: str) -> None:
    job = reference_job(settings, name) | {"draws": FIRST_FILE_FRAMES}
    seconds = []
    for _ in range(FIRST_FILE_RUNS):
        with output_folder(settings) as output:
            run = render_into(output, settings, job, FIRST_FILE_FRAMES, watch_first_file=True)
        if (waited := run.checked().first_file_seconds) is None:
            raise BenchmarkError("the first frame's file did not appear")
        seconds.append(waited)
    each = ", ".join(f"{waited:.2f}" for waited in seconds)
    say(f"first-file: {name}: {statistics.median(seconds):.2f} s, the median of {each}")
    conclude(run)


def ten_times(settings: Settings, name: str, pair: Pair) -> None:
    os.sync()
    runs = []
    for label, job in pair.items():
        run = render(settings, job, 1).checked()
        say(f"{name}: {label}: {run.seconds:.2f} s; peak {peak(run.memory)}")
        conclude(run)
        runs.append(run)
    small, large = runs
    before, after = peak(small.memory), peak(large.memory)
    say(
        f"{name}: ten times the size takes {growth(small.seconds, large.seconds)} x the time, "
        f"{growth(before.gpu_bytes, after.gpu_bytes)} x the GPU memory and "
        f"{growth(before.host_bytes, after.host_bytes)} x the host memory"
    )


def growth(before: float, after: float) -> str:
    return f"{after / before:.1f}" if before else "-"
