"""Finds the records of a dataset's manifest, and keeps only where each one starts."""

import json
import re
from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from raymill._core import InputError
from raymill.client import Record

# Matching how raymill starts a record is many times as fast as parsing all of it.
RECORD_START = re.compile(
    rb'\{"id":(\d{1,18}),"variant":\d+,"draw":\d+,"view":\d+,"view_set":"[^"\\]*",'
    rb'"split":"([^"\\]*)","status":"(ok|failed)",'
)


@contextmanager
def reading(place: object, remedy: str = "") -> Iterator[None]:
    """Turns whatever a missing or damaged file causes into an InputError that names `place`."""
    suffix = f"; {remedy}" if remedy else ""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}{suffix}") from None
    except OSError as error:
        raise InputError(f"{place}: cannot be read: {error.strerror}{suffix}") from None
    except KeyError as error:
        raise InputError(f"{place}: is damaged: {error} is missing{suffix}") from None
    except (ValueError, TypeError, AttributeError, IndexError, OverflowError) as error:
        raise InputError(f"{place}: is damaged: {error}{suffix}") from None


def summarize(line: bytes) -> tuple[int, str, bool]:
    """Returns a record's id, its split, and whether its frame is done."""
    if line.endswith(b"}\n") and (start := RECORD_START.match(line)):
        return int(start[1]), start[2].decode(), start[3] == b"ok"
    record = json.loads(line)
    return record["id"], record["split"], record["status"] == "ok"


class ManifestIndex:
    """Takes 16 bytes for each frame that is done, in arrays that a forked worker never copies.

    It holds no file open, so any process may use it.
    """

    def __init__(self, folder: Path, names: Sequence[str], split: str | None) -> None:
        self.paths = [folder / name for name in names]
        self.ids, self._offsets = array("Q"), array("Q")
        #: The number of records, of any split and status.
        self.listed = 0
        #: The number of the split's frames that failed.
        self.failed = 0
        self.splits: set[str] = set()
        self._ends: list[int] = []  # The index after the last frame of each part.
        self._last_id = -1
        for path in self.paths:
            remedy = f"`raymill merge {folder}` writes the manifest of the frames that are done"
            with reading(path, remedy):
                self._scan(path, split)
            self._ends.append(len(self.ids))

    def path_of(self, index: int) -> Path:
        return self.paths[bisect_right(self._ends, index)]

    def record(self, index: int) -> Record:
        path, frame = self.path_of(index), self.ids[index]
        with reading(path), path.open("rb") as manifest:
            manifest.seek(self._offsets[index])
            try:
                record: Record = json.loads(manifest.readline())
                if record["id"] == frame and record["status"] == "ok":
                    return record
            except (ValueError, KeyError, TypeError):
                pass
            raise InputError(
                f"the record of frame {frame} is damaged, or the file has changed since the "
                "Dataset was opened"
            )

    def _scan(self, path: Path, split: str | None) -> None:
        offset = 0
        with path.open("rb") as manifest:
            for number, line in enumerate(manifest, 1):
                try:
                    frame, own_split, is_done = summarize(line)
                except (ValueError, KeyError, TypeError):
                    raise InputError(f"line {number} is not a whole record") from None
                if frame <= self._last_id:
                    raise InputError(f"line {number} has frame {frame} again, or out of order")
                self._last_id = frame
                self.listed += 1
                self.splits.add(own_split)
                if split in (None, own_split):
                    if is_done:
                        self.ids.append(frame)
                        self._offsets.append(offset)
                    else:
                        self.failed += 1
                offset += len(line)
