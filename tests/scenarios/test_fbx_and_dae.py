"""Small FBX and DAE files, whose right results follow from the two specifications."""

import base64
import subprocess

import numpy as np
import pytest
from conftest import BUILD
from fbx_and_dae import (
    CORNERS,
    DAE_BINDING,
    DAE_NODE,
    dae,
    dae_source,
    fbx,
    fbx_array,
    fbx_properties,
    fbx_texture,
    png,
)
from one_file import inspect, linear, refusal, render_scene, view, write

RED, GREEN, BLUE, GREY = (200, 0, 0), (0, 200, 0), (0, 0, 200), (90, 90, 90)
QUARTERS = np.repeat(np.repeat([[RED, GREEN], [BLUE, GREY]], 8, axis=0), 8, axis=1)
DIFFUSE_MAP = '<lambert><diffuse><texture texture="i" texcoord="UV0"/></diffuse></lambert>'


def dae_image(content):
    return (
        f'<library_images><image id="i"><init_from>{content}</init_from></image></library_images>'
    )


def fbx_axes(right, up, front):
    """Each axis is 1, 2 or 3 for the file's x, y or z, with a sign."""
    settings = {}
    for name, axis in [("CoordAxis", right), ("UpAxis", up), ("FrontAxis", front)]:
        settings |= {name: abs(axis) - 1, f"{name}Sign": axis // abs(axis)}
    return settings


def assert_bounds(path, expected):
    np.testing.assert_allclose(inspect(path)["bounds"], expected, atol=1e-5)


def quarters_of(path):
    """Returns the albedo in the middle of each quarter of a quad that stands upright."""
    albedo = view(path, (0, -3, 0), scale=[1, 1, 2], position=[-1, 0, -1])["albedo"]
    return albedo[np.ix_([9, 22], [9, 22])][..., :3]


def assert_quarters(path, colors):
    expected = [[linear(color) for color in row] for row in colors]
    np.testing.assert_allclose(quarters_of(path), expected, atol=0.01)


@pytest.mark.parametrize(
    ("name", "text", "far_corner"),
    [
        ("a.fbx", fbx(settings={"UnitScaleFactor": 1.0}), [0.02, 0, 0.01]),
        (
            "a.fbx",
            fbx(settings={"UnitScaleFactor": 2.54} | fbx_axes(1, 3, -2)),
            [0.0508, 0.0254, 0],
        ),
        ("a.fbx", fbx(settings=fbx_axes(-1, 3, 2)), [-2, -1, 0]),
        ("a.fbx", fbx(settings=fbx_axes(-2, 1, 3)), [-1, 0, 2]),
        ("a.dae", dae(), [2, 0, 1]),
        ("a.dae", dae('<unit meter="0.0254"/><up_axis>Z_UP</up_axis>'), [0.0508, 0.0254, 0]),
        ("a.dae", dae("<up_axis>X_UP</up_axis>"), [-1, 0, 2]),
    ],
    ids=["fbx cm", "fbx z inch", "fbx z turned", "fbx x", "dae", "dae z inch", "dae x"],
)
def test_a_file_stands_upright_and_in_metres(tmp_path, name, text, far_corner):
    path = write(tmp_path / name, text)
    low, high = np.array(inspect(path)["bounds"])
    record = render_scene({"objects": {"a": {"file": path}}}, size=4)
    to_world = np.array(record["objects"][0]["object_to_world"])
    # One corner of the quad is the origin, so the two ends of the box add up to the other corner.
    assert to_world[:3, :3] @ (low + high) == pytest.approx(far_corner, abs=1e-6)


def test_an_fbx_node_turns_about_its_pivot_and_its_geometry_has_a_transform_of_its_own(tmp_path):
    model = {
        "GeometricTranslation": (0, 0, 5),
        "RotationPivot": (2, 0, 0),
        "PreRotation": (0, 0, 60),
        "PostRotation": (0, 0, -30),  # which FBX inverts
        "Lcl Translation": (10, 0, 0),
    }
    assert_bounds(write(tmp_path / "a.fbx", fbx(model=model)), [[11, -2, 5], [12, 0, 5]])


def test_dae_nodes_share_a_mesh(tmp_path):
    nodes = f"{DAE_NODE}<node><translate>0 0 3</translate>{DAE_NODE}</node>"
    found = inspect(write(tmp_path / "a.dae", dae(nodes=nodes)))
    assert (found["triangles"], found["bounds"]) == (4, [[0, 0, 0], [2, 1, 3]])


def test_an_fbx_skin_follows_its_joint_and_leaves_other_vertices_with_their_node(tmp_path):
    # The joint was bound at x = 2, and now stands at x = 5 and z = 1. It holds the right edge.
    bound = np.eye(4)
    bound[3, 0] = 2
    objects = f"""Model: 10, "Model::joint", "LimbNode" {{
        {fbx_properties({"Lcl Translation": (5, 0, 1)})}}}
        Deformer: 11, "Deformer::skin", "Skin" {{\nVersion: 101\n}}
        Deformer: 12, "SubDeformer::cluster", "Cluster" {{
        {fbx_array("Indexes", [1, 2])}{fbx_array("Weights", [1, 1])}
        {fbx_array("Transform", np.linalg.inv(bound).ravel())}
        {fbx_array("TransformLink", bound.ravel())}}}\n"""
    connections = 'C: "OO",10,0\nC: "OO",11,1\nC: "OO",12,11\nC: "OO",10,12\n'
    text = fbx((objects, connections), model={"GeometricTranslation": (0, 7, 0)})
    assert_bounds(write(tmp_path / "a.fbx", text), [[0, 7, 0], [5, 8, 1]])


def test_a_dae_skin_blends_joints_that_have_the_same_name(tmp_path):
    # The bind shape matrix doubles y. Each vertex takes 1/4 of joint a and 3/4 of joint b.
    joints = '<input semantic="JOINT" source="#j" offset="0"/>'
    controller = f"""<library_controllers><controller id="c"><skin source="#quad">
        <bind_shape_matrix>1 0 0 0 0 2 0 0 0 0 1 0 0 0 0 1</bind_shape_matrix>
        {dae_source("j", ["a", "b"], ["JOINT"], "name")}{dae_source("w", [0.25, 0.75], ["WEIGHT"])}
        {dae_source("b", [*np.eye(4).ravel()] * 2, ["TRANSFORM"], "float4x4")}
        <joints>{joints}<input semantic="INV_BIND_MATRIX" source="#b"/></joints>
        <vertex_weights count="4">{joints}<input semantic="WEIGHT" source="#w" offset="1"/>
        <vcount>2 2 2 2</vcount><v>{"0 0 1 1 " * 4}</v></vertex_weights>
        </skin></controller></library_controllers>"""
    nodes = f"""<node id="first" sid="a" name="bone"><translate>4 0 0</translate></node>
        <node id="second" sid="b" name="bone"><translate>0 0 4</translate></node>
        <node id="body"><instance_controller url="#c">{DAE_BINDING}</instance_controller></node>"""
    path = write(tmp_path / "a.dae", dae(libraries=controller, nodes=nodes))
    assert_bounds(path, [[1, 0, 3], [3, 2, 3]])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.fbx", fbx(fbx_texture("DiffuseColor", "C:\\art\\my skin.png"))),
        ("a.dae", dae(shading=DIFFUSE_MAP, libraries=dae_image("my%20skin.png"))),
    ],
    ids=["fbx", "dae"],
)
def test_a_texture_beside_the_file_is_shown_and_enters_the_checksum(tmp_path, name, text):
    path = write(tmp_path / name, text)
    assert "my skin.png is missing" in refusal(path, "--strict")
    write(tmp_path / "my skin.png", png(QUARTERS[::-1]))
    other_checksum = inspect(path)["checksum"]
    write(tmp_path / "my skin.png", png(QUARTERS))
    assert inspect(path)["checksum"] != other_checksum
    assert_quarters(path, [[RED, GREEN], [BLUE, GREY]])


def test_a_texture_outside_the_folder_is_not_read(tmp_path):
    write(tmp_path / "skin.png", png(QUARTERS))
    (tmp_path / "mesh").mkdir()
    path = write(tmp_path / "mesh/a.fbx", fbx(fbx_texture("DiffuseColor", "../skin.png")))
    assert "lies outside the asset's folder" in inspect(path)["warnings"][0]


def test_an_embedded_fbx_texture_is_shown_with_its_translation(tmp_path):
    content = base64.b64encode(png(QUARTERS)).decode()
    texture = fbx_texture("DiffuseColor", "lost.png", content, {"Translation": (0.5, 0, 0)})
    path = write(tmp_path / "a.fbx", fbx(texture, material={"DiffuseColor": (0.1, 0.1, 0.1)}))
    assert_quarters(path, [[GREEN, RED], [GREY, BLUE]])


def test_a_dae_texture_that_assimp_cannot_read_is_refused_with_the_remedy(tmp_path):
    image = dae_image(f'<hex format="PNG">{png(QUARTERS).hex()}</hex>')
    path = write(tmp_path / "a.dae", dae(shading=DIFFUSE_MAP, libraries=image, version="1.5.0"))
    assert "export it as COLLADA 1.4" in refusal(path)


def test_a_dae_file_may_be_utf16_with_blanks_before_its_numbers(tmp_path):
    text = dae(shading="<lambert><diffuse><color>\n  1 0 0.5 1 </color></diffuse></lambert>")
    (material,) = inspect(write(tmp_path / "a.dae", text.encode("utf-16")))["materials"]
    assert material["base_color"] == [1, 0, 0.5]


PHONG = {"DiffuseColor": (0.5, 0.25, 1), "ShininessExponent": 25.0, "ReflectionFactor": 0.75}
PHONG |= {"SpecularColor": (1, 1, 1), "SpecularFactor": 0.125, "Opacity": 0.5}
STANDARD_SURFACE = {"Maya|baseColor": (1, 0.5, 0), "Maya|base": 0.5, "Maya|metalness": 1.0}
STANDARD_SURFACE |= {"Maya|specularRoughness": 0.25}
STANDARD_SURFACE |= {"Maya|emissionColor": (1, 1, 1), "Maya|emission": 0.0}
DAE_PHONG = """<phong><diffuse><color>0.5 0.25 1 1</color></diffuse>
    <specular><color>0.25 0.25 0.25 1</color></specular><shininess><float>250</float></shininess>
    <transparent opaque="RGB_ZERO"><color>0.25 0.25 0.25 1</color></transparent></phong>"""


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "a.fbx",
            fbx(material=PHONG),
            {"base_color": [0.5, 0.25, 1], "roughness": 0.5, "metallic": 0, "opacity": 0.5},
        ),
        (
            "a.fbx",
            fbx(material=PHONG, creator="Blender (stable FBX IO)"),
            {"metallic": 0.75, "specular": 0.5},
        ),
        (
            "a.fbx",
            fbx(material=PHONG | STANDARD_SURFACE),
            {"base_color": [0.5, 0.25, 0], "metallic": 1, "roughness": 0.25, "emission": [0, 0, 0]},
        ),
        (
            "a.fbx",
            fbx(fbx_texture("DiffuseColor", "lost.png"), material=PHONG),
            {"base_color": [0.5, 0.25, 1]},
        ),
        (
            "a.dae",
            dae(shading=DAE_PHONG),
            {"base_color": [0.5, 0.25, 1], "roughness": 0.5, "specular": 0.5, "opacity": 0.75},
        ),
        (
            "a.dae",
            dae(shading="<constant><emission><color>1 0 0.5 1</color></emission></constant>"),
            {"base_color": [1, 0, 0.5], "unlit": True},
        ),
    ],
    ids=["phong", "blender", "standard surface", "lost texture", "dae phong", "dae constant"],
)
def test_a_material_is_converted(tmp_path, name, text, expected):
    (material,) = inspect(write(tmp_path / name, text))["materials"]
    assert material["name"] == "paint"
    for key, value in expected.items():
        assert material[key] == pytest.approx(value, abs=1e-5), key


def test_a_stingray_map_counts_only_if_it_is_switched_on(tmp_path):
    write(tmp_path / "a.png", png(QUARTERS))
    maps = [
        fbx_texture("Maya|TEX_color_map", "a.png"),
        fbx_texture("Maya|TEX_metallic_map", "a.png", number=60),
    ]
    switches = {"Maya|use_color_map": 1.0, "Maya|use_metallic_map": 0.0}
    (material,) = inspect(write(tmp_path / "a.fbx", fbx(*maps, material=switches)))["materials"]
    assert list(material["textures"]) == ["base_color"]


def test_a_file_that_would_be_invisible_is_opaque_with_a_warning(tmp_path):
    shading = "<lambert><transparency><float>0</float></transparency></lambert>"
    found = inspect(write(tmp_path / "a.dae", dae(shading=shading)))
    assert found["materials"][0]["opacity"] == 1
    assert "took the opacities for transparencies" in found["warnings"][0]


def test_a_part_that_assimp_drops_is_reported(tmp_path):
    nodes = DAE_NODE + '<node><instance_geometry url="#wheel"/></node>'
    path = write(tmp_path / "a.dae", dae(nodes=nodes))
    (warning,) = inspect(path)["warnings"]
    assert warning.startswith("a part of the file cannot be read") and "wheel" in warning
    assert "wheel" in refusal(path, "--strict")


@pytest.mark.parametrize(("name", "text"), [("a.fbx", fbx()), ("a.dae", dae())], ids=["fbx", "dae"])
def test_a_truncated_file_is_refused(tmp_path, name, text):
    for size in [*range(50, len(text), 150), len(text) - 3]:
        assert "file" in refusal(write(tmp_path / name, text[:size]))
    assert "is damaged" in refusal(write(tmp_path / name, text[:-50] + "\0" * 50))


def test_an_old_fbx_version_is_refused_with_the_remedy(tmp_path):
    text = fbx().replace("FBXVersion: 7400", "FBXVersion: 6100")
    assert "is older than FBX 2011; export it again" in refusal(write(tmp_path / "a.fbx", text))


def test_assimp_is_loaded_only_for_a_file_that_needs_it(tmp_path, raymill):
    obj = "".join(f"v {x} {y} {z}\n" for x, y, z in np.reshape(CORNERS, (4, 3))) + "f 1 2 3 4\n"
    for name, text, is_needed in [("a.obj", obj, False), ("a.fbx", fbx(), True)]:
        result = raymill("inspect", write(tmp_path / name, text), LD_DEBUG="files")
        assert result.returncode == 0
        assert ("libassimp" in result.stderr) == is_needed
    assert b"libassimp" not in subprocess.check_output(["ldd", BUILD / "raymill-loader"])
