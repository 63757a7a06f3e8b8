"""Measures the host's time for a frame in which every one of many objects moves.

The image is so small that tracing it takes no time to speak of. The figures include the writing of
each frame's record, which lists every object.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.dataset_rows import conclude
from benchmarks.report import BenchmarkError, say
from benchmarks.runs import Run, output_folder, render_into
from benchmarks.settings import Json, Settings

OBJECT_COUNTS = (1000, 3000, 10_000)
# A long run has this many objects times frames, so that each count takes about the same time.
PLACEMENTS = 500_000
MOST_FRAMES = 2000
LONG_TO_SHORT = 5

OCTAHEDRON = """v 1 0 0
v -1 0 0
v 0 1 0
v 0 -1 0
v 0 0 1
v 0 0 -1
f 1 3 5
f 3 2 5
f 2 4 5
f 4 1 5
f 3 1 6
f 2 3 6
f 4 2 6
f 1 4 6
"""


@dataclass(frozen=True)
class FrameCost:
    wall_seconds: float
    cpu_seconds: float


def moving_job(mesh: Path, objects: int) -> Json:
    return {
        "scene": {
            "objects": {f"item{i}": {"file": str(mesh), "scale": 0.1} for i in range(objects)},
            "environment": {"color": 1},
            "camera": {"position": [0, -15, 5], "look_at": [0, 0, 0], "fov_x": 49},
        },
        "parameters": {
            "objects.item*.position": {"uniform": [[-5, -5, -5], [5, 5, 5]]},
            "objects.item*.rotation": {"random_rotation": True},
        },
        "render": {"width": 8, "height": 8, "spp": 1},
        "outputs": {"color": ["png"]},
    }


def frame_cost(
    settings: Settings, mesh: Path, objects: int, cores: int, first: int | None
) -> FrameCost:
    """Leaves start-up out by subtracting a short run from a long one, and prints the result."""
    job = moving_job(mesh, objects)

    def run(frames: int) -> Run:
        with output_folder(settings) as output:
            draws = {"draws": frames}
            return render_into(output, settings, job | draws, frames, cores=cores).checked()

    frames = max(2, min(PLACEMENTS // objects, first or MOST_FRAMES))
    # This time is subtracted, so a slow start would flatter raymill.
    shorts = [run(max(1, frames // LONG_TO_SHORT)) for _ in range(2)]
    short, long = min(shorts, key=lambda each: each.seconds), run(frames)
    extra = long.frames - short.frames
    cost = FrameCost(
        (long.seconds - short.seconds) / extra, (long.cpu_seconds - short.cpu_seconds) / extra
    )
    if min(cost.wall_seconds, cost.cpu_seconds) <= 0:
        raise BenchmarkError(f"{long.frames} frames of {objects} objects are too few to be timed")
    say(
        f"moving: {objects} objects: {1e3 * cost.wall_seconds:.2f} ms of wall time and "
        f"{1e3 * cost.cpu_seconds:.2f} ms of CPU time a frame ({long.frames} frames in "
        f"{long.seconds:.2f} s, less {short.frames} in {short.seconds:.2f} s, "
        f"on {cores} cores and {long.model})"
    )
    conclude(long)
    return cost


def row(settings: Settings, counts: Sequence[int], cores: int, first: int | None) -> None:
    mesh = settings.scratch / "octahedron.obj"
    mesh.write_text(OCTAHEDRON)
    costs = {count: frame_cost(settings, mesh, count, cores, first) for count in counts}
    few, many = min(costs), max(costs)
    if many > few:
        say(
            f"moving: {many / few:g} times the objects take "
            f"{costs[many].wall_seconds / costs[few].wall_seconds:.1f} x the wall time and "
            f"{costs[many].cpu_seconds / costs[few].cpu_seconds:.1f} x the CPU time"
        )
