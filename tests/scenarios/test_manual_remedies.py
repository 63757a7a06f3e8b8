"""The manual's remedies for surprising conventions work as they are printed."""

import io
import itertools
import json

import cv2
import numpy as np
import pytest
import webdataset
from manual import examples, section
from PIL import Image
from reading import with_openexr, with_pillow

SIZE = {"width": 32, "height": 24, "spp": 1}


def read(reader, folder, record, key):
    return reader(str(folder / record["files"][key]["path"]))


def test_the_manuals_shadow_catcher_hides_no_part_of_a_rotated_object(dataset, tmp_path):
    assert "hides what is behind it" in section("passes.md", "Shadow catchers")
    ground = json.loads("{" + examples("passes.md", "Shadow catchers", "json")[0] + "}")["ground"]
    corners = "".join(f"v {x} {y} {z}\n" for x, y, z in itertools.product((0, 3), repeat=3))
    faces = "f 1 2 4 3\nf 5 7 8 6\nf 1 5 6 2\nf 3 4 8 7\nf 1 3 7 5\nf 2 6 8 4\n"
    (tmp_path / "box.obj").write_text(corners + faces)
    on_its_corner = {"file": "box.obj", "normalize": True, "rotation": [45, 35.264, 0]}

    def pixels(name, floor):
        scene = {"objects": {"box": on_its_corner, "ground": floor}}
        views = {"sampler": "orbit", "count": 1, "distance": 3, "elevation": 5}
        job = {"scene": scene, "views": views, "render": SIZE | {"width": 64, "height": 64}}
        return dataset(job, name=name)[1][0]["objects"][0]["pixels"]

    whole = pixels("alone", None)
    assert pixels("advised", ground) == whole
    assert pixels("too high", ground | {"position": [0, 0, -0.5]}) < whole


def test_the_manuals_k_makes_opencv_project_each_point_onto_its_own_pixel(dataset):
    scene = {"objects": {"a": {"shape": "cube"}}, "camera": {"position": [3, -4, 2]}}
    folder, (record,) = dataset({"scene": scene, "render": SIZE, "outputs": {"position": ["exr"]}})
    names = {"np": np, "camera": record["camera"]}
    exec(examples("outputs.md", "K for OpenCV", "python")[0], names)

    position = read(with_openexr, folder, record, "position.exr").astype(float)
    rows, columns = np.nonzero(position.any(axis=2))
    pose = np.array(record["camera"]["world_to_camera"])
    rotation = cv2.Rodrigues(pose[:3, :3])[0]
    projected = cv2.projectPoints(position[rows, columns], rotation, pose[:3, 3], names["K"], None)
    assert len(rows) > 100
    assert np.abs(projected[0][:, 0] - np.column_stack([columns, rows])).max() < 1e-3


def test_the_manuals_webdataset_decoder_keeps_16_bit_depth(dataset):
    scene = {"objects": {"a": {"shape": "cube"}}, "camera": {"position": [3, -4, 2]}}
    outputs = {"color": ["png"], "depth": ["exr", "png"], "instance": ["png"]}
    folder, _ = dataset({"scene": scene, "render": SIZE, "outputs": outputs, "frames_per_tar": 1})

    def samples():
        return webdataset.WebDataset(str(folder / "tars/000/000000.tar"), shardshuffle=False)

    names = {"io": io, "np": np, "Image": Image, "webdataset": webdataset, "samples": samples()}
    exec(examples("training.md", "WebDataset", "python")[-1], names)
    (sample,) = names["samples"]
    (folder / "depth.exr").write_bytes(sample["depth.exr"])
    exact = with_openexr(str(folder / "depth.exr"))[..., 0]
    step = sample["json"]["files"]["depth.png"]["depth_scale"]
    assert np.abs(sample["depth.png"] * step - exact).max() <= 0.501 * step
    assert np.array_equal(sample["instance.png"], exact > 0)
    assert sample["color.png"].shape == (24, 32, 4)
    (ruined,) = samples().decode("rgb")
    assert len(np.unique(ruined["depth.png"])) == 2


def panorama(cube, outputs):
    camera = {"model": "equirectangular", "position": [0, 0, 0], "look_at": [1, 0, 0]}
    scene = {"objects": {"a": {"shape": "cube"} | cube}, "camera": camera}
    return {"scene": scene, "render": SIZE, "outputs": outputs}


def test_a_panoramas_negative_depth_is_explained_and_distance_is_the_remedy(dataset):
    folder, (record,) = dataset(panorama({}, {"depth": ["png"], "distance": ["png"]}))
    (warning,) = record["warnings"]
    assert "negative" in warning
    assert '"distance"' in warning
    assert "depth_scale" not in warning
    assert read(with_pillow, folder, record, "distance.png").min() >= 1000


def test_a_panorama_of_something_too_far_ahead_still_blames_depth_scale(dataset):
    _, (record,) = dataset(panorama({"position": [99, 0, 0], "scale": 20}, {"depth": ["png"]}))
    assert "depth_scale" in record["warnings"][0]


@pytest.mark.parametrize(("name", "is_warned_of"), [("depth", True), ("distance", False)])
def test_plan_warns_of_a_panoramas_depth_in_any_format(raymill, tmp_path, name, is_warned_of):
    (tmp_path / "job.json").write_text(json.dumps(panorama({}, {name: ["exr"]})))
    messages = raymill("plan", tmp_path / "job.json").stderr
    assert ("negative in the rear half of a panorama" in messages) == is_warned_of
