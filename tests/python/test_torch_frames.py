"""raymill.torch.Frames and its order of frames, against the renderer and the manifest."""

import re
from collections import Counter
from itertools import islice

import numpy as np
import pytest
import raymill
from devices import on_each_device
from torch_jobs import (
    assert_same_batch,
    ids_of,
    ignore_failed_frames,
    render_folder,
    small_job,
    write_list_job,
)

torch = pytest.importorskip("torch")

from raymill.torch import Dataset, Frames, Renderer, collate  # noqa: E402
from raymill.torch.frames import own_device  # noqa: E402
from raymill.torch.labels import to_tensors  # noqa: E402
from raymill.torch.order import FrameOrder, Share  # noqa: E402
from torch.utils.data import DataLoader  # noqa: E402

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
