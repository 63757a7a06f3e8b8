"""A backdrop covers the frame behind the objects, and lights nothing."""

import numpy as np
import pytest
from exports import SOME_FRAMES_FAILED, render_job
from PIL import Image
from reading import srgb


@pytest.fixture
def photo(tmp_path):
    texels = np.random.default_rng(1).integers(0, 256, (24, 32, 3), np.uint8)
    Image.fromarray(texels).save(tmp_path / "photo.png")
    return texels


def job_with(objects, **environment):
    return {
        "scene": {
            "objects": objects,
            "environment": {"color": 0.5} | environment,
            "lights": {"sun": {"type": "sun", "elevation": 40}},
            "camera": {"distance": 6, "elevation": 30, "azimuth": 90},
        },
        "render": {"width": 32, "height": 24, "spp": 8, "exr": {"precision": "float"}},
        "outputs": {"color": ["exr", "png"], "instance": ["png"]},
    }


def image_of(tmp_path, job, key):
    dataset = render_job(tmp_path, job)
    return dataset.image(dataset.records[0], key)


def test_an_image_of_the_frames_size_comes_out_unchanged(tmp_path, photo):
    color = image_of(tmp_path, job_with({}, backdrop="photo.png"), "color.png")
    assert np.array_equal(color, np.dstack([photo, np.full((24, 32), 255)]))


@pytest.mark.parametrize("padding", [((0, 0), (30, 30)), ((9, 9), (0, 0))], ids=["wide", "tall"])
def test_another_image_is_cropped_about_its_centre_and_averaged(tmp_path, padding):
    texels = np.random.default_rng(2).integers(0, 2, (72, 96), np.uint8)
    Image.fromarray(255 * np.pad(texels, padding)).save(tmp_path / "large.png")
    color = image_of(tmp_path, job_with({}, backdrop="large.png"), "color.exr")
    assert np.allclose(color[..., 0], texels.reshape(24, 3, 32, 3).mean(axis=(1, 3)), atol=1e-4)


def test_objects_and_caught_shadows_lie_over_it(tmp_path, photo):
    ground = {"shape": "rectangle", "scale": 9, "position": [0, 0, -1], "shadow_catcher": True}
    objects = {"ball": {"shape": "sphere"}, "ground": ground}
    clear = image_of(tmp_path, job_with(objects, visible=False), "color.exr")
    color = image_of(tmp_path, job_with(objects, backdrop="photo.png"), "color.exr")
    alpha = clear[..., 3:]
    assert ((alpha > 0.2) & (alpha < 0.8)).sum() > 30
    values = np.linspace(0, 1, 100001)
    linear = np.interp(photo / 255, srgb(values), values)
    assert np.allclose(color[..., :3], clear[..., :3] + (1 - alpha) * linear, atol=1e-4)
    assert (color[..., 3] == 1).all()


def test_backdrops_are_drawn_from_a_list_and_a_bad_one_fails_alone(tmp_path):
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos/a.jpg").write_text("not a picture")
    for name, grey in (("b.png", 50), ("c.jpg", 200)):
        Image.new("RGB", (5, 5), (grey,) * 3).save(tmp_path / "photos" / name)
    job = job_with({}) | {"parameters": {"environment.backdrop": {"each": {"files": "photos/*"}}}}
    dataset = render_job(tmp_path, job, code=SOME_FRAMES_FAILED)
    failed, *others = dataset.records
    assert failed["error"].startswith("a.jpg")
    assert [dataset.image(each, "color.png")[0, 0, 0] for each in others] == [50, 200]
    assert [list(each["inputs"]) for each in others] == [["b.png"], ["c.jpg"]]
