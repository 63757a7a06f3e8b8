"""An object's parts: their names and ids, their edits, and their labels in the exports."""

import json

import numpy as np
import pytest
from exports import REFUSED, SOME_FRAMES_FAILED, box_of, read_json, render_job, run
from meshes import write_gltf
from pycocotools import mask as coco_mask

# Squares of side 1 in a row along x. Each covers 8 x 8 pixels.
FROM_ABOVE = {"model": "orthographic", "ortho_width": 4, "position": [2, 0.5, 5]}
FROM_ABOVE["look_at"] = [2, 0.5, 0]
ROW = ["o seat", "o leg_b", "o leg_a", "o Back"]


def write_row(path, statements=ROW):
    lines = []
    for x, statement in enumerate(statements):
        lines += [statement, f"v {x} 0 0", f"v {x + 1} 0 0", f"v {x + 1} 1 0", f"v {x} 1 0"]
        lines.append("f -4 -3 -2 -1")
    path.write_text("\n".join(lines) + "\n")
    return path


def write_nodes(path, names, triangles=2):
    """Writes one square, which a node for each name places along x."""
    cuts = np.linspace(0, 1, triangles // 2 + 1)
    corners = [
        [x, y, 0]
        for low, high in zip(cuts, cuts[1:], strict=False)
        for x, y in ((low, 0), (high, 0), (high, 1), (low, 0), (high, 1), (low, 1))
    ]
    nodes = [{"mesh": 0, "translation": [x, 0, 0], "name": name} for x, name in enumerate(names)]
    material = {"pbrMetallicRoughness": {"baseColorFactor": [0.8, 0.8, 0.8, 1]}}
    return write_gltf(path, corners, material, nodes=nodes, scenes=[{"nodes": [0, 1, 2, 3]}])


def job_with(file="row.obj", **keys):
    passes = ("color", "albedo", "instance", "category", "part")
    return {
        "scene": {
            "materials": {"red": {"base_color": [1, 0, 0]}},
            "objects": {"chair": {"file": file, "up": "z"} | keys},
            "environment": {"color": 1},
            "camera": FROM_ABOVE,
        },
        "render": {"width": 32, "height": 8, "spp": 4, "filter": "box"},
        "outputs": {name: ["exr", "png"] for name in passes},
    }


@pytest.fixture(autouse=True)
def row(tmp_path):
    return write_row(tmp_path / "row.obj")


def squares(dataset, name, frame=0):
    """Returns a pass's values in the middle of each square."""
    return dataset.image(dataset.records[frame], f"{name}.exr")[4, 4::8].squeeze().astype(float)


def test_ids_follow_the_byte_order_of_the_names(tmp_path):
    dataset = render_job(tmp_path, job_with())
    assert squares(dataset, "part").tolist() == [4, 3, 2, 1]
    (record,) = dataset.records
    assert np.array_equal(dataset.image(record, "part.png"), dataset.image(record, "part.exr"))
    assert record["objects"][0]["parts"] == [
        {"id": i + 1, "name": name, "category": None, "pixels": 64, "bbox": [24 - 8 * i, 0, 8, 8]}
        for i, name in enumerate(["Back", "leg_a", "leg_b", "seat"])
    ]


@pytest.mark.parametrize(
    ("statements", "names"),
    [
        (ROW, ["Back", "leg_a", "leg_b", "seat"]),
        (["", "g a", "g b c", "g a"], ["a", "b c", "default"]),
        (
            ["o one\ng leg", "o two\ng leg", "g default", "o unused\no z"],
            ["leg", "leg", "two", "z"],
        ),
        (["g a\no A", "", "o B", "g"], ["B", "a"]),
    ],
)
def test_inspect_lists_an_obj_files_objects_and_groups(raymill, row, statements, names):
    assert json.loads(raymill("inspect", write_row(row, statements)).stdout)["parts"] == names


@pytest.mark.parametrize("triangles", [2, 2000], ids=["copied", "instanced"])
def test_each_node_of_a_shared_mesh_is_a_part(tmp_path, triangles):
    write_nodes(tmp_path / "row.gltf", ["twin", "", "twin", "Alone"], triangles)
    parts = {"node_1": {"material": "red"}, "twin": {"material_overrides": {"base_color": 0.25}}}
    dataset = render_job(tmp_path, job_with("row.gltf", parts=parts))
    assert squares(dataset, "part").tolist() == [3, 2, 4, 1]
    assert np.allclose(squares(dataset, "albedo")[:, 1], [0.25, 0, 0.25, 0.8], atol=1e-3)


def test_a_shape_is_one_part_and_other_jobs_list_none(tmp_path):
    job = job_with()
    job["scene"]["objects"] = {"floor": {"shape": "rectangle", "scale": 5}}
    (part,) = render_job(tmp_path, job).records[0]["objects"][0]["parts"]
    assert (part["id"], part["name"], part["pixels"]) == (1, "default", 256)
    del job["outputs"]["part"]
    assert "parts" not in render_job(tmp_path, job).records[0]["objects"][0]


def test_the_part_pass_changes_no_other(tmp_path):
    job = job_with(material_overrides={"emission": 0.5, "opacity": 0.7})
    with_parts = render_job(tmp_path, job).records[0]["files"]
    del job["outputs"]["part"]
    assert render_job(tmp_path, job).records[0]["files"].items() < with_parts.items()


def test_a_plain_name_wins_over_a_pattern(tmp_path):
    parts = {
        "leg_?": {"category": "leg", "material": "red"},
        "leg_a": {"category": "foot", "material_overrides": {"base_color": [0, 1, 0]}},
        "s*t*": {"material_overrides": {"base_color": 0.5}},
    }
    dataset = render_job(tmp_path, job_with(category="chair", parts=parts))
    assert squares(dataset, "category").tolist() == [1, 3, 2, 1]
    expected = [[0.5] * 3, [1, 0, 0], [0, 1, 0], [0.8] * 3]
    assert np.allclose(squares(dataset, "albedo"), expected, atol=1e-3)
    labels = [part["category"] for part in dataset.records[0]["objects"][0]["parts"]]
    assert labels == [None, "foot", "leg", None]


def test_a_part_that_is_left_out_keeps_its_id_and_is_not_measured(tmp_path):
    parts = {"*": {"enabled": False}, "leg_b": {"enabled": True}}
    assert squares(render_job(tmp_path, job_with(parts=parts)), "part").tolist() == [0, 3, 0, 0]
    alone = job_with(parts=parts, normalize=True, position=[3.5, 0.5, 0])
    assert squares(render_job(tmp_path, alone), "part").tolist() == [0, 0, 0, 3]


def test_a_job_that_leaves_out_every_part_is_told_so(tmp_path):
    (tmp_path / "job.json").write_text(json.dumps(job_with(parts={"*": {"enabled": False}})))
    message = run(
        "render", tmp_path / "job.json", "-o", tmp_path / "out", "--device", "cpu", code=REFUSED
    )
    assert "in the parts that the job leaves enabled" in message


def test_parameters_vary_the_parts(tmp_path, raymill):
    job = job_with() | {"draws": 3}
    job["parameters"] = {
        "objects.chair.parts.seat.enabled": {"each": [True, False]},
        "objects.chair.parts.Back.category": {"choice": ["a", "b"]},
        "objects.chair.parts.leg*.material_overrides.base_color": {"uniform": [0, 1]},
    }
    dataset = render_job(tmp_path, job)
    for frame, record in enumerate(dataset.records):
        category, grey, is_enabled = (value for _, value in sorted(record["parameters"].items()))
        assert squares(dataset, "instance", frame)[0] == is_enabled
        assert squares(dataset, "category", frame)[3] == 1 + "ab".index(category)
        assert np.allclose(squares(dataset, "albedo", frame)[1:3], grey, atol=1e-3)
    alone = json.loads(raymill("plan", tmp_path / "job.json", "--scene", "3").stdout)
    again = render_job(tmp_path, alone).records[0]["files"]["color.exr"]
    assert again["checksum"] == dataset.records[3]["files"]["color.exr"]["checksum"]


def test_a_name_that_matches_nothing_is_an_error_unless_the_file_varies(tmp_path):
    job = job_with(parts={"seats": {"material": "red"}})
    (tmp_path / "job.json").write_text(json.dumps(job))
    message = run(
        "render", tmp_path / "job.json", "-o", tmp_path / "out", "--device", "cpu", code=REFUSED
    )
    assert 'row.obj has no part named "seats"; did you mean "seat"?' in message
    job["parameters"] = {"objects.chair.file": {"each": ["row.obj"]}}
    assert render_job(tmp_path, job).records[0]["warnings"] == [
        'row.obj: has no part named "seats"'
    ]


def test_a_bad_texture_of_a_part_fails_only_its_frames(tmp_path):
    key = "objects.chair.parts.seat.material_overrides.base_color"
    job = job_with() | {"parameters": {key: {"each": [{"texture": "absent.png"}, 0.5]}}}
    failed, rendered = render_job(tmp_path, job, code=SOME_FRAMES_FAILED).records
    assert "absent.png" in failed["error"]
    assert rendered["status"] == "ok"


def test_a_part_with_a_category_is_an_instance_of_its_own(tmp_path):
    dataset = render_job(tmp_path, job_with(category="chair", parts={"leg*": {"category": "leg"}}))
    annotations = read_json(dataset.export("coco") / "annotations/instances_train.json")
    found = [(each["category_id"], each.get("part_id")) for each in annotations["annotations"]]
    assert found == [(1, None), (2, 2), (2, 3)]
    parts = dataset.image(dataset.records[0], "part.png")[..., 0]
    for annotation, ids in zip(annotations["annotations"], ([1, 4], [2], [3]), strict=True):
        mask = np.isin(parts, ids)
        assert np.array_equal(coco_mask.decode(annotation["segmentation"]), mask)
        assert (annotation["bbox"], annotation["area"]) == (box_of(mask), mask.sum())

    boxes = np.loadtxt(dataset.export("yolo") / "labels/train/000000000.txt")
    assert boxes.tolist() == [
        [0, 0.5, 0.5, 1, 1],
        [1, 0.625, 0.5, 0.25, 1],
        [1, 0.375, 0.5, 0.25, 1],
    ]
    polygons = (dataset.export("yolo-seg") / "labels/train/000000000.txt").read_text().splitlines()
    columns = 32 * np.array(polygons[1].split()[1::2], float)
    assert (int(columns.min()), int(columns.max())) == (16, 23)


@pytest.mark.parametrize("layout", ["coco", "yolo"])
def test_an_export_of_parts_needs_the_part_pass(tmp_path, layout):
    job = job_with(parts={"seat": {"category": "seat"}})
    del job["outputs"]["part"]
    assert """--set 'outputs.part=["png"]'""" in render_job(tmp_path, job).refusal(layout)
