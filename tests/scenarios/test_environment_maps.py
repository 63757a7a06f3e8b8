"""What the header of an OpenEXR or Radiance map says is honoured, or refused by name."""

import numpy as np
import OpenEXR
import pytest
from one_file import render_scene, scene_refusal, write

REC_2020 = (0.708, 0.292, 0.170, 0.797, 0.131, 0.046, 0.3127, 0.3290)
ACES = (0.7347, 0.2653, 0.0, 1.0, 0.0001, -0.0770, 0.32168, 0.33767)
CIE_XYZ = (1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1 / 3, 1 / 3)

# These matrices take Rec.709 to each space. They are from ITU-R BT.2087, from the ACES reference
# transforms, and from IEC 61966-2-1.
FROM_REC_709 = {
    REC_2020: [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]],
    ACES: [[0.4397, 0.3830, 0.1773], [0.0898, 0.8134, 0.0968], [0.0175, 0.1115, 0.8709]],
    CIE_XYZ: [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]],
}
COLOR = [0.8, 0.4, 0.1]


def write_exr(path, pixels, **header):
    OpenEXR.File(header, {"RGB": np.ascontiguousarray(pixels, np.float32)}).write(str(path))
    return path


def write_hdr(path, header):
    """Each texel stores (1, 0.5, 0.25)."""
    start = f"#?RADIANCE\n{header}\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 4\n"
    return write(path, start.encode() + bytes([128, 64, 32, 129]) * 8)


def window(left, top, right, bottom):
    return np.array([left, top], np.int32), np.array([right, bottom], np.int32)


def panorama(path):
    camera = {"model": "equirectangular", "position": [0, 0, 0], "look_at": [1, 0, 0]}
    return render_scene({"environment": {"file": path}, "camera": camera}, size=16)


def radiance(path):
    return panorama(path)["color"][..., :3].mean(axis=(0, 1))


def test_an_exr_map_is_cut_to_its_display_window(tmp_path):
    stored = np.random.default_rng(1).random((12, 20, 3))
    windows = {"dataWindow": window(-2, -1, 17, 10), "displayWindow": window(0, 0, 15, 7)}
    overscanned = write_exr(tmp_path / "a.exr", stored, **windows)
    plain = write_exr(tmp_path / "b.exr", stored[1:9, 2:18])
    assert np.array_equal(panorama(overscanned)["color"], panorama(plain)["color"])


def test_an_exr_map_is_black_where_it_stores_no_pixels(tmp_path):
    whole = np.zeros((8, 16, 3))
    whole[:4, 3:] = np.random.default_rng(2).random((4, 13, 3))
    windows = {"dataWindow": window(3, 0, 15, 3), "displayWindow": window(0, 0, 15, 7)}
    cropped = write_exr(tmp_path / "a.exr", whole[:4, 3:], **windows)
    plain = write_exr(tmp_path / "b.exr", whole)
    assert np.array_equal(panorama(cropped)["color"], panorama(plain)["color"])


@pytest.mark.parametrize("space", FROM_REC_709, ids=["rec 2020", "aces", "xyz"])
def test_an_exr_map_is_converted_from_its_chromaticities(tmp_path, space):
    pixels = np.full((4, 8, 3), np.array(FROM_REC_709[space]) @ COLOR)
    path = write_exr(tmp_path / "a.exr", pixels, chromaticities=space)
    assert radiance(path) == pytest.approx(COLOR, abs=0.002)


def test_chromaticities_of_no_colour_space_are_refused(tmp_path):
    path = write_exr(tmp_path / "a.exr", np.ones((4, 8, 3)), chromaticities=(0.3,) * 8)
    assert "a.exr: has chromaticities" in scene_refusal({"environment": {"file": path}})


def test_an_exr_cube_map_is_refused_by_name(tmp_path):
    path = write_exr(tmp_path / "a.exr", np.ones((24, 4, 3)), envmap=OpenEXR.ENVMAP_CUBE)
    assert "a.exr: is a cube map" in scene_refusal({"environment": {"file": path}})


@pytest.mark.parametrize(("shape", "count"), [((8, 48), 1), ((36, 48), 1), ((24, 48), 0)])
def test_only_a_map_with_the_proportions_of_a_cube_map_gets_a_warning(tmp_path, shape, count):
    warnings = panorama(write_exr(tmp_path / "a.exr", np.ones((*shape, 3))))["warnings"]
    assert sum("proportions of a cube map" in warning for warning in warnings) == count


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("EXPOSURE=4", [0.25, 0.125, 0.0625]),
        ("EXPOSURE=          2.0e+00\nEXPOSURE=0.25", [2, 1, 0.5]),
        ("pcomb a.hdr:\n\tEXPOSURE=4", [1, 0.5, 0.25]),
        ("COLORCORR=2 1 0.5", [0.5, 0.5, 0.5]),
        (
            "PRIMARIES=" + " ".join(map(str, REC_2020)),
            np.linalg.solve(FROM_REC_709[REC_2020], [1, 0.5, 0.25]),
        ),
    ],
    ids=["exposure", "two exposures", "an input's exposure", "correction", "primaries"],
)
def test_a_radiance_header_gives_the_true_radiance(tmp_path, header, expected):
    assert radiance(write_hdr(tmp_path / "a.hdr", header)) == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize("header", ["EXPOSURE=0", "EXPOSURE=-1", "EXPOSURE=bright"])
def test_an_impossible_exposure_is_refused_by_name(tmp_path, header):
    path = write_hdr(tmp_path / "a.hdr", header)
    assert f'a.hdr: has the header line "{header}"' in scene_refusal(
        {"environment": {"file": path}}
    )
