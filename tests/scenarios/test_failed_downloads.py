"""What a failed download leaves in place of a mesh, a texture or a map is named in the message."""

import gzip
import struct

import pytest
from one_file import inspect, refusal, scene_refusal, write

PAGE = "<!DOCTYPE html>\n<html><head><title>Sign in</title></head>" + "<p>Please wait.</p>" * 9
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'4d' * 32}\nsize 12345\n"
FACET = struct.pack("<12fH", 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0)

common_placeholders = pytest.mark.parametrize(
    ("content", "words"),
    [(PAGE, "is a web page"), (POINTER, "is a Git LFS pointer")],
    ids=["page", "pointer"],
)


@common_placeholders
@pytest.mark.parametrize("extension", ["stl", "ply", "obj", "gltf", "glb", "off", "fbx", "dae"])
def test_a_placeholder_for_a_mesh_is_named(tmp_path, extension, content, words):
    assert words in refusal(write(tmp_path / f"a.{extension}", content))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("\ufeff\n  <HTML lang=en>" + PAGE, "is a web page"),
        ('<?xml version="1.0"?>\n<!-- a comment -->\n' + PAGE, "is a web page"),
        (PAGE.encode("utf-16"), "is a web page"),
        ('<?xml version="1.0"?>\n<Error><Code>AccessDenied</Code></Error>', "a server's error"),
        ("/annex/objects/SHA256E-s12--4d.stl\n", "is a git-annex pointer"),
        (gzip.compress(b"solid a\nendsolid a\n"), "is a gzip archive"),
        ("404: Not Found", 'it is text that starts with "404: Not Found"'),
        (bytes(500), "is damaged"),
    ],
    ids=["upper case", "xhtml", "utf-16", "s3", "annex", "gzip", "text", "zeros"],
)
def test_other_placeholders_are_named(tmp_path, content, words):
    assert words in refusal(write(tmp_path / "a.stl", content))


def test_a_binary_stl_may_have_any_text_in_its_header(tmp_path):
    content = b"<html>".ljust(80) + struct.pack("<I", 1) + FACET
    assert inspect(write(tmp_path / "a.stl", content))["triangles"] == 1


@common_placeholders
@pytest.mark.parametrize("name", ["a.mtl", "a.png"])
def test_a_placeholder_that_a_mesh_refers_to_is_named(tmp_path, name, content, words):
    write(tmp_path / "a.mtl", "newmtl a\nmap_Kd a.png\n")
    write(tmp_path / name, content)
    text = "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl a\nf 1/1 2/1 3/1\n"
    (warning,) = inspect(write(tmp_path / "a.obj", text))["warnings"]
    assert f"{name}: {words}" in warning


@common_placeholders
def test_a_placeholder_for_a_texture_is_named(tmp_path, content, words):
    material = {"base_color": {"texture": write(tmp_path / "a.png", content)}}
    scene = {"objects": {"a": {"shape": "cube", "material": "m"}}, "materials": {"m": material}}
    assert f"a.png: {words}" in scene_refusal(scene)


@common_placeholders
@pytest.mark.parametrize("name", ["a.hdr", "a.exr"])
def test_a_placeholder_for_a_map_is_named(tmp_path, name, content, words):
    scene = {"environment": {"file": write(tmp_path / name, content)}}
    assert f"{name}: {words}" in scene_refusal(scene)


def ply_of_many_faces():
    header = "ply\nformat binary_little_endian 1.0\nelement vertex 3\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz")
    header += "element face 50\nproperty list uchar int vertex_indices\nend_header\n"
    return header.encode() + FACET[12:48] + struct.pack("<B3i", 3, 0, 1, 2) * 50


@pytest.mark.parametrize(
    ("name", "content", "lost_bytes"),
    [
        ("a.stl", bytes(80) + struct.pack("<I", 50) + FACET * 50, 500),
        ("a.ply", ply_of_many_faces(), 130),
        ("a.off", b"OFF\n3 50 0\n0 0 0\n1 0 0\n0 1 0\n" + b"3 0 1 2\n" * 50, 80),
    ],
    ids=["stl", "ply", "off"],
)
def test_a_mesh_whose_end_has_become_zeros_is_refused(tmp_path, name, content, lost_bytes):
    assert inspect(write(tmp_path / name, content))["triangles"] == 50
    damaged = content[:-lost_bytes] + bytes(lost_bytes)
    assert "is damaged" in refusal(write(tmp_path / name, damaged))


server_replies = pytest.mark.parametrize("reply", ["404: Not Found", '{"error":"No entry"}'])


@server_replies
@pytest.mark.parametrize("extension", ["stl", "ply", "obj", "gltf", "glb", "fbx", "dae"])
def test_a_servers_reply_in_place_of_a_mesh_is_quoted(tmp_path, extension, reply):
    assert f'"{reply}"' in refusal(write(tmp_path / f"a.{extension}", reply))


@server_replies
def test_a_servers_reply_in_place_of_a_material_library_is_quoted(tmp_path, reply):
    write(tmp_path / "a.mtl", reply)
    mesh = write(tmp_path / "a.obj", "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl a\nf 1 2 3\n")
    (warning,) = inspect(mesh)["warnings"]
    assert f'a.mtl: is not an MTL file: it starts with "{reply}"' in warning
