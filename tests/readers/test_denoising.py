"""render.denoise."""

import json
import os
import subprocess

import numpy as np
import pytest
from conftest import BUILD
from reading import srgb, with_opencv, with_openexr, with_pillow


@pytest.fixture(name="noisy_job")
def fixture_noisy_job(raymill):
    job = json.loads(
        raymill(
            "plan",
            "configs/denoiser_pairs.json",
            "--scene",
            "5",
            "--set",
            "render.width=96",
            "--set",
            "render.height=96",
        ).stdout
    )
    job["scene"]["environment"]["visible"] = False
    job["scene"]["objects"]["floor"]["scale"] = 0.7
    return job | {
        "render": job["render"] | {"spp": 4, "noisy_spp": []},
        "outputs": {"color": ["exr", "png"]},
    }


def test_denoising_cuts_the_error_and_leaves_colour_alpha_and_background_alone(render, noisy_job):
    truth = with_openexr(render(noisy_job, spp=512)["paths"]["color.exr"]).astype(float)
    record = render(noisy_job, denoise=True)
    assert record["files"]["color.exr"] == render(noisy_job)["files"]["color.exr"]
    assert record["files"] == render(noisy_job, denoise=True)["files"]
    noisy = with_openexr(record["paths"]["color.exr"])
    for read in (with_openexr, with_opencv):
        clean = read(record["paths"]["color_denoised.exr"])
        assert np.mean((clean - truth)[..., :3] ** 2) < np.mean((noisy - truth)[..., :3] ** 2) / 4
        assert np.array_equal(clean[..., 3], noisy[..., 3])
        assert (noisy[..., 3] == 0).any() and not clean[noisy[..., 3] == 0].any()
    solid = clean[..., 3] == 1
    for read in (with_pillow, with_opencv):
        shown = read(record["paths"]["color_denoised.png"])
        np.testing.assert_allclose(shown[solid], 255 * srgb(clean[solid]), atol=0.6, rtol=0)


def test_denoising_leaves_no_fringe_at_a_transparent_edge(render):
    job = {
        "scene": {
            "materials": {"m": {"base_color": 0.5, "specular": 0}},
            "objects": {
                "a": {"shape": "rectangle", "scale": 0.5, "rotation": [0, 0, 20], "material": "m"}
            },
            "environment": {"color": 1, "visible": False},
            "camera": {"position": [0, 0, 3]},
        },
        "render": {"width": 64, "height": 64, "spp": 64, "denoise": True},
        "outputs": {"color": ["png"]},
    }
    image = with_pillow(render(job)["paths"]["color_denoised.png"])
    edge = image[(image[..., 3] > 0) & (image[..., 3] < 255)]
    assert len(edge) > 100
    np.testing.assert_allclose(edge[:, :3], 255 * srgb(0.5), atol=2)


def test_denoising_without_the_library_is_refused_with_how_to_get_it(raymill, tmp_path):
    result = raymill(
        "render",
        "configs/cornell.json",
        "-o",
        tmp_path / "out",
        "--set",
        "render.denoise=true",
        RAYMILL_OIDN=str(tmp_path),
    )
    assert result.returncode == 2
    assert "cornell.json: render.denoise: needs Open Image Denoise" in result.stderr
    assert "scripts/install-denoiser" in result.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif(not (BUILD / "raymill_fake_cuda").exists(), reason="it needs a CUDA build")
@pytest.mark.parametrize(
    "outputs", [{"color": ["exr", "png"], "albedo": ["exr"]}, {"depth": ["exr"]}]
)
def test_a_gpu_denoises_like_the_cpu_and_the_manifest_says_which_did(noisy_job, tmp_path, outputs):
    """Both the GPUs and the library are stand-ins."""
    settings = {"width": 40, "height": 24, "denoise": True, "noisy_spp": [1] * ("color" in outputs)}
    del noisy_job["noise_key"]
    job = noisy_job | {"draws": 9, "render": noisy_job["render"] | settings, "outputs": outputs}
    (tmp_path / "job.json").write_text(json.dumps(job))

    def run(name, *options, **variables):
        command = [
            BUILD / "raymill_fake_cuda",
            "render",
            "job.json",
            "-o",
            name,
            "--device",
            "cuda:1",
        ]
        variables |= {
            "RAYMILL_OIDN": str(BUILD / "fake-oidn"),
            "FAKE_CUDA_MEMORY": "4096",
            "CUDA_VISIBLE_DEVICES": "0,1",
        }
        result = subprocess.run(
            [*command, *options],
            cwd=tmp_path,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == 0, result.stderr
        lines = (tmp_path / name / "manifest.jsonl").read_text().splitlines()
        records = [json.loads(line) for line in lines]
        (denoiser,) = {record["worker"]["denoiser"] for record in records}
        return denoiser, result.stderr, [record["files"] for record in records]

    denoiser, notices, on_gpu = run("gpu", FAKE_OIDN_CUDA="1")
    assert denoiser == "cuda" and "denoising on the CPU" not in notices
    assert len({files["color_denoised.exr"]["checksum"] for files in on_gpu}) == 9

    denoiser, notices, on_cpu = run("cpu")
    assert denoiser == "cpu" and notices.count("Open Image Denoise has no CUDA device") == 1
    assert on_cpu == on_gpu

    denoiser, notices, capped = run("capped", "--gpu-memory", "1G", FAKE_OIDN_CUDA="1")
    assert denoiser == "cpu" and "needs 2 GiB" in notices
    assert capped == on_gpu
