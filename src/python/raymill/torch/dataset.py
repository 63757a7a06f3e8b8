"""A map-style dataset over a folder that `raymill render` has written."""

import json
import operator
import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, SupportsIndex

import torch
from torch.utils import data

from raymill import _core
from raymill._core import InputError
from raymill.client import SceneWarning
from raymill.torch.collation import SampleParameters, SampleRecord
from raymill.torch.labels import label_arrays
from raymill.torch.manifest import ManifestIndex, reading
from raymill.torch.order import unknown_split
from raymill.torch.stored_layers import StoredLayer, stored_layers

Sample = dict[str, Any]

FORMAT_VERSION = 1


class Dataset(data.Dataset[Sample]):
    """The frames of a folder in the order of their ids, without those that failed.

    A sample has the keys of a batch of `Frames`, without the leading axis. `split` keeps only that
    split's frames, and `passes` only those images. A folder that lacks frames is refused, unless
    `allow_unfinished` is set.

    A colour that is stored only as PNG is made linear and premultiplied, like the renderer's. It
    still has the job's exposure and tone curve in it, and is clipped at 1.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        split: str | None = None,
        *,
        passes: Iterable[str] | None = None,
        allow_unfinished: bool = False,
    ) -> None:
        if not isinstance(folder, str | os.PathLike):
            raise InputError(f"folder: must be a path, not a {type(folder).__name__}")
        self.folder = Path(folder).absolute()
        with reading(self.folder / "dataset.json"):
            header = json.loads((self.folder / "dataset.json").read_bytes())
            if header["version"] != FORMAT_VERSION:
                raise InputError(
                    f"has the format version {header['version']}, and this raymill reads only "
                    f"version {FORMAT_VERSION}"
                )
            job = header["job"]
            self.width, self.height = int(job["render"]["width"]), int(job["render"]["height"])
            #: Each category's id, by its name.
            self.category_ids = {each["name"]: each["id"] for each in header["categories"]}
            #: The names of the job's categories, in the order of their ids.
            self.categories: list[str] = list(self.category_ids)
            self._has_amodal_masks = bool(job["outputs"].get("amodal"))
            #: The names of the scene's objects, in the order of their ids, which start at 1.
            self.objects: list[str] = header.get("objects") or sorted(job["scene"]["objects"])
            layers = stored_layers(job)
            frame_count, manifests = int(header["frames"]), list(map(str, header["manifests"]))
        self._layers = chosen_layers(layers, passes)
        #: The number of channels of each image of a sample, by its name.
        self.channels = {
            name: layer.kind.channels for name, layer in self._layers.items() if name != "tracks"
        }

        self._index = ManifestIndex(self.folder, manifests, split)
        if self._index.listed < frame_count and not allow_unfinished:
            raise InputError(
                f"{self.folder}: is unfinished: its manifest has {self._index.listed} of "
                f"{frame_count} frames; run the same render command again, or pass "
                "allow_unfinished=True"
            )
        self._report_missing_frames(split)

    def __len__(self) -> int:
        return len(self._index.ids)

    def __getitem__(self, index: SupportsIndex) -> Sample:
        position = operator.index(index)
        if not -len(self) <= position < len(self):
            raise IndexError(f"there is no sample {position}: the dataset has {len(self)}")
        position %= len(self)
        record = self._index.record(position)
        with reading(f"{self._index.path_of(position)}: the record of frame {record['id']}"):
            labels = label_arrays(
                [record], len(self.objects), self.category_ids, self._has_amodal_masks
            )
            parameters = SampleParameters(record["parameters"])
            files = {layer.file: record["files"][layer.file] for layer in self._layers.values()}
            paths = {key: self.folder / file["path"] for key, file in files.items()}

        sample: Sample = {}
        contents: dict[str, bytes] = {}
        remedy = f"`raymill status {self.folder} --verify --mark` lets the next render redo it"
        for name, layer in self._layers.items():
            key, file = layer.file, files[layer.file]
            with reading(f"{paths[key]} ({key} of frame {record['id']})", remedy):
                if key not in contents:
                    contents[key] = read_checked(paths[key], file)
                sample[name] = torch.from_numpy(
                    layer.decode(contents[key], file.get("depth_scale"))
                )
        return {
            **sample,
            **{key: torch.from_numpy(array)[0] for key, array in labels.items()},
            "repeated": torch.tensor(False),
            "parameters": parameters,
            "record": SampleRecord(record),
        }

    def _report_missing_frames(self, split: str | None) -> None:
        index = self._index
        advice = f"`raymill status {self.folder}` says why"
        if len(self) == 0 and index.failed == 0 and index.listed > 0:
            raise unknown_split(split, sorted(index.splits))
        if len(self) == 0:
            scope = "no frame" if split is None else f"no frame of the split {split!r}"
            raise InputError(f"{self.folder}: {scope} is done; {advice}")
        if index.failed > 0:
            warnings.warn(
                f"{self.folder}: {index.failed} of {index.failed + len(self)} frames failed, and "
                f"the Dataset leaves them out; {advice}",
                SceneWarning,
                stacklevel=3,
            )


def chosen_layers(
    layers: dict[str, StoredLayer], passes: Iterable[str] | None
) -> dict[str, StoredLayer]:
    if passes is None:
        return layers
    names = [passes] if isinstance(passes, str) else list(passes)
    for name in names:
        if name not in layers:
            raise InputError(f"passes: the dataset has no {name!r}; it has {', '.join(layers)}")
    return {name: layers[name] for name in names}


def read_checked(path: Path, file: Mapping[str, Any]) -> bytes:
    """Reads a loose file or a member of a tar, as an entry of a record's "files" describes it."""
    offset, size = file.get("offset", 0), file["bytes"]
    with path.open("rb") as stream:
        present = max(os.fstat(stream.fileno()).st_size - offset, 0)
        if present < size:
            raise InputError(f"is truncated: it has {present} of {size} bytes")
        stream.seek(offset)
        contents = stream.read(size)
    if _core.checksum(contents) != file["checksum"]:
        raise InputError("is damaged: its checksum is not the manifest's")
    return contents
