"""Batches of a job's frames, rendered as a trainer asks for them."""

import os
import warnings
from collections.abc import Iterator
from itertools import pairwise
from typing import NoReturn

import numpy as np
import torch
from torch import Tensor, distributed
from torch.utils.data import IterableDataset, get_worker_info

from raymill._core import InputError
from raymill.client import Job, Record, SceneWarning, whole_number
from raymill.torch.labels import Batch, label_arrays, stack_parameters, to_tensors
from raymill.torch.order import Share, frame_order
from raymill.torch.renderer import Renderer
from raymill.values import Values

Rendered = tuple[dict[str, Tensor], list[Record]]

# A rank that has no good frame tries so many, from all over the job, before it gives up.
MOST_TRIES = 1024

NOT_FOR_WORKERS = (
    "Frames cannot be copied or sent to another process, such as a DataLoader's worker. It makes "
    "whole batches on its own device: loop over it directly, or give the DataLoader "
    "batch_size=None and num_workers=0"
)


class Frames(IterableDataset[Batch]):
    """An iterable of batches of a job's frames, on the renderer's device.

    `job`, `device`, `overrides` and `gpu_memory` are those of `Renderer`, except that under
    torchrun "auto" takes the rank's own GPU. `split` keeps only that split's views.

    The frames are shared out among the ranks of `torch.distributed`, or by `rank` and `world_size`.
    Every rank gets the same number of batches, and must have the same `seed` and epoch.

    `shuffle` keeps the views of a variant together, since they share its files and its waves.
    `views_together` shortens those runs, and with 1 every frame is placed on its own.

    A frame that fails gives a SceneWarning. A good frame takes its place, and is marked in the
    batch's "repeated".
    """

    def __init__(
        self,
        job: Job,
        batch_size: int = 1,
        device: str | int | torch.device = "auto",
        overrides: Values | None = None,
        *,
        split: str | None = None,
        shuffle: bool = True,
        seed: int = 0,
        drop_last: bool = False,
        views_together: int | None = None,
        rank: int | None = None,
        world_size: int | None = None,
        gpu_memory: int | None = None,
    ) -> None:
        self.batch_size = positive_number("batch_size", batch_size)
        self.shuffle, self.drop_last = shuffle, drop_last
        self.seed = whole_number("seed", seed)
        self.epoch = 0
        self._given_rank = checked_rank(rank, world_size)
        if views_together is not None:
            views_together = positive_number("views_together", views_together)

        self.renderer = Renderer(job, own_device(device), overrides, gpu_memory=gpu_memory)
        try:
            self._order = frame_order(self.renderer, split)
            self._share()
        except InputError:
            self.close()
            raise
        self.device = self.renderer.device
        self.width, self.height = self.renderer.width, self.renderer.height
        self.channels = self.renderer.channels
        self.objects, self.categories = self.renderer.objects, self.renderer.categories
        self.category_ids = self.renderer.category_ids
        self._run_length = min(views_together or self._order.views, self._order.views)
        self._last_good_ids: list[int] = []

    def set_epoch(self, epoch: int) -> None:
        """Selects the order of the loops that start from now on. Call it on every rank."""
        self.epoch = whole_number("epoch", epoch)

    def __len__(self) -> int:
        return self._share().batches

    def __iter__(self) -> Iterator[Batch]:
        if get_worker_info() is not None:
            raise InputError(NOT_FOR_WORKERS)
        return self._batches(self._share(), self.epoch)

    def close(self) -> None:
        """Closes the renderer. The batches stay valid."""
        self.renderer.close()

    def __enter__(self) -> "Frames":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> NoReturn:
        raise InputError(NOT_FOR_WORKERS)

    def _share(self) -> Share:
        """The rank is looked up each time, since the process group may start after this object."""
        rank, world_size = self._given_rank or launched_rank()
        return Share.of(self._order.count, self.batch_size, self.drop_last, rank, world_size)

    def _batches(self, share: Share, epoch: int) -> Iterator[Batch]:
        for starts in share.blocks():
            first = starts[0]
            positions = np.arange(share.first + first, share.first + starts[-1], dtype=np.uint64)
            positions %= np.uint64(self._order.count)
            if self.shuffle:
                ids = self._order.shuffled(positions, self.seed, epoch, self._run_length)
            else:
                ids = self._order.ascending(positions)
            for start, end in pairwise(starts):
                yield self._batch(ids[start - first : end - first].tolist(), end > share.size)

    def _batch(self, ids: list[int], is_padding: bool) -> Batch:
        images, records = self.renderer.frames(ids, keep_going=True)
        failed = np.array([record["status"] != "ok" for record in records])
        if failed.any():
            warn_of_failures(records)
            images, records = self._replace_failures((images, records))
        self._last_good_ids = [record["id"] for record in records]

        labels = label_arrays(
            records, len(self.objects), self.category_ids, self.renderer.has_amodal_masks
        )
        labels["repeated"] = failed | is_padding
        return {
            **images,
            **to_tensors(labels, self.device),
            "parameters": stack_parameters([each["parameters"] for each in records], self.device),
            "record": records,
        }

    def _replace_failures(self, rendered: Rendered) -> Rendered:
        """Keeps the batch's size, and asks nothing of the other ranks."""
        images, records = rendered
        sources = list(range(len(records)))
        if good := good_indices(records):
            for count, index in enumerate(sorted(set(sources) - set(good))):
                sources[index] = good[count % len(good)]
        else:
            images, records = self._find_good_frames(records[0])
            good = good_indices(records)
            sources = [good[index % len(good)] for index in sources]
        taken = torch.tensor(sources, device=self.device)
        return {name: each[taken] for name, each in images.items()}, [records[i] for i in sources]

    def _find_good_frames(self, failure: Record) -> Rendered:
        """Returns frames of which at least one is good: the last batch again, if there is one."""
        if self._last_good_ids:
            rendered = self.renderer.frames(self._last_good_ids, keep_going=True)
            if good_indices(rendered[1]):
                return rendered
        tries = min(MOST_TRIES, self._order.count)
        ids = self._order.shuffled(np.arange(tries, dtype=np.uint64), self.seed, 0, 1)
        for first in range(0, tries, self.batch_size):
            rendered = self.renderer.frames(ids[first : first + self.batch_size], keep_going=True)
            if good_indices(rendered[1]):
                return rendered
        tried = "every frame" if tries == self._order.count else f"each of {tries} random frames"
        raise InputError(
            f"{tried} failed, so there is nothing to train on; frame {failure['id']}: "
            f"{failure['error']}"
        )


def good_indices(records: list[Record]) -> list[int]:
    return [index for index, record in enumerate(records) if record["status"] == "ok"]


def warn_of_failures(records: list[Record]) -> None:
    ids_by_error: dict[str, list[int]] = {}
    for record in records:
        if record["status"] != "ok":
            ids_by_error.setdefault(record["error"], []).append(record["id"])
    for error, ids in ids_by_error.items():
        others = f" and {len(ids) - 1} more of its batch" if len(ids) > 1 else ""
        warnings.warn(f"frame {ids[0]}{others} failed: {error}", SceneWarning, stacklevel=4)


def positive_number(name: str, value: int) -> int:
    if isinstance(value, int | np.integer) and value < 1:
        raise InputError(f"{name}: must be at least 1, not {value}")
    return whole_number(name, value)


def checked_rank(rank: int | None, world_size: int | None) -> tuple[int, int] | None:
    if rank is None and world_size is None:
        return None
    if rank is None or world_size is None:
        raise InputError("rank and world_size: give both or neither")
    rank, world_size = whole_number("rank", rank), positive_number("world_size", world_size)
    if rank >= world_size:
        raise InputError(f"rank: must be from 0 to {world_size - 1}, not {rank}")
    return rank, world_size


def launched_rank() -> tuple[int, int]:
    """Returns the rank and the world size of the process group, or else those of torchrun."""
    if distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    rank, world_size = number_in_environment("RANK"), number_in_environment("WORLD_SIZE")
    if rank is None or world_size is None or rank >= world_size:
        return 0, 1
    return rank, world_size


def own_device(device: str | int | torch.device) -> str | int | torch.device:
    """Under torchrun, "auto" is the local rank's GPU. Ranks share GPUs if there are too few."""
    local_rank = number_in_environment("LOCAL_RANK")
    if device != "auto" or local_rank is None or not torch.cuda.is_available():
        return device
    return f"cuda:{local_rank % torch.cuda.device_count()}"


def number_in_environment(name: str) -> int | None:
    text = os.environ.get(name, "")
    return int(text) if text.isdecimal() else None
