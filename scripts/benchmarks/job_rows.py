"""Runs the job files of the top-level benchmarks/ folder unchanged, and prints their rates."""

import json
import os
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchmarks.dataset_rows import conclude, say_quarters
from benchmarks.memory import peak
from benchmarks.report import BenchmarkError, say
from benchmarks.runs import Run, output_folder, render_file
from benchmarks.settings import ROOT, Settings, unpacked

# The object list's files are numbered from 00000.
FIRST_60_FILES = "000[0-5]?-*.glb"
# raymill prints its time to this precision, so a tiny run may report no time at all.
CLOCK_STEP_SECONDS = 0.01


def has_denoiser(settings: Settings) -> bool:
    version = subprocess.run(
        [settings.program, "--version"], capture_output=True, text=True, check=False
    )
    return "Denoiser: Open Image Denoise" in version.stdout


def link(path: Path, target: Path) -> None:
    if not path.is_symlink():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(target)


def staged_job(settings: Settings, name: str) -> Path:
    """Copies the job to a folder from which its paths under ../data lead to the test data."""
    for folder in ("objects", "envmaps"):
        link(settings.scratch / "data" / folder, settings.data / "data" / folder)
    copy = settings.scratch / f"benchmarks/{name}.json"
    copy.parent.mkdir(exist_ok=True)
    return Path(shutil.copyfile(ROOT / f"benchmarks/{name}.json", copy))


def planned_frames(settings: Settings, job_file: Path, options: Sequence[str]) -> int:
    command = [str(settings.program), "plan", str(job_file), "--summary", *options]
    plan = subprocess.run(command, capture_output=True, text=True, check=False)
    if plan.returncode != 0:
        raise BenchmarkError(plan.stderr.strip())
    return int(json.loads(plan.stdout)["frames"])


@dataclass(frozen=True)
class JobRows:
    """The rows of one program.

    `first` limits each job to its first frames, and `changes` are values of raymill's --set.
    """

    settings: Settings
    cores: int
    first: int | None
    changes: Sequence[str]
    rates: dict[str, float] = field(default_factory=dict)

    def without_changes(self) -> "JobRows":
        """Returns rows that record their rates in the same place."""
        return replace(self, changes=())

    def to_disk(self, job: str) -> None:
        conclude(self._measure(job, job))
        pair = {"new_light", "new_camera"}
        if job in pair and pair <= self.rates.keys():
            share = self.rates["new_light"] / self.rates["new_camera"]
            say(f"new_light: {share:.1%} of the rate of new_camera, without start-up")

    def as_stream(self, job: str) -> None:
        conclude(self._measure(f"{job}_stream", job, stream=True))

    def textured_atrium(self) -> None:
        mesh, scratch = "data/interior/sponza.glb", self.settings.scratch
        link(scratch / mesh, unpacked(self.settings.data / mesh, scratch))
        self.to_disk("textured_atrium")

    def new_pile_large(self, folder: Path) -> None:
        key = '"objects.item*.file".choice'
        conclude(self._over_files("new_pile_large", "new_pile", key, folder / FIRST_60_FILES))

    def new_asset(self, folder: Path) -> None:
        conclude(self._over_assets("new_asset", folder))

    def new_asset_memory(self, folder: Path) -> None:
        run = self._over_assets("new_asset_memory", folder)
        say_quarters(run)
        conclude(run)

    def _over_assets(self, row: str, folder: Path) -> Run:
        return self._over_files(row, "new_asset", '"objects.subject.file".each', folder / "*.glb")

    def _over_files(self, row: str, job: str, key: str, pattern: Path) -> Run:
        """Replaces the file pattern of the parameter `key`, and samples the memory."""
        options = ["--set", f"parameters.{key}.files={json.dumps(str(pattern))}"]
        run = self._measure(row, job, options, watch_memory=True)
        say(f"  over {len(list(pattern.parent.glob(pattern.name)))} files; peak {peak(run.memory)}")
        return run

    def _measure(
        self,
        row: str,
        job: str,
        options: Sequence[str] = (),
        *,
        stream: bool = False,
        watch_memory: bool = False,
    ) -> Run:
        job_file = staged_job(self.settings, job)
        with output_folder(self.settings) as output:
            return self.measure(
                row, job_file, output, options, stream=stream, watch_memory=watch_memory
            )

    def measure(
        self,
        row: str,
        job_file: Path,
        output: Path,
        options: Sequence[str] = (),
        *,
        stream: bool = False,
        watch_memory: bool = False,
    ) -> Run:
        options = [*options, *(f"--set={change}" for change in self.changes)]
        frames = planned_frames(self.settings, job_file, options)
        work = f"{frames} frames"
        if self.first and self.first < frames:
            frames, work = self.first, f"ONLY THE FIRST {self.first} of {work}"
            options = [*options, "--frames", f"0-{frames - 1}"]
        if self.changes:
            work += f", CHANGED by {' '.join(self.changes)},"
        # Otherwise the run's own syncs would wait for the inputs to reach the disk.
        os.sync()
        run = render_file(
            output,
            self.settings,
            job_file,
            frames,
            options=options,
            cores=self.cores,
            stream=stream,
            watch_memory=watch_memory,
        ).checked()
        rate = "an unknown number of"
        if (seconds := run.seconds_without_start) is not None:
            self.rates[row] = frames / max(seconds, CLOCK_STEP_SECONDS)
            rate = f"{self.rates[row]:.2f}"
        say(
            f"{row}: {rate} frames a second without start-up, "
            f"{frames / run.seconds:.2f} from start to exit "
            f"({work} in {run.seconds:.2f} s, on {self.cores} cores and {run.model})"
        )
        return run
