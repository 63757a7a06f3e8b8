"""Objects that are dropped: where they come to lie, and that every run finds the same pile."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import trimesh
from conftest import BUILD, ROOT
from hulls import (
    FLOOR,
    MESHES,
    TOLERANCE,
    arrange,
    bowl,
    box,
    frame_of_bars,
    mesh_of,
    open_box,
    poses_of,
    signed_distance,
    square,
    tiny_job,
    write_mesh,
)
from runs import mpirun, require, run
from scipy.spatial import ConvexHull

DATA = Path(os.environ.get("RAYMILL_TEST_DATA", ROOT.parent / "shared"))
TURNED = {"objects.item.quaternion": {"random_rotation": True}}
ANY_MESH = TURNED | {"objects.item.file": {"choice": MESHES}}


def dropped(on="floor", region=None, **keys):
    return keys | {"place": {"mode": "drop", "on": on} | ({"region": region} if region else {})}


def pile_job(count, size=1, files=MESHES, **keys):
    item = dropped(region=square(0.7 * size), count=count, normalize=True, scale=size)
    objects = {"floor": FLOOR | {"scale": 50 * size}, "item": item}
    return tiny_job(objects, TURNED | {"objects.item.file": {"choice": files}}, **keys)


@pytest.mark.parametrize(
    ("offset", "expected"),
    [([3, 0, 0], 1), ([5, 6, 0], 5), ([2, 1, 1], 0), ([0.3, 1.9, 0], -0.1), ([0, 0, 0], -2)],
)
def test_the_measure_of_these_tests_gives_the_distance_between_two_cubes(offset, expected):
    cube = np.array(mesh_of("cube").vertices)
    assert signed_distance(cube, cube + offset, 1e-4) == pytest.approx(expected, abs=1e-4)


# Piles on a floor


@pytest.mark.skipif(not (DATA / "data/objects").is_dir(), reason="no data at RAYMILL_TEST_DATA")
def test_real_meshes_in_a_pile_neither_overlap_nor_hover(dataset):
    files = sorted(str(path.resolve()) for path in (DATA / "data/objects").glob("*.glb"))
    draws = int(os.environ.get("RAYMILL_TEST_PILES", "3"))
    piles = arrange(dataset, pile_job(24, 0.15, files, draws=draws))
    for pile in piles:
        pile.assert_settled(24)
    deepest = max(max(pile.overlaps(-1).values()) for pile in piles)
    gaps = [share / 1000 for share in range(1, 11)]
    widest = next(gap for gap in gaps if not any(pile.hovering(gap) for pile in piles))
    print(f"The deepest overlap is {deepest:.2%}, and no object hovers by {widest:.1%}.")


@pytest.mark.parametrize("size", [0.01, 10])
def test_objects_of_a_centimetre_and_of_ten_metres_pile_up(dataset, size):
    job = pile_job(12, size)
    job["scene"]["objects"]["item"]["place"]["region"] = square(0.3 * size)
    (pile,) = arrange(dataset, job)
    pile.assert_settled(12)
    assert [body.size for body in pile.placed] == pytest.approx([size] * 12, rel=1e-5)
    assert any("place" in other.keys for _, other, _ in pile.distances)


def test_objects_of_sizes_that_differ_tenfold_neither_overlap_nor_hover(dataset):
    job = pile_job(12, 0.3, draws=2)
    job["parameters"]["objects.item.scale"] = {"choice": [0.05, 0.15, 0.5]}
    for pile in arrange(dataset, job):
        pile.assert_settled(12)


def test_a_pile_far_from_the_origin_neither_overlaps_nor_hovers(dataset):
    x, y, z = 20_000, -30_000, 1000
    item = dropped(region=square(0.07, x, y), count=10, normalize=True, scale=0.1)
    job = tiny_job({"floor": FLOOR | {"position": [x, y, z]}, "item": item}, ANY_MESH)
    (pile,) = arrange(dataset, job)
    pile.assert_settled(10)
    assert all(np.linalg.norm(body.centre - [x, y, z]) < 1 for body in pile.placed)


def test_spheres_stop_rolling_near_their_region(dataset):
    item = dropped(region=square(1), count=8, shape="sphere", scale=0.5)
    (pile,) = arrange(dataset, tiny_job({"floor": FLOOR, "item": item}))
    pile.assert_settled(8)
    assert all(np.linalg.norm(body.centre) < 10 for body in pile.placed)


def test_identical_cubes_without_a_region_do_not_land_exactly_on_each_other(dataset):
    item = dropped(count=10, shape="cube", scale=0.5, position=[4, 5, 0])
    (pile,) = arrange(dataset, tiny_job({"floor": FLOOR, "item": item}))
    pile.assert_settled(10)
    assert np.ptp([body.centre[:2] for body in pile.placed], axis=0).max() > 0.05
    assert np.linalg.norm(np.mean([body.centre[:2] for body in pile.placed], 0) - [4, 5]) < 4


def test_bouncy_objects_come_to_rest(dataset):
    job = pile_job(8)
    job["scene"]["objects"]["item"]["physics"] = {"restitution": 0.9}
    arrange(dataset, job)[0].assert_settled(8)


def test_a_dense_object_does_not_press_a_light_one_into_the_floor(dataset):
    objects = {
        "floor": FLOOR,
        "a": dropped(shape="cube", scale=[0.5, 0.5, 0.1], physics={"density": 1}),
        "b": dropped(shape="cube", scale=0.3, physics={"density": 20_000}),
    }
    (pile,) = arrange(dataset, tiny_job(objects))
    pile.assert_settled(2)
    assert pile["b"].low[2] == pytest.approx(0.2, abs=TOLERANCE)


def test_dropped_objects_land_on_objects_that_rest(dataset):
    slab = {"shape": "cube", "scale": [3, 3, 0.5], "place": {"on": "floor"}}
    item = dropped(region=square(1), count=3, shape="cube", scale=0.2)
    (pile,) = arrange(dataset, tiny_job({"floor": FLOOR, "slab": slab, "item": item}, TURNED))
    pile.assert_settled(4)
    assert all(body.low[2] > 0.99 for body in pile.placed if body.name != "slab")


@pytest.mark.parametrize("file", MESHES, ids=lambda file: Path(file).stem)
def test_a_lone_object_ends_with_its_centre_of_mass_above_its_contacts(dataset, file):
    for pile in arrange(dataset, pile_job(1, files=[file], draws=6)):
        pile.assert_settled(1)
        (points,) = pile.placed[0].parts
        centre = trimesh.convex.convex_hull(points).center_mass
        contacts = points[points[:, 2] < points[:, 2].min() + TOLERANCE / 2, :2]
        edges = ConvexHull(contacts, qhull_options="QJ").equations if len(contacts) > 2 else None
        assert edges is not None, "it balances on a corner or an edge"
        assert (edges @ [*centre[:2], 1]).max() < TOLERANCE


def test_a_lone_cube_ends_on_a_face(dataset):
    job = tiny_job({"floor": FLOOR, "item": dropped(shape="cube")}, TURNED, draws=20)
    for pile in arrange(dataset, job):
        assert np.abs(pile["item"].pose[2, :3]).max() > np.cos(np.radians(0.5))
        assert pile["item"].centre[2] == pytest.approx(1, abs=2 * TOLERANCE)


def test_a_mirrored_and_stretched_object_keeps_its_shape(dataset):
    item = dropped(file=MESHES[0], scale=[-1, 2, 0.5])
    for pile in arrange(dataset, tiny_job({"floor": FLOOR, "item": item}, TURNED, draws=2)):
        pile.assert_settled(1)
        axes = pile["item"].pose[:3, :3]
        assert np.linalg.det(axes) == pytest.approx(-1)
        assert np.linalg.svd(axes)[1] == pytest.approx([2, 1, 0.5])


# Bins, tables and slopes


@pytest.mark.parametrize(
    ("count", "half_side"), [(6, 2), (24, 1.1), (60, 1.8)], ids=["roomy", "crowded", "frozen"]
)
def test_an_open_box_holds_what_is_dropped_into_it(dataset, tmp_path, count, half_side):
    walls = {"file": write_mesh(tmp_path / "bin.ply", open_box(half_side, 7))}
    item = dropped("bin", square(half_side - 0.6), count=count, normalize=True)
    (pile,) = arrange(dataset, tiny_job({"bin": walls, "item": item}, ANY_MESH))
    pile.assert_settled(count)
    assert min(body.low[2] for body in pile.placed) == pytest.approx(0, abs=TOLERANCE)
    assert all(np.abs(body.centre[:2]).max() < half_side for body in pile.placed)


def test_objects_land_on_a_pallet_that_is_higher_than_they_are(dataset):
    pallet = {"shape": "cube", "scale": [3, 3, 0.5], "position": [0, 0, 0.5]}
    item = dropped(region=square(1), shape="cube", scale=0.2, count=2)
    (pile,) = arrange(dataset, tiny_job({"floor": FLOOR, "pallet": pallet, "item": item}))
    pile.assert_settled(2)
    assert min(body.low[2] for body in pile.placed) == pytest.approx(1, abs=TOLERANCE)


def test_a_bowl_holds_what_is_dropped_into_it(dataset, tmp_path):
    item = dropped("bowl", square(0.8), count=10, normalize=True)
    objects = {"bowl": {"file": write_mesh(tmp_path / "bowl.ply", bowl(2.5))}, "item": item}
    (pile,) = arrange(dataset, tiny_job(objects, ANY_MESH))
    pile.assert_settled(10)
    assert all(np.linalg.norm(body.centre) < 2.5 and body.centre[2] < 0 for body in pile.placed)


def table_job(**others):
    table = {"shape": "cube", "scale": [0.1, 0.1, 0.01], "position": [0, 0, 0.74]}
    item = dropped("table", square(0.08), count=14, normalize=True, scale=0.1)
    return tiny_job({"table": table, "item": item} | others, ANY_MESH)


def test_what_falls_off_a_table_lies_on_the_floor(dataset):
    (pile,) = arrange(dataset, table_job(floor=FLOOR))
    pile.assert_settled(14)
    assert {bool(body.centre[2] > 0.75) for body in pile.placed} == {True, False}


def test_what_falls_off_everything_is_left_out_with_a_warning(dataset):
    (pile,) = arrange(dataset, table_job())
    assert set(pile.left_out.values()) == {"it fell off everything"}
    names = [*pile.left_out, *(body.name for body in pile.placed)]
    assert sorted(names) == [f"item_{i:03}" for i in range(14)]
    assert pile.placed and not pile.overlaps() and not pile.hovering()


@pytest.mark.parametrize(("friction", "slides"), [(0.1, True), (0.3, True), (0.45, False)])
def test_a_block_slides_if_its_friction_is_below_the_slopes_tangent(dataset, friction, slides):
    # The tangent of 20 degrees is 0.364.
    tilted = {"rotation": [0, 20, 0], "physics": {"friction": friction}}
    objects = {
        "floor": FLOOR | {"position": [0, 0, -1.5]},
        "slope": {"shape": "rectangle", "scale": 4} | tilted,
        "item": dropped("slope", shape="cube", scale=[0.5, 0.5, 0.1], **tilted),
    }
    (pile,) = arrange(dataset, tiny_job(objects))
    pile.assert_settled(1)
    travel = abs(pile["item"].centre[0])
    assert (travel > 3, travel < 0.5) == (slides, not slides)


# Colliders


@pytest.mark.parametrize(("has_collider", "height"), [(True, 0), (False, 1)])
def test_a_ring_falls_over_a_peg_only_with_a_collider(dataset, tmp_path, has_collider, height):
    file = write_mesh(tmp_path / "ring.ply", *frame_of_bars(0.2))
    objects = {
        "floor": FLOOR,
        "peg": {"shape": "cube", "scale": [0.3, 0.3, 1]},
        "ring": dropped(file=file, physics={"collider": file} if has_collider else {}),
    }
    (pile,) = arrange(dataset, tiny_job(objects))
    pile.assert_settled(1)
    assert pile["ring"].centre == pytest.approx([0, 0, height + 0.1], abs=0.02)


def test_objects_of_several_convex_parts_neither_overlap_nor_hover(dataset, tmp_path):
    file = write_mesh(tmp_path / "ring.ply", *frame_of_bars(0.2))
    item = dropped(region=square(0.5), count=5, file=file, physics={"collider": file})
    arrange(dataset, tiny_job({"floor": FLOOR, "item": item}, TURNED))[0].assert_settled(5)


def test_a_dropped_cup_with_a_collider_holds_a_ball(dataset, tmp_path):
    file = write_mesh(tmp_path / "cup.ply", *frame_of_bars(1), box([-1, -1, -0.2], [1, 1, 0]))
    objects = {
        "floor": FLOOR,
        "cup": dropped(file=file, normalize=True, scale=2, physics={"collider": file}),
        "marble": dropped(shape="sphere", scale=0.3),
    }
    (pile,) = arrange(dataset, tiny_job(objects))
    pile.assert_settled(2)
    assert pile["marble"].centre[2] == pytest.approx(0.2 + 0.3, abs=0.02)


# Odd meshes


def triangles(*corners):
    return trimesh.Trimesh(corners, np.arange(len(corners)).reshape(-1, 3), process=False)


ODD_MESHES = {
    "triangle": triangles([0, 0, 0], [1, 0, 0], [0, 1, 0]),
    "card": mesh_of("rectangle"),
    "foil": box([0, 0, 0], [1, 1, 1e-6]),
    "open box": open_box(0.5, 0.5),
    "needle": box([0, 0, 0], [1, 0.002, 0.002]),
    "sliver": triangles([0, 0, 0], [1, 0, 0], [0.5, 1e-6, 0]),
    "two specks": triangles(*np.eye(3) * 1e-4, *(np.eye(3) * 1e-4 + 1)),
    "far from its origin": box([1000, 1000, 1000], [1001, 1001, 1001]),
}


@pytest.mark.parametrize("name", ODD_MESHES)
def test_odd_meshes_are_placed_or_left_out_with_a_warning(dataset, tmp_path, name):
    file = write_mesh(tmp_path / "odd.ply", ODD_MESHES[name])
    (pile,) = arrange(dataset, pile_job(6, files=[file]))
    assert len(pile.placed) + len(pile.left_out) == 6
    assert pile.placed and not pile.overlaps() and not pile.hovering()
    assert all(body.low[2] > -TOLERANCE for body in pile.placed)


@pytest.mark.parametrize("step", [0, 1], ids=["point", "line"])
@pytest.mark.parametrize("is_listed", [False, True], ids=["named", "listed"])
def test_a_mesh_without_area_is_left_out_of_its_pile(dataset, tmp_path, step, is_listed):
    file = write_mesh(tmp_path / "odd.ply", triangles([0, 0, 0], [step, 0, 0], [2 * step, 0, 0]))
    job = pile_job(2)
    job["scene"]["objects"]["odd"] = dropped() if is_listed else dropped(file=file)
    if is_listed:
        job["parameters"]["objects.odd.file"] = {"choice": [file]}
    (pile,) = arrange(dataset, job)
    assert pile.left_out == {"odd": f"{file} has no triangles to render"}
    assert len(pile.placed) == 2


@pytest.mark.parametrize(
    ("shape", "scale"),
    [
        ("rectangle", 1),
        ("cube", [1, 0.7, 0.002]),
        ("cube", [1, 0.7, 0.01]),
        ("cube", [1, 0.008, 0.008]),
    ],
    ids=["sheet", "card", "tile", "stick"],
)
def test_a_thin_object_never_sinks_into_the_floor(dataset, shape, scale):
    objects = {"floor": FLOOR, "item": dropped(region=square(0.6), shape=shape, scale=scale)}
    for pile in arrange(dataset, tiny_job(objects, TURNED, draws=80)):
        assert not pile.left_out
        assert pile["item"].low[2] == pytest.approx(0, abs=TOLERANCE)


def test_a_collider_in_another_unit_is_an_error_that_names_it(raymill, tmp_path):
    collider = write_mesh(tmp_path / "millimetres.ply", box([-1000] * 3, [1000] * 3))
    item = dropped(shape="cube", physics={"collider": collider})
    (tmp_path / "job.json").write_text(json.dumps(tiny_job({"floor": FLOOR, "item": item})))
    result = run(*render_command(tmp_path, "out"))
    assert result.returncode == 3
    assert "millimetres.ply: is 1e+03 times the size of its object" in result.stderr


def test_splits_warn_if_variants_share_a_pile(raymill, tmp_path):
    job = pile_job(1, splits={"train": 1, "val": 1})
    job["scene"]["objects"]["item"]["place"]["per"] = ["draw"]
    for axes in ({}, {"environment.color": {"each": [1, 2]}}):
        job["parameters"] |= axes
        (tmp_path / "job.json").write_text(json.dumps(job))
        result = raymill("plan", tmp_path / "job.json", "--summary")
        assert ("may get different splits" in result.stderr) == bool(axes)


@pytest.mark.parametrize("scale", [1e-6, 1e-3, 1e3])
def test_an_object_of_an_absurd_size_does_not_disturb_the_others(dataset, scale):
    objects = {
        "floor": FLOOR | {"scale": max(50, 10 * scale)},
        "item": dropped(region=square(1), count=4, shape="cube", scale=0.5),
        "odd": dropped(shape="cube", scale=scale, position=[0, 5 + 3 * scale, 0]),
    }
    (pile,) = arrange(dataset, tiny_job(objects, TURNED))
    assert set(pile.left_out) <= {"odd"}
    pile.bodies.pop("odd", None)
    assert pile.overlaps() == {} and pile.hovering() <= {"odd"}


# The same pile in every run


def render_command(folder, out, *options):
    program = [BUILD / "raymill", "render", folder / "job.json"]
    return [*program, "-o", folder / out, "--device", "cpu", *options]


def frames_in(folder):
    """Maps each finished frame to its poses and the checksums of its images."""
    assert run(BUILD / "raymill", "merge", folder).returncode in (0, 3, 75)
    records = map(json.loads, (folder / "manifest.jsonl").read_text().splitlines())
    return {
        record["id"]: (poses_of(record), [file["checksum"] for file in record["files"].values()])
        for record in records
    }


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    """Renders three piles from two views each, and returns the job's folder and the frames."""
    folder = tmp_path_factory.mktemp("piles")
    views = {"sampler": "random", "count": 2, "distance": "fit", "look_at": "item_001"}
    job = pile_job(5, draws=3, views=views | {"elevation": [20, 80]}, outputs={"color": ["exr"]})
    job["scene"]["environment"] = {"color": 1}
    (folder / "job.json").write_text(json.dumps(job))
    result = run(*render_command(folder, "whole"))
    assert result.returncode == 0, result.stderr
    return folder, frames_in(folder / "whole")


def test_the_views_of_a_variant_share_a_pile_that_no_other_variant_has(reference):
    poses = [json.dumps(frame[0]) for frame in reference[1].values()]
    assert poses[0::2] == poses[1::2] and len(set(poses)) == 3


RUNS = {
    "shards": [["--shard", "1/2"], ["--shard", "0/2"]],
    "single frames": [["--frames", "5"], ["--frames", "1,3"], ["--frames", "0,2,4"]],
    "a resume within a variant": [["--frames", "0-2"], []],
    "tars": [["--set", "frames_per_tar=3"]],
    "no cache": [["--cache", "1"]],
}


@pytest.mark.parametrize("name", RUNS)
def test_poses_and_images_are_the_same_bytes_with(reference, name):
    folder, frames = reference
    for options in RUNS[name]:
        result = run(*render_command(folder, name, *options))
        assert result.returncode == 0, result.stderr
    assert frames_in(folder / name) == frames


def test_poses_and_images_are_the_same_bytes_on_two_ranks(reference):
    require("mpirun.openmpi")
    folder, frames = reference
    result = run(*mpirun(2), *render_command(folder, "ranks"))
    assert result.returncode == 0, result.stderr
    assert frames_in(folder / "ranks") == frames


def test_the_planned_scene_of_a_pile_renders_the_same_bytes(reference, raymill, dataset):
    folder, frames = reference
    scene = json.loads(raymill("plan", folder / "job.json", "--scene", "3").stdout)
    out, _ = dataset(scene)
    assert frames_in(out) == {0: frames[3]}
