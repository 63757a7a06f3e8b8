"""color_denoised in the Python module. RAYMILL_OIDN may name a library that has a CUDA device."""

import os
import warnings

import numpy as np
import pytest
import raymill
from conftest import BUILD
from devices import on_each_device, on_host

pytestmark = on_each_device

SETTINGS = {"width": 64, "height": 48, "spp": 4, "denoise": True}
GREEN = "materials.green.base_color"


@pytest.fixture
def renderer(device, monkeypatch):
    if "RAYMILL_OIDN" not in os.environ:
        if not (BUILD / "oidn").exists():
            pytest.skip("no denoiser; run scripts/install-denoiser")
        monkeypatch.setenv("RAYMILL_OIDN", str(BUILD / "oidn"))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*denoising on the CPU")
        opened = raymill.Renderer("configs/cornell.json", device, {"render": SETTINGS})
    with opened:
        yield opened


def test_the_denoised_colour_is_nearer_to_the_converged_one(renderer, device):
    plain = {"render": SETTINGS | {"denoise": False}}
    with raymill.Renderer("configs/cornell.json", device, plain) as other:
        truth = on_host(other.render([{}] * 128))["color"].mean(0)
        noisy = on_host(other.render())["color"]
    images = on_host(renderer.render())
    assert np.array_equal(images["color"], noisy)
    assert np.array_equal(images["color_denoised"][..., 3], noisy[..., 3])

    def error(image):
        return np.mean((np.minimum(image, 1) - np.minimum(truth, 1)) ** 2)

    assert error(images["color_denoised"]) < error(noisy) / 2


def test_a_frame_is_denoised_the_same_alone_and_among_others(renderer):
    ids = [2, 0, 1, 1, 0, 2]
    together = on_host(renderer.frames(ids)[0])
    for index, frame in enumerate(ids):
        for name, alone in on_host(renderer.frames([frame])[0]).items():
            assert np.array_equal(alone[0], together[name][index]), name
    listed = on_host(renderer.render([{}, {GREEN: [0, 0, 1]}]))["color_denoised"]
    assert np.array_equal(listed[0], together["color_denoised"][1])
    assert listed[1, ..., 2].mean() > listed[0, ..., 2].mean()


def test_a_record_says_where_its_frame_was_denoised(renderer, device):
    (record,) = renderer.frames([0])[1]
    assert record["worker"]["denoiser"] in ({"cpu"} if device == "cpu" else {"cpu", "cuda"})


def test_the_denoised_colour_has_no_gradient(renderer):
    with pytest.raises(raymill.InputError, match="color_denoised: has no gradient"):
        renderer.backward({GREEN: 0.5}, {"color_denoised": np.ones((1, 48, 64, 4), np.float32)})


def test_a_job_that_denoises_is_refused_without_the_library(device, monkeypatch, tmp_path):
    monkeypatch.setenv("RAYMILL_OIDN", str(tmp_path))
    with pytest.raises(raymill.InputError, match="render.denoise: needs Open Image Denoise"):
        raymill.Renderer("configs/cornell.json", device, {"render": SETTINGS})
