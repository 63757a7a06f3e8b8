"""Clips in Python are those that the program writes."""

import numpy as np
import pytest
from clips import keys, render_clips, tracks_of
from conftest import ROOT
from devices import on_each_device

torch = pytest.importorskip("torch")

from raymill.torch import Dataset, Frames, Renderer  # noqa: E402

HORN = {"file": str(ROOT / "scenes/animated/tentacle.gltf"), "animation": "Sway"}
BALL = {"shape": "sphere", "scale": 0.2, "position": keys((0, [0, 0.5, 0]), (1, [0, 0.5, 1]))}
JOB = {
    "scene": {"objects": {"horn": HORN, "ball": BALL}, "environment": {"color": 1}},
    "time": {"steps": 3, "fps": 4, "shutter": 1},
    "views": {"sampler": "orbit", "count": 2, "distance": 3, "motion": {"azimuth": 30}},
    "render": {"width": 32, "height": 24, "spp": 2, "tracks": 9, "exr": {"precision": "float"}},
    "outputs": {"color": ["exr"], "flow": ["exr"], "flow_backward": ["exr"], "tracks": ["npy"]},
}


@on_each_device
def test_frames_have_the_steps_flow_and_tracks_of_the_dataset(tmp_path, device):
    dataset = render_clips(tmp_path, JOB, device=device.split(":")[0])
    ids = [4, 0, 5, 1]
    batch, records = Renderer(JOB, device=device).frames(ids)
    assert [record["step"] for record in records] == [1, 0, 2, 1]
    for index, record in enumerate(dataset.records[i] for i in ids):
        for name in ("color", "flow", "flow_backward"):
            assert np.array_equal(batch[name][index].cpu(), dataset.image(record, f"{name}.exr"))
        assert np.array_equal(batch["tracks"][index].cpu(), tracks_of(dataset, record))


def test_the_example_loader_gives_tracks(tmp_path):
    from examples.manifest_dataset import ManifestDataset

    dataset = render_clips(tmp_path, JOB)
    sample = ManifestDataset(dataset.folder, "train")[4]
    assert np.array_equal(sample["tracks.npy"], tracks_of(dataset, dataset.records[4]))


def test_the_loaders_give_steps_times_and_tracks(tmp_path):
    stored = Dataset(render_clips(tmp_path, JOB).folder)
    (batch,) = Frames(JOB, batch_size=6, device="cpu", shuffle=False)
    assert batch["step"].tolist() == [0, 1, 2] * 2
    assert batch["time"].tolist() == [0, 0.25, 0.5] * 2
    assert batch["tracks"].shape == (6, 9, 4)
    for index in range(6):
        for name in ("step", "flow", "tracks"):
            assert torch.equal(stored[index][name], batch[name][index])
