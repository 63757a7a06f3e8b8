"""The yolo and yolo-seg exports in supervision, and the options that they share with coco."""

import shutil

import numpy as np
import pytest
import supervision
import yaml
from conftest import ROOT
from exports import (
    SOME_FRAMES_FAILED,
    Dataset,
    block,
    box_of,
    contents_of,
    names_in,
    render_job,
    stencil_job,
    suggested_options,
)
from pycocotools.coco import COCO
from reading import with_pillow
from scipy import ndimage

LAYOUTS = ["yolo", "yolo-seg"]
WITH_CORNERS = np.ones((3, 3))


def read_yolo(out, split="train", masks=False):
    return supervision.DetectionDataset.from_yolo(
        str(out / "images" / split),
        str(out / "labels" / split),
        str(out / "data.yaml"),
        force_masks=masks,
    )


def detections_of(out, masks=False):
    ((_, _, detections),) = read_yolo(out, masks=masks)
    return detections


def description_of(out):
    return yaml.safe_load((out / "data.yaml").read_text())


def categories_in(out, layout):
    """Returns the category of each annotation of an export of one frame."""
    if layout == "coco":
        coco = COCO(out / "annotations/instances_train.json")
        return [coco.cats[each["category_id"]]["name"] for each in coco.anns.values()]
    return [description_of(out)["names"][i] for i in detections_of(out).class_id]


def corners_of(box):
    left, top, width, height = box
    return [left, top, left + width, top + height]


def scattered_job(**rest):
    objects = {
        "ball": {"shape": "sphere", "scale": 0.4, "category": "ball"},
        "rod": {"shape": "cube", "scale": [0.1, 0.1, 1.2], "category": "rod"},
        "slab": {"shape": "cube", "scale": [0.6, 0.5, 0.1], "category": "slab"},
    }
    parameters = {}
    for name in objects:
        parameters[f"objects.{name}.position"] = {"uniform": [[-0.8] * 3, [0.8] * 3]}
        parameters[f"objects.{name}.quaternion"] = {"random_rotation": True}
    return {
        "scene": {
            "objects": objects | {"clutter": {"shape": "sphere", "scale": 0.2}},
            "environment": {"color": 1},
        },
        "draws": 10,
        "parameters": parameters,
        "views": {"sampler": "random", "count": 2, "distance": 3, "fov_x": 45},
        "render": {"width": 61, "height": 47, "spp": 1, "bounces": 1},
        "outputs": {"color": ["png"], "instance": ["png"]},
    } | rest


def assert_outlines(drawn, mask):
    """A polygon covers its mask, and beyond it only lines of one pixel between the pieces."""
    assert drawn[mask].all()
    pieces = ndimage.label(mask, WITH_CORNERS)[1]
    bridges = drawn & ~mask
    assert bridges.sum() <= (pieces - 1) * max(mask.shape)
    assert not ndimage.binary_erosion(bridges, np.ones((2, 2))).any()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_split_has_the_images_and_objects_of_the_instance_pass(tmp_path, layout):
    job = scattered_job(splits={"train": 0.4, "val": 0.3, "test": 0.3})
    dataset = render_job(tmp_path, job)
    out = dataset.export(layout)
    for split in ("train", "val", "test"):
        assert description_of(out)[split] == f"images/{split}"
        found = read_yolo(out, split, masks=layout == "yolo-seg")
        own = [record for record in dataset.records if record["split"] == split]
        assert own
        for (path, _, detections), record in zip(found, own, strict=True):
            assert dataset.path(record, "color.png").samefile(path)
            ids = dataset.image(record, "instance.png")[..., 0]
            seen = [each for each in record["objects"] if each["category"] and each["id"] in ids]
            names = [found.classes[index] for index in detections.class_id]
            assert names == [each["category"] for each in seen]
            for index, each in enumerate(seen):
                mask = ids == each["id"]
                if layout == "yolo":
                    assert detections.xyxy[index] == pytest.approx(
                        corners_of(box_of(mask)), abs=1e-4
                    )
                else:
                    assert_outlines(detections.mask[index], mask)


def largest_piece(mask):
    labels = ndimage.label(mask, WITH_CORNERS)[0]
    return labels == np.bincount(labels[mask]).argmax()


RING = block(2, 2, 20, 18) & ~block(5, 5, 14, 12)
CONNECTED = {
    "first pixel": block(0, 0, 1, 1),
    "last pixel": block(31, 23, 1, 1),
    "two pixels": block(7, 7, 2, 1),
    "column": block(5, 0, 1, 24),
    "diagonal": np.eye(24, 32, dtype=bool),
    "full": block(0, 0, 32, 24),
    "ring": RING,
    "hole of one pixel": block(3, 3, 3, 3) & ~block(4, 4, 1, 1),
    "chessboard": np.indices((12, 14)).sum(0) % 2 == 0,
    "wide": block(4090, 1, 7, 2, size=(4, 4099)),
}
SEPARATE = {
    "two blocks": block(1, 1, 6, 6) | block(20, 14, 5, 8),
    "two pixels": block(0, 0, 1, 1) | block(31, 23, 1, 1),
    "island in a hole": RING | block(10, 9, 3, 3),
    "specks": np.random.default_rng(3).random((24, 32)) < 0.03,
}


def drawn_polygon(folder, stencil):
    out = render_job(folder, stencil_job(folder, {"thing": stencil})).export("yolo-seg")
    (line,) = (out / "labels/train/000000000.txt").read_text().splitlines()
    numbers = np.array(line.split()[1:], float)
    assert len(numbers) >= 6
    assert ((numbers >= 0) & (numbers <= 1)).all()
    return detections_of(out, masks=True).mask[0]


@pytest.mark.parametrize("name", CONNECTED)
def test_the_polygon_of_one_piece_fills_exactly_its_pixels(tmp_path, name):
    assert np.array_equal(drawn_polygon(tmp_path, CONNECTED[name]), CONNECTED[name])


@pytest.mark.parametrize("name", SEPARATE)
def test_separate_pieces_are_joined_by_thin_bridges(tmp_path, name):
    assert_outlines(drawn_polygon(tmp_path, SEPARATE[name]), SEPARATE[name])


def test_a_ragged_piece_keeps_its_many_holes(tmp_path):
    stencil = largest_piece(np.random.default_rng(4).random((40, 50)) < 0.7)
    drawn = drawn_polygon(tmp_path, stencil)
    assert drawn[stencil].all()
    # Each hole needs one short bridge, which may cross a pixel of another hole.
    assert (drawn & ~stencil).sum() < ndimage.label(~stencil)[1]


def test_the_box_of_one_pixel_is_one_pixel_wide(tmp_path):
    out = render_job(tmp_path, stencil_job(tmp_path, {"speck": block(31, 0, 1, 1)})).export("yolo")
    assert detections_of(out).xyxy[0] == pytest.approx([31, 0, 32, 1], abs=1e-4)


def test_awkward_category_names_stay_text(tmp_path):
    names = ["no", "a: b", "007", "1e3", "null", "~", "#x", "- y", "[z]", " pad ", 'say "x"']
    names += ["it's", "räum", "🦆", "\ud7a3", "\\ud83e", "back\\", "a\nb", "a\u2028b", "a\x85\x7fb"]
    stencils = {name: block(index, 0, 1, 1) for index, name in enumerate(names)}
    out = render_job(tmp_path, stencil_job(tmp_path, stencils)).export("yolo")
    assert categories_in(out, "yolo") == names
    assert read_yolo(out).classes == description_of(out)["names"]
    assert description_of(out)["nc"] == len(names)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_fixed_ids_with_gaps_become_classes_from_zero_in_their_order(tmp_path, layout):
    job = stencil_job(tmp_path, {"ape": block(0, 0, 3, 3), "can": block(5, 5, 3, 3)})
    job["categories"] = {"ape": 15, "can": 2, "cat": 7}
    out = render_job(tmp_path, job).export(layout)
    assert read_yolo(out).classes == ["can", "cat", "ape"]
    assert detections_of(out).class_id.tolist() == [2, 0]


@pytest.fixture(scope="module")
def partly_hidden(tmp_path_factory):
    """Renders objects that show 100 of 100, 50 of 100, 4 of 4, 10 of 100 and 0 of 9 pixels."""
    folder = tmp_path_factory.mktemp("partly_hidden")
    stencils = {
        "whole": block(5, 0, 10, 10),
        "half": block(0, 0, 10, 10),
        "small": block(20, 20, 2, 2),
        "tenth": block(6, 0, 10, 10),
        "hidden": block(6, 1, 3, 3),
    }
    return render_job(folder, stencil_job(folder, stencils))


@pytest.mark.parametrize("layout", ["coco", *LAYOUTS])
@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ("", "whole half small tenth"),
        ("--min-area 10", "whole half tenth"),
        ("--min-area 11", "whole half"),
        ("--min-area 101", ""),
        ("--min-visibility 0.5", "whole half small"),
        ("--min-visibility 1", "whole small"),
        ("--min-area 5 --min-visibility 0.11", "whole half"),
    ],
)
def test_objects_below_the_least_area_or_visibility_are_skipped(
    partly_hidden, layout, options, kept
):
    assert categories_in(partly_hidden.export(layout, *options.split()), layout) == kept.split()


@pytest.mark.parametrize(
    ("layout", "option", "value"),
    [
        ("bop", "--min-area", "5"),
        ("nerf", "--min-visibility", "0.5"),
        ("yolo", "--min-area", "-1"),
        ("yolo", "--min-visibility", "1.5"),
        ("yolo", "--min-visibility", "nan"),
    ],
)
def test_a_misplaced_or_impossible_limit_is_refused(partly_hidden, layout, option, value):
    assert option in partly_hidden.refusal(layout, option, value)


@pytest.mark.parametrize(
    "command", ["yolo-seg", "coco --min-visibility 0.1", "yolo --min-visibility 0.1"]
)
def test_the_suggested_settings_supply_the_missing_outputs(tmp_path, command):
    job = scattered_job(draws=1, outputs={"color": ["png"]})
    message = render_job(tmp_path, job).refusal(*command.split())
    render_job(tmp_path, job, *suggested_options(message)).export(*command.split())


def test_a_limit_that_leaves_no_label_gets_a_warning(partly_hidden):
    for area, is_too_large in (("100000", True), ("1", False)):
        partly_hidden.export("yolo", "--min-area", area)
        assert ("leave no object with a label" in partly_hidden.messages) == is_too_large


def test_boxes_need_no_instance_pass(tmp_path):
    job = stencil_job(tmp_path, {"thing": block(3, 4, 5, 6)}) | {"outputs": {"color": ["png"]}}
    out = render_job(tmp_path, job).export("yolo")
    assert detections_of(out).xyxy[0] == pytest.approx([3, 4, 8, 10], abs=1e-4)


@pytest.mark.parametrize(
    ("splits", "val"), [({"train": 1}, "train"), ({"train": 0.5, "test": 0.5}, "test")]
)
def test_another_split_stands_in_for_a_missing_val(tmp_path, splits, val):
    dataset = render_job(tmp_path, scattered_job(splits=splits))
    assert description_of(dataset.export("yolo"))["val"] == f"images/{val}"
    assert 'no frame has the split "val"' in dataset.messages


def test_a_split_of_another_name_can_be_trained_on(tmp_path):
    dataset = render_job(tmp_path, scattered_job(draws=1, splits={"fit": 1}))
    assert "--train" in dataset.refusal("yolo")
    assert len(read_yolo(dataset.export("yolo", "--train", "fit"))) == 2


@pytest.mark.parametrize("layout", ["coco", *LAYOUTS])
@pytest.mark.parametrize(("stored", "kept"), [(["jpg"], "jpg"), (["jpg", "png"], "png")])
def test_a_jpeg_is_passed_through_unless_there_is_a_png(tmp_path, layout, stored, kept):
    dataset = render_job(tmp_path, stencil_job(tmp_path, {"a": block(1, 1, 5, 5)}, color=stored))
    out = dataset.export(layout)
    images = out / ("train" if layout == "coco" else "images/train")
    name = f"000000000.{kept}"
    assert names_in(images) == [name]
    assert (images / name).samefile(dataset.path(dataset.records[0], f"color.{kept}"))
    assert categories_in(out, layout) == ["a"]
    if layout == "coco":
        assert COCO(out / "annotations/instances_train.json").imgs[0]["file_name"] == name


def test_the_suggested_setting_lets_a_jpeg_dataset_take_a_background(tmp_path):
    job = stencil_job(tmp_path, {"a": block(1, 1, 5, 5)}, color=["jpg"])
    job["scene"]["environment"]["visible"] = False
    message = render_job(tmp_path, job).refusal("yolo", "--background", "1,0,0")
    dataset = render_job(tmp_path, job, *suggested_options(message))
    image = with_pillow(
        dataset.export("yolo", "--background", "1,0,0") / "images/train/000000000.png"
    )
    assert image[-1, -1].tolist() == [255, 0, 0]


def test_tars_of_jpegs_and_exr_labels_export_to_the_same_bytes_as_loose_files(tmp_path):
    loose = render_job(tmp_path, scattered_job(outputs={"color": ["jpg"], "instance": ["png"]}))
    job = scattered_job(outputs={"color": ["jpg"], "instance": ["exr"]}, frames_per_tar=6)
    packed = render_job(tmp_path, job)
    assert contents_of(packed.export("yolo-seg")) == contents_of(loose.export("yolo-seg"))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", ["loose", "packed"])
def test_a_released_dataset_has_the_boxes_of_its_manifest(tmp_path, layout, name):
    dataset = Dataset(shutil.copytree(ROOT / "tests/releases/f335906" / name, tmp_path / name))
    found = read_yolo(
        dataset.export(layout, "--partial", code=SOME_FRAMES_FAILED), masks=layout != "yolo"
    )
    own = [each for each in dataset.records if (each["status"], each["split"]) == ("ok", "train")]
    assert own
    for (_, _, detections), record in zip(found, own, strict=True):
        seen = [each for each in record["objects"] if each["category"] and each["pixels"]]
        assert [found.classes[i] for i in detections.class_id] == [
            each["category"] for each in seen
        ]
        for index, each in enumerate(seen):
            if layout == "yolo":
                assert detections.xyxy[index] == pytest.approx(corners_of(each["bbox"]), abs=1e-4)
            else:
                assert box_of(detections.mask[index]) == each["bbox"]
