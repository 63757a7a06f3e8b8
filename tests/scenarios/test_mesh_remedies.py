"""The override that a mesh's warning advises has the promised effect, and ends the warning."""

import base64
import json

import numpy as np
import pytest
from conftest import CASES
from meshes import CARD, edited_gltf, view_of, views_in, write_card, write_png
from one_file import render_scene

LARGE_CARD = "v -1 -30 30\nv -1 -30 -30\nv -1 30 0\nusemtl clear\nf 5 6 7\n"


def write_cards(folder, opacity):
    return write_card(folder, f"Kd 1 0 0\nnewmtl clear\nd {opacity}", CARD + LARGE_CARD)


def framing(view):
    return view.record["camera"], view.record["objects"][0]["object_to_world"], view.pixels


@pytest.mark.parametrize("normalize", [True, False])
@pytest.mark.parametrize("opacity", [1, {"factor": 1}])
def test_faces_that_an_override_reveals_are_framed_like_opaque_ones(tmp_path, opacity, normalize):
    opaque = view_of(write_cards(tmp_path / "opaque", 1), tmp_path, normalize=normalize)
    clear = write_cards(tmp_path / "clear", 0)
    view = view_of(clear, tmp_path, normalize=normalize, material_overrides={"opacity": opacity})
    assert framing(view) == framing(opaque)
    assert not view.warnings


def test_an_override_that_reveals_nothing_leaves_the_framing_and_the_warning(tmp_path):
    clear = write_cards(tmp_path, 0)
    view = view_of(clear, tmp_path, material_overrides={"roughness": 1})
    assert framing(view) == framing(view_of(clear, tmp_path))
    assert "left 1 fully transparent triangle" in view.warnings


def write_triangles_with_vertex_alpha(path, alpha):
    small = [[0, -1, 1], [0, -1, -1], [0, 1, 0]]
    positions = np.array([*small, *(30 * np.array(small) - [1, 0, 0])], "<f4")
    colors = np.array([[1, 1, 1, 1]] * 3 + [[1, 1, 1, alpha]] * 3, "<f4")
    data = positions.tobytes() + colors.tobytes()
    floats = {"bufferView": 0, "componentType": 5126, "count": 6}
    document = {
        "asset": {"version": "2.0"},
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "COLOR_0": 1}, "material": 0}]}],
        "materials": [{"alphaMode": "BLEND"}],
        "accessors": [floats | {"type": "VEC3"}, floats | {"type": "VEC4", "byteOffset": 72}],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "buffers": [
            {"byteLength": len(data), "uri": "data:;base64," + base64.b64encode(data).decode()}
        ],
    }
    path.write_text(json.dumps(document))
    return path


def test_faces_with_clear_vertices_need_their_vertex_colours_turned_off(tmp_path):
    clear = write_triangles_with_vertex_alpha(tmp_path / "clear.gltf", 0)
    opaque = write_triangles_with_vertex_alpha(tmp_path / "opaque.gltf", 1)
    still_clear = view_of(clear, tmp_path, material_overrides={"opacity": 1})
    assert '"vertex_colors" to false' in still_clear.warnings
    assert framing(still_clear) == framing(view_of(clear, tmp_path))
    shown = view_of(clear, tmp_path, material_overrides={"opacity": 1, "vertex_colors": False})
    assert framing(shown) == framing(view_of(opaque, tmp_path))
    assert not shown.warnings


def test_the_framing_and_the_warning_follow_an_override_from_frame_to_frame(dataset, tmp_path):
    subject = {"file": str(write_cards(tmp_path, 0)), "normalize": True}
    job = {
        "scene": {"objects": {"it": subject}, "camera": {"position": [4, 0, 0]}},
        "parameters": {"objects.it.material_overrides.opacity": {"each": [0, 1, 0.001]}},
        "render": {"width": 8, "height": 8, "spp": 1},
    }
    views = views_in(dataset(job)[0])
    scales = [view.record["objects"][0]["object_to_world"][0][0] for view in views]
    assert scales == pytest.approx([1 / 2, 1 / 60, 1 / 2])
    assert ["fully transparent" in view.warnings for view in views] == [True, False, True]


def test_a_wholly_transparent_mesh_is_shown_without_a_warning_once_it_is_opaque(tmp_path):
    ghost = CASES / "blank_frame_unflagged/ghost.gltf"
    view = view_of(ghost, tmp_path, material_overrides={"opacity": 1})
    assert view.pixels > 0
    assert not view.warnings


@pytest.mark.parametrize("double_sided", [False, True])
def test_only_the_other_sidedness_ends_the_warning_of_an_outline_hull(tmp_path, double_sided):
    def set_sides(document):
        for material in document["materials"]:
            material["doubleSided"] = double_sided

    toon = edited_gltf(CASES / "outline_hull_black/toon.gltf", tmp_path / "toon.gltf", set_sides)
    for override in (False, True):
        view = view_of(toon, tmp_path, material_overrides={"double_sided": override})
        assert ("inside-out shell" in view.warnings) == (override == double_sided)


def test_a_warning_stays_while_any_object_of_the_file_lacks_the_remedy(tmp_path):
    write_png(tmp_path / "a.png", (200, 200, 200))
    plain = {"file": write_card(tmp_path, "Kd 0.4 0.4 0.4\nmap_Kd a.png")}
    mended = plain | {"material_overrides": {"base_color": {"factor": 1}}}
    assert render_scene({"objects": {"a": mended}})["warnings"] == []
    (warning,) = render_scene({"objects": {"a": mended, "b": plain, "c": plain}})["warnings"]
    assert "Kd 0.4 darkens" in warning
