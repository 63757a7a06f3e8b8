"""Measures one job in raymill and in Cycles, and prints how they compare."""

from collections.abc import Sequence
from dataclasses import dataclass

from benchmarks.cycles_pairs import PairRenderer, RaymillFrames
from benchmarks.cycles_process import CyclesFrames
from benchmarks.images import BLOCKS_A_SIDE, SAME_MODEL, Tolerance, require_agreement
from benchmarks.raymill_side import TRIAL_FRAMES, ratios, say_timing, time_job
from benchmarks.report import BenchmarkError, say
from benchmarks.settings import DEFAULT_SIZE, ROOT, Json, Settings, read_job, reference_job

LAMBERTIAN_JOBS = ["cornell", "bust", "atrium"]
GLTF_JOBS = ["pile", "textured_atrium"]
CYCLES_FRAMES = 5

# In the table of docs/materials.md, an object differs by a few percent, by up to 9% in a weak
# channel, and by up to 19% with sheen. A block may lie within one object, and a few show sheen or
# glass. This test is for lost materials; the one with white objects is for the rest of the scene.
DIFFERENT_MODELS = Tolerance(mean=0.05, block=0.15, matching_blocks=0.9)
# White keeps the most light for the last bounce, and so shows best whether that bounce is there.
WHITE = {"base_color": [1, 1, 1], "specular": 0}


def gltf_job(settings: Settings, name: str) -> Json:
    """The job keeps its shape, as far as sides of whole blocks allow."""
    job = read_job(settings, ROOT / f"benchmarks/{name}.json")
    for side in ("width", "height"):
        blocks = job["render"][side] * settings.size / DEFAULT_SIZE / BLOCKS_A_SIDE
        job["render"][side] = BLOCKS_A_SIDE * round(blocks)
    job["render"]["spp"] = settings.spp
    return job


def whitened(job: Json) -> Json:
    """Replaces the files' own materials and normals with ones that both renderers model alike."""
    scene = job["scene"]
    objects = {
        name: {"material": "white"} | entry | {"smooth": False}
        for name, entry in scene["objects"].items()
    }
    materials = {"white": WHITE} | scene.get("materials", {})
    return job | {"scene": scene | {"objects": objects, "materials": materials}}


@dataclass(frozen=True)
class CyclesComparison:
    renderer: PairRenderer
    back_ends: Sequence[str]
    run_seconds: float
    run_frames: int | None

    def row(self, name: str) -> None:
        settings, is_gltf = self.renderer.settings, name in GLTF_JOBS
        job = gltf_job(settings, name) if is_gltf else reference_job(settings, name)
        ours = self.renderer.in_raymill(job, TRIAL_FRAMES)
        size = f"{job['render']['width']} x {job['render']['height']}"
        say(f"{name}: {size}, {settings.spp} spp, on {ours.trial.run.model}")
        results = self._agreeing_back_ends(name, ours, DIFFERENT_MODELS if is_gltf else SAME_MODEL)
        fastest = min(results, key=lambda back_end: results[back_end].warm_seconds)
        if is_gltf:
            self._require_agreement_in_white(name, job, fastest)
        timing = time_job(settings, job, ours.trial, self.run_seconds, self.run_frames)
        say_timing(timing)
        for back_end, frames in results.items():
            say(
                f"  Cycles    {1e3 * frames.warm_seconds:8.1f} ms a frame with {back_end} "
                f"(Blender {frames.version} on {frames.device}; "
                f"the first frame takes {frames.seconds[0]:.2f} s)"
            )
        say(f"  speed     {ratios(results[fastest].warm_seconds, timing)}, against {fastest}")

    def _agreeing_back_ends(
        self, name: str, ours: RaymillFrames, tolerance: Tolerance
    ) -> dict[str, CyclesFrames]:
        results = {}
        for back_end in self.back_ends:
            try:
                theirs = self.renderer.in_cycles(name, ours, back_end, CYCLES_FRAMES)
                require_agreement(ours.images, theirs.images, f"Cycles' ({back_end})", tolerance)
            except BenchmarkError as error:
                say(f"  Cycles' {back_end} back end is skipped: {error}")
            else:
                results[back_end] = theirs
        if not results:
            raise BenchmarkError("no back end of Cycles gave an image that agrees with raymill's")
        return results

    def _require_agreement_in_white(self, name: str, job: Json, back_end: str) -> None:
        ours = self.renderer.in_raymill(whitened(job), CYCLES_FRAMES)
        theirs = self.renderer.in_cycles(f"{name}_white", ours, back_end, CYCLES_FRAMES)
        require_agreement(ours.images, theirs.images, "Cycles' with white objects")
