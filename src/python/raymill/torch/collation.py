"""Joins the samples of a Dataset into a batch like those of Frames."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import default_collate
from torch.utils.data._utils.collate import default_collate_fn_map

from raymill.torch.labels import OBJECT_KEYS, Batch, stack_parameters


class SampleParameters(dict[str, Any]):
    """A frame's parameters, which collate into a tensor or a list for each path."""


class SampleRecord(dict[str, Any]):
    """A frame's manifest record. Records collate into a list."""


# A record has nulls and lists of any length, which PyTorch's own rules refuse. This table is the
# way that default_collate documents for adding a type.
default_collate_fn_map[SampleRecord] = lambda records, **_: list(records)
default_collate_fn_map[SampleParameters] = lambda frames, **_: stack_parameters(
    frames, torch.device("cpu")
)


def collate(samples: Sequence[Mapping[str, Any]]) -> Batch:
    """Works like PyTorch's default, but also joins datasets whose numbers of objects differ."""
    batch: Batch = {}
    for key in samples[0]:
        values = [sample[key] for sample in samples]
        is_padded = key in OBJECT_KEYS
        batch[key] = (
            pad_sequence(values, batch_first=True) if is_padded else default_collate(values)
        )
    return batch
