"""PLY and OFF files as scanners, MeshLab, trimesh and ModelNet write them."""

import json
import os
import struct
import subprocess

import numpy as np
import pytest
from conftest import BUILD, CASES
from one_file import inspect, linear, refusal, run, view, write

XYZ = "".join(f"property float {axis}\n" for axis in "xyz")
INDICES = "property list uchar int vertex_indices\n"
SQUARE = ["0 -1 -1", "0 1 -1", "0 1 1", "0 -1 1"]


def lines(rows, suffix=""):
    return "".join(f"{row}{suffix}\n" for row in rows)


def ascii_ply(vertices, faces, face_properties=""):
    header = f"ply\nformat ascii 1.0\nelement vertex 4\n{XYZ}element face {len(faces)}\n"
    return f"{header}{INDICES}{face_properties}end_header\n{vertices}{lines(faces)}"


def test_a_modelnet_file_with_its_counts_joined_to_the_keyword_renders(tmp_path):
    cube = CASES / "modelnet_off/cube.off"
    assert inspect(cube)["triangles"] == 12
    settings = ["views.count=1", "render.width=64", "render.height=64", "render.spp=1"]
    result = run("render", cube, "-o", tmp_path, "--device=cpu", *(f"--set={s}" for s in settings))
    assert result.returncode == 0, result.stderr
    record = json.loads((tmp_path / "manifest.jsonl").read_text())
    assert record["objects"][0]["pixels"] == pytest.approx(1632, abs=20)


@pytest.mark.parametrize(
    ("header", "suffix"),
    [
        ("OFF\n4 1 0", ""),
        ("OFF 4 1 0", ""),
        ("# a comment\r\n\r\nOFF\r\n4 1 4 # another", "\r"),
        ("4 1 0", ""),
        ("NOFF\n4 1 0", " 1 0 0"),
        ("STCNOFF\n4 1 0", " 1 0 0 1 1 1 1 0.5 0.5"),
        ("4OFF\n4 1 0", " 1"),
        ("nOFF\n3\n4 1 0", ""),
    ],
)
def test_each_form_of_an_off_header_is_read(tmp_path, header, suffix):
    found = inspect(write(tmp_path / "a.off", f"{header}\n{lines(SQUARE, suffix)}4 0 1 2 3"))
    assert (found["triangles"], found["warnings"]) == (2, [])
    assert found["bounds"] == [[0, -1, -1], [0, 1, 1]]


@pytest.mark.parametrize(
    ("keyword", "vertex", "face"),
    [("COFF", " 51 102 204 255", ""), ("OFF", "", " 51 102 204"), ("OFF", "", " .2 .4 .8 1")],
)
def test_an_off_file_has_srgb_colours_by_vertex_or_face(tmp_path, keyword, vertex, face):
    text = f"{keyword}\n4 1 0\n{lines(SQUARE, vertex)}4 0 1 2 3{face}\n"
    albedo = view(write(tmp_path / "a.off", text))["albedo"]
    assert albedo[16, 16, :3] == pytest.approx(linear([51, 102, 204]), abs=0.01)


def test_an_off_polygon_may_have_any_number_of_corners(tmp_path):
    corners = [f"0 {np.cos(i / 2)} {np.sin(i / 2)}" for i in range(12)]
    text = f"OFF\n12 1 0\n{lines(corners)}12 {' '.join(map(str, range(12)))}\n"
    assert inspect(write(tmp_path / "a.off", text))["triangles"] == 10


@pytest.mark.parametrize(
    ("counts", "faces", "words"),
    [
        ("4 2 0", "3 0 1 2\n", "is truncated: it ends before face 2 of 2"),
        ("4 1 0", "3 0 1", "face 0 has 3 corners but lists 2"),
        ("4 1 0", "3 0 1 9\n", "face 0 uses vertex 9, but there are only 4"),
        ("4 0 0", "", "not point clouds"),
        ("4 200000001 0", "", "the limit is 200000000"),
    ],
)
def test_a_bad_off_file_is_refused_with_its_cause(tmp_path, counts, faces, words):
    assert words in refusal(write(tmp_path / "a.off", f"OFF\n{counts}\n{lines(SQUARE)}{faces}"))


def test_ply_faces_with_undeclared_corner_colours_show_their_texture():
    card = CASES / "ply_undeclared_face_values/card.ply"
    assert inspect(card)["triangles"] == 2
    record = view(card)
    assert record["albedo"][16, 16, :3] == pytest.approx([0.021, 0.188, 0.716], abs=0.01)
    assert "the header does not declare" in record["warnings"][0]


def test_undeclared_values_on_ply_vertices_are_skipped_with_a_warning(tmp_path):
    found = inspect(write(tmp_path / "a.ply", ascii_ply(lines(SQUARE, " 7 8"), ["4 0 1 2 3"])))
    assert found["bounds"] == [[0, -1, -1], [0, 1, 1]]
    assert 'ignored values on "vertex" lines' in found["warnings"][0]


def test_a_ply_line_that_is_too_short_is_refused(tmp_path):
    text = ascii_ply(lines(["0 -1", *SQUARE[1:]]), ["4 0 1 2 3"])
    assert "does not match the header" in refusal(write(tmp_path / "a.ply", text))


def test_a_ply_file_with_an_int64_label_loads():
    assert inspect(CASES / "odd_small_files/int64.ply")["triangles"] == 12


@pytest.mark.parametrize(("order", "name"), [("<", "little"), (">", "big")])
def test_ply_numbers_may_be_64_bit_integers_and_half_floats(tmp_path, order, name):
    header = f"ply\nformat binary_{name}_endian 1.0\nelement vertex 3\n"
    header += "property float16 x\nproperty int64 y\nproperty uint64 z\n"
    header += "element face 1\nproperty list uchar int64 vertex_indices\nend_header\n"
    data = struct.pack(f"{order}{'eqQ' * 3}B3q", -1.5, 0, 0, 0.25, -3, 0, 0, 0, 5, 3, 0, 1, 2)
    found = inspect(write(tmp_path / "a.ply", header.encode() + data))
    assert found["bounds"] == [[-1.5, -3, 0], [0.25, 0, 5]]


def ply_header(vertices, faces):
    return (
        f"ply\nformat binary_little_endian 1.0\nelement vertex {vertices}\n{XYZ}"
        f"element face {faces}\n{INDICES}end_header\n"
    )


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("vertices.ply", ply_header(200_000_001, 1)),
        ("faces.ply", ply_header(3, 200_000_001)),
        ("a.stl", bytes(80) + struct.pack("<I", 70_000_000)),
    ],
    ids=["ply vertices", "ply faces", "stl"],
)
def test_a_header_past_the_limit_is_refused_before_the_file_is_read(tmp_path, name, header):
    os.truncate(write(tmp_path / name, header), 3_600_000_000)  # The file is sparse.
    # With this limit on its memory, the program could not hold the file.
    command = ["prlimit", "--data=500000000", BUILD / "raymill", "inspect", tmp_path / name]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 2
    assert "the limit is 200000000" in result.stderr


@pytest.mark.parametrize("width", [1, 2, 4, 7, 100])
def test_an_off_file_may_break_its_lines_anywhere(tmp_path, width):
    words = ["OFF", 4, 1, 0, 0, 0, 0, 1, 0, 0, 1, 0, 2, 0, 0, 2, 4, 0, 1, 2, 3]
    lines = [" ".join(map(str, words[i : i + width])) for i in range(0, len(words), width)]
    found = inspect(write(tmp_path / "a.off", "\n".join(lines)))
    assert (found["triangles"], found["bounds"]) == (2, [[0, 0, 0], [1, 0, 2]])
    assert found["warnings"] == []


@pytest.mark.parametrize("face", ["3 0 1", "3 0 1 2 255 0 0"])
def test_an_off_file_on_one_line_must_fit_its_counts(tmp_path, face):
    path = write(tmp_path / "a.off", f"OFF 3 1 0 0 0 0 1 0 0 0 1 0 {face}")
    assert "do not fit its counts" in refusal(path)
