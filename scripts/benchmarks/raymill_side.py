"""Times raymill on one job, with and without its start-up."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.report import quote, say
from benchmarks.runs import Run, frame_path, output_folder, render_into
from benchmarks.settings import Json, Settings

TRIAL_FRAMES = 12


@dataclass(frozen=True)
class Trial:
    """A short run that warms the caches, and gives the frames whose pixels are examined."""

    run: Run
    files: list[Path]


@dataclass(frozen=True)
class Timing:
    single: Run
    long: Run

    @property
    def seconds_each(self) -> float:
        return self.long.seconds / self.long.frames

    @property
    def steady_seconds_each(self) -> float:
        return (self.long.seconds - self.single.seconds) / (self.long.frames - 1)

    @property
    def rays_each(self) -> float | None:
        return self.long.rays / self.long.frames if self.long.rays else None


def try_job(output: Path, settings: Settings, job: Json, frames: int = TRIAL_FRAMES) -> Trial:
    run = render_into(output, settings, job | {"draws": frames}, frames).checked()
    return Trial(run, [frame_path(output, frame) for frame in range(frames)])


def time_job(
    settings: Settings, job: Json, trial: Trial, seconds: float, frames: int | None
) -> Timing:
    """The long run has `frames` frames, or else lasts about `seconds`."""

    def run(draws: int) -> Run:
        with output_folder(settings) as output:
            return render_into(output, settings, job | {"draws": draws}, draws).checked()

    # This time is subtracted, so a slow start would flatter raymill.
    single = min((run(1) for _ in range(2)), key=lambda each: each.seconds)
    # Start-up varies by as much as a short trial's frames take, hence the floor.
    trial_seconds = max(trial.run.seconds - single.seconds, trial.run.seconds / 5)
    frames = frames or max(TRIAL_FRAMES, round(seconds / trial_seconds * (TRIAL_FRAMES - 1)))
    return Timing(single, run(frames))


def say_timing(timing: Timing) -> None:
    say(
        f"  raymill   {1e3 * timing.seconds_each:8.2f} ms a frame from start to exit, "
        f"{1e3 * timing.steady_seconds_each:.2f} without start-up "
        f"({timing.long.frames} frames; a run of one takes {timing.single.seconds:.2f} s)"
    )
    quote(timing.long.summary)


def ratios(peer_seconds: float, timing: Timing) -> str:
    return (
        f"{peer_seconds / timing.seconds_each:.2f} x from start to exit, "
        f"{peer_seconds / timing.steady_seconds_each:.2f} x without start-up"
    )
