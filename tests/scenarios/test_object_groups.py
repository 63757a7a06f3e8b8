"""Counts, choices without replacement, class ids, splits, and two settings of view sets."""

import json
from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from hulls import assert_refused, poses_of, tiny_job
from reading import with_pillow
from scipy.stats import chisquare

CUBE = {"shape": "cube"}


@pytest.fixture
def plan(raymill, tmp_path):
    def run(job, *options):
        (tmp_path / "job.json").write_text(json.dumps(job))
        result = raymill("plan", tmp_path / "job.json", *options)
        assert result.returncode == 0, result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()]

    return run


def ids_of(record):
    return {each["name"]: each["id"] for each in record["objects"]}


def drawn(record, key):
    """Returns the value of this key for each of the frame's items."""
    return [record["parameters"][f"objects.{name}.{key}"] for name in ids_of(record)]


def assert_frequencies(values, probabilities):
    counts = Counter(values)
    assert counts.keys() == probabilities.keys()
    expected = [len(values) * probabilities[value] for value in counts]
    assert chisquare(list(counts.values()), expected).pvalue > 1e-3


# Counts


@pytest.mark.parametrize("count", [0, 1, 3])
def test_a_count_makes_numbered_objects_whose_ids_follow_their_names(dataset, count):
    _, (record,) = dataset(tiny_job({"a": CUBE, "item": CUBE | {"count": count}, "z": CUBE}))
    names = ["a", *(f"item_{i:03}" for i in range(count)), "z"]
    assert ids_of(record) == {name: i + 1 for i, name in enumerate(names)}


def test_a_count_beyond_a_thousand_gives_each_object_a_name_and_an_id(plan):
    (record,) = plan(tiny_job({"item": CUBE | {"count": 1002}}))
    assert ids_of(record).keys() == {f"item_{i:03}" for i in range(1002)}
    assert sorted(ids_of(record).values()) == list(range(1, 1003))


@pytest.mark.parametrize(
    ("parameter", "counts"),
    [({"uniform": [2, 5]}, [2, 3, 4, 5]), ({"choice": [0, 5]}, [0, 5]), ({"each": [5, 1]}, [1, 5])],
)
def test_a_varying_count_has_both_ends_and_the_ids_of_the_largest(plan, parameter, counts):
    records = plan(
        tiny_job({"item": CUBE, "z": CUBE}, {"objects.item.count": parameter}, draws=200)
    )
    found = [record["parameters"]["objects.item.count"] for record in records]
    assert_frequencies(found, dict.fromkeys(counts, 1 / len(counts)))
    for count, record in zip(found, records, strict=True):
        assert ids_of(record) == {f"item_{i:03}": i + 1 for i in range(count)} | {"z": 6}


def test_a_parameter_is_drawn_for_each_object_on_its_own(plan):
    job = tiny_job({"item": CUBE | {"count": 2}}, {"objects.item.scale": {"choice": [1, 2]}})
    pairs = [tuple(drawn(record, "scale")) for record in plan(job | {"draws": 400})]
    assert_frequencies(pairs, dict.fromkeys([(1, 1), (1, 2), (2, 1), (2, 2)], 1 / 4))


def test_a_larger_count_keeps_the_values_of_the_first_objects(plan):
    job = tiny_job({"item": CUBE | {"count": 3}}, {"objects.item.scale": {"uniform": [1, 2]}})
    (few,), (many,) = plan(job), plan(job, "--set", "scene.objects.item.count=6")
    assert len(ids_of(many)) == 6 and drawn(many, "scale")[:3] == drawn(few, "scale")


def test_a_parameter_may_name_one_object_of_a_group(dataset):
    scales = {"objects.item_001.scale": {"choice": [3]}}
    _, (record,) = dataset(tiny_job({"item": CUBE | {"count": 3}}, scales))
    assert [pose[0][0] for pose in poses_of(record).values()] == [1, 3, 1]


def test_set_on_a_group_changes_each_of_its_objects(dataset):
    job = tiny_job({"item": CUBE | {"count": 3}})
    _, (record,) = dataset(job, "--set", "scene.objects.item.scale=0.25")
    assert [pose[0][0] for pose in poses_of(record).values()] == [0.25] * 3


# Choices without replacement


def distinct_scales(count, entries, **keys):
    parameter = {"choice": entries, "replace": False} | keys
    return tiny_job({"item": CUBE | {"count": count}}, {"objects.item.scale": parameter})


def test_without_replacement_every_order_is_equally_likely(plan):
    records = plan(distinct_scales(3, [1, 2, 3]) | {"draws": 600})
    orders = [tuple(drawn(record, "scale")) for record in records]
    assert_frequencies(orders, dict.fromkeys(permutations([1, 2, 3]), 1 / 6))


def test_without_replacement_each_object_draws_by_the_weights_of_what_is_left(plan):
    weights = {1: 0.6, 2: 0.3, 3: 0.1, 4: 0}
    job = distinct_scales(2, list(weights), weights=list(weights.values()))
    pairs = [tuple(drawn(record, "scale")) for record in plan(job | {"draws": 1500})]
    odds = {
        (a, b): weights[a] * weights[b] / (1 - weights[a]) for a, b in permutations([1, 2, 3], 2)
    }
    assert_frequencies(pairs, odds)


def test_without_replacement_a_varying_count_of_whole_objects_has_no_repeats(plan):
    entries = [{"shape": "cube", "category": name} for name in "abcde"]
    parameters = {
        "objects.item": {"choice": entries, "replace": False},
        "objects.item.count": {"uniform": [2, 5]},
    }
    for record in plan(tiny_job({"item": {}}, parameters, draws=40)):
        categories = {each["category"] for each in record["objects"]}
        assert len(categories) == record["parameters"]["objects.item.count"]


def test_without_replacement_the_objects_of_a_pattern_differ(plan):
    parameters = {"objects.toy*.scale": {"choice": [1, 2], "replace": False}}
    for record in plan(tiny_job({"toy_a": CUBE, "toy_b": CUBE}, parameters, draws=20)):
        assert sorted(drawn(record, "scale")) == [1, 2]


# Class ids


def test_a_map_of_categories_fixes_the_ids_in_the_category_pass(dataset):
    objects = {
        "left": CUBE | {"category": "can", "position": [-1, 0, 0]},
        "right": CUBE | {"category": "ape", "position": [1, 0, 0]},
    }
    categories = {"ape": 700, "can": 5, "unused": 2}
    job = tiny_job(objects, categories=categories, outputs={"category": ["png"]})
    job["scene"]["camera"] = {"model": "orthographic", "ortho_width": 2, "position": [0, 0, 5]}
    folder, (record,) = dataset(job)
    image = with_pillow(folder / record["files"]["category.png"]["path"])[..., 0]
    assert image.tolist() == [[5] * 4 + [700] * 4] * 8


def test_the_planned_scene_keeps_the_ids_of_a_map_of_categories(raymill, plan, tmp_path):
    plan(tiny_job({"item": CUBE | {"category": "can"}}, categories={"ape": 1, "can": 5}))
    scene = json.loads(raymill("plan", tmp_path / "job.json", "--scene", "0").stdout)
    assert scene["categories"] == {"ape": 1, "can": 5}


# Splits

SHARES = {"train": 0.7, "val": 0.2, "test": 0.1}
ORBIT = {"sampler": "orbit", "count": 2, "distance": 3}


def split_job(draws, colors=(1,), **keys):
    parameters = {"environment.color": {"each": list(colors)}}
    return tiny_job({"item": CUBE}, parameters, draws=draws, splits=SHARES) | keys


def splits_by_key(records):
    return {(r["draw"], r["parameters"]["environment.color"]): r["split"] for r in records}


@pytest.mark.parametrize("total", [1, 100])
def test_splits_get_their_shares_of_the_variants(plan, total):
    records = plan(split_job(2000, splits={name: total * SHARES[name] for name in SHARES}))
    assert_frequencies([record["split"] for record in records], SHARES)


def test_all_views_of_a_variant_are_in_one_split(plan):
    records = plan(split_job(50, views=[ORBIT | {"name": "a"}, ORBIT | {"name": "b"}]))
    pairs = {(record["variant"], record["split"]) for record in records}
    assert len(pairs) == 50 and {split for _, split in pairs} == SHARES.keys()


def test_a_variant_keeps_its_split_when_draws_and_entries_are_added(plan):
    before = splits_by_key(plan(split_job(30, [1, 2])))
    after = splits_by_key(plan(split_job(60, [3, 2, 1])))
    assert before.items() <= after.items()


def test_a_view_set_that_names_a_split_keeps_it(plan):
    views = [ORBIT | {"name": "shared"}, ORBIT | {"name": "named", "split": "train"}]
    found = {(record["view_set"], record["split"]) for record in plan(split_job(50, views=views))}
    assert found == {("named", "train")} | {("shared", split) for split in SHARES}


def test_the_manifest_has_the_planned_splits(plan, dataset):
    job = split_job(20)
    assert splits_by_key(dataset(job)[1]) == splits_by_key(plan(job))


# View sets


@pytest.mark.parametrize("share", [0, 0.25, 0.5, 1])
def test_below_horizon_is_the_share_of_views_there_and_each_half_is_even(plan, share):
    views = {"sampler": "hammersley", "count": 40, "distance": 1, "below_horizon": share}
    records = plan(tiny_job({"item": CUBE}, views=views))
    heights = np.sort([record["camera"]["camera_to_world_opengl"][2][3] for record in records])
    assert (heights < 0).sum() == 40 * share

    # Equal areas of a sphere have equal spans of height, and each span has one view.
    for half in (heights[heights < 0] + 1, heights[heights >= 0]):
        assert np.floor(half * len(half)).tolist() == list(range(len(half)))


@pytest.mark.parametrize(("width", "height"), [(12, 8), (8, 12)])
@pytest.mark.parametrize("scale", [0.01, 30])
def test_a_fitted_ortho_width_holds_the_subjects_sphere_with_8_percent_to_spare(
    dataset, width, height, scale
):
    views = ORBIT | {"distance": "fit", "model": "orthographic", "ortho_width": "fit"}
    job = tiny_job({"item": CUBE | {"scale": scale}}, views=views)
    job["render"] |= {"width": width, "height": height}
    for record in dataset(job)[1]:
        pixels_per_unit = np.diag(record["camera"]["K"])[:2]
        assert 8 / pixels_per_unit == pytest.approx([1.08 * 2 * np.sqrt(3) * scale] * 2, rel=1e-4)
        assert 0 < record["objects"][0]["pixels"] < 64


# Bad input


def counted(parameter):
    return tiny_job({"item": CUBE}, {"objects.item.count": parameter})


def with_keys(**keys):
    return tiny_job({"item": CUBE | {"category": "can"}}, **keys)


LATTICE = {"sampler": "hammersley", "count": 4, "distance": 3}

BAD_JOBS = {
    "a negative count": (tiny_job({"item": CUBE | {"count": -1}}), "item.count", "-1"),
    "a fractional count": (tiny_job({"item": CUBE | {"count": 2.5}}), "item.count", "2.5"),
    "a huge count": (tiny_job({"item": CUBE | {"count": 100_001}}), "item.count", "100000"),
    "counts that add up to too many": (
        tiny_job({"a": CUBE | {"count": 2}, "b": CUBE | {"count": 99_999}}),
        "objects.b",
        "100000",
    ),
    "a name that a count makes too": (
        tiny_job({"item": CUBE | {"count": 2}, "item_001": CUBE}),
        "item_001",
        "rename",
    ),
    "a count with no largest value": (counted({"normal": [5, 1]}), "count", '"uniform"'),
    "a count between fractions": (counted({"uniform": [1.5, 3]}), "count", "1.5"),
    "a count with reversed ends": (counted({"uniform": [5, 2]}), "count", "uniform"),
    "a count of no object": (
        tiny_job({"item": CUBE}, {"objects.iten.count": {"uniform": [1, 2]}}),
        "iten",
        '"item"',
    ),
    "a parameter on a group and on its object": (
        tiny_job(
            {"item": CUBE | {"count": 2}},
            {f"objects.{name}.scale": {"choice": [2]} for name in ("item", "item_001")},
        ),
        "another parameter varies",
    ),
    "a bad key of a group": (tiny_job({"item": CUBE | {"count": 2, "scale": 0}}), "item.scale"),
    "too few entries": (distinct_scales(3, [1, 2]), "replace", "3 different", "only 2"),
    "too few weights above zero": (distinct_scales(2, [1, 2], weights=[1, 0]), "only 1"),
    "replace without a choice": (
        tiny_job({"item": CUBE}, {"objects.item.scale": {"uniform": [1, 2], "replace": False}}),
        "replace",
        '"choice"',
    ),
    "one id for two categories": (with_keys(categories={"ape": 1, "can": 1}), "categories", "ape"),
    "a category with the id 0": (with_keys(categories={"can": 0}), "categories.can", "65535"),
    "a category without an id": (with_keys(categories={"cans": 1}), "item.category", '"cans"'),
    "splits without a share": (with_keys(splits={"train": 0}), "splits", "above 0"),
    "a negative share": (with_keys(splits={"train": 1, "val": -1}), "splits.val", "-1"),
    "a share beyond all views": (with_keys(views=LATTICE | {"below_horizon": 2}), "below_horizon"),
    "no horizon among the views": (
        with_keys(views=LATTICE | {"below_horizon": 0.2, "elevation": [10, 80]}),
        "below_horizon",
        "across 0",
    ),
    "a fitted width of a pinhole": (
        with_keys(views=ORBIT | {"model": "pinhole", "ortho_width": "fit"}),
        "ortho_width",
    ),
}


@pytest.mark.parametrize("name", BAD_JOBS)
def test_the_error_names_the_file_and_the_cause_of(raymill, tmp_path, name):
    assert_refused(raymill, tmp_path, *BAD_JOBS[name])


def test_set_on_a_count_that_a_parameter_draws_is_refused(raymill, tmp_path):
    (tmp_path / "job.json").write_text(json.dumps(counted({"uniform": [1, 2]})))
    result = raymill("plan", tmp_path / "job.json", "--set", "scene.objects.item.count=5")
    assert result.returncode == 2 and "has no effect" in result.stderr
