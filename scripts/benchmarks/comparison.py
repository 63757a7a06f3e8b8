"""Measures one job in both renderers, and prints how they compare."""

from dataclasses import dataclass

from benchmarks.images import Error, Frames, compare, frame_error, require_agreement
from benchmarks.meshes import Array
from benchmarks.mitsuba_process import Mitsuba, MitsubaError
from benchmarks.raymill_side import Timing, Trial, ratios, say_timing, time_job, try_job
from benchmarks.report import say
from benchmarks.runs import output_folder
from benchmarks.settings import Json, Settings, reference_job

# Mitsuba 3.8's kernel time for a frame of 512 x 512 and 128 samples.
H200_SECONDS = {"cornell": 0.1492, "bust": 0.0715, "atrium": 0.4733}
SAMPLERS = ["stratified", "multijitter", "orthogonal", "ldsampler"]

# The same for both renderers, since it decides how much leaving out fireflies takes away.
ERROR_FRAMES = 3


@dataclass(frozen=True)
class Comparison:
    settings: Settings
    mitsuba: Mitsuba
    samplers: list[str]
    run_seconds: float
    run_frames: int | None

    def row(self, name: str) -> None:
        job = reference_job(self.settings, name)
        with output_folder(self.settings) as output:
            trial = try_job(output, self.settings, job)
            self._announce(name, trial)
            try:
                say(f"  against {self.mitsuba.version()}")
                images = self.mitsuba.read_images(trial.files)
                plain = self.mitsuba.render(job, "independent", False, ERROR_FRAMES)
            except MitsubaError as error:
                say(f"  Mitsuba cannot be run: {error}")
                self._against_h200(name, job, trial)
                return
        require_agreement(images, plain.images, "Mitsuba's")
        timing = self._time_raymill(job, trial)
        frozen, best = self._faster_mode(job, plain)
        say(f"  Mitsuba   {1e3 * best.seconds_each:8.1f} ms a frame")
        say(f"  speed     {ratios(best.seconds_each, timing)}")
        self._rays(job, timing, best)
        self._equal_error(job, timing, images, frozen, best)

    def raymill_row(self, name: str) -> None:
        job = reference_job(self.settings, name)
        with output_folder(self.settings) as output:
            trial = try_job(output, self.settings, job)
        self._announce(name, trial)
        self._time_raymill_alone(job, trial)

    def _announce(self, name: str, trial: Trial) -> None:
        size, spp = self.settings.size, self.settings.spp
        say(f"{name}: {size} x {size}, {spp} spp, on {trial.run.model}")

    def _time_raymill_alone(self, job: Json, trial: Trial) -> Timing:
        timing = self._time_raymill(job, trial)
        if timing.rays_each:
            say(f"  rays      raymill {ray_rate(timing.rays_each, timing.steady_seconds_each)}")
        return timing

    def _time_raymill(self, job: Json, trial: Trial) -> Timing:
        timing = time_job(self.settings, job, trial, self.run_seconds, self.run_frames)
        say_timing(timing)
        return timing

    def _against_h200(self, name: str, job: Json, trial: Trial) -> None:
        try:
            images = self.mitsuba.read_images(trial.files)
            stored = self.mitsuba.read_images([self.settings.data / f"reference/{name}.exr"])
        except MitsubaError:
            say("  the images are NOT CHECKED, since it is Mitsuba that reads them")
        else:
            require_agreement(images, stored, "Mitsuba's stored reference")
        timing = self._time_raymill_alone(job, trial)
        if (self.settings.size, self.settings.spp) != (512, 128):
            say("  Mitsuba's H200 figures are for 512 x 512 and 128 spp, and do not apply")
            return
        say(f"  Mitsuba   {1e3 * H200_SECONDS[name]:8.1f} ms a frame, NOT MEASURED: 3.8 on an H200")
        say(f"  speed     {ratios(H200_SECONDS[name], timing)}")

    def _faster_mode(self, job: Json, plain: Frames) -> tuple[bool, Frames]:
        """Whether dr.freeze is the faster, and the frames of the mode that is."""
        try:
            frozen = self.mitsuba.render(job, "independent", True, ERROR_FRAMES)
        except MitsubaError as error:
            say(f"  dr.freeze failed, so Mitsuba runs plain: {error}")
            return False, plain
        if not compare(frozen.images, plain.images).holds:
            say("  dr.freeze changed the image, so Mitsuba runs plain")
            return False, plain
        say(
            f"  Mitsuba takes {1e3 * plain.seconds_each:.1f} ms plain, "
            f"and {1e3 * frozen.seconds_each:.1f} ms under dr.freeze"
        )
        return (True, frozen) if frozen.seconds_each < plain.seconds_each else (False, plain)

    def _rays(self, job: Json, timing: Timing, frames: Frames) -> None:
        try:
            rays = self.mitsuba.rays_per_path(job) * self.settings.size**2 * frames.spp
        except MitsubaError as error:
            say(f"  Mitsuba's rays cannot be counted: {error}")
            rays = None
        say(
            f"  rays      raymill {ray_rate(timing.rays_each, timing.steady_seconds_each)}, "
            f"Mitsuba {ray_rate(rays, frames.seconds_each)}"
        )

    def _equal_error(
        self, job: Json, timing: Timing, images: Array, frozen: bool, independent: Frames
    ) -> None:
        brightness = images[ERROR_FRAMES:].mean(axis=0)
        ours = frame_error(images[:ERROR_FRAMES], brightness)
        say(f"    {'sampler':14}{'spp':>6}{'ms':>9}{'relative MSE':>14}{'plain MSE':>12}")
        say_error("raymill", self.settings.spp, timing.steady_seconds_each, ours)
        relative_seconds: dict[str, float] = {}
        plain_seconds: dict[str, float] = {}
        for sampler in ["independent", *self.samplers]:
            try:
                frames = independent
                if sampler != "independent":
                    frames = self.mitsuba.render(job, sampler, frozen, ERROR_FRAMES)
            except MitsubaError as error:
                say(f"    {sampler} failed: {error}")
                continue
            if not (agreement := compare(images, frames.images)).holds:
                say(f"    {sampler} is left out, because its image differs: {agreement}")
                continue
            theirs = frame_error(frames.images, brightness)
            say_error(sampler, frames.spp, frames.seconds_each, theirs)
            relative_seconds[sampler] = (
                frames.seconds_each * theirs.relative_mse / ours.relative_mse
            )
            plain_seconds[sampler] = frames.seconds_each * theirs.mse / ours.mse
        for metric, seconds in (("relative MSE", relative_seconds), ("plain MSE", plain_seconds)):
            least, sampler = min(zip(seconds.values(), seconds, strict=True))
            say(
                f"  to the {metric} of a raymill frame, Mitsuba's {sampler} needs "
                f"{1e3 * least:.1f} ms: {ratios(least, timing)}"
            )


def ray_rate(rays: float | None, seconds: float) -> str:
    return f"{rays / seconds / 1e6:.1f} M/s ({rays / 1e6:.1f} M a frame)" if rays else "-"


def say_error(name: str, spp: int, seconds: float, error: Error) -> None:
    say(f"    {name:14}{spp:6}{1e3 * seconds:9.1f}{error.relative_mse:14.3e}{error.mse:12.3e}")
