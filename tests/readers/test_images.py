"""Every kind of image file, against values worked out from the scene."""

import json
from pathlib import Path

import cv2
import numpy as np
import OpenEXR
import pytest
from reading import channels_of, srgb, stacked, with_opencv, with_openexr, with_pillow

HEIGHT, WIDTH = 40, 48
FILTERED = ("color", "albedo", "roughness", "metallic", "normal_filtered")
PASSES = (*FILTERED, "depth", "distance", "position", "normal", "uv", "instance", "category")
NO_PNG = ("position", "uv")
TILT = np.arctan2(3, 4)

# A glowing card, tilted about X, fills columns 8 to 27 and rows 12 to 27. A pixel is 0.1 wide.
JOB = {
    "scene": {
        "materials": {
            "m": {
                "base_color": [0.2, 0.4, 0.6],
                "roughness": 0.25,
                "metallic": 0.75,
                "emission": [2.5, 0.5, 0.125],
            }
        },
        "objects": {
            **{
                f"a{i:03}": {"shape": "cube", "position": [0, 0, 99], "category": f"c{i:03}"}
                for i in range(299)
            },
            "card": {
                "shape": "rectangle",
                "material": "m",
                "position": [-0.6, 0, 0],
                "rotation": [np.degrees(TILT), 0, 0],
                "category": "c257",
            },
        },
        "environment": {"visible": False},
        "camera": {"model": "orthographic", "ortho_width": 4.8, "position": [0, 0, 40]},
    },
    "render": {"width": WIDTH, "height": HEIGHT, "spp": 4, "bounces": 0, "noisy_spp": [1]},
    "outputs": {name: ["exr"] if name in NO_PNG else ["exr", "png"] for name in PASSES},
}


def expected(name):
    x, y = np.meshgrid((np.arange(WIDTH) - 23.5) / 10, (19.5 - np.arange(HEIGHT)) / 10)
    z = 0.75 * y
    channels = {
        "color": (2.5, 0.5, 0.125, 1),
        "albedo": (0.2, 0.4, 0.6),
        "roughness": (0.25,),
        "metallic": (0.75,),
        "normal_filtered": (0, -0.6, 0.8),
        "depth": (40 - z,),
        "distance": (40 - z,),
        "position": (x, y, z),
        "normal": (0, -0.6, 0.8),
        "uv": ((x + 1.6) / 2, (y + 0.8) / 1.6, 0),
        "instance": (300,),
        "category": (258,),
    }[name.removesuffix("_1spp")]
    card = (abs(x + 0.6) < 1) & (abs(y) < 0.8)
    return np.dstack([card * channel for channel in channels]).astype(float)


def expected_png(name):
    """Before rounding."""
    values = expected(name)
    if name.startswith(("color", "albedo")):
        return 255 * srgb(values)
    if name.startswith("normal"):
        return 255 * (values + 1) / 2
    return values * (
        255 if name.startswith(FILTERED) else 1000 if name in ("depth", "distance") else 1
    )


def files_of(record, extension):
    return {
        key.removesuffix(extension): path
        for key, path in record["paths"].items()
        if key.endswith(extension)
    }


def check_values(name, image, precision="half"):
    rounding = 2**-11 if precision == "half" and name.startswith(FILTERED) else 1e-6
    assert image.shape == expected(name).shape, name
    np.testing.assert_allclose(image, expected(name), rtol=rounding, atol=1e-5, err_msg=name)


@pytest.mark.parametrize("precision", ["half", "float"])
@pytest.mark.parametrize("compression", ["none", "rle", "zips", "zip", "piz"])
def test_every_exr_reads_back(render, precision, compression):
    files = files_of(render(JOB, exr={"precision": precision, "compression": compression}), ".exr")
    assert len(files) == len(PASSES) + len(FILTERED)
    for name, path in files.items():
        check_values(name, with_openexr(path), precision)
        check_values(name, with_opencv(path), precision)
        is_half = precision == "half" and name.startswith(FILTERED)
        assert with_openexr(path).dtype == (np.float16 if is_half else np.float32)
        with OpenEXR.File(path) as file:
            assert len(file.parts) == 1
            assert file.header()["type"] == OpenEXR.scanlineimage
            assert (
                file.header()["compression"].name
                == f"{compression.replace('none', 'no').upper()}_COMPRESSION"
            )


@pytest.mark.parametrize("compression", ["dwaa", "dwab"])
@pytest.mark.parametrize("read", [with_openexr, with_opencv])
def test_lossy_compression_keeps_colour_close_and_labels_exact(render, read, compression):
    for name, path in files_of(render(JOB, exr={"compression": compression}), ".exr").items():
        if name.startswith(FILTERED):
            np.testing.assert_allclose(
                read(path), expected(name), rtol=0.05, atol=0.01, err_msg=name
            )
        else:
            check_values(name, read(path))


@pytest.mark.parametrize("read", [with_pillow, with_opencv])
def test_every_png_reads_back(render, read):
    files = files_of(render(JOB), ".png")
    assert len(files) == len(PASSES) + len(FILTERED) - len(NO_PNG)
    for name, path in files.items():
        assert read(path).shape == expected_png(name).shape, name
        np.testing.assert_allclose(read(path), expected_png(name), atol=0.51, rtol=0, err_msg=name)


@pytest.mark.parametrize("read", [with_pillow, with_opencv])
def test_a_png_over_a_background_has_no_alpha(render, read):
    color = expected("color")
    blended = 255 * srgb(np.where(color[..., 3:] > 0, color[..., :3], [1, 0.5, 0]))
    image = read(render(JOB, background=[1, 0.5, 0])["paths"]["color.png"])
    np.testing.assert_allclose(image, blended, atol=0.51, rtol=0)


def test_a_multichannel_exr_holds_every_pass(render):
    files = files_of(render(JOB, exr={"multichannel": True}), ".exr")
    assert list(files) == ["passes"]
    channels = channels_of(files["passes"])
    check_values("color", stacked(channels))
    for name in (*PASSES[1:], *(f"{name}_1spp" for name in FILTERED)):
        check_values(name, stacked(channels, f"{name}."))
    check_values("color", with_opencv(files["passes"]))


def test_png_depth_has_its_scale_recorded_and_is_0_with_a_warning_beyond_its_range(render):
    assert render(JOB)["warnings"] == []
    scale = 40 / 65535
    record = render(JOB, depth_scale=scale)
    header = json.loads(
        (Path(record["paths"]["depth.png"]).parents[3] / "dataset.json").read_text()
    )
    assert record["files"]["depth.png"]["depth_scale"] == header["depth_scale"] == scale
    depth = expected("depth")
    np.testing.assert_allclose(
        with_pillow(record["paths"]["depth.png"]) * scale,
        depth * (depth < 40),
        atol=0.51 * scale,
        rtol=0,
    )
    assert [warning.split(":")[0] for warning in record["warnings"]] == [
        "depth.png",
        "distance.png",
    ]


def test_boxes_and_pixel_counts_are_those_of_the_mask(render, raymill):
    for frame in range(0, 12, 2):
        job = json.loads(raymill("plan", "configs/detection.json", "--scene", str(frame)).stdout)
        record = render(job, spp=1)
        mask = with_opencv(record["paths"]["instance.png"])[..., 0]
        assert set(np.unique(mask)) <= {0} | {each["id"] for each in record["objects"]}
        for each in record["objects"]:
            own = (mask == each["id"]).astype(np.uint8)
            assert each["pixels"] == own.sum()
            assert each["bbox"] == (list(cv2.boundingRect(own)) if own.any() else None)
