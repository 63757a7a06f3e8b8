"""Starts the processes that measure each row of the Python benchmark, and collects the results."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from benchmarks.fresh_process import call_in_fresh_process
from benchmarks.job_rows import staged_job
from benchmarks.python_table import FRAMES_A_SECOND, SECONDS, Row
from benchmarks.report import BenchmarkError
from benchmarks.settings import Json, Settings, reference_job
from benchmarks.step_agreement import require_agreement
from benchmarks.step_measurement import Steps
from benchmarks.step_workloads import (
    SKY,
    Workload,
    texture_workload,
    vertices_workload,
    wall_workload,
)

STEP_TARGETS = {"wall": "5 x", "texture": "4 x", "vertices": "6 x"}
STEP_NAMES = {
    "wall": "the wall's colour",
    "texture": "the texture and the sky",
    "vertices": "the bust's vertices",
}
FROZEN_NAMES = {
    "gradient": "its render, loss and backward pass frozen",
    "step": "its whole step frozen",
    "nothing": "nothing frozen",
}
CAMERA_RANGES: dict[str, Json] = {
    "new_camera": {"distance": 2, "fov_x": 49, "azimuth": (0, 360), "elevation": (-60, 60)},
    "cornell": {"distance": 3.9, "fov_x": 39.3, "azimuth": (-100, -80), "elevation": (-10, 10)},
}


@contextmanager
def noting_failure(row: Row, part: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = error if isinstance(error, BenchmarkError) else f"{type(error).__name__}: {error}"
        row.failures.append(f"{part}: {cause}")


def mitsuba_variables(device: str, cache: Path) -> dict[str, str]:
    """Gives Mitsuba raymill's GPU, and caches of its own for Dr.Jit, OptiX and the CUDA driver."""
    cache.mkdir(exist_ok=True)
    variables = dict.fromkeys(
        ["DRJIT_CACHE_DIR", "OPTIX_CACHE_PATH", "CUDA_CACHE_PATH"], str(cache)
    )
    if device.startswith("cuda:"):
        ordinal = device.removeprefix("cuda:")
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        variables["CUDA_VISIBLE_DEVICES"] = visible.split(",")[int(ordinal)] if visible else ordinal
    return variables


@dataclass(frozen=True)
class PythonRows:
    """`variant` is Mitsuba's, or None to leave Mitsuba out."""

    settings: Settings
    variant: str | None
    duration_seconds: float
    texture_size: int
    frame_size: int

    def steps(self, name: str, with_first: bool) -> list[Row]:
        """Returns the row of the steady step, and with `with_first` the rows of the first step."""
        step = Row(f"A step on {STEP_NAMES[name]}", SECONDS, STEP_TARGETS[name])
        first = Row(f"The first step on {STEP_NAMES[name]}", SECONDS, "100 ms")
        cold = Row(f"{first.name}, cold", SECONDS)
        with noting_failure(step, "the workload"):
            make = {"wall": wall_workload, "vertices": vertices_workload}.get(name)
            workload = (
                make(self.settings) if make else texture_workload(self.settings, self.texture_size)
            )
            self._compare(name, workload, step, first, cold)
            if with_first:
                self._other_first_steps(name, workload, first, cold)
        if step.speed_up is not None:
            for row in (first, cold):
                row.speed_up = row.mitsuba / row.raymill if row.mitsuba and row.raymill else None
        return [step, first, cold] if with_first else [step]

    def cameras(self, name: str, count: int) -> list[Row]:
        row = Row(f"render of {count:,} cameras, {name}", FRAMES_A_SECOND, "80,000 frames/s")
        with noting_failure(row, "raymill"):
            load: Callable[[Settings, str], Path | Json] = (
                reference_job if name == "cornell" else staged_job
            )
            rate = self._call(
                "frame_rates.camera_rate",
                load(self.settings, name),
                CAMERA_RANGES[name],
                self.settings.device,
                self.frame_size,
                count,
                self.duration_seconds,
            )
            row.raymill = cast(float, rate)
        return [row]

    def frames(self, batches: Sequence[int]) -> list[Row]:
        rows = {
            batch: Row(
                f"frames of new_object, {batch:,} a call", FRAMES_A_SECOND, "20,000 frames/s"
            )
            for batch in batches
        }
        with noting_failure(rows[batches[0]], "raymill"):
            rates = self._call(
                "frame_rates.batch_rates",
                staged_job(self.settings, "new_object"),
                self.settings.device,
                self.frame_size,
                batches,
                self.duration_seconds,
            )
            for batch, rate in cast(dict[int, float | BenchmarkError], rates).items():
                if isinstance(rate, BenchmarkError):
                    rows[batch].failures.append(f"raymill: {rate}")
                else:
                    rows[batch].raymill = rate
        return list(rows.values())

    def _compare(self, name: str, workload: Workload, step: Row, first: Row, cold: Row) -> None:
        ours = None
        with noting_failure(step, "raymill"):
            arguments = workload, self.settings.device, self.duration_seconds
            ours = cast(Steps, self._call("step_raymill.steps", *arguments))
            step.raymill, first.raymill = ours.median_seconds, ours.first_seconds
            if name == "vertices":
                step.notes.append(f"raymill's variance: {ours.variance:.3g}")
        runs = self._mitsuba_runs(name, workload, step) if self.variant else {}
        if not runs:
            return
        # Only the first of Mitsuba's processes finds the caches empty.
        cold.mitsuba = runs["gradient"].first_seconds if "gradient" in runs else None
        theirs = min(runs.values(), key=lambda run: run.median_seconds)
        step.mitsuba = theirs.median_seconds
        if ours:
            with noting_failure(step, "the times are not comparable"):
                step.notes += require_agreement(ours, theirs)
                step.speed_up = theirs.median_seconds / ours.median_seconds

    def _mitsuba_runs(self, name: str, workload: Workload, row: Row) -> dict[str, Steps]:
        """Tries each way to freeze the step, and no freezing only if all of those fail."""
        # dr.freeze cannot record the update of an environment map.
        ways = ["gradient"] if SKY in workload.keys else ["gradient", "step"]
        if name == "vertices":  # Nor can it record a projective integrator.
            ways = []
        runs: dict[str, Steps] = {}
        for frozen in [*ways, "nothing"]:
            if frozen == "nothing" and runs:
                break
            label = f"Mitsuba with {FROZEN_NAMES[frozen]}"
            try:
                run = self._call_mitsuba(name, "steps", workload, frozen, self.duration_seconds)
            except BenchmarkError as error:
                # The row stands if an earlier way has worked.
                (row.notes if runs else row.failures).append(f"{label}: {error}")
            else:
                runs[frozen] = cast(Steps, run)
                row.notes.append(f"{label}: {row.figure(runs[frozen].median_seconds)}")
        return runs

    def _other_first_steps(self, name: str, workload: Workload, first: Row, cold: Row) -> None:
        first.notes.append("PyTorch was warmed on plain tensors, and Mitsuba's caches were full.")
        cold.notes.append("PyTorch was not warmed, and Mitsuba's caches were empty.")
        with noting_failure(cold, "raymill"):
            function = "step_raymill.first_step_with_cold_torch"
            cold.raymill = cast(float, self._call(function, workload, self.settings.device))
        if cold.mitsuba is not None:
            with noting_failure(first, "Mitsuba"):
                seconds = self._call_mitsuba(name, "first_step", workload, "gradient")
                first.mitsuba = cast(float, seconds)

    def _call(self, function: str, *arguments: object) -> object:
        limit = self.settings.limit_seconds
        return call_in_fresh_process(function, *arguments, limit_seconds=limit)

    def _call_mitsuba(
        self, name: str, function: str, workload: Workload, *arguments: object
    ) -> object:
        cache = self.settings.scratch / f"{name}_kernels"
        return call_in_fresh_process(
            f"step_mitsuba.{function}",
            workload,
            self.variant,
            *arguments,
            limit_seconds=self.settings.limit_seconds,
            variables=mitsuba_variables(self.settings.device, cache),
        )
