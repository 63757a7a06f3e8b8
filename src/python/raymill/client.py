"""What the NumPy and the PyTorch renderer share: a job that is open on one device."""

import inspect
import itertools
import json
import operator
import os
import re
import traceback
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray

from raymill import _core
from raymill._core import InputError, RunError
from raymill.arrays import HOST, Buffer, Memory
from raymill.values import (
    Sorted,
    Values,
    json_text,
    natives,
    require_mapping,
    sort_cameras,
    sort_values,
)

Job = str | os.PathLike[str] | Mapping[str, Any]
Record = dict[str, Any]
Array = TypeVar("Array")
Self = TypeVar("Self", bound="Client[Any]")

LEAST_GPU_MEMORY = 16 << 20
LOADER = Path(__file__).parent / "bin" / "raymill-loader"


class SceneWarning(UserWarning):
    """Something in a job or its files that may not be meant, and does not stop the render."""


@dataclass
class Call:
    """The scenes and cameras of one call. There is one scene, or one for each view."""

    scenes: list[Sorted]
    cameras: Sorted
    views: int
    is_list: bool


def parse_device(device: object, current: int = 0) -> int:
    """Returns the number of the GPU, or HOST. "cuda" and "auto" take the GPU `current`."""
    name = f"cuda:{device}" if isinstance(device, int) else str(device)
    if name == "auto":
        try:
            name = "cuda" if _core.count_gpus() > 0 else "cpu"
        except RunError:
            name = "cpu"
    if name == "cpu":
        return HOST
    if not re.fullmatch(r"cuda(:[0-9]{1,6})?", name):
        raise InputError(f'device: must be "auto", "cpu", "cuda" or "cuda:N", not {device!r}')
    return current if name == "cuda" else int(name.removeprefix("cuda:"))


def level_of_caller() -> int:
    """Returns the `stacklevel`, for its caller, of the first frame outside this package."""
    frames = (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
    names = (frame.f_globals.get("__name__", "") for frame in frames)
    inside = itertools.takewhile(lambda name: name.startswith(("raymill.", "torch.")), names)
    return sum(1 for _ in inside)


def whole_number(name: str, value: Any) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise InputError(f"{name}: must be a whole number, not {value!r}") from None
    if not 0 <= number < 2**64:
        raise InputError(f"{name}: must be from 0 to 2**64 - 1, not {number}")
    return number


class Client(Generic[Array]):
    width: int
    height: int
    frame_count: int
    #: The number of channels of each image that a call returns, by its name.
    channels: dict[str, int]
    #: The names of the job's categories, in the order of their ids.
    categories: list[str]
    #: Each category's id, by its name.
    category_ids: dict[str, int]
    #: The names of the scene's objects, in the order of their ids, which start at 1.
    objects: list[str]
    #: The split and the number of frames of each view set, in the order of a variant's frames.
    view_sets: list[tuple[str | None, int]]
    #: The names in the job's "splits", which share out the view sets whose split is None.
    splits: list[str]
    #: With amodal masks among the job's outputs, the records of `frames` have their measures.
    has_amodal_masks: bool
    #: The number of frames in each clip, or None for a job without "time".
    steps: int | None

    def __init__(
        self, job: Job, memory: Memory, overrides: Values | None, gpu_memory: int | None
    ) -> None:
        if not isinstance(job, str | os.PathLike | Mapping):
            raise InputError(f"job: must be a path or a dictionary, not a {type(job).__name__}")
        overrides = {} if overrides is None else overrides
        require_mapping("overrides", overrides)
        if gpu_memory is not None and whole_number("gpu_memory", gpu_memory) < LEAST_GPU_MEMORY:
            raise InputError(f"gpu_memory: is in bytes, and must be at least {LEAST_GPU_MEMORY}")
        self._memory = memory
        self._session = _core.Session(
            memory.device,
            json_text("job", job).encode() if isinstance(job, Mapping) else os.fsencode(job),
            isinstance(job, Mapping),
            [f"{key}={json_text(key, value)}" for key, value in overrides.items()],
            os.fsencode(LOADER),
            gpu_memory or 0,
        )
        description = json.loads(self._session.description)
        self.width, self.height = description["width"], description["height"]
        self.frame_count = description["frame_count"]
        self.category_ids = {name: id_ for id_, name in description["categories"]}
        self.categories, self.objects = list(self.category_ids), description["objects"]
        self.splits, self.has_amodal_masks = description["splits"], description["has_amodal_masks"]
        self.steps, self._tracks = description["steps"], description["tracks"]
        self.view_sets = [(split, count) for split, count in description["view_sets"]]
        self._layers: dict[str, dict[str, Any]] = {
            each["name"]: each for each in description["layers"]
        }
        self.channels = {name: layer["channels"] for name, layer in self._layers.items()}
        self._warn()

    def frames(
        self, ids: Iterable[int], *, keep_going: bool = False
    ) -> tuple[dict[str, Array], list[Record]]:
        """Renders the job's own frames, and returns their images and their manifest records.

        A frame that fails raises an InputError. With `keep_going`, its images are 0 instead, and
        its record has the status "failed". A job's tracks come with the images, as
        [frames, points, 4].
        """
        listed = ids.tolist() if hasattr(ids, "tolist") else ids
        if not isinstance(listed, Iterable):
            raise InputError(f"ids: must be a list of frame ids, not {ids!r}")
        numbers = [whole_number("ids", each) for each in listed]
        images, buffers = self._images(len(numbers))
        if self._tracks:
            shape = (len(numbers), self._tracks, 4)
            images["tracks"], buffers["tracks"] = self._memory.empty(shape, "float32")
        records = self._session.frames(numbers, natives(buffers), self._memory.stream(), keep_going)
        self._warn()
        return images, records

    def variants_of_split(self, split: str) -> NDArray[np.uint32]:
        """Returns the variants that the job's "splits" give this split, in ascending order."""
        return self._session.variants_of_split(split)

    def statistics(self) -> dict[str, int]:
        """Counts the `loads` of files, `builds` of meshes and `uploads` so far, and `gpu_bytes`."""
        return self._session.statistics()

    def close(self) -> None:
        """Frees the renderer's memory and ends its processes. Its arrays stay valid."""
        self._session.close()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a renderer cannot be pickled or copied; open one in each process")

    def _value(self, path: str) -> Any:
        if not isinstance(path, str):
            raise InputError(f"a path must be a string, and {path!r} is not")
        value = self._session.value(path)
        return json.loads(value) if isinstance(value, str) else value

    def _call(self, values: Values | Sequence[Values] | None, cameras: Values | None) -> Call:
        is_list = isinstance(values, list | tuple)
        listed: Any = values if is_list else [{} if values is None else values]
        scenes = [sort_values(each, self._memory) for each in listed]
        views = sort_cameras(cameras, self._memory, self.width, self.height)
        count = self._session.count_views(len(scenes) if is_list else None, views.native)
        return Call(scenes, views, count, is_list)

    def _render(self, call: Call, seed: int) -> dict[str, Array]:
        images, buffers = self._images(call.views)
        self._session.render(
            [scene.native for scene in call.scenes],
            call.cameras.native,
            whole_number("seed", seed),
            natives(buffers),
            self._memory.stream(),
        )
        self._warn()
        return images

    def _backward(
        self, call: Call, adjoints: Values, seed: int, keys: Sequence[Sequence[str]]
    ) -> list[dict[str, Array]]:
        """`keys` has the keys to differentiate in each scene, and then those of the cameras."""
        require_mapping("adjoints", adjoints)
        taken = {name: self._memory.take(name, each, "float32") for name, each in adjoints.items()}
        gradients = [
            {key: self._memory.empty(scene.shapes[key], "float32") for key in wanted}
            for scene, wanted in zip([*call.scenes, call.cameras], keys, strict=True)
        ]
        *of_scenes, of_cameras = (
            {key: pair[1].native for key, pair in each.items()} for each in gradients
        )
        self._session.backward(
            [scene.native for scene in call.scenes],
            call.cameras.native,
            whole_number("seed", seed),
            natives(taken),
            of_scenes,
            of_cameras,
            self._memory.stream(),
        )
        self._warn()
        return [{key: pair[0] for key, pair in each.items()} for each in gradients]

    def _images(self, count: int) -> tuple[dict[str, Array], dict[str, Buffer]]:
        images, buffers = {}, {}
        for name, layer in self._layers.items():
            shape = (count, self.height, self.width, layer["channels"])
            images[name], buffers[name] = self._memory.empty(shape, layer["dtype"])
        return images, buffers

    def _warn(self) -> None:
        for message in self._session.take_warnings():
            warnings.warn(message, SceneWarning, stacklevel=level_of_caller())
