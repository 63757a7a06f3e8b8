"""Calls a function in a new process, so that it starts cold and its crash loses nothing else."""

import importlib
import multiprocessing
import os
import traceback
from collections.abc import Mapping
from multiprocessing.connection import Connection

from benchmarks.report import BenchmarkError

EXIT_SECONDS = 5


def serve(
    connection: Connection, name: str, arguments: tuple[object, ...], variables: dict[str, str]
) -> None:
    os.environ.update(variables)
    try:
        module, function = name.split(".")
        result = getattr(importlib.import_module(f"benchmarks.{module}"), function)(*arguments)
    except BenchmarkError as error:
        result = error
    except Exception as error:
        traceback.print_exc()
        cause = f" ({error.__cause__})" if error.__cause__ else ""
        result = BenchmarkError(" ".join(f"{type(error).__name__}: {error}{cause}".split()))
    connection.send(result)


def call_in_fresh_process(
    name: str,
    *arguments: object,
    limit_seconds: float,
    variables: Mapping[str, str] | None = None,
) -> object:
    """`name` is MODULE.FUNCTION. The module is imported once `variables` are set."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=serve, args=(theirs, name, arguments, dict(variables or {})))
    process.start()
    theirs.close()
    try:
        if not ours.poll(limit_seconds):
            raise BenchmarkError("the process ran past --limit")
        result = ours.recv()
        # A process that ends by itself finishes writing its kernel cache.
        process.join(EXIT_SECONDS)
    except EOFError:
        process.join(EXIT_SECONDS)
        raise BenchmarkError(f"the process crashed with the code {process.exitcode}") from None
    finally:
        process.kill()
        process.join()
        ours.close()
    if isinstance(result, BenchmarkError):
        raise result
    return result
