"""Prints results as they come, so that a failure later on loses none of them."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path


class BenchmarkError(Exception):
    """A measurement cannot be made, or cannot be trusted."""


def say(line: str) -> None:
    print(line, flush=True)


def quote(lines: Iterable[str]) -> None:
    for line in lines:
        say(f"    | {line}")


def attempt(name: str, row: Callable[[], None]) -> bool:
    """Whether the row succeeded. Its failure is printed in its place."""
    try:
        row()
    except Exception as error:
        say(f"{name}: FAILED: {error if isinstance(error, BenchmarkError) else repr(error)}")
        return False
    return True


def attempt_in_turn(name: str, rows: Sequence[tuple[Path, Callable[[], None]]]) -> bool:
    """Attempts one row for each program, and returns whether all of them succeeded."""
    passed = []
    for program, row in rows:
        if len(rows) > 1:
            say(f"[{program}]")
        passed.append(attempt(name, row))
    return all(passed)
