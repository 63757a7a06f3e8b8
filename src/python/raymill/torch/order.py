"""The order of an epoch's frames, and each rank's batches of it, without a list of all ids."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from raymill._core import InputError
from raymill.client import Client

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


class FrameBlock:
    """Some view sets of some variants. Its positions count views, one variant after another."""

    def __init__(self, view_sets: Sequence[tuple[bool, int]], variants: int | Indices) -> None:
        """`view_sets` says whether each set is taken. A number stands for all the variants."""
        # For each view set that is taken, `_firsts` has its first view's index among the block's
        # views, and `_skipped` has the number of other views before it.
        firsts, skipped = [], []
        self.views = self._all_views = 0
        for is_taken, count in view_sets:
            if is_taken:
                firsts.append(self.views)
                skipped.append(self._all_views - self.views)
                self.views += count
            self._all_views += count
        self._firsts, self._skipped = np.array(firsts, np.uint64), np.array(skipped, np.uint64)
        self._listed = None if isinstance(variants, int) else variants
        self._variants = variants if isinstance(variants, int) else len(variants)
        self.count = self._variants * self.views

    def ids(self, positions: Indices, keys: Indices | None) -> Indices:
        """With two keys, this shuffles the variants, and the views of each."""
        variants, views = np.divmod(positions, np.uint64(self.views))
        if keys is not None:
            variants = permute(variants, self._variants, np.full_like(positions, keys[0]))
            views = permute(views, self.views, mix_bits(keys[1] + variants))
        if self._listed is not None:
            variants = self._listed[variants]
        view_sets = np.searchsorted(self._firsts, views, side="right") - 1
        ids: Indices = variants * np.uint64(self._all_views) + views + self._skipped[view_sets]
        return ids


class FrameOrder:
    """Maps the positions 0 to `count` - 1 of an epoch to the ids of a split's frames."""

    def __init__(
        self,
        frame_count: int,
        view_sets: Sequence[tuple[str | None, int]],
        split: str | None,
        variants_of_split: Indices | None = None,
    ) -> None:
        """A view set without a split is in this one only for the variants that are listed."""
        variant_count = frame_count // sum(count for _, count in view_sets)
        always = [(split in (None, name), count) for name, count in view_sets]
        # With two blocks, this has the position at which each listed variant starts, in id order.
        self._starts: Indices | None = None
        if variants_of_split is None:
            blocks = [FrameBlock(always, variant_count)]
        else:
            shared = [(name in (None, split), count) for name, count in view_sets]
            blocks = [FrameBlock(shared, variants_of_split)]
            if any(is_taken for is_taken, _ in always):
                others = np.delete(np.arange(variant_count, dtype=np.uint64), variants_of_split)
                blocks.append(FrameBlock(always, others))
                ranks = np.arange(len(variants_of_split), dtype=np.uint64)
                self._starts = (variants_of_split - ranks) * blocks[1].views + ranks * blocks[
                    0
                ].views
        self._blocks = [block for block in blocks if block.count > 0]
        self.count = sum(block.count for block in blocks)
        self.views = blocks[0].views

    def ascending(self, positions: Indices) -> Indices:
        if self._starts is not None and len(self._blocks) == 2:
            listed = self._blocks[0]
            begun = np.searchsorted(self._starts, positions, side="right").astype(np.uint64)
            last = np.maximum(begun, 1) - 1
            offsets = positions - self._starts[last]
            positions = np.where(
                (begun > 0) & (offsets < listed.views),
                last * listed.views + offsets,
                listed.count + positions - begun * listed.views,
            )
        return self._ids(positions, None)

    def shuffled(self, positions: Indices, seed: int, epoch: int, run_length: int) -> Indices:
        """Shuffles the variants and the views of each, and then runs of so many frames."""
        keys = np.frombuffer(hashlib.sha256(f"{seed} {epoch}".encode()).digest(), "<u8", 3)
        length, run_count = np.uint64(run_length), self.count // run_length
        runs, offsets = np.divmod(positions, length)
        is_whole = runs < np.uint64(run_count)  # A shorter run at the end stays there.
        runs[is_whole] = permute(runs[is_whole], run_count, np.full_like(runs[is_whole], keys[0]))
        return self._ids(runs * length + offsets, keys[1:])

    def _ids(self, positions: Indices, keys: Indices | None) -> Indices:
        ids, first = np.empty_like(positions), 0
        for block in self._blocks:
            within = (positions >= first) & (positions < first + block.count)
            ids[within] = block.ids(positions[within] - np.uint64(first), keys)
            first += block.count
        return ids


def frame_order(renderer: Client[Any], split: str | None) -> FrameOrder:
    variants = None
    if split is not None and split in renderer.splits:
        variants = renderer.variants_of_split(split).astype(np.uint64)
    order = FrameOrder(renderer.frame_count, renderer.view_sets, split, variants)
    if order.count == 0:
        named = [name for name, _ in renderer.view_sets if name is not None]
        raise unknown_split(split, [*named, *renderer.splits])
    return order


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
