"""Placed objects and the job's splits in the Python module, against the program."""

import numpy as np
import pytest
import raymill
from devices import on_each_device, on_host
from hulls import FLOOR, MESHES, poses_of, square, tiny_job
from reading import with_openexr

FROM_ABOVE = {"model": "orthographic", "ortho_width": 8, "position": [0, 0, 10]}


def pile_job():
    place = {"mode": "drop", "on": "floor", "region": square(0.6)}
    parameters = {
        "objects.item.count": {"uniform": [3, 6]},
        "objects.item.file": {"choice": MESHES},
        "objects.item.quaternion": {"random_rotation": True},
    }
    job = tiny_job({"floor": FLOOR, "item": {"normalize": True, "place": place}}, parameters)
    job["scene"]["environment"] = {"color": 1}
    return job | {
        "draws": 3,
        "views": {"sampler": "orbit", "count": 2, "distance": "fit", "look_at": "item"},
        "render": {"width": 16, "height": 12, "spp": 1, "exr": {"precision": "float"}},
        "outputs": {"color": ["exr"], "depth": ["exr"], "instance": ["exr"]},
    }


def block_renderer(device, **keys):
    """Returns a renderer that looks down on a floor and on a cube of side 2 high above it."""
    item = {"shape": "cube", "position": [0, 0, 5]} | keys
    job = tiny_job({"floor": FLOOR, "item": item}, outputs={"depth": ["exr"], "instance": ["exr"]})
    job["scene"]["camera"] = FROM_ABOVE
    return raymill.Renderer(job, device)


def tops(images):
    """Returns the height of the highest surface in each view."""
    return (10 - on_host(images)["depth"].min(axis=(1, 2, 3))).tolist()


@on_each_device
def test_frames_of_a_pile_have_the_programs_poses_and_pixels(device, dataset):
    folder, written = dataset(pile_job())
    ids = [5, 0, 2, 1, 5]
    images, records = raymill.Renderer(pile_job(), device).frames(ids)
    for index, (record, expected) in enumerate(
        zip(records, [written[i] for i in ids], strict=True)
    ):
        assert (poses_of(record), record["camera"]) == (poses_of(expected), expected["camera"])
        for name, image in on_host(images).items() if device == "cpu" else ():
            stored = with_openexr(str(folder / expected["files"][f"{name}.exr"]["path"]))
            assert np.array_equal(image[index], stored), name


@on_each_device
def test_render_without_values_shows_the_pile_of_frame_0(device):
    renderer = raymill.Renderer(pile_job(), device)
    expected = on_host(renderer.frames([0])[0])["depth"]
    renderer.frames([4])
    assert np.array_equal(on_host(renderer.render())["depth"], expected)
    assert np.array_equal(on_host(renderer.render({"environment.color": 2}))["depth"], expected)


@on_each_device
@pytest.mark.parametrize("mode", ["rest", "drop"])
def test_a_place_among_the_values_lasts_for_one_call(device, mode):
    renderer = block_renderer(device)
    placed = renderer.render({"objects.item.place": {"mode": mode, "on": "floor"}})
    assert tops(placed) == pytest.approx([2], abs=0.02)
    assert tops(renderer.render()) == pytest.approx([6])


@on_each_device
@pytest.mark.parametrize("mode", ["rest", "drop"])
def test_an_object_is_placed_again_when_it_or_its_support_changes(device, mode):
    renderer = block_renderer(device, place={"mode": mode, "on": "floor"})
    values = [{}, {"objects.item.scale": 2}, {"objects.floor.position": [0, 0, 1]}, {}]
    assert tops(renderer.render(values)) == pytest.approx([2, 4, 3, 2], abs=0.02)


@on_each_device
def test_an_object_given_as_arrays_rests_on_its_lowest_vertex(device):
    renderer = block_renderer(device, place={"on": "floor"})
    faces = np.array([[0, 1, 2], [0, 1, 3]])
    for height in (1, 3):
        vertices = np.array([[-3, -3, 0], [3, -3, 0], [0, 3, 0], [0, 0, -height]], np.float32)
        values = {"objects.item.vertices": vertices, "objects.item.faces": faces}
        images = renderer.render(values | {"objects.item.up": "z"})
        assert tops(images) == pytest.approx([height], abs=0.01)


@on_each_device
def test_a_value_names_one_object_of_a_group(device):
    renderer = block_renderer(device, count=2, place={"on": "floor", "region": square(3)})
    with pytest.raises(raymill.InputError, match=r"objects\.item_000"):
        renderer.render({"objects.item.scale": 2})
    values = [{}, {"objects.item_001.scale": [1, 1, 3]}]
    assert tops(renderer.render(values)) == pytest.approx([2, 6], abs=0.01)


@on_each_device
def test_a_camera_of_render_looks_at_a_placed_object(device):
    renderer = block_renderer(device, position=[20, 30, 5], place={"on": "floor"})
    images = renderer.render(cameras={"look_at": "item", "distance": 5, "elevation": 90})
    assert on_host(images)["depth"][0, 4, 4, 0] == pytest.approx(4, abs=1e-3)


def test_render_warns_of_an_object_that_is_left_out():
    renderer = block_renderer("cpu", place={"on": "floor"})
    with pytest.warns(raymill.SceneWarning, match='"item" is left out'):
        images = renderer.render({"objects.item.position": [99, 0, 0]})
    assert tops(images) == pytest.approx([0], abs=1e-5)


def test_an_unknown_support_names_its_key_and_leaves_the_renderer_usable():
    renderer = block_renderer("cpu", place={"on": "floor"})
    with pytest.raises(raymill.InputError, match=r"objects\.item\.place\.on.*floor"):
        renderer.render({"objects.item.place.on": "flor"})
    assert tops(renderer.render()) == pytest.approx([2], abs=0.01)


@pytest.mark.parametrize("shuffle", [False, True])
def test_frames_of_a_split_are_those_that_the_manifest_gives_it(dataset, shuffle):
    pytest.importorskip("torch")
    from raymill.torch import Frames

    orbit = {"sampler": "orbit", "count": 2, "distance": 4}
    views = [orbit | {"name": "shared"}, orbit | {"split": "val"}, orbit | {"split": "test"}]
    job = tiny_job({"item": {"shape": "cube"}}, views=views, draws=12)
    job["splits"] = {"train": 0.6, "val": 0.4}
    _, records = dataset(job)
    for split in ("train", "val", "test"):
        batches = Frames(job, 5, "cpu", split=split, shuffle=shuffle)
        found = [each for batch in batches for each in batch["id"].tolist()]
        expected = [record["id"] for record in records if record["split"] == split]
        assert (sorted(found) if shuffle else found) == expected
    with pytest.raises(raymill.InputError, match="train"):
        Frames(job, 5, "cpu", split="trian")
