"""Times clips: a job like MOVi, a skinned mesh against itself at rest, and a long clip's memory."""

import json
from collections.abc import Sequence
from pathlib import Path

from animated_gltf import tentacle

from benchmarks.dataset_rows import conclude
from benchmarks.job_rows import JobRows, staged_job
from benchmarks.memory import peak
from benchmarks.report import say
from benchmarks.runs import Run, output_folder

MOVI_STEPS = 24

# These give a mesh of 100,000 triangles.
RINGS, SIDES = 251, 200


def measure(
    rows: JobRows, row: str, job_file: Path, changes: Sequence[str], *, watch_memory: bool = False
) -> Run:
    options = [f"--set={change}" for change in changes]
    with output_folder(rows.settings) as output:
        run = rows.measure(row, job_file, output, options, watch_memory=watch_memory)
    conclude(run)
    return run


def movi(rows: JobRows) -> None:
    run = measure(rows, "movi", staged_job(rows.settings, "movi"), [])
    say(
        f"movi: {rows.rates['movi'] / MOVI_STEPS:.2f} clips a second without start-up, "
        f"{run.frames / MOVI_STEPS / run.seconds:.2f} from start to exit"
    )


def write_skinned_job(folder: Path, environment: Path) -> Path:
    tentacle(RINGS, SIDES).write(folder / "tentacle.gltf")
    job = {
        "scene": {
            "objects": {
                "floor": {"shape": "rectangle", "scale": 9},
                "subject": {"file": "tentacle.gltf"},
            },
            "environment": {"file": str(environment)},
        },
        "time": {"steps": 24, "fps": 12},
        "views": {"sampler": "orbit", "count": 12, "distance": 1.6, "look_at": [0, 0, 0.5]},
        "render": {"width": 256, "height": 256, "spp": 64},
        "outputs": {"color": ["png"]},
    }
    (folder / "skinned.json").write_text(json.dumps(job))
    return folder / "skinned.json"


def skinned(rows: JobRows) -> None:
    environment = rows.settings.data / "data/envmaps/rooitou_park_1k.hdr"
    job_file = write_skinned_job(rows.settings.scratch, environment)
    plays = "scene.objects.subject.animation=Sway"
    measure(rows, "at rest", job_file, [])
    for row, changes in (
        ("skinned", [plays]),
        ("skinned and blurred", [plays, "time.shutter=0.5"]),
    ):
        measure(rows, row, job_file, changes)
        say(f"{row}: {rows.rates['at rest'] / rows.rates[row]:.2f} times the time at rest")


def long_clip(rows: JobRows) -> None:
    job_file = staged_job(rows.settings, "movi")
    skin = {"file": str(rows.settings.scratch / "tentacle.gltf"), "animation": "Sway", "scale": 4}
    tentacle(RINGS, SIDES).write(rows.settings.scratch / "tentacle.gltf")
    for steps in (120, 1200):
        changes = ["draws=1", f"time.steps={steps}", f"scene.objects.skin={json.dumps(skin)}"]
        changes += ["views.motion.distance=0", "render.spp=4"]
        run = measure(rows, "long_clip", job_file, changes, watch_memory=True)
        say(f"long_clip: {steps} steps: peak {peak(run.memory)}")
