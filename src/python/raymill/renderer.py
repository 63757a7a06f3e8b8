"""The renderer for NumPy, and for any library that takes DLPack."""

from collections.abc import Iterable, Sequence
from typing import Any, overload

from raymill import _core
from raymill._core import InputError
from raymill.arrays import HOST, Memory
from raymill.client import Call, Client, Job, parse_device
from raymill.values import Sorted, Values

Arrays = dict[str, Any]  # NumPy's on the CPU, and DeviceArrays on a GPU


class Renderer(Client[Any]):
    """Opens a job on one device, and loads the scene of its frame 0.

    `job` is a path, as `raymill render` takes it, or a job or a scene as a dictionary. `overrides`
    maps the job's dotted paths to values, like `--set`. `gpu_memory` is a cap in bytes.
    """

    def __init__(
        self,
        job: Job,
        device: str | int = "auto",
        overrides: Values | None = None,
        *,
        gpu_memory: int | None = None,
    ) -> None:
        ordinal = parse_device(device)
        self.device = "cpu" if ordinal == HOST else f"cuda:{ordinal}"
        super().__init__(job, Memory(ordinal), overrides, gpu_memory)

    def value(self, path: str) -> Any:
        """Returns a value of frame 0's scene: JSON's types, or a NumPy array."""
        return self._value(path)

    def render(
        self,
        values: Values | Sequence[Values] | None = None,
        cameras: Values | None = None,
        seed: int = 0,
    ) -> Arrays:
        """Renders frame 0's scene with `values` laid over it, as [views, height, width, channels].

        `values` maps the scene's dotted paths to values, or is a list with one such dictionary for
        each view. `cameras` has the keys of a scene's camera, each for all views or with a leading
        axis of views.
        """
        return self._render(self._call(values, cameras), seed)

    @overload
    def backward(
        self,
        values: Values,
        adjoints: Values,
        cameras: Values | None = None,
        seed: int = 1,
        wrt: Iterable[str] | None = None,
    ) -> Arrays: ...

    @overload
    def backward(
        self,
        values: Sequence[Values],
        adjoints: Values,
        cameras: Values | None = None,
        seed: int = 1,
        wrt: Iterable[str] | None = None,
    ) -> list[Arrays]: ...

    def backward(
        self,
        values: Values | Sequence[Values],
        adjoints: Values,
        cameras: Values | None = None,
        seed: int = 1,
        wrt: Iterable[str] | None = None,
    ) -> Arrays | list[Arrays]:
        """Returns the gradient of the sum of adjoint × image, for each float entry of `values`.

        `adjoints` maps passes to arrays of their images' shapes. `wrt` limits the result to some
        keys. Those of `cameras` come as "cameras.KEY". A list of values gives a list of gradients,
        each of which has all those of the cameras.
        """
        call = self._call(values, cameras)
        *gradients, of_cameras = self._backward(
            call, adjoints, seed, keys_to_differentiate(call, wrt)
        )
        for each in gradients:
            each.update({f"cameras.{key}": gradient for key, gradient in of_cameras.items()})
        return gradients if call.is_list else gradients[0]


def camera_keys_with_gradients(cameras: Sorted) -> list[str]:
    keys = [key for key in cameras.shapes if key in cameras.floats]
    if cameras.shapes.keys() & {"distortion", "aperture_radius"}:
        keys = [key for key in keys if key not in ("fov_x", "K")]
    return [key for key in keys if _core.has_gradient(f"cameras.{key}")]


def keys_to_differentiate(call: Call, wrt: Iterable[str] | None) -> list[list[str]]:
    """Returns the keys of each scene, and then those of the cameras."""
    if wrt is None:
        for key in (key for scene in call.scenes for key in scene.nested):
            raise InputError(
                f"{key}: a float in a dictionary has no gradient. Give it a dotted key of its own, "
                "or list the wanted keys in wrt"
            )
        return [
            [key for key in scene.shapes if key in scene.floats or _core.has_gradient(key)]
            for scene in call.scenes
        ] + [camera_keys_with_gradients(call.cameras)]
    wanted = [wrt] if isinstance(wrt, str) else list(dict.fromkeys(wrt))
    of_cameras = [key for key in call.cameras.shapes if f"cameras.{key}" in wanted]
    for key in wanted:
        _core.require_gradient(str(key))
        if key.startswith("cameras."):
            if key.removeprefix("cameras.") not in of_cameras:
                raise InputError(f"{key}: is in wrt, but cameras has no numbers for it")
        elif not any(key in scene.shapes for scene in call.scenes):
            raise InputError(f"{key}: is in wrt, but values has no numbers for it")
    return [*([key for key in wanted if key in scene.shapes] for scene in call.scenes), of_cameras]
