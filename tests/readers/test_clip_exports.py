"""The exports of clips, as their usual readers take them."""

import io

import numpy as np
import pytest
from clips import carried, keys, render_clips, tracks_of, transformed
from conftest import ROOT
from exports import contents_of, names_in, read_json, suggested_options
from PIL import Image


def clip_job(**changes):
    ball = {"shape": "sphere", "position": keys((0, [0, -1, 0]), (1, [0, 1, 0])), "category": "a"}
    return {
        "scene": {"objects": {"ball": ball}, "environment": {"color": 1}},
        "time": {"steps": 4, "fps": 4},
        "views": {"sampler": "orbit", "count": 2, "distance": 5, "motion": {"azimuth": 30}},
        "render": {"width": 40, "height": 30, "spp": 1, "tracks": 20},
        "outputs": {"color": ["png"], "depth": ["exr"], "flow": ["exr"], "tracks": ["npy"]},
    } | changes


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    return render_clips(tmp_path_factory.mktemp("clips"), clip_job())


def test_torchvision_reads_the_sintel_export(clips, tmp_path):
    datasets = pytest.importorskip("torchvision.datasets")
    (tmp_path / "Sintel").symlink_to(clips.export("sintel"))
    starts = [record for record in clips.records if record["step"] < 3]
    for kind in ("clean", "final"):
        pairs = datasets.Sintel(tmp_path, "train", kind)
        assert len(pairs) == 6
        # torchvision lists the clips in the order of the file system.
        pairs = {np.asarray(first).tobytes(): (second, flow) for first, second, flow in pairs}
        for record in starts:
            second, flow = pairs[clips.image(record, "color.png")[..., :3].tobytes()]
            later = clips.records[record["id"] + 1]
            assert np.array_equal(second, clips.image(later, "color.png")[..., :3])
            assert np.array_equal(np.moveaxis(flow, 0, 2), clips.image(record, "flow.exr")[..., :2])


def test_sintel_has_flow_and_occlusions_for_all_but_the_last_step(clips):
    root = clips.export("sintel") / "training"
    assert names_in(root / "final") == ["000000_000", "000000_001"]
    assert names_in(root / "flow/000000_001") == [f"frame_000{i}.flo" for i in (1, 2, 3)]
    flow = clips.image(clips.records[5], "flow.exr")
    stored = np.fromfile(root / "flow/000000_001/frame_0002.flo", "<f4")
    assert (stored[0], *stored[1:3].view("<i4")) == (202021.25, 40, 30)
    assert np.array_equal(stored[3:], flow[..., :2].ravel())
    hidden = np.array(Image.open(root / "occlusions/000000_001/frame_0002.png"))
    assert hidden.any()
    assert np.array_equal(hidden, 255 * (1 - flow[..., 2]))


def test_tapvid3d_has_tracks_in_the_cameras_axes(clips):
    records = clips.records[4:]
    clip = np.load(clips.export("tapvid3d") / "train/000000_001.npz")
    sizes = [Image.open(io.BytesIO(data)).size for data in clip["images_jpeg_bytes"]]
    assert sizes == [(40, 30)] * 4
    tracks = np.array([tracks_of(clips, record) for record in records])
    points, (fx, fy, cx, cy) = clip["tracks_XYZ"], clip["fx_fy_cx_cy"]
    pixels = points[..., :2] / points[..., 2:] * [fx, fy] + [cx, cy]
    assert pixels == pytest.approx(tracks[..., :2], abs=1e-3)
    assert clip["visibility"].dtype == bool
    assert np.array_equal(clip["visibility"], tracks[..., 3])
    world = [
        transformed(np.linalg.inv(w2c), p)
        for w2c, p in zip(clip["extrinsics_w2c"], points, strict=True)
    ]
    assert world[3] == pytest.approx(
        carried(world[0], np.ones(20), records[0], records[3]), abs=1e-4
    )
    for index, (x, y, step) in enumerate(clip["queries_xyt"]):
        assert tracks[int(step), index, [0, 1, 3]].tolist() == [x, y, 1]


@pytest.mark.parametrize(
    ("layout", "file"), [("nerf", "transforms_train.json"), ("nerfstudio", "transforms.json")]
)
def test_radiance_field_exports_have_times_from_0_to_1(clips, layout, file):
    frames = read_json(clips.export(layout) / file)["frames"]
    assert len({frame["file_path"] for frame in frames}) == 8
    assert [frame["time"] for frame in frames] == pytest.approx([0, 1 / 3, 2 / 3, 1] * 2)


@pytest.mark.parametrize("layout", ["sintel", "tapvid3d"])
def test_a_refusal_gives_the_setting_that_supplies_what_is_missing(tmp_path, layout):
    job = clip_job(outputs={"color": ["png"]})
    options = suggested_options(render_clips(tmp_path, job).refusal(layout))
    assert contents_of(render_clips(tmp_path, job, *options).export(layout))


@pytest.mark.parametrize("layout", ["sintel", "tapvid3d"])
def test_still_frames_are_refused(tmp_path, layout):
    job = clip_job(time={"steps": 1})
    assert '"time"' in render_clips(tmp_path, job).refusal(layout)


def test_bop_refuses_an_animated_object(tmp_path):
    job = clip_job(
        outputs={"color": ["png"], "depth": ["png"], "instance": ["png"], "amodal": ["json"]}
    )
    mill = {"file": str(ROOT / "scenes/animated/windmill.gltf"), "animation": 0, "category": "a"}
    job["scene"]["objects"] = {"mill": mill}
    assert 'windmill.gltf has an "animation"' in render_clips(tmp_path, job).refusal("bop")


def test_a_clip_that_lacks_a_step_is_left_out(tmp_path):
    dataset = render_clips(tmp_path, clip_job(), "--frames", "0-2,4-7")
    assert names_in(dataset.export("tapvid3d", "--partial") / "train") == ["000000_001.npz"]
    assert "left out" in dataset.messages
