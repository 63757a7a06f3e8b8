"""raymill.torch.Frames and Dataset, against the renderer, the manifest and each other."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import raymill
from devices import needs_gpu, on_each_device
from manual import examples
from PIL import Image

torch = pytest.importorskip("torch")

from raymill.torch import Dataset, Frames, Renderer, collate  # noqa: E402
from raymill.torch.frames import own_device  # noqa: E402
from raymill.torch.labels import to_tensors  # noqa: E402
from raymill.torch.order import FrameOrder, Share  # noqa: E402
from torch.utils.data import ConcatDataset, DataLoader, default_collate  # noqa: E402

ROOT = Path(__file__).resolve().parents[2]
RELEASE = ROOT / "tests/releases/f335906"
MESHES = ROOT / "scenes/meshes"
PROGRAM = Path(raymill.__file__).parent / "bin/raymill"

ignore_failed_frames = pytest.mark.filterwarnings("ignore::raymill.SceneWarning")


def small_job(**changes):
    """Returns a job of 4 variants, each with 3 training views around 2 test views."""
    return {
        "scene": {
            "materials": {"paint": {"roughness": 0.6, "metallic": 0.3, "specular": 0}},
            "objects": {
                "ball": {"shape": "sphere", "scale": 0.4, "category": "toy", "material": "paint"},
                "box": {
                    "shape": "cube",
                    "scale": 0.3,
                    "position": [0.8, 0, 0],
                    "category": "crate",
                },
                "far": {"shape": "cube", "scale": 0.01, "position": [0, 0, 500]},
                "dropped": None,
            },
            "environment": {"color": 0.5, "visible": False},
        },
        "draws": 4,
        "parameters": {
            "materials.paint.base_color": {"uniform": [[0, 0, 0], [1, 1, 1]]},
            "objects.box.enabled": {"choice": [True, False], "per": ["draw", "view"]},
        },
        "views": [
            {"name": "a", "sampler": "random", "count": 2, "distance": 3, "elevation": [10, 60]},
            {"split": "test", "sampler": "orbit", "count": 2, "distance": 3},
            {"name": "b", "sampler": "orbit", "count": 1, "distance": 4},
        ],
        "render": {"width": 16, "height": 12, "spp": 2, "exr": {"precision": "float"}},
        "outputs": {"color": ["exr"], "depth": ["exr"], "instance": ["png"]},
    } | changes


def write_list_job(folder, *names, views=2):
    """Writes a job over meshes of the examples. A name that is not among them fails its frames."""
    assets = {"list": "assets.txt", "root": str(MESHES)}
    job = {
        "scene": {"objects": {"subject": {"normalize": True}}, "environment": {"color": 1}},
        "parameters": {"objects.subject.file": {"each": assets}},
        "views": {"sampler": "orbit", "count": views, "distance": 2},
        "render": {"width": 8, "height": 8, "spp": 1},
    }
    (folder / "assets.txt").write_text("".join(f"{name}.obj\n" for name in names))
    (folder / "job.json").write_text(json.dumps(job))
    return folder / "job.json"


def run_program(*arguments):
    return subprocess.run([PROGRAM, *arguments], capture_output=True, text=True, check=False)


def render_folder(folder, job):
    folder.mkdir(exist_ok=True)
    (folder / "job.json").write_text(json.dumps(job))
    result = run_program("render", folder / "job.json", "-o", folder / "out", "--device", "cpu")
    if "Open Image Denoise 2, which is not installed" in result.stderr:
        pytest.skip("no denoiser; run scripts/install-denoiser")
    assert result.returncode == 0, result.stderr
    return folder / "out"


def ids_of(batches):
    return [each for batch in batches for each in batch["id"].tolist()]


def whole(dataset):
    return default_collate(list(dataset))


def assert_same_batch(found, expected):
    assert found.keys() == expected.keys()
    for key, value in expected.items():
        if isinstance(value, torch.Tensor):
            torch.testing.assert_close(found[key], value, rtol=0, atol=0, msg=key)
        elif key == "parameters":
            assert_same_batch(found[key], value)
        elif key != "record":
            assert found[key] == value, key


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
        name: ["exr", "png"] if '"png"' in json.dumps(rule) else ["exr"]
        for name, rule in outputs["properties"].items()
    }


# The order of frames


@pytest.mark.parametrize("run_length", [1, 2, 3, 5])
@pytest.mark.parametrize("variants", [1, 2, 17, 300])
def test_a_shuffled_epoch_has_each_frame_of_the_split_once(variants, run_length):
    order = FrameOrder(variants * 7, [("train", 2), ("test", 2), ("train", 3)], "train")
    ids = order.shuffled(np.arange(order.count, dtype=np.uint64), 3, 1, run_length)
    assert sorted(ids.tolist()) == [each for each in range(variants * 7) if each % 7 not in (2, 3)]


def test_every_frame_is_equally_likely_to_come_first():
    order = FrameOrder(6, [("train", 3)], None)
    first = np.zeros(1, np.uint64)
    counts = Counter(int(order.shuffled(first, 0, epoch, 3)[0]) for epoch in range(300))
    chi_squared = sum((counts[each] - 50) ** 2 / 50 for each in range(6))
    assert chi_squared < 20.5  # the 99.9th percentile for 5 degrees of freedom


@pytest.mark.parametrize("world_size", [1, 2, 3, 8])
@pytest.mark.parametrize("batch_size", [1, 2, 5])
def test_ranks_get_as_many_batches_and_repeat_a_frame_only_to_fill_one(world_size, batch_size):
    for count in range(1, 60):
        shares = [
            Share.of(count, batch_size, False, rank, world_size) for rank in range(world_size)
        ]
        own, total = [], 0
        for share in shares:
            (starts,) = share.blocks()
            sizes = np.diff(starts)
            assert len(sizes) == -(-count // (world_size * batch_size))
            assert starts[0] == 0 and sizes.min() >= 1 and sizes.max() <= batch_size
            own += range(share.first, share.first + share.size)
            total += starts[-1]
        assert own == list(range(count))
        assert total == max(count, world_size * shares[0].batches)


# Frames


@on_each_device
def test_a_batch_has_the_renderers_images_and_its_records_as_tensors(device):
    with Frames(small_job(), 20, device) as frames, Renderer(small_job(), device) as renderer:
        (batch,) = frames
        images, records = renderer.frames(batch["id"])
    assert frames.objects == ["ball", "box", "far"] and frames.categories == ["crate", "toy"]
    tensors = [*batch.values(), *batch["parameters"].values()]
    assert {each.device for each in tensors if torch.is_tensor(each)} == {torch.device(device)}
    for name, image in images.items():
        assert torch.equal(batch[name], image)
    for index, record in enumerate(records):
        for key in ("id", "variant", "draw", "view"):
            assert batch[key][index] == record[key] == batch["record"][index][key]
        for key in ("K", "world_to_camera", "camera_to_world_opengl"):
            assert torch.equal(batch[key][index].cpu(), torch.tensor(record["camera"][key]))
        for path, value in record["parameters"].items():
            assert torch.equal(batch["parameters"][path][index].cpu(), torch.tensor(value))
    assert not batch["repeated"].any()


@on_each_device
def test_an_objects_row_agrees_with_the_instance_pass_and_the_scene(device):
    with Frames(small_job(), 20, device) as frames:
        (batch,) = frames
    has_box = batch["parameters"]["objects.box.enabled"].tolist()
    assert set(has_box) == {True, False}
    assert batch["object_enabled"].tolist() == [[True, each, True] for each in has_box]
    assert batch["object_category"].tolist() == [[2, int(each), 0] for each in has_box]
    box_to_world = torch.tensor([[0.3, 0, 0, 0.8], [0, 0.3, 0, 0], [0, 0, 0.3, 0], [0, 0, 0, 1]])
    for index, instances in enumerate(batch["instance"].cpu().numpy()):
        assert torch.equal(batch["object_to_world"][index, 1].cpu(), box_to_world * has_box[index])
        for row in range(3):
            y, x = np.nonzero(instances[..., 0] == row + 1)
            box = [x.min(), y.min(), np.ptp(x) + 1, np.ptp(y) + 1] if len(x) else [0] * 4
            assert batch["object_bbox"][index, row].tolist() == box
            assert batch["object_pixels"][index, row] == len(x)


def test_labels_keep_their_shapes_and_types_when_they_are_copied_together():
    arrays = {"a": np.ones((2, 3), "f4"), "b": np.ones(2, bool), "c": np.ones((2, 0, 4), "f4")}
    tensors = to_tensors(arrays, torch.device("meta"))
    assert {key: (each.shape, each.dtype, each.is_meta) for key, each in tensors.items()} == {
        key: (each.shape, torch.from_numpy(each).dtype, True) for key, each in arrays.items()
    }


def test_a_scene_without_objects_or_parameters_gives_empty_labels(tmp_path):
    job = small_job(scene={"environment": {"color": 1}}, parameters={}, draws=1)
    with Frames(job, 5, "cpu", shuffle=False) as frames:
        (batch,) = frames
    assert batch["object_to_world"].shape == (5, 0, 4, 4) and batch["parameters"] == {}
    assert_same_batch(collate(list(Dataset(render_folder(tmp_path, job)))), batch)


def test_the_seed_and_the_epoch_select_the_order():
    with Frames(small_job(), 8, "cpu") as frames, Frames(small_job(), 3, "cpu", seed=1) as other:
        first, begun = ids_of(frames), iter(frames)
        frames.set_epoch(1)
        assert ids_of(begun) == first
        orders = [first, ids_of(frames), ids_of(other)]
    assert len(set(map(tuple, orders))) == 3
    assert all(sorted(order) == list(range(20)) for order in orders)


def test_without_shuffling_a_split_comes_in_order_and_the_last_batch_is_short():
    with Frames(small_job(), 5, "cpu", split="train", shuffle=False) as frames:
        assert len(frames) == 3
        batches = [batch["id"].tolist() for batch in frames]
    assert batches == [[0, 1, 4, 5, 6], [9, 10, 11, 14, 15], [16, 19]]


def test_an_epoch_longer_than_a_block_of_ids_has_each_frame_once(monkeypatch):
    monkeypatch.setattr("raymill.torch.order.BLOCK", 7)
    with Frames(small_job(), 3, "cpu") as frames:
        assert sorted(ids_of(frames)) == list(range(20))


@pytest.mark.parametrize(("together", "variants"), [(None, 1), (1, 5)])
def test_a_job_of_four_billion_frames_is_shuffled_by_whole_variants_or_frames(together, variants):
    options = {"views_together": together, "rank": 1, "world_size": 2}
    with Frames(small_job(), 5, "cpu", {"draws": 800_000_000}, **options) as frames:
        assert len(frames) == 400_000_000
        batches = list(islice(frames, 20))
    assert {len(batch["variant"].unique()) for batch in batches} == {variants}
    ids = ids_of(batches)
    assert len(set(ids)) == 100 and min(ids) < 10**9 and 3 * 10**9 < max(ids) < 4 * 10**9


def test_each_asset_of_a_list_is_loaded_by_one_rank(tmp_path):
    job = write_list_job(tmp_path, "mug", "vase", "stool", "tree", views=6)
    assets = []
    for rank in range(2):
        with Frames(job, 4, "cpu", rank=rank, world_size=2) as frames:
            assets.append(
                {n for batch in frames for n in batch["parameters"]["objects.subject.file"]}
            )
    assert len(assets[0]) == len(assets[1]) == 2 and assets[0].isdisjoint(assets[1])


@pytest.mark.parametrize(
    ("batch_size", "drop_last", "batches", "fresh", "repeated"),
    [(3, False, 3, 20, 0), (1, False, 7, 20, 1), (3, True, 2, 18, 0)],
)
def test_three_ranks_share_an_epoch(monkeypatch, batch_size, drop_last, batches, fresh, repeated):
    monkeypatch.setenv("WORLD_SIZE", "3")
    seen = []
    with Frames(small_job(), batch_size, "cpu", drop_last=drop_last) as frames:
        for rank in range(3):
            monkeypatch.setenv("RANK", str(rank))
            own = list(frames)
            assert len(own) == len(frames) == batches
            seen += own
    ids = [each for batch in seen for each in batch["id"][~batch["repeated"]].tolist()]
    assert len(ids) == len(set(ids)) == fresh
    assert len(ids_of(seen)) == fresh + repeated


@pytest.mark.parametrize(("gpus", "expected"), [(8, "cuda:5"), (4, "cuda:1"), (0, "auto")])
def test_under_torchrun_the_default_device_is_the_local_ranks_gpu(monkeypatch, gpus, expected):
    monkeypatch.setenv("LOCAL_RANK", "5")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: gpus > 0)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    assert own_device("auto") == expected
    assert own_device("cuda:2") == "cuda:2"


@on_each_device
@pytest.mark.parametrize("batch_size", [1, 2, 3, 8])
def test_a_failed_frame_warns_and_a_good_one_takes_its_place(tmp_path, device, batch_size):
    job = write_list_job(tmp_path, "absent", "mug", "lost", "vase")
    with Frames(job, batch_size, device, shuffle=False) as frames:
        with pytest.warns(raymill.SceneWarning) as caught:
            batches = list(frames)
        for batch in batches:
            assert torch.equal(batch["color"], frames.renderer.frames(batch["id"])[0]["color"])
    messages = "\n".join(str(each.message) for each in caught)
    assert re.search(r"frame 0 .*failed: .*absent\.obj", messages) and "lost.obj" in messages
    repeated = torch.cat([batch["repeated"] for batch in batches]).tolist()
    assert repeated == [True, True, False, False] * 2
    assert ids_of(batches)[2:4] + ids_of(batches)[6:] == [2, 3, 6, 7]


@ignore_failed_frames
@pytest.mark.parametrize(("draws", "tried"), [(1, "every frame"), (10**9, "each of 1024 random")])
def test_a_job_whose_frames_all_fail_raises_at_its_first_batch(tmp_path, draws, tried):
    with Frames(write_list_job(tmp_path, "absent"), 64, "cpu", {"draws": draws}) as frames:
        batches = iter(frames)
        with pytest.raises(raymill.InputError, match=rf"{tried}.* failed.*absent\.obj"):
            next(batches)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"batch_size": 0}, "batch_size: must be at least 1"),
        ({"batch_size": 2.5}, "batch_size: must be a whole number"),
        ({"views_together": -1}, "views_together: must be at least 1"),
        ({"seed": -1}, "seed: must be from 0"),
        ({"split": "val"}, "split: .*'val'; the splits are 'train', 'test'$"),
        ({"rank": 1}, "give both or neither"),
        ({"rank": 2, "world_size": 2}, "rank: must be from 0 to 1"),
        ({"batch_size": 21, "drop_last": True}, "drop_last: would drop all 20 frames"),
    ],
)
def test_frames_names_a_bad_argument(options, message):
    with pytest.raises(raymill.InputError, match=message):
        Frames(small_job(), device="cpu", **options)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_frames_refuses_a_loaders_workers_and_works_without_them(context):
    with Frames(small_job(), 10, "cpu", shuffle=False) as frames:
        loader = DataLoader(frames, batch_size=None, num_workers=1, multiprocessing_context=context)
        with pytest.raises(raymill.InputError, match="num_workers=0"):
            next(iter(loader))
        assert ids_of(DataLoader(frames, batch_size=None)) == list(range(20))


# Dataset


@pytest.mark.parametrize("multichannel", [False, True])
@pytest.mark.parametrize("packing", [{}, {"frames_per_tar": 3}], ids=["loose", "tars"])
def test_a_folder_of_every_pass_equals_the_fresh_frames(
    tmp_path, all_outputs, multichannel, packing
):
    job = small_job(outputs=all_outputs, draws=1, **packing)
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


# Two ranks under torchrun


def torchrun(*arguments):
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    loopback = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    variables = {"GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    with subprocess.Popen(
        [*command, *loopback, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | variables,
    ) as process:
        try:
            output, messages = process.communicate(timeout=600)
        finally:
            process.terminate()  # Unlike a kill, this lets torchrun end its ranks.
    assert process.returncode == 0, messages
    return output, messages


# The ranks meet after every batch, so they would hang if one had fewer batches.
RANK_SCRIPT = """
import json, sys
import torch, raymill.torch
from torch import distributed

frames = raymill.torch.Frames(sys.argv[1], 2, sys.argv[2], shuffle=False)
distributed.init_process_group("gloo")
steps = []
for batch in frames:
    steps.append([None, None])
    distributed.all_gather_object(steps[-1], [batch["id"].tolist(), batch["repeated"].tolist()])
if distributed.get_rank() == 0:
    print(json.dumps({"device": str(batch["color"].device), "steps": steps}))
distributed.destroy_process_group()
"""


@on_each_device
def test_two_ranks_stay_in_step_when_all_frames_of_one_fail(tmp_path, device):
    job = write_list_job(tmp_path, "mug", "absent", views=3)
    (tmp_path / "rank.py").write_text(RANK_SCRIPT)
    output, messages = torchrun(tmp_path / "rank.py", job, "cpu" if device == "cpu" else "auto")
    result = json.loads(output.splitlines()[-1])
    assert result["device"] == device
    first, second = zip(*result["steps"], strict=True)
    assert first == ([[0, 1], [False, False]], [[2], [False]])
    assert [repeated for _, repeated in second] == [[True, True], [True]]
    assert {each for ids, _ in second for each in ids} <= {0, 1, 2}
    assert "absent.obj" in messages


@on_each_device
def test_the_example_lowers_its_loss_on_two_ranks(device):
    size = ["--steps=40", "--batch-size=8", "--size=16", "--spp=1", "--features=8"]
    output, _ = torchrun(ROOT / "scripts/examples/train_on_frames.py", *size, f"--device={device}")
    losses = [float(loss) for loss in re.findall(r"^step \d+: loss (.*)$", output, re.MULTILINE)]
    assert len(losses) == 10
    assert losses[-1] < 0.7 * losses[0]
