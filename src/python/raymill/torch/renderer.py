"""The renderer for PyTorch, whose `render` takes part in autograd."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from raymill import _core
from raymill.arrays import HOST, Buffer, Dtype, Memory
from raymill.client import Call, Client, Job, parse_device, whole_number
from raymill.values import Values

# Flipping this bit of the seed gives the backward pass other noise than any usual forward pass.
BACKWARD_BIT = 1 << 63


class TensorMemory(Memory):
    """PyTorch allocates the results, and calls are ordered in its current stream."""

    def __init__(self, ordinal: int) -> None:
        super().__init__(ordinal)
        self.torch_device = torch.device("cpu" if ordinal == HOST else f"cuda:{ordinal}")

    def stream(self) -> int | None:
        if self.ordinal == HOST:
            return None
        return int(torch.cuda.current_stream(self.torch_device).cuda_stream)

    def empty(self, shape: tuple[int, ...], dtype: Dtype) -> tuple[Tensor, Buffer]:
        tensor = torch.empty(shape, dtype=getattr(torch, dtype), device=self.torch_device)
        return tensor, Buffer(tensor.data_ptr(), shape, self.ordinal, tensor)

    def ready_tensor(self, tensor: Tensor, dtype: torch.dtype) -> Tensor:
        return tensor.to(self.torch_device if tensor.is_cuda else "cpu", dtype).contiguous()


class Renderer(Client[Tensor]):
    """Works like `raymill.Renderer`, but takes and gives tensors.

    "cuda" and "auto" take PyTorch's current GPU. A call returns once its work is in that GPU's
    current stream.
    """

    def __init__(
        self,
        job: Job,
        device: str | int | torch.device = "auto",
        overrides: Values | None = None,
        *,
        gpu_memory: int | None = None,
    ) -> None:
        has_cuda = str(device) != "cpu" and torch.cuda.is_available()
        if device == "auto" and not has_cuda:
            device = "cpu"
        is_current = has_cuda and str(device) in ("auto", "cuda")
        ordinal = parse_device(device, torch.cuda.current_device() if is_current else 0)
        if ordinal != HOST and not has_cuda:
            raise _core.RunError(f"device: {device} was asked for, but PyTorch sees no GPU")
        memory = TensorMemory(ordinal)
        self.device = memory.torch_device
        super().__init__(job, memory, overrides, gpu_memory)

    def value(self, path: str) -> Any:
        """Returns a value of frame 0's scene. Numbers and arrays come as new tensors."""
        value = self._value(path)
        if isinstance(value, np.ndarray):
            return torch.from_numpy(value).to(self.device)
        if isinstance(value, list | int | float) and not isinstance(value, bool):
            return torch.tensor(value, dtype=torch.float32, device=self.device)
        return value

    def render(
        self,
        values: Values | Sequence[Values] | None = None,
        cameras: Values | None = None,
        seed: int = 0,
    ) -> dict[str, Tensor]:
        """Renders like `raymill.Renderer.render`. Give each step of an optimiser a new `seed`.

        Gradients flow to the tensors in `values` and `cameras` that require them.
        """
        call = self._call(values, cameras)
        listed: Any = [*values] if isinstance(values, list | tuple) else [values or {}]
        listed.append(cameras or {})
        places = [
            (index, key)
            for index, scene in enumerate(listed)
            for key, value in scene.items()
            if isinstance(value, Tensor)
        ]
        tensors = [listed[index][key] for index, key in places]
        needed = [
            f"cameras.{key}" if index == len(call.scenes) else key
            for (index, key) in places
            if listed[index][key].requires_grad
        ]
        if not needed or not torch.is_grad_enabled():
            return self._render(call, seed)
        for key in needed:
            _core.require_gradient(key)
        apply: Any = Render.apply
        return dict(zip(self._layers, apply(self, call, seed, places, *tensors), strict=True))


class Render(torch.autograd.Function):
    """`places` has the scene's index and the key of each tensor. The cameras follow the scenes."""

    @staticmethod
    def forward(
        ctx: Any,
        renderer: Renderer,
        call: Call,
        seed: int,
        places: list[tuple[int, str]],
        *tensors: Tensor,
    ) -> tuple[Tensor, ...]:
        images = renderer._render(call, seed)
        ctx.arguments = renderer, call, whole_number("seed", seed) ^ BACKWARD_BIT, places
        ctx.save_for_backward(*tensors)  # PyTorch then refuses those that were changed in place.
        ctx.set_materialize_grads(False)
        ctx.mark_non_differentiable(
            *(image for name, image in images.items() if not renderer._layers[name]["has_gradient"])
        )
        return tuple(images.values())

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *adjoints: Tensor | None) -> tuple[Tensor | None, ...]:
        renderer, call, seed, places = ctx.arguments
        keys: list[list[str]] = [[] for _ in range(len(call.scenes) + 1)]
        for (index, key), is_needed in zip(places, ctx.needs_input_grad[4:], strict=True):
            if is_needed:
                keys[index].append(key)
        tensors = ctx.saved_tensors
        given = {
            name: adjoint
            for name, adjoint in zip(renderer._layers, adjoints, strict=True)
            if adjoint is not None
        }
        found = renderer._backward(call, given, seed, keys)
        gradients = (
            found[index][key].to(tensor) if key in found[index] else None
            for (index, key), tensor in zip(places, tensors, strict=True)
        )
        return (None, None, None, None, *gradients)
