"""Samples the memory of a process and its descendants, on the host and on the GPU."""

import contextlib
import functools
import os
import threading
from dataclasses import dataclass
from pathlib import Path

from benchmarks.report import say

INTERVAL_SECONDS = 0.025
PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")


@dataclass(frozen=True)
class Usage:
    host_bytes: int
    gpu_bytes: int

    def __str__(self) -> str:
        gpu = f"{self.gpu_bytes / 2**30:.2f} GiB" if self.gpu_bytes else "-"
        return f"GPU {gpu}, host {self.host_bytes / 2**30:.2f} GiB"


def peak(samples: list[Usage]) -> Usage:
    return Usage(
        max((sample.host_bytes for sample in samples), default=0),
        max((sample.gpu_bytes for sample in samples), default=0),
    )


class Gpus:
    """Growth in a card's use of memory, which includes CUDA's own.

    The driver's figures by process are missing in containers, so nothing else may use the GPUs.
    """

    def __init__(self) -> None:
        import pynvml

        pynvml.nvmlInit()
        self._query = pynvml.nvmlDeviceGetMemoryInfo
        count = pynvml.nvmlDeviceGetCount()
        self._cards = [pynvml.nvmlDeviceGetHandleByIndex(index) for index in range(count)]
        self._idle_bytes = [self._query(card).used for card in self._cards]

    def used_bytes(self) -> int:
        cards = zip(self._cards, self._idle_bytes, strict=True)
        return max([0, *(int(self._query(card).used - idle) for card, idle in cards)])


@functools.cache
def find_gpus(device: str) -> Gpus | None:
    if device == "cpu":
        return None
    try:
        return Gpus()
    except Exception as error:
        say(f"GPU memory is not measured: {error!r}")
        return None


class ProcessTree:
    """Sums resident sets. A library that several processes share counts for each of them."""

    def __init__(self, root: int) -> None:
        self._root = root
        self._members = {root}
        self._strangers: set[int] = set()

    def resident_bytes(self) -> int:
        running = {int(name) for name in os.listdir("/proc") if name.isdigit()}
        self._strangers &= running
        pages = 0
        for process in sorted(running - self._strangers):
            with contextlib.suppress(OSError, IndexError):
                pages += self._resident_pages(process)
        return pages * PAGE_BYTES

    def _resident_pages(self, process: int) -> int:
        fields = Path(f"/proc/{process}/stat").read_bytes().rpartition(b")")[2].split()
        parent, ticks, pages = int(fields[1]), int(fields[11]) + int(fields[12]), int(fields[21])
        if process != self._root and parent not in self._members:
            self._strangers.add(process)
            return 0
        self._members.add(process)
        # Until it has loaded its program, a new process shows all of its parent's memory.
        return pages if ticks else 0


class MemoryWatch:
    """Takes samples at even intervals, from construction until `stop`."""

    def __init__(self, process: int, gpus: Gpus | None) -> None:
        self._samples: list[Usage] = []
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._watch, args=(process, gpus), daemon=True)
        self._thread.start()

    def stop(self) -> list[Usage]:
        self._stopping.set()
        self._thread.join()
        return self._samples

    def _watch(self, process: int, gpus: Gpus | None) -> None:
        tree = ProcessTree(process)
        while not self._stopping.wait(INTERVAL_SECONDS):
            self._samples.append(Usage(tree.resident_bytes(), gpus.used_bytes() if gpus else 0))
