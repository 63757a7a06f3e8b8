"""New vertices refit a mesh, and geometry's gradients repeat and refuse what they cannot do."""

import numpy as np
import pytest
import raymill
from devices import needs_gpu, on_each_device, on_host
from differences import pattern
from shapes import CAMERA, open_shapes, pebble, shape_scene

VERTICES, FACES = "objects.thing.vertices", "objects.thing.faces"
POSITION = "objects.thing.position"


def adjoints(views=1, size=32):
    return {"color": pattern((views, size, size, 4), -1, 1)}


def bent(vertices, amount):
    return np.float32(vertices + amount * np.sin(3 * vertices[:, ::-1]))


@on_each_device
@pytest.mark.parametrize("smooth", [False, True])
def test_a_refitted_mesh_has_the_bits_of_one_that_is_built_anew(device, smooth):
    scene, _ = shape_scene(floor=True, smooth=smooth)
    vertices, faces = pebble(400)
    used, fresh = (
        open_shapes(scene, device, ("color", "normal"), spp=4, bounces=3) for _ in range(2)
    )
    for amount in (0.05, 0.02, 0.1):
        values = {VERTICES: bent(vertices, amount) + 3 * amount, FACES: faces}
        images = on_host(used.render(values))
    assert used.statistics()["builds"] == 1
    for name, image in on_host(fresh.render(values)).items():
        assert np.array_equal(image, images[name])
    first, second = (on_host(each.backward(values, adjoints())) for each in (used, fresh))
    assert first[VERTICES].any()
    assert np.array_equal(first[VERTICES], second[VERTICES])


def test_a_tree_that_refitting_would_spoil_is_built_again():
    scene, _ = shape_scene()
    vertices, faces = pebble(400)
    renderer = open_shapes(scene, "cpu", spp=1)
    renderer.render({VERTICES: vertices, FACES: faces})
    shuffled = np.random.default_rng(0).permutation(vertices)
    for moved, builds in ((100 * vertices, 1), (shuffled, 2), (bent(shuffled, 0.01), 2)):
        renderer.render({VERTICES: moved, FACES: faces})
        assert renderer.statistics()["builds"] == builds


def test_rows_at_one_place_get_one_gradient_until_they_part():
    scene, _ = shape_scene()
    vertices, faces = pebble()
    soup = {VERTICES: vertices[faces].reshape(-1, 3), FACES: np.arange(faces.size).reshape(-1, 3)}
    renderer = open_shapes(scene, "cpu", spp=4)
    gradient = renderer.backward(soup, adjoints())[VERTICES]
    for vertex in range(len(vertices)):
        assert len(np.unique(gradient[faces.ravel() == vertex], axis=0)) == 1
    soup[VERTICES][0] += 0.1
    expected = open_shapes(scene, "cpu", spp=4).render(soup)["color"]
    assert np.array_equal(renderer.render(soup)["color"], expected)


@on_each_device
@pytest.mark.parametrize("smooth", [False, True])
def test_degenerate_triangles_give_no_nan(device, smooth):
    scene, values = shape_scene(floor=True, smooth=smooth)
    renderer = open_shapes(scene, device, ("color", "normal", "depth"), spp=4)
    given = adjoints() | {
        "normal": pattern((1, 32, 32, 3), -1, 1),
        "depth": pattern((1, 32, 32, 1), -1, 1),
    }
    vertices, faces = values[VERTICES], values[FACES]
    crushed = vertices.copy()
    for a, b, c in faces[::4]:
        crushed[a] = crushed[b] if a % 2 else (crushed[b] + crushed[c]) / 2
    values |= {FACES: np.r_[faces, [[0, 0, 1], [2, 2, 2]], faces[:3]], POSITION: [0.0, 0, 0]}
    for moved in (vertices, crushed, vertices * [1, 1, 0] + [0, 0, 0.5], vertices * 1e-12):
        values[VERTICES] = np.float32(moved)
        images = on_host(renderer.render(values))
        gradients = on_host(renderer.backward(values, given, CAMERA))
        assert all(np.isfinite(each).all() for each in [*images.values(), *gradients.values()])


@on_each_device
def test_a_batch_may_have_another_mesh_for_each_camera(device):
    scene, _ = shape_scene()
    renderer = open_shapes(scene, device, ("depth",), spp=1)
    meshes = [dict(zip((VERTICES, FACES), pebble(count), strict=True)) for count in (40, 90, 90)]
    meshes[2][VERTICES] = bent(meshes[2][VERTICES], 0.1)
    azimuths = np.array([0.0, 100, 200])
    given = pattern((3, 32, 32, 1), -1, 1)
    cameras = {"distance": 4.0, "azimuth": azimuths}
    together = [on_host(each) for each in renderer.backward(meshes, {"depth": given}, cameras)]
    alone = [
        on_host(
            renderer.backward(mesh, {"depth": given[i : i + 1]}, cameras | {"azimuth": azimuths[i]})
        )
        for i, mesh in enumerate(meshes)
    ]
    for i in range(3):
        assert together[i][VERTICES] == pytest.approx(alone[i][VERTICES], rel=1e-4, abs=1e-5)
        assert together[0]["cameras.azimuth"][i] == pytest.approx(
            alone[i]["cameras.azimuth"], rel=1e-4
        )
    total = sum(each["cameras.distance"] for each in alone)
    assert together[0]["cameras.distance"] == pytest.approx(total, rel=1e-4)


@on_each_device
def test_each_of_many_cameras_gets_its_own_gradient(device):
    scene = {"objects": {"wall": {"shape": "rectangle", "scale": 50}}, "camera": CAMERA}
    renderer = open_shapes(scene, device, ("depth",), width=4, height=4, spp=1)
    weights = np.arange(150, dtype="f4")
    given = {"depth": np.tile(weights[:, None, None, None], (1, 4, 4, 1))}
    gradients = on_host(
        renderer.backward({}, given, {"distance": 2 + weights / 50, "elevation": 90})
    )
    assert list(gradients) == ["cameras.distance"]
    assert gradients["cameras.distance"] == pytest.approx(16 * weights, rel=1e-4)


@needs_gpu
def test_memory_does_not_grow_with_the_views():
    scene, values = shape_scene(floor=True)
    used = []
    for views in (64, 1024):
        renderer = open_shapes(scene, "cuda:0", spp=1)
        torch = pytest.importorskip("torch")
        given = {"color": torch.ones((views, 32, 32, 4), device="cuda:0")}
        cameras = {"distance": 4.0, "azimuth": np.linspace(0, 360, views)}
        gradients = renderer.backward(values, given, cameras)
        del gradients
        used.append(renderer.statistics()["gpu_bytes"])
    assert used[1] <= used[0] + 2**20


@on_each_device
def test_autograd_reaches_vertices_poses_materials_and_cameras_at_once(device):
    torch = pytest.importorskip("torch")
    from raymill.torch import Renderer

    scene, values = shape_scene(floor=True)
    job = {"scene": scene, "render": {"width": 32, "height": 32, "spp": 4}}
    values |= {"objects.thing.object_to_world": np.eye(4), "materials.m.roughness": np.array(0.5)}
    cameras = {"distance": np.array(4.0), "azimuth": np.array([10.0, 50])}
    tensors = [
        {
            key: torch.tensor(each, device=device, requires_grad=key != FACES)
            for key, each in given.items()
        }
        for given in (values, cameras)
    ]
    images = Renderer(job, device).render(*tensors, seed=5)["color"]
    images.backward(torch.tensor(adjoints(2)["color"], device=device))
    expected = raymill.Renderer(job, device).backward(values, adjoints(2), cameras, 5 + 2**63)
    leaves = tensors[0] | {f"cameras.{key}": each for key, each in tensors[1].items()}
    assert len(expected) == 5
    for key, gradient in on_host(expected).items():
        assert gradient.any()
        assert np.array_equal(leaves[key].grad.cpu(), gradient), key


@pytest.mark.parametrize(
    ("values", "cameras", "key", "cause"),
    [
        ({}, CAMERA | {"distortion": [0.1, 0, 0, 0]}, "cameras.fov_x", "without distortion"),
        ({}, CAMERA, "cameras.distance", "cameras has no numbers"),
        ({}, CAMERA | {"aperture_radius": 0.1}, "cameras.aperture_radius", "has no gradient"),
        ({"lights.key.size": 2.0}, None, "lights.key.size", "has no gradient"),
        ({}, None, FACES, "has no gradient"),
        ({"objects.thing.place": {"mode": "rest", "on": "floor"}}, None, VERTICES, '"place"'),
    ],
)
def test_what_has_no_gradient_is_refused_by_name(values, cameras, key, cause):
    scene, own = shape_scene(floor=True)
    renderer = open_shapes(scene, "cpu", spp=1)
    with pytest.raises(raymill.InputError, match=f"^{key}: .*{cause}"):
        renderer.backward(own | values, adjoints(), cameras, wrt=[key])
    assert renderer.backward(own, adjoints())[VERTICES].any()


def test_a_disabled_object_has_a_gradient_of_zero():
    scene, values = shape_scene(floor=True)
    values |= {"objects.thing.enabled": False, POSITION: [0.0, 0, 0]}
    gradients = open_shapes(scene, "cpu", spp=1).backward(values, adjoints())
    assert not gradients[VERTICES].any()
    assert not gradients[POSITION].any()
