"""The bop export, against the BOP toolkit's description of its format and against ray casting."""

import os
import shutil
import zlib
from pathlib import Path

import numpy as np
import pytest
import trimesh
from conftest import ROOT
from exports import (
    CORNERS,
    FACES,
    SOME_FRAMES_FAILED,
    Dataset,
    block,
    box_of,
    contents_of,
    hit_depths,
    names_in,
    read_json,
    render_job,
    stencil_job,
    suggested_options,
    write_obj,
)
from meshes import write_card, write_gltf, write_png
from pycocotools import mask as coco_masks
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from reading import with_opencv, with_pillow
from scipy.spatial.distance import pdist

OBJECTS = Path(os.environ.get("RAYMILL_TEST_DATA", ROOT.parent / "shared")) / "data/objects"
OFF_CENTRE = [[70, 0, 27.3], [0, 64, 26.8], [0, 0, 1]]
OUTPUTS = {"color": ["png"], "depth": ["png"], "instance": ["png"], "amodal": ["json"]}
CUBE = {"shape": "cube", "scale": 0.3, "category": "thing"}
FIRST_SCENE = "train_pbr/000000"


def job_of(objects, camera=None, outputs=OUTPUTS, render=None, **rest):
    return {
        "scene": {
            "objects": objects,
            "environment": {"color": 1},
            "camera": camera or {"K": OFF_CENTRE},
        },
        "views": {"sampler": "random", "count": 3, "distance": 2, "roll": {"uniform": [0, 360]}},
        "render": {"width": 64, "height": 48, "spp": 1, "bounces": 1} | (render or {}),
        "outputs": outputs,
    } | rest


def scattered_job(objects, reach, **rest):
    """Returns a job that turns and moves each object at random, and has the position pass."""
    parameters = {}
    for name in objects:
        parameters[f"objects.{name}.quaternion"] = {"random_rotation": True}
        parameters[f"objects.{name}.position"] = {"uniform": [[-reach] * 3, [reach] * 3]}
    return job_of(objects, outputs=OUTPUTS | {"position": ["exr"]}, parameters=parameters, **rest)


def mesh_job(file, **keys):
    return job_of({"item": {"file": file, "normalize": True, "category": "thing"} | keys})


def model_of(out, obj_id):
    return trimesh.load(out / f"models/obj_{obj_id:06}.ply", process=False)


def labelled(record):
    return [each for each in record["objects"] if each["category"]]


def posed(points, entry, kind="m2c"):
    return points @ np.reshape(entry[f"cam_R_{kind}"], (3, 3)).T + entry[f"cam_t_{kind}"]


def rays_through(pixels, camera):
    inverse = np.linalg.inv(np.reshape(camera["cam_K"], (3, 3)))
    return np.column_stack([pixels, np.ones(len(pixels))]) @ inverse.T


def mask_of(scene, kind, image, index):
    path = scene / kind / f"{image:06}_{index:06}.png"
    mask = with_pillow(path)
    assert (mask.dtype, mask.shape[2]) == (np.uint8, 1)
    assert np.array_equal(mask, with_opencv(str(path)))
    assert ((mask == 0) | (mask == 255)).all()
    # Image readers may stop before the end of the stream, and miss a wrong checksum.
    stream = path.read_bytes().split(b"IDAT", 1)[1][:-16]
    assert len(zlib.decompress(stream)) == mask.size + len(mask)
    return mask[..., 0] == 255


def landing_errors(dataset, out, most_pixels=200):
    """Returns, by category, how many pixels its model lies from the rendered surface at most."""
    cameras = read_json(out / FIRST_SCENE / "scene_camera.json")
    poses = read_json(out / FIRST_SCENE / "scene_gt.json")
    models = {
        int(key): model_of(out, int(key)) for key in read_json(out / "models/models_info.json")
    }
    errors = {}
    for record in dataset.records:
        camera, ids = cameras[str(record["id"])], dataset.image(record, "instance.png")[..., 0]
        for pose, each in zip(poses[str(record["id"])], labelled(record), strict=True):
            rotation = np.reshape(pose["cam_R_m2c"], (3, 3))
            assert rotation @ rotation.T == pytest.approx(np.eye(3), abs=1e-9)
            assert np.linalg.det(rotation) == pytest.approx(1)
            if each["pixels"] == 0:
                continue
            step = each["pixels"] // most_pixels + 1
            points, pixels = dataset.seen_points(record, ids == each["id"])
            rendered = posed(1000 * points[::step], camera, "w2c")
            rays = rays_through(pixels[::step], camera)
            depths = hit_depths(posed(models[pose["obj_id"]].triangles, pose), rays)
            nearest = np.abs(depths - rendered[:, 2:]).argmin(1)[:, None]
            hits = rays * np.take_along_axis(depths, nearest, 1)
            error = np.linalg.norm(hits - rendered, axis=1) * camera["cam_K"][0] / rendered[:, 2]
            errors[each["category"]] = np.max([errors.get(each["category"], 0), error.max()])
    return errors


@pytest.fixture(scope="module")
def mixture(tmp_path_factory):
    """Renders and exports objects that hide each other and leave the image."""
    folder = tmp_path_factory.mktemp("mixture")
    write_obj(folder / "wedge.obj")
    nodes = [
        {"children": [1, 2], "rotation": [0.5, 0.5, 0.5, 0.5], "translation": [3, 0, 1]},
        {"mesh": 0, "scale": [1, 2, 1]},
        {"mesh": 0, "scale": [-1, 1, 1], "translation": [3.5, 2, 0]},
    ]
    write_gltf(folder / "nodes.gltf", CORNERS[FACES], {}, nodes=nodes)
    wedge = {"file": "wedge.obj", "normalize": True}
    objects = {
        "y_up": wedge | {"scale": 0.8},
        "z_up": wedge | {"up": "z"},
        "mirrored": wedge | {"scale": [-0.8, 0.8, 0.8]},
        "stretched": wedge | {"scale": [0.5, 1.2, -0.9]},
        "nodes": {"file": "nodes.gltf", "normalize": True, "scale": [1, 0.8, 1.3]},
        "cube": {"shape": "cube", "scale": [0.1, 0.2, 0.3]},
        "card": {"shape": "rectangle", "scale": [0.3, 0.2, 1]},
    }
    objects = {name: entry | {"category": name} for name, entry in objects.items()}
    objects |= {"twin": objects["y_up"], "clutter": {"shape": "sphere", "scale": 0.25}}
    dataset = render_job(folder, scattered_job(objects, 0.7, draws=3))
    return dataset, dataset.export("bop")


def test_models_under_their_poses_land_where_they_render(mixture):
    errors = landing_errors(*mixture)
    assert len(errors) == 7
    assert all(error < 0.01 for error in errors.values()), errors


def test_a_sphere_and_a_sheared_mesh_land_where_they_render(tmp_path):
    write_obj(tmp_path / "wedge.obj", CORNERS - CORNERS.mean(0))
    shear = [[1, 0.4, 0, 0.3], [0, 0.8, 0.3, 0], [0.2, 0, -1.1, 0], [0, 0, 0, 1]]
    objects = {
        "ball": {"shape": "sphere", "scale": [0.2, 0.3, 0.4], "category": "ball"},
        "wedge": {"file": "wedge.obj", "object_to_world": shear, "category": "wedge"},
    }
    dataset = render_job(tmp_path, job_of(objects, outputs=OUTPUTS | {"position": ["exr"]}))
    errors = landing_errors(dataset, dataset.export("bop"), most_pixels=30)
    assert len(errors) == 2
    assert all(error < 0.01 for error in errors.values()), errors


@pytest.mark.skipif(not OBJECTS.is_dir(), reason="no test data at RAYMILL_TEST_DATA")
def test_real_meshes_land_within_a_tenth_of_a_pixel(tmp_path):
    objects = {
        path.stem: {
            "file": str(path.resolve()),
            "normalize": True,
            "scale": 0.4,
            "category": path.stem,
        }
        for path in sorted(OBJECTS.glob("*.glb"))
    }
    camera = {"K": [[260, 0, 170.3], [0, 250, 110.8], [0, 0, 1]]}
    job = scattered_job(objects, 0.5, camera=camera, render={"width": 320, "height": 240})
    dataset = render_job(tmp_path, job, "--set", "views.count=2")
    errors = landing_errors(dataset, dataset.export("bop"), most_pixels=20)
    assert errors.keys() == objects.keys()
    assert all(error < 0.1 for error in errors.values()), errors


def test_masks_are_those_of_the_instance_pass_and_the_amodal_file(mixture):
    dataset, out = mixture
    for record in dataset.records:
        ids = dataset.image(record, "instance.png")[..., 0]
        amodal = {each["id"]: each for each in read_json(dataset.path(record, "amodal.json"))}
        for index, each in enumerate(labelled(record)):
            whole = coco_masks.decode(coco_masks.frPyObjects(amodal[each["id"]], *ids.shape))
            for kind, expected in (("mask", whole), ("mask_visib", ids == each["id"])):
                assert (mask_of(out / FIRST_SCENE, kind, record["id"], index) == expected).all()
    assert len(names_in(out / FIRST_SCENE / "mask")) == 8 * len(dataset.records)


STENCILS = {
    "runs of every length": np.tri(530, 530, dtype=bool),
    "ragged": np.random.default_rng(0).random((37, 53)) < 0.5,
    "wide": np.repeat(np.random.default_rng(1).random((3, 41)) < 0.5, 100, axis=1),
    "one column": np.array([[True], [False], [True], [True]]),
    "first pixel": block(0, 0, 1, 1),
    "last pixel": block(31, 23, 1, 1),
    "full": np.ones((260, 300), bool),
}


@pytest.mark.parametrize("name", STENCILS)
def test_a_mask_of_any_shape_is_written_bit_for_bit(tmp_path, name):
    front = STENCILS[name]
    back = np.ones_like(front)
    job = stencil_job(tmp_path, {"front": front, "back": back})
    scene = render_job(tmp_path, job).export("bop") / FIRST_SCENE
    for kind, masks in (("mask", [front, back]), ("mask_visib", [front, ~front])):
        for index, expected in enumerate(masks):
            assert np.array_equal(mask_of(scene, kind, 0, index), expected)
    coco = COCO(scene / "scene_gt_coco.json")
    visible = [mask for mask in (front, ~front) if mask.any()]
    for annotation, expected in zip(coco.imgToAnns[0], visible, strict=True):
        assert np.array_equal(coco.annToMask(annotation), expected)


def test_counts_and_boxes_are_those_of_each_model_alone_on_a_canvas_of_nine_images(mixture):
    dataset, out = mixture
    scene = out / FIRST_SCENE
    cameras, poses, infos = (
        read_json(scene / f"scene_{name}.json") for name in ("camera", "gt", "gt_info")
    )
    canvas = np.stack(np.meshgrid(np.arange(-64, 128), np.arange(-48, 96)), 2).reshape(-1, 2)
    for key, camera in cameras.items():
        rays = rays_through(canvas, camera)
        for index, (pose, info) in enumerate(zip(poses[key], infos[key], strict=True)):
            triangles = posed(model_of(out, pose["obj_id"]).triangles, pose)
            alone = np.isfinite(hit_depths(triangles, rays)).any(1).reshape(144, 192)
            whole, visible = (
                mask_of(scene, kind, int(key), index) for kind in ("mask", "mask_visib")
            )
            assert (whole == alone[48:96, 64:128]).all()
            boxes = [[-1] * 4] * 2
            if visible.any():
                boxes = np.subtract(
                    [box_of(alone), box_of(visible)], [[64, 48, 1, 1], [0, 0, 1, 1]]
                )
            assert info == {
                "bbox_obj": list(boxes[0]),
                "bbox_visib": list(boxes[1]),
                "px_count_all": alone.sum(),
                "px_count_valid": whole.sum(),
                "px_count_visib": visible.sum(),
                "visib_fract": pytest.approx(visible.sum() / max(alone.sum(), 1)),
            }
    every = [info for frame in infos.values() for info in frame]
    assert any(min(info["bbox_obj"][:2]) < -1 for info in every)
    assert any(0 < info["px_count_visib"] < info["px_count_valid"] for info in every)


def test_an_unseen_object_keeps_its_pose_and_has_boxes_of_minus_one(tmp_path):
    job = stencil_job(tmp_path, {"front": block(2, 3, 10, 8), "hidden": block(4, 4, 3, 2)})
    job["scene"]["objects"]["unseen"] = CUBE | {"position": [0, 0, -5]}
    scene = render_job(tmp_path, job).export("bop") / FIRST_SCENE
    front, hidden, behind = read_json(scene / "scene_gt_info.json")["0"]
    assert front["bbox_obj"] == front["bbox_visib"] == [2, 3, 9, 7]
    for info, pixels in ((hidden, 6), (behind, 0)):
        assert info["bbox_obj"] == info["bbox_visib"] == [-1] * 4
        assert info["px_count_all"] == info["px_count_valid"] == pixels
        assert info["px_count_visib"] == info["visib_fract"] == 0
    assert read_json(scene / "scene_gt.json")["0"][2]["cam_t_m2c"] == pytest.approx([0, 0, -5000])
    assert not mask_of(scene, "mask", 0, 2).any()
    assert len(COCO(scene / "scene_gt_coco.json").anns) == 1


def test_the_coco_file_has_amodal_boxes_and_visible_masks(mixture):
    scene = mixture[1] / FIRST_SCENE
    coco = COCO(scene / "scene_gt_coco.json")
    for key, poses in read_json(scene / "scene_gt.json").items():
        image = int(key)
        assert with_pillow(scene / coco.imgs[image]["file_name"]).shape == (48, 64, 3)
        seen = [i for i in range(len(poses)) if mask_of(scene, "mask_visib", image, i).any()]
        for annotation, index in zip(coco.imgToAnns[image], seen, strict=True):
            visible = mask_of(scene, "mask_visib", image, index)
            assert (coco.annToMask(annotation) == visible).all()
            assert annotation["area"] == visible.sum()
            assert annotation["bbox"] == box_of(mask_of(scene, "mask", image, index))
            assert annotation["category_id"] == poses[index]["obj_id"]
    results = coco.loadRes([each | {"score": 1} for each in coco.anns.values()])
    scoring = COCOeval(coco, results, "bbox")
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    assert scoring.stats[0] == pytest.approx(1)


@pytest.mark.parametrize(("visible", "ignored"), [(9, True), (10, False)])
def test_the_coco_file_ignores_an_object_below_a_tenth_visible(tmp_path, visible, ignored):
    stencils = {"front": ~block(0, 0, visible, 1), "back": block(0, 0, 10, 10)}
    scene = render_job(tmp_path, stencil_job(tmp_path, stencils)).export("bop") / FIRST_SCENE
    annotations = COCO(scene / "scene_gt_coco.json").imgToAnns[0]
    assert [each["ignore"] for each in annotations] == [False, ignored]


def test_the_sensor_has_whole_numbers_at_pixel_centres(mixture):
    expected = {"fx": 70, "fy": 64, "cx": 26.8, "cy": 26.3, "width": 64, "height": 48}
    assert read_json(mixture[1] / "camera.json") == pytest.approx(expected | {"depth_scale": 1})


def test_models_face_outwards_and_have_the_boxes_and_diameters_of_their_vertices(mixture):
    for key, info in read_json(mixture[1] / "models/models_info.json").items():
        model = model_of(mixture[1], int(key))
        assert info["diameter"] == pytest.approx(pdist(model.vertices).max())
        assert [info[f"min_{axis}"] for axis in "xyz"] == pytest.approx(model.bounds[0], abs=1e-3)
        assert [info[f"size_{axis}"] for axis in "xyz"] == pytest.approx(model.extents, abs=1e-3)
        assert model.bounds.mean(0) == pytest.approx(0, abs=1e-3)
        assert np.linalg.norm(model.vertex_normals, axis=1) == pytest.approx(1, abs=1e-5)
        corners = model.vertex_normals[model.faces].sum(1)
        assert (np.einsum("ij,ij->i", corners, model.face_normals) > 0).all()
        assert np.linalg.det(model.triangles).sum() >= 0


@pytest.mark.parametrize("shape", ["cloud", "shell", "disc"])
def test_the_diameter_is_that_of_the_farthest_pair_of_vertices(tmp_path, shape):
    points = np.random.default_rng(2).normal(size=(1500, 3)) * [1, 1, shape != "disc"]
    if shape != "cloud":
        points /= np.linalg.norm(points, axis=1, keepdims=True)
    write_obj(tmp_path / "a.obj", points, np.arange(1500).reshape(-1, 3))
    out = render_job(tmp_path, mesh_job("a.obj", normalize=False, scale=0.01)).export("bop")
    diameter = read_json(out / "models/models_info.json")["1"]["diameter"]
    assert diameter == pytest.approx(10 * pdist(points).max(), rel=2e-7)


def test_a_model_in_millimetres_about_its_centre_keeps_its_coordinates(tmp_path):
    vertices = 100 * (CORNERS - (CORNERS.min(0) + CORNERS.max(0)) / 2)
    trimesh.Trimesh(vertices, FACES).export(tmp_path / "a.ply")
    job = mesh_job("a.ply", normalize=False, scale=0.001, rotation=[10, 20, 30])
    model = model_of(render_job(tmp_path, job).export("bop"), 1)
    assert sorted(np.round(model.vertices, 3).tolist()) == sorted(np.round(vertices, 3).tolist())


def test_file_to_model_takes_a_files_vertices_to_the_models(tmp_path):
    write_obj(tmp_path / "a.obj", CORNERS, FACES)
    out = render_job(tmp_path, mesh_job("a.obj", rotation=[10, 20, 30])).export("bop")
    info = read_json(out / "models/models_info.json")["1"]
    moved = trimesh.transform_points(CORNERS, info["file_to_model"])
    assert info["file"] == "a.obj"
    assert np.abs(moved[:, None] - model_of(out, 1).vertices).max(2).min(1).max() < 1e-3


def test_a_model_has_the_colour_of_its_texture(tmp_path):
    write_card(tmp_path, "Kd 1 1 1\nmap_Kd blue.png")
    write_png(tmp_path / "blue.png", (40, 120, 220))
    model = model_of(render_job(tmp_path, mesh_job("card.obj")).export("bop"), 1)
    assert (model.visual.vertex_colors[:, :3] == (40, 120, 220)).all()


@pytest.mark.parametrize("stored", ["png", "exr"])
def test_depth_times_its_scale_is_z_in_millimetres(tmp_path, stored):
    outputs = OUTPUTS | {"depth": [stored], "position": ["exr"]}
    job = job_of({"cube": CUBE}, outputs=outputs, render={"depth_scale": 0.0001})
    dataset = render_job(tmp_path, job)
    scene = dataset.export("bop") / FIRST_SCENE
    for record in dataset.records:
        camera = read_json(scene / "scene_camera.json")[str(record["id"])]
        depth = with_opencv(str(scene / f"depth/{record['id']:06}.png"))[..., 0]
        points, pixels = dataset.seen_points(record)
        assert depth.dtype == np.uint16
        assert np.count_nonzero(depth) == len(points) > 100
        found = depth[pixels[:, 1], pixels[:, 0]] * camera["depth_scale"]
        assert np.abs(found - posed(1000 * points, camera, "w2c")[:, 2]).max() < 0.051


@pytest.mark.parametrize("stored", ["png", "exr"])
def test_depth_beyond_sixteen_bits_is_zero_and_does_not_count_as_valid(tmp_path, stored):
    near, far = block(0, 0, 4, 4), block(2, 0, 10, 4)
    job = stencil_job(tmp_path, {"near": near, "far": far}, depth=[stored])
    job["render"]["depth_scale"] = 0.00002
    scene = render_job(tmp_path, job).export("bop") / FIRST_SCENE
    assert (with_pillow(scene / "depth/000000.png")[..., 0] == 50000 * near).all()
    infos = read_json(scene / "scene_gt_info.json")["0"]
    assert [info["px_count_valid"] for info in infos] == [16, 8]


def test_a_folder_holds_at_most_a_thousand_frames(tmp_path):
    job = job_of({"cube": CUBE}, {"fov_x": 30}, render={"width": 4, "height": 3}, draws=17)
    job["views"]["count"] = 59
    dataset = render_job(tmp_path, job | {"frames_per_tar": 590})
    split, records = dataset.export("bop") / "train_pbr", dataset.records
    assert names_in(split) == ["000000", "000001"]
    for name, own in (("000000", records[:1000]), ("000001", records[1000:])):
        scene, images = split / name, range(len(own))
        for file in ("camera", "gt", "gt_info"):
            assert list(read_json(scene / f"scene_{file}.json")) == [str(i) for i in images]
        for kind, end in (
            ("rgb", ""),
            ("depth", ""),
            ("mask", "_000000"),
            ("mask_visib", "_000000"),
        ):
            assert names_in(scene / kind) == [f"{i:06}{end}.png" for i in images]
        assert list(COCO(scene / "scene_gt_coco.json").imgs) == list(images)
        cameras = read_json(scene / "scene_camera.json").values()
        assert [camera["frame_id"] for camera in cameras] == [record["id"] for record in own]
        rotations = [np.array(record["camera"]["world_to_camera"])[:3, :3] for record in own]
        assert np.allclose([each["cam_R_w2c"] for each in cameras], np.reshape(rotations, (-1, 9)))


def test_each_split_has_a_folder_and_numbers_its_frames_from_zero(tmp_path):
    job = job_of({"cube": CUBE}, draws=8, splits={"train": 0.5, "test": 0.5})
    dataset = render_job(tmp_path, job)
    out = dataset.export("bop")
    assert names_in(out) == ["camera.json", "models", "test_pbr", "train_pbr"]
    for split in ("train", "test"):
        scene = out / f"{split}_pbr/000000"
        cameras = read_json(scene / "scene_camera.json")
        own = [record for record in dataset.records if record["split"] == split]
        assert len(cameras) == len(own)
        for image, record in enumerate(own):
            assert cameras[str(image)]["frame_id"] == record["id"]
            rgb = with_pillow(scene / f"rgb/{image:06}.png")
            assert np.array_equal(rgb, dataset.image(record, "color.png")[..., :3])


def test_tars_export_to_the_same_bytes_as_loose_files(tmp_path):
    job = job_of({"cube": CUBE}, draws=3)
    loose = render_job(tmp_path, job).export("bop")
    packed = render_job(tmp_path, job | {"frames_per_tar": 6}).export("bop")
    assert contents_of(packed) == contents_of(loose)


def test_a_jpeg_is_passed_through(tmp_path):
    dataset = render_job(tmp_path, job_of({"cube": CUBE}, outputs=OUTPUTS | {"color": ["jpg"]}))
    scene = dataset.export("bop") / FIRST_SCENE
    images = COCO(scene / "scene_gt_coco.json").imgs
    for record in dataset.records:
        assert images[record["id"]]["file_name"] == f"rgb/{record['id']:06}.jpg"
        assert (scene / images[record["id"]]["file_name"]).samefile(
            dataset.path(record, "color.jpg")
        )


def test_fixed_class_ids_keep_their_gaps(tmp_path):
    job = stencil_job(tmp_path, {"can": block(0, 0, 3, 3), "ape": block(5, 5, 3, 3)})
    out = render_job(tmp_path, job | {"categories": {"ape": 2, "can": 15, "cat": 7}}).export("bop")
    assert names_in(out / "models") == ["models_info.json", "obj_000002.ply", "obj_000015.ply"]
    assert list(read_json(out / "models/models_info.json")) == ["2", "15"]
    poses = read_json(out / FIRST_SCENE / "scene_gt.json")["0"]
    assert [pose["obj_id"] for pose in poses] == [15, 2]
    categories = COCO(out / FIRST_SCENE / "scene_gt_coco.json").cats
    assert {key: each["name"] for key, each in categories.items()} == {
        2: "ape",
        7: "cat",
        15: "can",
    }


def test_the_frames_of_a_failed_asset_are_left_out_without_a_gap(tmp_path):
    write_obj(tmp_path / "b.obj")
    (tmp_path / "a.obj").write_text("f 1 2 3\n")
    job = mesh_job("b.obj") | {"parameters": {"objects.item.file": {"each": {"files": "*.obj"}}}}
    out = render_job(tmp_path, job, code=SOME_FRAMES_FAILED).export("bop", code=SOME_FRAMES_FAILED)
    cameras = read_json(out / FIRST_SCENE / "scene_camera.json")
    assert {key: each["frame_id"] for key, each in cameras.items()} == {"0": 3, "1": 4, "2": 5}


@pytest.mark.parametrize(
    "kept", [["color"], ["color", "depth", "instance"], ["depth", "instance", "amodal"]]
)
def test_the_suggested_settings_supply_the_missing_outputs(tmp_path, kept):
    job = job_of({"cube": CUBE}, outputs={name: OUTPUTS[name] for name in kept})
    message = render_job(tmp_path, job).refusal("bop")
    render_job(tmp_path, job, *suggested_options(message)).export("bop")


def test_the_suggested_setting_supplies_a_category(tmp_path):
    job = job_of({"cube": {"shape": "cube", "scale": 0.3}})
    message = render_job(tmp_path, job).refusal("bop").replace("NAME", "cube")
    render_job(tmp_path, job, *suggested_options(message)).export("bop")


@pytest.mark.parametrize(
    ("job", "words"),
    [
        (job_of({"a": CUBE}, {"model": "orthographic"}), "orthographic"),
        (job_of({"a": CUBE}, {"model": "equirectangular"}), "equirectangular"),
        (job_of({"a": CUBE}, {"distortion": [0.1, 0, 0, 0]}), "distortion"),
        (job_of({"a": CUBE}, {"K": [[70, 1, 32], [0, 70, 24], [0, 0, 1]]}), "skew"),
        (job_of({"a": CUBE}, splits={"../up": 1}), "split"),
        (job_of({"a": CUBE, "b": CUBE | {"shape": "sphere"}}), "a category of its own"),
        (job_of({"a": CUBE, "b": CUBE | {"scale": 0.301}}), "has one size as"),
        (job_of({"a": CUBE, "b": CUBE | {"scale": [0.3, -0.3, 0.3]}}), "one mesh at one size"),
        (
            job_of(
                {"a": CUBE},
                parameters={"objects.a.scale": {"uniform": [0.2, 0.4], "per": ["view"]}},
            ),
            'another as "a" in frame 1',
        ),
    ],
)
def test_what_bop_cannot_express_is_refused(tmp_path, job, words):
    assert words in render_job(tmp_path, job).refusal("bop")


def two_lists_job(folder, files):
    """Returns a job of two objects of one category, each from a list in a folder of its own."""
    for name, file in zip("ab", files, strict=True):
        (folder / name / "list.txt").write_text(file + "\n")
    objects = {name: {"category": "thing", "scale": 0.1} for name in "ab"}
    lists = {f"objects.{name}.file": {"each": {"list": f"{name}/list.txt"}} for name in "ab"}
    return job_of(objects, parameters=lists)


@pytest.mark.parametrize("files", [("one.obj", "two.obj"), ("model.obj", "model.obj")])
def test_two_meshes_in_one_category_are_refused(tmp_path, files):
    write_obj(tmp_path / "a" / files[0])
    write_obj(tmp_path / "b" / files[1], CORNERS * [1, 2, 1])
    dataset = render_job(tmp_path, two_lists_job(tmp_path, files))
    assert "a category of its own" in dataset.refusal("bop")


def test_two_copies_of_a_mesh_may_share_a_category(tmp_path):
    write_obj(tmp_path / "a/one.obj")
    write_obj(tmp_path / "b/two.obj")
    out = render_job(tmp_path, two_lists_job(tmp_path, ["one.obj", "two.obj"])).export("bop")
    assert names_in(out / "models") == ["models_info.json", "obj_000001.ply"]


@pytest.mark.parametrize("place", ["moved/meshes", "moved", "moved/deep/down"])
def test_moved_meshes_are_found_only_with_assets(tmp_path, place):
    write_obj(tmp_path / "meshes/wedge.obj")
    dataset = render_job(tmp_path, mesh_job("meshes/wedge.obj"))
    expected = contents_of(dataset.export("bop"))
    write_obj(tmp_path / "moved/another/wedge.obj", 2 * CORNERS)
    (tmp_path / place).mkdir(parents=True, exist_ok=True)
    (tmp_path / "meshes/wedge.obj").rename(tmp_path / place / "wedge.obj")
    message = dataset.refusal("bop")
    assert "meshes/wedge.obj" in message
    assert "--assets DIR" in message
    assert contents_of(dataset.export("bop", "--assets", tmp_path / "moved")) == expected


@pytest.mark.parametrize("changed", ["card.obj", "card.mtl"])
def test_a_mesh_that_changed_since_the_render_is_refused(tmp_path, changed):
    write_card(tmp_path / "meshes", "Kd 1 0 0")
    dataset = render_job(tmp_path, mesh_job("meshes/card.obj"))
    shutil.copytree(tmp_path / "meshes", tmp_path / "backup")
    path = tmp_path / "meshes" / changed
    path.write_text(path.read_text().replace("v 0 1 1", "v 0 1 2").replace("Kd 1 0", "Kd 0 1"))
    assert "has changed" in dataset.refusal("bop")
    assert "has changed" in dataset.refusal("bop", "--assets", tmp_path / "meshes")
    dataset.export("bop", "--assets", tmp_path / "backup")


def test_an_asset_root_lets_a_model_keep_a_distant_texture(tmp_path):
    write_card(tmp_path / "root/a/b/c", "Kd 1 1 1\nmap_Kd ../../../textures/blue.png")
    write_png(tmp_path / "root/textures/blue.png", (40, 120, 220))
    option = ["--asset-root", tmp_path / "root"]
    dataset = render_job(tmp_path, mesh_job("root/a/b/c/card.obj"), *option)
    model = model_of(dataset.export("bop", *option), 1)
    assert (model.visual.vertex_colors[:, :3] == (40, 120, 220)).all()


def test_a_released_dataset_is_told_to_add_amodal_masks(tmp_path):
    dataset = Dataset(shutil.copytree(ROOT / "tests/releases/f335906/packed", tmp_path / "packed"))
    assert suggested_options(dataset.refusal("bop")) == ["--set", 'outputs.amodal=["json"]']
