"""Prints results as they come, so that a failure later on loses none of them."""

from collections.abc import Callable, Iterable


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
