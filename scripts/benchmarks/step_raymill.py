"""Steps of an optimisation in raymill and PyTorch. Only a fresh process loads this."""

from collections.abc import Iterable

import torch
from raymill.torch import Renderer
from torch import Tensor

from benchmarks.meshes import Array
from benchmarks.step_measurement import Steps, first_step_seconds, measure_steps
from benchmarks.step_workloads import BOUNDS, TARGET_GREY, TEXTURE, Workload


def synchronize(device: torch.device) -> None:
    if device.type == "cuda":
        torch.cuda.synchronize(device)


def make_adam(parameters: Iterable[Tensor], rate: float) -> torch.optim.Adam:
    return torch.optim.Adam(parameters, lr=rate, fused=True)


def descend(
    adam: torch.optim.Adam, parameters: dict[str, Tensor], image: Tensor, target: Tensor
) -> None:
    adam.zero_grad()
    torch.autograd.backward(torch.nn.functional.huber_loss(image, target))
    adam.step()
    with torch.no_grad():
        for key, parameter in parameters.items():
            parameter.clamp_(*BOUNDS[key])


def on_host(tensor: Tensor | None) -> Array:
    assert tensor is not None
    array: Array = tensor.detach().cpu().numpy().copy()
    return array


class RaymillOptimisation:
    def __init__(self, renderer: Renderer, workload: Workload) -> None:
        self._renderer = renderer
        self._rate = workload.learning_rate
        self._parameters: dict[str, Tensor] = {
            key: torch.from_numpy(workload.first_texture()).to(renderer.device).requires_grad_()
            if key == TEXTURE
            else renderer.value(key).requires_grad_()
            for key in workload.keys
        }
        shape = (1, renderer.height, renderer.width, 3)
        self._target = torch.full(shape, TARGET_GREY, device=renderer.device)
        self._image: Tensor | None = None
        self._adam: torch.optim.Adam | None = None
        self._seed = 0

    def warm_up_torch(self) -> None:
        """Takes a step on plain tensors, which loads PyTorch's lazy imports and kernels."""
        copies = {
            key: each.detach().clone().requires_grad_() for key, each in self._parameters.items()
        }
        rgba = self._target.new_zeros((*self._target.shape[:3], 4))
        image = (rgba + sum(each.mean() for each in copies.values()))[..., :3]
        descend(make_adam(copies.values(), self._rate), copies, image, self._target)

    def step(self) -> None:
        # The first step makes the optimiser, since that is when PyTorch does its lazy imports.
        self._adam = self._adam or make_adam(self._parameters.values(), self._rate)
        self._seed += 1
        self._image = self._renderer.render(self._parameters, seed=self._seed)["color"][..., :3]
        descend(self._adam, self._parameters, self._image, self._target)

    def synchronize(self) -> None:
        synchronize(self._renderer.device)

    def image(self) -> Array:
        return on_host(self._image).squeeze(0)

    def gradients(self) -> dict[str, Array]:
        return {key: on_host(each.grad) for key, each in self._parameters.items()}

    def values(self) -> dict[str, Array]:
        return {key: on_host(each) for key, each in self._parameters.items()}


def steps(workload: Workload, device: str, duration_seconds: float) -> Steps:
    with Renderer(workload.job, device) as renderer:
        optimisation = RaymillOptimisation(renderer, workload)
        optimisation.warm_up_torch()
        return measure_steps(optimisation, duration_seconds)


def first_step_with_cold_torch(workload: Workload, device: str) -> float:
    with Renderer(workload.job, device) as renderer:
        return first_step_seconds(RaymillOptimisation(renderer, workload))
