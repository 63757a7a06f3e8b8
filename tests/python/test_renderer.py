"""The renderer's images, records and values, against the program and against each other."""

import gc
import json
import shutil

import numpy as np
import pytest
import raymill
from devices import on_each_device, on_host
from meshes import write_gltf

pytestmark = on_each_device

SMALL = {"render.width": 24, "render.height": 16, "render.spp": 4}
PASSES = [
    "color",
    "albedo",
    "roughness",
    "normal_filtered",
    "depth",
    "position",
    "instance",
    "category",
]
GREEN = "materials.green.base_color"


def cornell(device, **more):
    outputs = {"outputs": {name: ["exr"] for name in ("color", "albedo", "instance", "normal")}}
    return raymill.Renderer("configs/cornell.json", device, SMALL | outputs | more)


def same(first, second):
    first, second = on_host(first), on_host(second)
    return first.keys() == second.keys() and all(
        np.array_equal(first[key], second[key]) for key in first
    )


def card(device, thing=None, passes=("albedo",), **scene):
    """A rectangle that fills an orthographic image of 4 x 4 pixels."""
    camera = {"model": "orthographic", "ortho_width": 2, "position": [0, 0, 1], "up": [0, 1, 0]}
    scene = {
        "materials": {"m": {}},
        "objects": {"card": {"shape": "rectangle", "material": "m"} if thing is None else thing},
        "camera": camera,
        **scene,
    }
    job = {
        "scene": scene,
        "render": {"width": 4, "height": 4, "spp": 64},
        "outputs": {name: ["exr"] for name in passes},
    }
    return raymill.Renderer(job, device)


def test_frames_are_those_that_the_program_writes(device, tmp_path, request):
    overrides = SMALL | {
        "draws": 3,
        "render.exr": {"precision": "float"},
        "render.noisy_spp": [2],
        "outputs": {name: ["exr"] for name in PASSES},
    }
    options = [f"--set={key}={json.dumps(value)}" for key, value in overrides.items()]
    job = "configs/detection.json"
    run = request.getfixturevalue("raymill")
    result = run("render", job, "-o", tmp_path, "--device", device, *options)
    assert result.returncode == 0, result.stderr
    written = [json.loads(line) for line in (tmp_path / "manifest.jsonl").read_text().splitlines()]

    renderer = raymill.Renderer(job, device, overrides)
    assert renderer.frame_count == len(written)
    ids = [len(written) - 1, 0, 1, len(written) - 1, 2]
    images, records = renderer.frames(np.array(ids))
    images = on_host(images)
    assert {f"{name}.exr" for name in images} == set(written[0]["files"])
    assert images["instance"].dtype == images["category"].dtype == np.int32
    assert images["color"].dtype == images["depth"].dtype == np.float32
    for index, record in enumerate(records):
        expected = written[ids[index]]
        assert record.keys() == expected.keys()
        assert record | {"files": 0, "worker": 0} == expected | {"files": 0, "worker": 0}
        for name, image in images.items():
            data = (tmp_path / expected["files"][f"{name}.exr"]["path"]).read_bytes()
            stored = raymill._core.decode_exr(data, "")[..., : image.shape[-1]]
            np.testing.assert_array_equal(image[index], stored)
    assert any(each["pixels"] > 0 for record in records for each in record["objects"])


def test_frames_with_fitted_cameras_do_not_depend_on_their_batch(device):
    renderer = raymill.Renderer("scenes/meshes", device, SMALL)
    ids = [0, 25, 3, 50, 26]
    images, records = renderer.frames(ids)
    for index, frame in enumerate(ids):
        alone, (record,) = renderer.frames([frame])
        assert record["camera"] == records[index]["camera"]
        np.testing.assert_array_equal(on_host(alone)["color"][0], on_host(images)["color"][index])
    assert on_host(renderer.frames([])[0])["color"].shape == (0, 16, 24, 4)


def test_a_frame_with_a_bad_file_fails_alone(device, tmp_path):
    shutil.copytree("scenes/meshes", tmp_path / "meshes")
    (tmp_path / "meshes/a_bad.obj").write_text("f 1 2 3\n")
    renderer = raymill.Renderer(tmp_path / "meshes", device, SMALL)
    with pytest.raises(raymill.InputError, match=r"frame 1: a_bad\.obj"):
        renderer.frames([30, 1])
    images, records = renderer.frames([30, 1], keep_going=True)
    assert [record["status"] for record in records] == ["ok", "failed"]
    assert "a_bad.obj" in records[1]["error"]
    assert [bool(image.any()) for image in on_host(images)["color"]] == [True, False]


def test_render_without_values_is_frame_0(device):
    renderer = cornell(device)
    assert same(renderer.render(), renderer.frames([0])[0])
    assert not same(renderer.render(seed=1), renderer.render())


@pytest.mark.parametrize(
    "values",
    [
        {GREEN: [0.1, 0.2, 0.8], "materials.lamp.emission.1": 3},
        {"objects.block.position": np.array([0.3, -0.5, 0.5]), "objects.tower.enabled": False},
        {"objects.block.material": "red", "materials.red": {"metallic": 1, "roughness": 0.2}},
        {"lights.extra": {"type": "point", "position": [0, -1, 1]}, "environment.color": 0.5},
        {"environment.file": "scenes/skies/dusk.hdr", "camera.fov_x": 60},
    ],
)
def test_values_give_the_image_of_a_job_that_has_them_and_do_not_carry_over(device, values):
    renderer = cornell(device)
    before = renderer.render()
    overrides = {}
    for key, value in values.items():
        merges = key == "materials.red"
        overrides |= (
            {f"scene.{key}.{k}": v for k, v in value.items()} if merges else {f"scene.{key}": value}
        )
    assert same(renderer.render(values), cornell(device, **overrides).render())
    assert not same(renderer.render(values), before)
    assert same(renderer.render(), before)


def test_cameras_take_each_form_and_each_view_has_its_own_noise(device):
    renderer = cornell(device)
    _, records = renderer.frames([0, 1, 2])
    expected = on_host(renderer.frames([0, 1, 2])[0])["instance"]
    matrices = [record["camera"]["world_to_camera"] for record in records]
    positions = [[0, -3.7, 1], [-0.6, -2.9, 1.3], [0.6, -2.9, 0.7]]
    for cameras in (
        {"world_to_camera": np.array(matrices), "K": records[0]["camera"]["K"]},
        {"position": positions, "look_at": [0, 0, 1]},
    ):
        np.testing.assert_array_equal(
            on_host(renderer.render(cameras=cameras))["instance"], expected
        )

    orbit = {"distance": 3.7, "look_at": [0, 0, 1], "elevation": [0, 0], "azimuth": -90}
    images = on_host(renderer.render(cameras=orbit))
    np.testing.assert_array_equal(images["instance"], expected[[0, 0]])
    assert not np.array_equal(*images["color"])
    wide, narrow = on_host(renderer.render(cameras={"fov_x": [90, 10]}))["instance"]
    assert (wide == 0).any() and (narrow != 0).all()


@pytest.mark.parametrize(
    "lens",
    [
        {"fov_x": 50, "aperture_radius": 0.1},
        {"distortion": [0.1, 0, 0.01, 0]},
        {"model": "orthographic", "ortho_width": 3},
        {"model": "equirectangular"},
    ],
)
def test_the_camera_of_a_record_gives_its_frame_again(device, lens):
    camera = {"distance": 0.5, "elevation": 50, "azimuth": 20, **lens}
    images, (record,) = card(device, passes=["distance"], camera=camera).frames([0])
    other = card(device, passes=["distance"])
    assert np.asarray(images["distance"]).any()
    found = other.render(cameras=record["camera"])
    np.testing.assert_allclose(found["distance"], images["distance"], rtol=1e-5)
    found = other.render(cameras={key: [value] * 2 for key, value in record["camera"].items()})
    np.testing.assert_allclose(found["distance"], np.tile(images["distance"], (2, 1, 1, 1)), 1e-5)
    with pytest.raises(raymill.InputError, match="cameras.width: is 8, but the renderer's is 4"):
        other.render(cameras=record["camera"] | {"width": 8})


def test_a_list_of_values_has_one_scene_for_each_camera(device):
    renderer = cornell(device)
    cameras = {"fov_x": [40, 50]}
    listed = [{GREEN: [0, 0, 1]}, {"objects.block.enabled": False}]
    images = on_host(renderer.render(listed, cameras))
    for view, values in enumerate(listed):
        np.testing.assert_array_equal(
            images["color"][view], on_host(renderer.render(values, cameras))["color"][view]
        )


def test_an_array_is_a_linear_texture_with_its_top_row_first(device):
    texels = np.random.default_rng(1).random((4, 4, 3))
    values = {"materials.m.base_color": texels, "materials.m.base_color.filter": "nearest"}
    renderer = card(device, passes=["albedo", "roughness", "normal"])
    images = on_host(renderer.render(values | {"materials.m.roughness": texels[:1, :1, 0]}))
    np.testing.assert_allclose(images["albedo"][0], texels, atol=1e-6)
    np.testing.assert_allclose(images["roughness"], texels[0, 0, 0], atol=1e-6)
    for texel, normal in [([0.5, 0.5, 1], [0, 0, 1]), ([0.5, 0.8, 0.9], [0, 0.6, 0.8])]:
        image = on_host(renderer.render({"materials.m.normal": np.array(texel)}))["normal"]
        np.testing.assert_allclose(image, np.broadcast_to(normal, image.shape), atol=1e-5)


def test_an_array_lights_a_scene_as_its_file_does(device):
    renderer = raymill.Renderer(
        "configs/showcase.json",
        device,
        SMALL | {"scene.environment": {"file": "scenes/skies/noon.hdr"}},
    )
    sky = renderer.value("environment.image")
    assert sky.ndim == 3 and sky.dtype == np.float32
    own, given = (
        on_host(renderer.render(each))["color"] for each in ({}, {"environment.image": sky})
    )
    assert np.isclose(own, given, rtol=1e-3).mean() > 0.999


SQUARE = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]], np.float32)
FACES = np.array([[0, 1, 2], [0, 2, 3]])


def test_an_object_with_faces_needs_no_file(device):
    texels = np.random.default_rng(2).random((4, 4, 3))
    texture = {"materials.m.base_color": texels, "materials.m.base_color.filter": "nearest"}
    mesh = {"vertices": SQUARE, "faces": FACES, "uvs": (SQUARE[:, :2] + 1) / 2, "material": "m"}
    waiting = card(device, {"material": "m"})
    with pytest.raises(raymill.InputError, match=r"objects\.card: needs"):
        waiting.render()
    for renderer, name in [(waiting, "card"), (card(device, objects={}), "new")]:
        values = texture | {f"objects.{name}.{key}": value for key, value in mesh.items()}
        np.testing.assert_allclose(on_host(renderer.render(values))["albedo"][0], texels, atol=1e-6)


def test_vertex_colours_follow_the_files_vertices(device, tmp_path):
    rows = "".join(f"{x} {y} {z}\n" for x, y, z in SQUARE)
    header = "ply\nformat ascii 1.0\nelement vertex 4\n" + "".join(
        f"property float {a}\n" for a in "xyz"
    )
    faces = "element face 2\nproperty list uchar int vertex_indices\nend_header\n"
    (tmp_path / "card.ply").write_text(header + faces + rows + "3 0 1 2\n3 0 2 3\n")
    renderer = card(
        device,
        {"file": str(tmp_path / "card.ply"), "up": "z", "smooth": True},
        ["albedo", "position"],
    )
    np.testing.assert_array_equal(renderer.value("objects.card.vertices"), SQUARE)
    np.testing.assert_array_equal(renderer.value("objects.card.faces"), FACES)
    images = on_host(renderer.render({"objects.card.vertex_colors": (SQUARE + 1) / 2}))
    np.testing.assert_allclose(images["albedo"], (images["position"] + 1) / 2, atol=3e-3)


def test_a_meshs_own_arrays_give_its_own_image_and_new_vertices_move_it(device):
    renderer = raymill.Renderer(
        "scenes/meshes/mug.obj",
        device,
        SMALL | {"outputs.position": ["exr"], "scene.objects.subject.normalize": False},
    )
    values = {
        f"objects.subject.{key}": renderer.value(f"objects.subject.{key}")
        for key in ("vertices", "faces")
    }
    assert same(renderer.render(values), renderer.render())
    halved = on_host(
        renderer.render({"objects.subject.vertices": values["objects.subject.vertices"] / 2})
    )
    scaled = on_host(renderer.render({"objects.subject.scale": 0.5}))
    assert scaled["position"].any()
    np.testing.assert_allclose(halved["position"], scaled["position"], atol=1e-4)


def test_value_gives_what_frame_0_has(device):
    renderer = cornell(device, parameters={"materials.red.roughness": {"uniform": [0.1, 0.2]}})
    drawn = renderer.frames([0])[1][0]["parameters"]["materials.red.roughness"]
    renderer.render({GREEN: 0.5})
    assert renderer.value("materials.red.roughness") == drawn
    assert renderer.value(GREEN) == [0.13, 0.46, 0.1]
    assert renderer.value(f"{GREEN}.1") == 0.46
    assert renderer.value("materials.green.metallic") == 0
    assert renderer.value("objects.block.shape") == "cube"
    assert renderer.value("materials.green.normal") is None
    assert renderer.value("environment.color") == [0, 0, 0]


def test_none_removes_a_key_so_that_its_rival_can_be_given(device):
    def sunlit(**sun):
        return card(device, passes=["color"], lights={"sun": {"type": "sun", **sun}})

    values = {"lights.sun.elevation": None, "lights.sun.direction": [0, 0.6, -0.8]}
    assert same(sunlit(elevation=10).render(values), sunlit(direction=[0, 0.6, -0.8]).render())


@pytest.mark.parametrize(
    "key", ["objects.subject", "objects.subject.file", "camera", "camera.fov_x"]
)
def test_a_value_can_be_given_back(device, key):
    overrides = SMALL | {"outputs": {"instance": ["exr"]}}
    renderer = raymill.Renderer("configs/nerf_synthetic.json", device, overrides)
    value = renderer.value(key)
    cameras = {"camera": value, "camera.fov_x": {"fov_x": value}}.get(key)
    assert value
    assert same(renderer.render({} if cameras else {key: value}, cameras), renderer.render())


def test_a_files_attenuation_distance_is_given_in_the_worlds_units(device, tmp_path):
    volume = {"thicknessFactor": 1, "attenuationDistance": 0.5, "attenuationColor": [1, 0.5, 0]}
    extensions = {
        "KHR_materials_transmission": {"transmissionFactor": 1},
        "KHR_materials_volume": volume,
    }
    material = {"name": "glass", "extensions": extensions}
    file = write_gltf(tmp_path / "a.gltf", [[0, 0, 0], [1, 0, 0], [0, 1, 0]], material)
    renderer = card(device, {"file": str(file), "scale": 8})
    assert renderer.value("objects.card.materials.glass.attenuation_distance") == pytest.approx(4)


def test_the_vertex_colours_of_a_mesh_that_has_none_change_nothing(device):
    renderer, key = card(device, {"shape": "rectangle"}), "objects.card.vertex_colors"
    np.testing.assert_allclose(
        renderer.render({key: renderer.value(key)})["albedo"], renderer.render()["albedo"]
    )


def test_every_listed_material_can_be_named(device, tmp_path):
    (tmp_path / "a.mtl").write_bytes(b"newmtl d\xe6k\nKd 1 0 0\n")
    (tmp_path / "a.obj").write_bytes(
        b"mtllib a.mtl\nusemtl d\xe6k\nv -9 -9 0\nv 9 -9 0\nv 0 9 0\nf 1 2 3\n"
    )
    write_gltf(tmp_path / "b.gltf", [[-9, -9, 0], [9, -9, 0], [0, 9, 0]], {})
    for file in ("a.obj", "b.gltf"):
        renderer = card(device, {"file": str(tmp_path / file), "up": "z"})
        (name,) = renderer.value("objects.card.materials")
        key = f"objects.card.materials.{name}.base_color"
        assert renderer.value(key)[0] == 1
        np.testing.assert_allclose(renderer.render({key: 0.25})["albedo"], 0.25)


def test_a_new_light_and_a_new_material_have_gradients(device):
    renderer = card(device, passes=["color"])
    values = {
        "lights.new": {"type": "sun", "angle": 0, "irradiance": 7},
        "lights.new.irradiance": np.array([np.pi]),
        "materials.new": {},
        "materials.new.base_color": 0.5,
        "materials.new.specular": 0,
        "objects.card.material": "new",
    }
    np.testing.assert_allclose(on_host(renderer.render(values))["color"][..., :3], 0.5, rtol=1e-5)
    gradients = on_host(renderer.backward(values, {"color": np.full((1, 4, 4, 4), 1 / 48)}))
    np.testing.assert_allclose(gradients["lights.new.irradiance"], [0.5 / np.pi], rtol=1e-4)
    np.testing.assert_allclose(gradients["materials.new.base_color"], 1, rtol=1e-4)


def test_each_view_may_have_a_model_of_its_own(device):
    renderer = cornell(device)
    models = ["pinhole", "equirectangular"]
    together = on_host(renderer.render(cameras={"model": models}))["instance"]
    for view, model in enumerate(models):
        np.testing.assert_array_equal(
            together[view], on_host(renderer.render(cameras={"model": model}))["instance"][0]
        )


def test_nothing_unchanged_is_loaded_built_or_uploaded_again(device):
    renderer = raymill.Renderer("scenes/meshes/mug.obj", device, SMALL)
    vertices = renderer.value("objects.subject.vertices")
    values = {
        "objects.subject.uvs": vertices[:, :2],
        "objects.subject.material_overrides.base_color": np.full((8, 8, 3), 0.5),
        "environment.image": np.ones((4, 8, 3)),
    }
    adjoints = {"color": np.ones((1, 16, 24, 4))}
    renderer.render(values)
    before = renderer.statistics()
    assert before["builds"] == 1
    for step in range(4):
        changed = {key: value.copy() for key, value in values.items()}
        changed |= (
            {"objects.subject.vertex_colors": np.full(vertices.shape, step / 4)} if step > 1 else {}
        )
        changed["lights.key.irradiance"] = float(step)
        renderer.render(changed)
        renderer.backward(changed, adjoints, wrt=["environment.image"])
        after = renderer.statistics()
        # The first vertex colours make the mesh white beneath them, which builds it once more.
        assert after["builds"] == (1 if step < 2 else 2)
        assert after["uploads"] - before["uploads"] == (0 if step < 2 or device == "cpu" else 1)
        assert after["loads"] == before["loads"]


def test_an_array_that_is_changed_in_place_is_seen(device):
    renderer = card(device)
    texels = np.full((2, 2, 3), 0.25, np.float32)
    for value in (0.25, 0.75, 0.25):
        texels[:] = value
        np.testing.assert_allclose(
            on_host(renderer.render({"materials.m.base_color": texels}))["albedo"], value, atol=1e-6
        )


def test_images_outlive_their_renderer(device):
    with cornell(device) as renderer:
        images = renderer.render()
        expected = {key: np.array(image) for key, image in images.items()}
    with pytest.raises(raymill.InputError, match="closed"):
        renderer.render()
    del renderer
    gc.collect()
    cornell(device).render(seed=3)
    assert same(images, expected)


def test_a_renderer_keeps_its_files_when_the_working_directory_changes(
    device, tmp_path, monkeypatch
):
    renderer = raymill.Renderer("configs/object_list.json", device, SMALL)
    monkeypatch.chdir(tmp_path)
    _, (record,) = renderer.frames([renderer.frame_count - 1])
    assert record["status"] == "ok"


def test_a_warning_about_a_scene_comes_once(device):
    renderer = card(device, objects={})
    values = {
        "objects.a.vertices": SQUARE,
        "objects.a.faces": FACES,
        "objects.a.material_overrides.base_color": np.ones((2, 2, 3)),
    }
    with pytest.warns(raymill.SceneWarning, match="no UVs") as caught:
        renderer.render(values)
        renderer.render(values)
    assert len(caught) == 1
