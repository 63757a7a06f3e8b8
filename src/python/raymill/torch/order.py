"""The order of an epoch's frames, and each rank's batches of it, without a list of all ids."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from raymill._core import InputError

Indices = NDArray[np.uint64]

FEISTEL_ROUNDS = 6
# Ids are computed about so many at a time, since NumPy's cost for each call would slow small
# batches down.
BLOCK = 4096


def mix_bits(values: Indices) -> Indices:
    """This is the finaliser of SplitMix64."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def permute(indices: Indices, size: int, keys: Indices) -> Indices:
    """Maps each index through the permutation of range(size) that its key selects.

    A Feistel network permutes a range of 4**n numbers, and is applied again to each result that
    lies beyond `size` (cycle walking).
    """
    if size == 1:
        return indices
    half_bits = max(2, ((size - 1).bit_length() + 1) // 2)
    shift, mask = np.uint64(half_bits), np.uint64(2**half_bits - 1)
    result = indices.copy()
    pending = np.arange(len(indices))
    while len(pending) > 0:
        left, right, own = result[pending] >> shift, result[pending] & mask, keys[pending]
        for number in range(FEISTEL_ROUNDS):
            left, right = right, left ^ (mix_bits(own + (right + np.uint64(number << 32))) & mask)
        result[pending] = (left << shift) | right
        pending = pending[result[pending] >= np.uint64(size)]
    return result


def unknown_split(split: object, splits: Sequence[str]) -> InputError:
    names = ", ".join(map(repr, dict.fromkeys(splits)))
    return InputError(f"split: there is no frame in {split!r}; the splits are {names}")


class FrameOrder:
    """Maps the positions 0 to `count` - 1 of an epoch to the ids of a split's frames."""

    def __init__(
        self, frame_count: int, view_sets: Sequence[tuple[str, int]], split: str | None
    ) -> None:
        # For each of the split's view sets, `_firsts` has its first view's index among the split's
        # views, and `_skipped` has the number of other views before it.
        firsts, skipped = [], []
        self.views = self._all_views = 0
        for name, count in view_sets:
            if split in (None, name):
                firsts.append(self.views)
                skipped.append(self._all_views - self.views)
                self.views += count
            self._all_views += count
        if self.views == 0:
            raise unknown_split(split, [name for name, _ in view_sets])
        self._firsts, self._skipped = np.array(firsts, np.uint64), np.array(skipped, np.uint64)
        self._variants = frame_count // self._all_views
        self.count = self._variants * self.views

    def ascending(self, positions: Indices) -> Indices:
        return self._ids(*np.divmod(positions, np.uint64(self.views)))

    def shuffled(self, positions: Indices, seed: int, epoch: int, run_length: int) -> Indices:
        """Shuffles the variants and the views of each, and then runs of so many frames."""
        digest = hashlib.sha256(f"{seed} {epoch}".encode()).digest()
        run_key, variant_key, view_key = (
            np.full_like(positions, key) for key in np.frombuffer(digest, "<u8", 3)
        )
        length, run_count = np.uint64(run_length), self.count // run_length
        runs, offsets = np.divmod(positions, length)
        is_whole = runs < np.uint64(run_count)  # A shorter run at the end stays there.
        runs[is_whole] = permute(runs[is_whole], run_count, run_key[is_whole])

        variants, views = np.divmod(runs * length + offsets, np.uint64(self.views))
        variants = permute(variants, self._variants, variant_key)
        return self._ids(variants, permute(views, self.views, mix_bits(view_key + variants)))

    def _ids(self, variants: Indices, views: Indices) -> Indices:
        view_sets = np.searchsorted(self._firsts, views, side="right") - 1
        ids: Indices = variants * np.uint64(self._all_views) + views + self._skipped[view_sets]
        return ids


@dataclass(frozen=True)
class Share:
    """One rank's stretch of an epoch's positions. Every rank has the same number of batches.

    A stretch is contiguous, so that the views of one asset go to one rank.
    """

    first: int
    size: int
    batch_size: int
    batches: int

    @staticmethod
    def of(count: int, batch_size: int, drop_last: bool, rank: int, world_size: int) -> "Share":
        if drop_last:
            batches = count // (world_size * batch_size)
            if batches == 0:
                raise InputError(
                    f"drop_last: would drop all {count} frames, since one batch on every rank "
                    f"takes {world_size * batch_size}; lower batch_size, or raise the job's draws"
                )
            return Share(rank * batches * batch_size, batches * batch_size, batch_size, batches)
        size, extra = divmod(count, world_size)
        batches = -(-count // (world_size * batch_size))
        return Share(rank * size + min(rank, extra), size + (rank < extra), batch_size, batches)

    def start_of(self, batch: int) -> int:
        """Returns a batch's offset in the share, which leaves a frame for each later batch.

        A share that has fewer frames than batches reaches one position beyond its `size`.
        """
        size = max(self.size, self.batches)
        return min(batch * self.batch_size, size - (self.batches - batch))

    def blocks(self) -> Iterator[list[int]]:
        """Yields the offsets at which some successive batches start, and where the last ends."""
        step = max(1, BLOCK // self.batch_size)
        for first in range(0, self.batches, step):
            last = min(first + step, self.batches)
            yield [self.start_of(batch) for batch in range(first, last + 1)]
