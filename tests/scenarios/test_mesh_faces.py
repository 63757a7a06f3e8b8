"""Faces as real datasets have them: doubled, wound either way, invisible, or inside out."""

import numpy as np
import pytest
from conftest import CASES
from meshes import CARD, edited_gltf, run_built_in_job, view_of, views_in, write_card

SIDES = 24
GEOMETRY = ("normal", "position")


def write_tube(path, copies_of, before_side=lambda side: ""):
    """Writes an upright tube of radius 1. `copies_of` gives the faces to write for each side."""
    angles = 2 * np.pi * np.arange(SIDES) / SIDES
    lines = [f"v {np.cos(a):.6f} {y} {np.sin(a):.6f}" for a in angles for y in (-1, 1)]
    for side in range(SIDES):
        corners = [(2 * side + step) % (2 * SIDES) + 1 for step in (0, 1, 3, 2)]
        lines.append(before_side(side))
        lines += ["f " + " ".join(map(str, face)) for face in copies_of(side, corners)]
    path.write_text("\n".join(lines) + "\n")
    return path


def degrees_from_radial(view):
    """Returns, for each pixel of a tube, the angle between its normal and its radius."""
    normal, radial = view.image("normal"), view.image("position") * [1, 1, 0]
    seen = normal.any(axis=2)
    assert seen.sum() > 500
    cosine = (normal * radial).sum(axis=2)[seen] / np.linalg.norm(radial[seen], axis=1)
    return np.degrees(np.arccos(np.minimum(np.abs(cosine), 1)))


@pytest.mark.parametrize("case", ["smooth_doubled_faces", "opposed_corner_normals"])
def test_a_shapenet_tube_has_radial_normals(tmp_path, case):
    view = view_of(CASES / case / "tube.obj", tmp_path, passes=GEOMETRY, smooth=True)
    assert np.percentile(degrees_from_radial(view), 95) < 3


FAULTY_FACES = {
    "doubled along the other diagonal": lambda side, c: [c, [c[1], c[0], c[3], c[2]]],
    "doubled in places": lambda side, c: [c, c[::-1]] if side % 3 == 0 else [c],
    "wound either way": lambda side, c: [c[::-1] if side % 2 else c],
    "stored four times": lambda side, c: [c, c[::-1], c, c[::-1]],
}


@pytest.mark.parametrize("fault", FAULTY_FACES)
def test_smoothing_gives_the_normals_of_the_clean_mesh(tmp_path, fault):
    clean = write_tube(tmp_path / "clean.obj", lambda side, corners: [corners])
    faulty = write_tube(tmp_path / "faulty.obj", FAULTY_FACES[fault])
    expected, found = (
        view_of(file, tmp_path, passes=GEOMETRY, smooth=True).image("normal")
        for file in (clean, faulty)
    )
    assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("cull", [False, True])
def test_a_doubled_translucent_pane_is_one_layer(tmp_path, cull):
    pane = CASES / "doubled_translucent_faces/pane.obj"
    view = view_of(pane, tmp_path, spp=16, cull_back_faces=cull)
    assert view.image("color")[24:40, 24:40, 3].mean() == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("copy", ["f 4 3 2 1", "f 3 2 1 4", "f 1 2 3 4"])
@pytest.mark.parametrize("material", ["d 0.5", "d 0.5\nKe 1 1 1"])
def test_a_doubled_pane_looks_like_a_single_one(tmp_path, copy, material):
    plain = CARD.replace("f 1/1 2/2 3/3 4/4", "f 1 2 3 4")
    single = write_card(tmp_path / "single", material, plain)
    double = write_card(tmp_path / "double", material, f"{plain}{copy}\n")
    expected, found = (
        view_of(file, tmp_path, spp=16).image("color")[24:40, 24:40].mean(axis=(0, 1))
        for file in (single, double)
    )
    assert found == pytest.approx(expected, abs=0.02)


def test_smoothing_keeps_the_edges_between_smoothing_groups(tmp_path):
    def normals(name, before_side, **subject):
        tube = write_tube(tmp_path / name, lambda side, corners: [corners], before_side)
        return view_of(tube, tmp_path, passes=GEOMETRY, **subject)

    flat = normals("flat.obj", lambda side: "").image("normal")
    separate = normals("separate.obj", lambda side: f"s {side + 1}", smooth=True)
    assert separate.image("normal") == pytest.approx(flat, abs=1e-4)
    mixed = normals("mixed.obj", lambda side: "s off" if side % 2 else "s 1", smooth=True)
    assert mixed.image("normal") == pytest.approx(flat, abs=1e-4)
    for statement in ("s 1", "s off"):
        whole = normals("whole.obj", lambda side, text=statement: text, smooth=True)
        assert degrees_from_radial(whole).max() < 0.1
        assert not whole.warnings


def test_smoothing_groups_that_are_not_followed_get_a_warning(tmp_path):
    tube = write_tube(tmp_path / "tube.obj", lambda side, corners: [corners], lambda side: "s 1")
    assert 'set the object\'s "smooth" to true' in view_of(tube, tmp_path).warnings


def test_an_invisible_floor_takes_no_part_in_framing(tmp_path):
    view = view_of(CASES / "invisible_geometry_speck/prop.gltf", tmp_path)
    assert view.pixels == pytest.approx(1632, abs=20)
    assert "fully transparent" in view.warnings


def test_an_invisible_obj_material_takes_no_part_in_framing(tmp_path):
    floor = "v 60 -1 60\nv 60 -1 -60\nv -60 -1 0\nusemtl clear\nf 5 6 7\n"
    alone = view_of(write_card(tmp_path / "alone", "Kd 1 0 0"), tmp_path)
    card = write_card(tmp_path / "floor", "Kd 1 0 0\nnewmtl clear\nd 0", CARD + floor)
    assert view_of(card, tmp_path).pixels == alone.pixels > 1000


@pytest.mark.parametrize("cull", [False, True])
def test_an_object_within_an_outline_hull_is_seen_and_lit(tmp_path, cull):
    toon = CASES / "outline_hull_black/toon.gltf"
    view = view_of(toon, tmp_path, spp=16, cull_back_faces=cull)
    assert view.centre("color")[0] == pytest.approx(0.68, abs=0.05)
    assert "is drawn as an outline" in view.warnings


def test_a_double_sided_hull_stays_and_gets_a_warning(tmp_path):
    def make_double_sided(document):
        for material in document["materials"]:
            material["doubleSided"] = True

    source = CASES / "outline_hull_black/toon.gltf"
    toon = edited_gltf(source, tmp_path / "toon.gltf", make_double_sided)
    view = view_of(toon, tmp_path)
    assert view.centre("color")[0] < 0.1
    assert 'set "double_sided": false' in view.warnings
    mended = view_of(toon, tmp_path, material_overrides={"double_sided": False})
    assert mended.centre("color")[0] > 0.4


def test_a_frame_that_shows_nothing_gets_a_warning(tmp_path):
    ghost = view_of(CASES / "blank_frame_unflagged/ghost.gltf", tmp_path)
    assert "all faces are fully transparent" in ghost.warnings
    assert "no pixel of the frame shows an object" in ghost.warnings


def test_only_the_frames_that_look_away_get_a_warning(dataset):
    job = {
        "scene": {"objects": {"ball": {"shape": "sphere"}}, "camera": {"distance": 4}},
        "parameters": {"objects.ball.position": {"each": [[0, 0, 0], [0, 0, 50]]}},
        "render": {"width": 8, "height": 8, "spp": 1},
    }
    seen, unseen = views_in(dataset(job)[0])
    assert not seen.warnings
    assert "no pixel of the frame shows an object" in unseen.warnings


@pytest.mark.parametrize("name", ["card.obj", "card.mtl"])
@pytest.mark.parametrize("last_words", ["", "# a comm", "g "])
def test_a_file_that_ends_in_zero_bytes_fails_as_damaged(tmp_path, name, last_words):
    card = write_card(tmp_path, "Kd 1 0 0")
    with (tmp_path / name).open("ab") as file:
        file.write(last_words.encode() + bytes(512))
    result = run_built_in_job(card, tmp_path / "out")
    assert result.returncode == 2
    assert f"{name}: is damaged" in result.stderr
    assert "512 zero bytes" in result.stderr


def test_a_string_terminator_in_a_name_is_no_damage(tmp_path):
    card = write_card(tmp_path, "Kd 1 0 0", f"o card\0\n{CARD}\0")
    assert view_of(card, tmp_path).pixels > 1000
