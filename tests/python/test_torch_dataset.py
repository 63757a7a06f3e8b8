"""raymill.torch.Dataset, against the manifest and against fresh frames."""

import json
import re
import shutil

import numpy as np
import pytest
import raymill
from devices import needs_gpu
from manual import examples
from PIL import Image
from torch_jobs import (
    RELEASE,
    ROOT,
    assert_same_batch,
    ignore_failed_frames,
    render_folder,
    run_program,
    small_job,
    write_list_job,
)

torch = pytest.importorskip("torch")

from raymill.torch import Dataset, Frames, Renderer, collate  # noqa: E402
from torch.utils.data import ConcatDataset, DataLoader, default_collate  # noqa: E402


def whole(dataset):
    return default_collate(list(dataset))


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return render_folder(tmp_path_factory.mktemp("finished"), small_job())


@pytest.fixture
def copied(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


@pytest.fixture(scope="module")
def all_outputs():
    """Returns every pass that the program has, with its formats."""
    outputs = json.loads(run_program("schema", "job").stdout)["properties"]["outputs"]
    return {
        name: [each for each in ("exr", "png", "json") if f'"{each}"' in json.dumps(rule)]
        for name, rule in outputs["properties"].items()
    }


@pytest.mark.parametrize("multichannel", [False, True])
@pytest.mark.parametrize("packing", [{}, {"frames_per_tar": 3}], ids=["loose", "tars"])
def test_a_folder_of_every_pass_equals_the_fresh_frames(
    tmp_path, all_outputs, multichannel, packing
):
    job = small_job(outputs=all_outputs, draws=1, time={"steps": 1}, **packing)
    job["render"] |= {"noisy_spp": [1], "exr": {"precision": "float", "multichannel": multichannel}}
    dataset = Dataset(render_folder(tmp_path, job))
    with Frames(job, 5, "cpu", shuffle=False) as frames:
        assert_same_batch(whole(dataset), next(iter(frames)))
    assert {"color_1spp", "albedo_1spp", "uv", "category"} < dataset.channels.keys()
    for attribute in ("width", "height", "channels", "objects", "categories"):
        assert getattr(dataset, attribute) == getattr(frames, attribute)


def test_passes_stored_only_as_png_have_the_renderers_values_to_within_a_step(
    tmp_path, all_outputs
):
    outputs = {name: ["png"] for name, formats in all_outputs.items() if "png" in formats}
    job = small_job(outputs=outputs, draws=1)
    job["render"] |= {"noisy_spp": [1], "depth_scale": 0.0002}
    stored = whole(Dataset(render_folder(tmp_path, job)))
    with Renderer(job, "cpu") as renderer:
        images, _ = renderer.frames(range(5))
    assert ((images["color"][..., 3] > 0) & (images["color"][..., 3] < 1)).any()
    for name, image in images.items():
        # Half a step of 8-bit sRGB is at most 0.0045, and half a step of alpha is 0.002.
        tolerance = 0.00011 if name in ("depth", "distance") else 0.0065
        torch.testing.assert_close(stored[name], image, rtol=0, atol=tolerance, msg=name)
    assert not stored["normal"][stored["instance"][..., 0] == 0].any()


def test_a_png_colour_keeps_its_exposure_and_background_and_is_clipped(tmp_path):
    job = small_job(outputs={"color": ["png"]}, draws=1)
    job["render"] |= {"exposure": 2, "background": [0, 0.5, 0]}
    stored = whole(Dataset(render_folder(tmp_path, job)))["color"]
    with Renderer(job, "cpu") as renderer:
        color = renderer.frames(range(5))[0]["color"]
    covered, empty = color[..., 3] == 1, color[..., 3] == 0
    assert color[covered][:, :3].max() > 0.25
    torch.testing.assert_close(
        stored[covered], (4 * color[covered]).clamp(max=1), rtol=0, atol=0.005
    )
    assert (stored[empty] - torch.tensor([0, 0.5, 0, 1])).abs().max() < 0.005


@pytest.mark.parametrize("multichannel", [False, True])
def test_the_denoised_colour_is_read_beside_the_colour(tmp_path, multichannel):
    job = small_job(draws=1, views={"sampler": "orbit", "count": 1, "distance": 2})
    job["render"] |= {"denoise": True, "exr": {"multichannel": multichannel}}
    (sample,) = Dataset(render_folder(tmp_path, job))
    color, denoised = sample["color"], sample["color_denoised"]
    assert torch.equal(denoised[..., 3], color[..., 3])
    assert 0 < (denoised - color).abs().mean() < 0.2 * color.mean()


def test_a_dataset_takes_a_split_some_passes_and_any_index(finished):
    dataset = Dataset(finished, split="test", passes=["depth"])
    assert [int(sample["id"]) for sample in dataset] == [2, 3, 7, 8, 12, 13, 17, 18]
    assert dataset[-1]["id"] == dataset[np.int64(7)]["id"] == 18
    assert dataset[0]["depth"].shape == (12, 16, 1) and "color" not in dataset[0]
    with pytest.raises(raymill.InputError, match="'val'; the splits are 'test', 'train'"):
        Dataset(finished, split="val")
    with pytest.raises(raymill.InputError, match="no 'normal'; it has color, depth, instance"):
        Dataset(finished, passes=["normal"])


def test_a_manifest_in_several_parts_and_other_spacing_gives_the_same_samples(finished, copied):
    lines = (copied / "manifest.jsonl").read_text().splitlines(keepends=True)
    respaced = [json.dumps(json.loads(line)) + "\n" for line in lines[7:]]
    parts = {"manifest.jsonl": lines[:7], "manifest.1.jsonl": [], "manifest.2.jsonl": respaced}
    for name, part in parts.items():
        (copied / name).write_text("".join(part))
    header = json.loads((copied / "dataset.json").read_text())
    (copied / "dataset.json").write_text(json.dumps(header | {"manifests": list(parts)}))
    assert_same_batch(whole(Dataset(copied)), whole(Dataset(finished)))


@ignore_failed_frames
def test_the_released_folders_are_read_as_pillow_and_their_manifests_have_them():
    with pytest.warns(raymill.SceneWarning, match="6 of 18 frames failed"):
        packed = {int(sample["id"]): sample for sample in Dataset(RELEASE / "packed")}
    assert list(packed) == [0, 1, 2, 3, 4, 5, 9, 10, 11, 12, 13, 14]
    with pytest.raises(raymill.InputError, match=r"loose: is unfinished: .* of 18 frames"):
        Dataset(RELEASE / "loose")
    loose = Dataset(RELEASE / "loose", allow_unfinished=True)
    assert len(loose) == 8
    for sample in loose:
        assert_same_batch(sample, packed[int(sample["id"])])
        depth = np.array(
            Image.open(RELEASE / "loose" / sample["record"]["files"]["depth.png"]["path"])
        )
        np.testing.assert_allclose(sample["depth"][..., 0].numpy(), depth * 0.001, rtol=1e-6)
    batch = whole(loose)
    assert batch["object_bbox"][0].tolist() == [[15, 8, 5, 4], [0, 0, 24, 16], [5, 3, 10, 8]]
    assert batch["object_category"][0].tolist() == [1, 0, 2]
    entry = {"category": "mug", "file": "meshes/mug.obj"}
    assert batch["parameters"]["objects.subject.file"][0] == entry


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_a_loaders_workers_give_the_same_batches_under_the_default_collate(finished, context):
    dataset = Dataset(finished)
    expected = collate(list(dataset))
    (batch,) = DataLoader(dataset, batch_size=20, num_workers=1, multiprocessing_context=context)
    assert_same_batch(batch, expected)
    assert batch["record"] == expected["record"]


@needs_gpu
def test_a_loader_pins_a_batch(finished):
    (batch,) = DataLoader(Dataset(finished), batch_size=20, pin_memory=True)
    assert batch["color"].is_pinned() and batch["parameters"]["objects.box.enabled"].is_pinned()
    assert batch["record"][3]["id"] == 3


def test_collate_pads_the_objects_of_different_jobs_and_lists_uneven_parameters(finished, tmp_path):
    job = small_job(draws=1, parameters={"objects.ball.scale": {"each": [0.5, [0.1, 0.2, 0.3]]}})
    del job["scene"]["objects"]["far"], job["scene"]["objects"]["box"]
    both = ConcatDataset([Dataset(finished), Dataset(render_folder(tmp_path, job))])
    batch = collate([both[20], both[25], both[0]])
    assert batch["object_enabled"][:2].tolist() == [[True, False, False]] * 2
    assert torch.equal(batch["object_to_world"][2], both[0]["object_to_world"])
    assert batch["parameters"]["objects.ball.scale"] == [0.5, [0.1, 0.2, 0.3], None]
    uneven = default_collate([both[20], both[25]])
    assert uneven["parameters"]["objects.ball.scale"] == [0.5, [0.1, 0.2, 0.3]]


COLOR = "color/000/000/000000000.exr"


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("dataset.json", None, "cannot be read: No such file"),
        ("dataset.json", lambda data: data[:100], "is damaged"),
        ("dataset.json", lambda data: b'{"version": 1}', "'job' is missing"),
        ("dataset.json", lambda data: b'{"version": 2}', "format version 2"),
        ("manifest.jsonl", None, "No such file.*raymill merge"),
        ("manifest.jsonl", lambda data: data[:-40], "line 20 is not a whole record"),
        ("manifest.jsonl", lambda data: data + data, "line 21 has frame 0 again"),
        ("manifest.jsonl", lambda data: data.replace(b'"K":[', b'"K":'), "frame 0 is damaged"),
        ("manifest.jsonl", lambda data: data.replace(b'"K"', b'"k"'), "frame 0.*'K' is missing"),
        (COLOR, None, "frame 0.*No such file"),
        (COLOR, lambda data: data[:50], "is truncated: it has 50 of"),
        (COLOR, lambda data: data[:-1] + bytes([data[-1] ^ 1]), "checksum.*--verify"),
    ],
)
def test_a_missing_or_damaged_file_is_named_with_the_cause(copied, name, change, cause):
    path = copied / name
    if change is None:
        path.unlink()
    else:
        path.write_bytes(change(path.read_bytes()))
    with pytest.raises(raymill.InputError, match=f"^{re.escape(str(path))}.*{cause}"):
        Dataset(copied)[0]


def test_a_manifest_that_changes_under_a_dataset_is_an_error(copied):
    dataset = Dataset(copied)
    manifest = copied / "manifest.jsonl"
    manifest.write_text(manifest.read_text().split("\n", 1)[1])
    with pytest.raises(raymill.InputError, match="manifest.jsonl: .* has changed"):
        dataset[0]


def test_a_folder_whose_frames_all_failed_is_refused(tmp_path):
    job = write_list_job(tmp_path, "absent")
    assert run_program("render", job, "-o", tmp_path / "out", "--device", "cpu").returncode == 3
    with pytest.raises(raymill.InputError, match="out: no frame is done"):
        Dataset(tmp_path / "out")


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_the_manuals_loops_run(tmp_path, monkeypatch):
    small = ["--set=draws=2", "--set=render.width=8", "--set=render.height=8", "--set=render.spp=1"]
    job = ROOT / "configs/detection.json"
    result = run_program("render", job, "-o", tmp_path / "detection", "--device=cpu", *small)
    assert result.returncode == 0, result.stderr
    names = {}
    for folder, heading in ((ROOT, "Fresh frames"), (tmp_path, "From a folder")):
        monkeypatch.chdir(folder)
        exec(examples("training.md", heading, "python")[0], names)
    assert names["images"].shape == (2, 3, 64, 64) and names["boxes"].shape[1] == 4
    assert names["masks"].shape == (4, 8, 8)
