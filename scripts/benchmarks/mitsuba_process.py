"""Keeps Mitsuba in a process of its own, because its compilers abort on errors."""

import multiprocessing
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import cast

from benchmarks.images import Frames
from benchmarks.meshes import Array
from benchmarks.report import BenchmarkError
from benchmarks.settings import Json


class MitsubaError(BenchmarkError):
    """Mitsuba is missing, or it failed."""


def serve(connection: Connection, variant: str) -> None:
    renderer = None
    while True:
        name, arguments = connection.recv()
        try:
            from benchmarks import mitsuba_side

            if name == "read_images":
                connection.send(mitsuba_side.read_images(*arguments))
            else:
                renderer = renderer or mitsuba_side.Renderer(variant)
                connection.send(getattr(renderer, name)(*arguments))
        except Exception as error:
            cause = f" ({error.__cause__})" if error.__cause__ else ""
            connection.send(MitsubaError(" ".join(f"{error}{cause}".split())))


class Mitsuba:
    """Forwards calls to mitsuba_side.py. After a failure, the next call starts afresh."""

    def __init__(self, variant: str, limit_seconds: float) -> None:
        self._variant = variant
        self._limit_seconds = limit_seconds
        self._child: tuple[BaseProcess, Connection] | None = None

    def version(self) -> str:
        return cast(str, self._call("version"))

    def read_images(self, files: list[Path]) -> Array:
        return cast(Array, self._call("read_images", files))

    def render(self, job: Json, sampler: str, frozen: bool, count: int) -> Frames:
        return cast(Frames, self._call("render", job, sampler, frozen, count))

    def rays_per_path(self, job: Json) -> float:
        return cast(float, self._call("rays_per_path", job))

    def close(self) -> None:
        if self._child:
            process, connection = self._child
            process.kill()
            process.join()
            connection.close()
            self._child = None

    def _connection(self) -> Connection:
        if not self._child:
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=serve, args=(theirs, self._variant), daemon=True)
            process.start()
            theirs.close()
            self._child = process, ours
        return self._child[1]

    def _call(self, name: str, *arguments: object) -> object:
        connection = self._connection()
        try:
            connection.send((name, arguments))
            answered = connection.poll(self._limit_seconds)
            result = connection.recv() if answered else MitsubaError("it ran past --limit")
        except (EOFError, OSError):
            result = MitsubaError("its process crashed")
        if isinstance(result, MitsubaError):
            self.close()
            raise result
        return result
