"""Times the BOP job, what its physics and amodal masks cost, and the exports."""

import json
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.dataset_rows import conclude
from benchmarks.job_rows import JobRows, staged_job
from benchmarks.memory import MemoryWatch, peak
from benchmarks.report import BenchmarkError, say
from benchmarks.runs import output_folder, pinned
from benchmarks.settings import ROOT, Json


def read_records(dataset: Path) -> list[Json]:
    with (dataset / "manifest.jsonl").open() as lines:
        return [json.loads(line) for line in lines]


def with_known_poses(job: Json, records: Sequence[Json]) -> Json:
    """Returns the job with its piles written out, and without amodal masks."""
    piles = {
        record["variant"]: {
            each["name"]: record["parameters"][f"objects.{each['name']}"]
            | {"object_to_world": each["object_to_world"], "enabled": True}
            for each in record["objects"]
            if each["category"]
        }
        for record in records
    }
    item = job["scene"]["objects"].pop("item")
    for index in range(item["count"]):
        job["scene"]["objects"][f"item_{index:03}"] = {"lights": item["lights"], "enabled": False}
    kept = {key: value for key, value in job["parameters"].items() if not key.startswith("objects")}
    del job["outputs"]["amodal"]
    return job | {"draws": 1, "parameters": kept | {"objects": {"each": list(piles.values())}}}


def time_export(rows: JobRows, dataset: Path, options: Sequence[str]) -> tuple[float, float]:
    """Returns the seconds from start to exit, and the peak memory with its loaders in MiB."""
    with output_folder(rows.settings) as output, pinned(rows.cores):
        command = [str(rows.settings.program), "export", str(dataset), "-o", str(output), *options]
        start = time.perf_counter()
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            watch = MemoryWatch(process.pid, None)
            _, log = process.communicate()
        seconds = time.perf_counter() - start
        usage = peak(watch.stop())
    if process.returncode != 0:
        raise BenchmarkError(log.strip())
    return seconds, usage.host_bytes / 2**20


def say_exports(rows: JobRows, dataset: Path, formats: Sequence[str], color: str) -> None:
    records = read_records(dataset)
    half = f"0-{records[-1]['variant'] // 2}"
    for name in formats:
        options = ["--format", name, "--color", color, "--partial"]
        seconds, memory = time_export(rows, dataset, options)
        _, memory_of_half = time_export(rows, dataset, [*options, "--variants", half])
        say(
            f"export {name}: {len(records) / seconds:.0f} frames a second from start to exit; "
            f"peak {memory:.0f} MiB, and {memory_of_half:.0f} MiB for half of the variants"
        )


def bop(rows: JobRows) -> None:
    job_file = staged_job(rows.settings, "bop")
    with output_folder(rows.settings) as dataset:
        conclude(rows.measure("bop", job_file, dataset))
        header = json.loads((dataset / "dataset.json").read_text())
        control = job_file.with_name("bop_control.json")
        control.write_text(json.dumps(with_known_poses(header["job"], read_records(dataset))))
        with output_folder(rows.settings) as output:
            rows.without_changes().measure("bop_control", control, output)
        share = 1 - rows.rates["bop"] / rows.rates["bop_control"]
        say(f"bop: physics and amodal masks take {share:.1%} of its time")
        color = "color_denoised" if header["job"]["render"]["denoise"] else "color"
        say_exports(rows, dataset, ["bop", "coco", "yolo", "yolo-seg"], color)


def trellis(rows: JobRows) -> None:
    pattern = json.dumps(str(rows.settings.data / "data/objects/*.glb"))
    options = [f'--set=parameters."objects.subject.file".each.files={pattern}']
    with output_folder(rows.settings) as dataset:
        rows.measure("trellis", ROOT / "configs/trellis.json", dataset, options)
        say_exports(rows, dataset, ["trellis", "zero123"], "color")
