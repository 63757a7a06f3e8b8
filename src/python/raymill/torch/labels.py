"""Turns manifest records into the tensors that come with a batch's images."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from raymill.client import Record

Batch = dict[str, Any]
Arrays = dict[str, NDArray[Any]]

FRAME_NUMBERS = ("id", "variant", "draw", "view")
CAMERA_MATRICES = {"K": 3, "world_to_camera": 4, "camera_to_world_opengl": 4}
OBJECT_KEYS = (
    "object_enabled",
    "object_to_world",
    "object_bbox",
    "object_pixels",
    "object_category",
    "object_amodal_bbox",
    "object_amodal_pixels",
    "object_visible_fraction",
)
NO_BOX = (0, 0, 0, 0)


def matrices(listed: Sequence[Iterable[Iterable[float]]], side: int) -> NDArray[np.float32]:
    """This is several times as fast as np.array on nested lists."""
    numbers = chain.from_iterable(chain.from_iterable(listed))
    return np.fromiter(numbers, np.float32, len(listed) * side * side).reshape(-1, side, side)


def label_arrays(
    records: Sequence[Record], object_count: int, category_ids: Mapping[str, int], has_amodal: bool
) -> Arrays:
    """Returns the numbers, cameras and objects of frames that did not fail.

    An object's row is its id - 1, so the shapes are the same whichever objects are enabled.
    """
    arrays: Arrays = {
        key: np.array([record[key] for record in records], np.int64) for key in FRAME_NUMBERS
    }
    if "step" in records[0]:
        arrays["step"] = np.array([record["step"] for record in records], np.int64)
        arrays["time"] = np.array([record["time"] for record in records], np.float32)
    for key, side in CAMERA_MATRICES.items():
        arrays[key] = matrices([record["camera"][key] for record in records], side)

    objects = [each for record in records for each in record["objects"]]
    frames = np.repeat(np.arange(len(records)), [len(record["objects"]) for record in records])
    rows = np.array([each["id"] for each in objects], np.int64) - 1
    boxes = chain.from_iterable([each["bbox"] or NO_BOX for each in objects])
    categories = [each["category"] for each in objects]
    columns: Arrays = {
        "object_enabled": np.ones(len(objects), np.bool_),
        "object_to_world": matrices([each["object_to_world"] for each in objects], 4),
        "object_bbox": np.fromiter(boxes, np.int64, 4 * len(objects)).reshape(-1, 4),
        "object_pixels": np.array([each["pixels"] for each in objects], np.int64),
        "object_category": np.array(
            [0 if name is None else category_ids[name] for name in categories], np.int64
        ),
    }
    if has_amodal:
        boxes = chain.from_iterable([each["amodal_bbox"] or NO_BOX for each in objects])
        columns |= {
            "object_amodal_bbox": np.fromiter(boxes, np.int64, 4 * len(objects)).reshape(-1, 4),
            "object_amodal_pixels": np.array([each["amodal_pixels"] for each in objects], np.int64),
            "object_visible_fraction": np.array(
                [each["visible_fraction"] for each in objects], np.float32
            ),
        }
    for key, column in columns.items():
        arrays[key] = np.zeros((len(records), object_count, *column.shape[1:]), column.dtype)
        arrays[key][frames, rows] = column
    return arrays


def stack_parameters(frames: Sequence[Mapping[str, Any]], device: torch.device) -> Batch:
    """Returns each parameter's values: a tensor if they are numbers of one shape, or a list."""
    paths = dict.fromkeys(chain.from_iterable(frames))
    columns = {path: [frame.get(path) for frame in frames] for path in paths}
    arrays = {path: as_numbers(column) for path, column in columns.items()}
    numeric = {path: array for path, array in arrays.items() if array is not None}
    return {**columns, **to_tensors(numeric, device)}


def as_numbers(values: list[Any]) -> NDArray[Any] | None:
    if not isinstance(values[0], int | float | list):
        return None
    try:
        array = np.array(values)
    except ValueError:  # The values differ in shape.
        return None
    if array.dtype.kind == "b":
        return array
    return array.astype(np.float32) if array.dtype.kind in "iuf" else None


def to_tensors(arrays: Arrays, device: torch.device) -> dict[str, Tensor]:
    """A GPU gets one copy for each type, however many arrays there are."""
    tensors = {key: torch.from_numpy(array) for key, array in arrays.items()}
    if device.type == "cpu":
        return tensors
    for dtype in {array.dtype for array in arrays.values()}:
        shapes = {key: array.shape for key, array in arrays.items() if array.dtype == dtype}
        joined = torch.from_numpy(np.concatenate([arrays[key].ravel() for key in shapes]))
        parts = joined.to(device).split_with_sizes([math.prod(each) for each in shapes.values()])
        for (key, shape), part in zip(shapes.items(), parts, strict=True):
            tensors[key] = part.view(shape)
    return tensors
