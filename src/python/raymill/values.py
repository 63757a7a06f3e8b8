"""Sorts the values and cameras of a call into JSON, which the scene's rules check, and arrays."""

import json
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from raymill._core import InputError
from raymill.arrays import Address, Buffer, Memory, is_tensor

Values = Mapping[str, Any]

RECORD_KEYS = {"model", "width", "height", "K", "world_to_camera", "camera_to_world_opengl"}


@dataclass
class Sorted:
    texts: dict[str, str] = field(default_factory=dict)
    buffers: dict[str, Buffer] = field(default_factory=dict)
    shapes: dict[str, tuple[int, ...]] = field(default_factory=dict)  # of all that are numbers
    floats: set[str] = field(default_factory=set)
    nested: set[str] = field(default_factory=set)  # the dictionaries that hold floats

    @property
    def native(self) -> tuple[dict[str, str], dict[str, Address]]:
        return self.texts, natives(self.buffers)


def natives(buffers: Mapping[str, Buffer]) -> dict[str, Address]:
    return {key: buffer.native for key, buffer in buffers.items()}


def json_text(key: str, value: object) -> str:
    """Paths, NumPy's values and tensors that need no gradient may stand anywhere in `value`."""

    def plain(part: Any) -> Any:
        if isinstance(part, os.PathLike):
            return os.fspath(part)
        if is_tensor(part) and part.requires_grad and sys.modules["torch"].is_grad_enabled():
            raise TypeError("a tensor that needs a gradient must have a dotted key of its own")
        if getattr(part, "ndim", 0) > 2:
            raise TypeError("an array must be in a call's values, under a dotted key of its own")
        if hasattr(part, "tolist"):
            return part.tolist()
        raise TypeError(f"a {type(part).__name__} cannot be a value of a scene")

    try:
        return json.dumps(value, default=plain, allow_nan=False)
    except TypeError as error:
        raise InputError(f"{key}: {error}") from None
    except ValueError:
        raise InputError(f"{key}: has a NaN or an infinity") from None


def require_mapping(name: str, value: object) -> None:
    if not isinstance(value, Mapping):
        raise InputError(f"{name}: must be a dictionary, not a {type(value).__name__}")
    for key in value:
        if not isinstance(key, str):
            raise InputError(f"{name}: its keys must be strings, and {key!r} is not")
        if not key.isascii() and key.encode(errors="replace").decode() != key:
            raise InputError(f"{name}: the key {key!r} is not valid Unicode")


def has_floats(text: str) -> bool:
    floats: list[str] = []
    json.loads(text, parse_float=floats.append)
    return bool(floats)


def is_plain(value: object) -> bool:
    return value is None or isinstance(value, str | bool | Mapping | os.PathLike)


def sort_values(values: Values, memory: Memory) -> Sorted:
    require_mapping("values", values)
    result = Sorted()
    for key, value in values.items():
        if is_plain(value):
            result.texts[key] = json_text(key, value)
            if isinstance(value, Mapping) and has_floats(result.texts[key]):
                result.nested.add(key)
            continue
        if isinstance(value, list | tuple) and any(map(is_tensor, value)):
            json_text(key, value)  # It refuses a tensor whose gradient would be lost.
        is_faces = key.endswith(".faces")
        rank = len(value.shape) if hasattr(value, "shape") else memory.to_host(key, value).ndim
        is_matrix = key.startswith("camera.") or key.endswith(".object_to_world")
        if (rank >= 2 and not is_matrix) or (rank and key.endswith(".normal")):
            result.buffers[key] = memory.take(key, value, "int32" if is_faces else "float32")
            result.shapes[key] = result.buffers[key].shape
            if not is_faces:
                result.floats.add(key)
            continue
        numbers = memory.to_host(key, value)
        result.texts[key] = json_text(key, numbers[0] if numbers.shape == (1,) else numbers)
        if numbers.dtype.kind in "fiu":
            result.shapes[key] = numbers.shape
        if numbers.dtype.kind == "f":
            result.floats.add(key)
    return result


def camera_of_record(camera: Values, width: int, height: int) -> Values:
    """Turns a manifest record's camera, or several stacked by key, into a scene's camera keys."""
    keys = dict(camera)
    for key, own in (("width", width), ("height", height)):
        if np.any(np.asarray(keys.pop(key)) != own):
            raise InputError(f"cameras.{key}: is {camera[key]}, but the renderer's is {own}")
    del keys["camera_to_world_opengl"]
    if isinstance(keys["model"], list) and len(set(keys["model"])) == 1:
        keys["model"] = keys["model"][0]
    if keys["model"] == "opencv":
        keys["model"] = "pinhole"
    if keys["model"] == "equirectangular":
        del keys["K"]
    return keys


def sort_cameras(cameras: Values | None, memory: Memory, width: int, height: int) -> Sorted:
    """Numbers become float64 arrays on the host, which is quicker than JSON for many views."""
    result = Sorted()
    if cameras is None:
        return result
    require_mapping("cameras", cameras)
    if cameras.keys() >= RECORD_KEYS:
        cameras = camera_of_record(cameras, width, height)
    for key, value in cameras.items():
        name = f"cameras.{key}"
        has_words = isinstance(value, list | tuple) and any(isinstance(x, str) for x in value)
        if is_plain(value) or has_words:
            result.texts[key] = json_text(name, value)
            continue
        if isinstance(value, list | tuple) and any(map(is_tensor, value)):
            json_text(name, [each for each in value if getattr(each, "requires_grad", False)])
        numbers = memory.to_host(name, value)
        if numbers.dtype.kind not in "fiu":
            raise InputError(f"{name}: must hold numbers, not {numbers.dtype.name}")
        if not np.isfinite(numbers).all():
            raise InputError(f"{name}: has a NaN or an infinity")
        result.buffers[key] = Buffer.of(np.array(numbers, np.float64, order="C"))
        result.shapes[key] = numbers.shape
        if numbers.dtype.kind == "f":
            result.floats.add(key)
    return result
