"""The renderer in PyTorch's autograd, streams and devices."""

import numpy as np
import pytest
import raymill
from devices import needs_gpu, on_each_device, on_host

torch = pytest.importorskip("torch")
import raymill.torch  # noqa: E402

JOB = "configs/cornell.json"
GREEN = "materials.green.base_color"
OVERRIDES = {
    "render": {"width": 16, "height": 12, "spp": 16, "bounces": 3},
    "outputs": {name: ["exr"] for name in ("color", "albedo", "depth", "instance")},
}


def leaf(value, device, dtype=torch.float32):
    return torch.tensor(value, device=device, dtype=dtype, requires_grad=True)


@on_each_device
def test_autograd_gives_the_gradients_of_backward_with_other_noise(device):
    renderer = raymill.torch.Renderer(JOB, device, OVERRIDES)
    texels = np.random.default_rng(0).uniform(0.2, 0.8, (3, 2, 3)).astype(np.float32)
    plain = {
        GREEN: texels,
        "materials.red.base_color": [0.5, 0.25, 0.25],
        "materials.lamp.emission": 9.0,
    }
    values = {key: leaf(value, device) for key, value in plain.items()}
    images = renderer.render(values | {"objects.block.scale": 0.2}, seed=7)
    differentiable = {name for name, image in images.items() if image.requires_grad}
    assert differentiable == {"color", "albedo", "depth"}
    assert images["instance"].dtype == torch.int32
    assert images["color"].device == torch.device(device)
    (images["color"].square().sum() + images["albedo"].sum()).backward()

    other = raymill.Renderer(JOB, device, OVERRIDES)
    plain["objects.block.scale"] = 0.2
    color = on_host(other.render(plain, seed=7))["color"]
    np.testing.assert_array_equal(images["color"].detach().cpu(), color)
    adjoints = {"color": 2 * color, "albedo": np.ones((1, 12, 16, 3))}
    expected, correlated = (
        on_host(other.backward(plain, adjoints, seed=seed, wrt=values)) for seed in (7 + 2**63, 7)
    )
    for key, value in values.items():
        np.testing.assert_array_equal(value.grad.cpu(), expected[key])
        assert not np.array_equal(expected[key], correlated[key])


@on_each_device
@pytest.mark.parametrize("dtype", [torch.float64, torch.float16, torch.bfloat16])
def test_tensors_of_any_float_type_and_strides_get_their_gradients(device, dtype):
    renderer = raymill.torch.Renderer(JOB, device, OVERRIDES)
    texels = np.arange(24).reshape(3, 2, 4) / 32

    def gradient(tensor):
        renderer.render({GREEN: tensor.permute(1, 2, 0)})["color"].sum().backward()
        return tensor.grad

    expected = gradient(leaf(texels, device))
    found = gradient(leaf(texels, "cpu", dtype))
    assert expected.any()
    assert torch.equal(found, expected.to("cpu", dtype))


@on_each_device
def test_a_tensor_that_serves_several_views_gets_their_sum(device):
    renderer = raymill.torch.Renderer(JOB, device, OVERRIDES)
    shared, own = leaf(0.5, device), leaf([0.5, 0.5], device)
    renderer.render([{GREEN: shared}] * 2)["color"].sum().backward()
    renderer.render([{GREEN: each} for each in own])["color"].sum().backward()
    assert own.grad.min() > 0
    assert shared.grad.item() == pytest.approx(own.grad.sum().item(), rel=1e-6)


@on_each_device
def test_renders_may_be_differentiated_in_any_order(device):
    renderer = raymill.torch.Renderer(JOB, device, OVERRIDES)
    together, apart = (
        [leaf(np.full((2, 2, 3), i / 8), device) for i in range(6)] for _ in range(2)
    )
    sum(renderer.render({GREEN: each})["color"].sum() for each in together).backward()
    for first, second in zip(together, apart, strict=True):
        renderer.render({GREEN: second})["color"].sum().backward()
        assert torch.equal(first.grad, second.grad)


@on_each_device
def test_a_gradient_is_never_lost_without_a_word(device):
    renderer = raymill.torch.Renderer(JOB, device, OVERRIDES)
    number = leaf(0.5, device)
    for values, cameras, message in [
        ({"environment.rotation": number}, None, "environment.rotation: has no gradient"),
        ({}, {"aperture_radius": number}, "cameras.aperture_radius: has no gradient"),
        ({}, {"distance": [number, number]}, "cameras.distance: a tensor that needs a gradient"),
        ({GREEN: [number, 0.5, 0.5]}, None, f"{GREEN}: a tensor that needs a gradient"),
        ({"materials.green": {"roughness": number}}, None, "a dotted key of its own"),
        ({"materials.green.basecolor": number}, None, 'did you mean "base_color"'),
        ({GREEN: torch.ones(2, 2, 3, device="meta")}, None, f"{GREEN}: must be a dense tensor"),
        ({GREEN: torch.ones(2, 2, 3, dtype=torch.int64)}, None, f"{GREEN}: must hold floats"),
    ]:
        with pytest.raises(raymill.InputError, match=message):
            renderer.render(values, cameras)
    with torch.no_grad():
        assert not renderer.render({"objects.block.scale": number})["color"].requires_grad
        assert renderer.render({"materials.green": {"roughness": number}})["color"].any()

    texture = leaf(np.full((2, 2, 3), 0.5), device)
    image = renderer.render({GREEN: texture})["color"]
    with pytest.raises(raymill.InputError, match="adjoint of color: has a NaN"):
        (image * torch.nan).sum().backward(retain_graph=True)
    with torch.no_grad():
        texture += 0.1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        image.sum().backward()


@needs_gpu
def test_calls_are_ordered_in_the_current_stream():
    renderer = raymill.torch.Renderer(JOB, "cuda:0", OVERRIDES | {"render.spp": 4096})

    def steps(waits):
        results = []
        texture = torch.zeros(64, 64, 3, device="cuda:0", requires_grad=True)
        for step in range(12):
            torch.cuda._sleep(5_000_000)
            with torch.no_grad():
                texture.fill_(step / 12)
            waits and torch.cuda.synchronize()
            image = renderer.render({GREEN: texture}, seed=step)["color"]
            waits and torch.cuda.synchronize()
            results += [
                image.detach().clone(),
                torch.autograd.grad(image.square().sum(), texture)[0].clone(),
            ]
            # This call has no array to wait for, and is given memory that is still in use.
            torch.cuda._sleep(5_000_000)
            torch.full_like(image, 7)
            results.append(renderer.render(seed=step)["color"].clone())
        return torch.cat([each.flatten() for each in results]).cpu()

    expected = steps(waits=True)
    assert torch.equal(steps(waits=False), expected)
    with torch.cuda.stream(torch.cuda.Stream()):
        assert torch.equal(steps(waits=False), expected)


@needs_gpu
def test_arrays_on_the_gpu_go_both_ways_through_dlpack():
    renderer = raymill.Renderer(JOB, "cuda:0", OVERRIDES)
    images = renderer.render()
    tensors = {name: torch.from_dlpack(image) for name, image in images.items()}
    assert tensors["instance"].dtype == torch.int32
    assert torch.from_dlpack(images["color"]).data_ptr() == tensors["color"].data_ptr()
    expected = on_host(images)
    values = {GREEN: torch.full((2, 2, 3), 0.5, device="cuda:0")}
    gradients = [
        on_host(renderer.backward(values, {"color": each["color"]}))[GREEN]
        for each in (images, tensors, expected)
    ]
    assert gradients[0].any()
    np.testing.assert_array_equal(gradients[1:], [gradients[0]] * 2)
    del images, renderer
    np.testing.assert_array_equal(tensors["color"].cpu(), expected["color"])
    with pytest.raises(raymill.InputError, match=f"{GREEN}: is on a GPU"):
        raymill.Renderer(JOB, "cpu", OVERRIDES).render(values)
