"""Renders a job in raymill, and then the same scene in Cycles."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.cycles_job import describe
from benchmarks.cycles_process import Cycles, CyclesFrames
from benchmarks.meshes import Array
from benchmarks.raymill_side import Trial, try_job
from benchmarks.runs import output_folder
from benchmarks.settings import Json, Settings


@dataclass(frozen=True)
class RaymillFrames:
    """Independent renders of one image, and the description of their scene for Cycles."""

    images: Array
    trial: Trial
    description: Json


@dataclass(frozen=True)
class PairRenderer:
    settings: Settings
    cycles: Cycles
    image_folder: Path | None

    def in_raymill(self, job: Json, frames: int) -> RaymillFrames:
        with output_folder(self.settings) as output:
            trial = try_job(output, self.settings, job, frames)
            record = json.loads((output / "manifest.jsonl").read_text().splitlines()[0])
            return RaymillFrames(self.cycles.read_images(trial.files), trial, describe(job, record))

    def in_cycles(self, name: str, ours: RaymillFrames, back_end: str, frames: int) -> CyclesFrames:
        theirs = self.cycles.render(ours.description, back_end, frames)
        if self.image_folder:
            save_pair(self.image_folder / f"{name}_{back_end}.png", ours.images, theirs.images)
        return theirs


def save_pair(file: Path, left: Array, right: Array) -> None:
    """Writes the means of two sets of frames side by side, in sRGB."""
    from PIL import Image

    linear = np.hstack([left.mean(axis=0), right.mean(axis=0)])[..., :3].clip(0, 1)
    encoded = np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    file.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.round(255 * encoded).astype(np.uint8)).save(file)
