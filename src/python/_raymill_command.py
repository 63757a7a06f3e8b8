"""The `raymill` command of a wheel, which replaces its own process with the program.

This module lies outside the package, so that the command imports neither NumPy nor the renderer.
"""

import contextlib
import os
import signal
import sys

PROGRAMS = os.path.join(os.path.dirname(__file__), "raymill", "bin")


def has_its_libraries(program: str) -> bool:
    """Asks the dynamic loader, as ldd does. None of the program's code runs."""
    reader, writer = os.pipe()
    child = os.posix_spawn(
        program,
        [program],
        os.environ | {"LD_TRACE_LOADED_OBJECTS": "1"},
        file_actions=[(os.POSIX_SPAWN_DUP2, writer, 1), (os.POSIX_SPAWN_DUP2, writer, 2)],
    )
    os.close(writer)
    with open(reader, "rb") as output:
        listing = output.read()
    with contextlib.suppress(ChildProcessError):  # The caller may have ignored SIGCHLD.
        os.waitpid(child, 0)
    return b"not found" not in listing and b"error while loading" not in listing


def choose_program() -> str:
    """A wheel that was built with MPI has a second program, for machines without that library."""
    program = os.path.join(PROGRAMS, "raymill")
    without_mpi = os.path.join(PROGRAMS, "raymill-no-mpi")
    if os.path.exists(without_mpi) and not has_its_libraries(program):
        return without_mpi
    return program


def main() -> None:
    # Python ignores these signals, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        program = choose_program()
        os.execv(program, [program, *sys.argv[1:]])
    except OSError as error:
        sys.exit(f"raymill: error: cannot start the program in {PROGRAMS}: {error.strerror}")
