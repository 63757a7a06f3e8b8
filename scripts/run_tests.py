#!/usr/bin/env python3
"""Runs the C++ test cases in parallel, each in a process of its own.

    run_tests.py build/raymill_tests [--quick] [--jobs N] [DOCTEST ARGUMENT]...

Doctest's filters, such as --test-case and --test-suite, select the cases. With any other doctest
argument, such as --list-test-cases or --success, the program is run once, as it would be by hand.

The slowest cases of earlier runs start first; their times are kept beside the program. Cases that
give raymill a timeout run last and one at a time, so that a busy machine does not fail them. A
sanitizer's report from any process that a case starts fails that case.
"""

import argparse
import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent

# The quick tier leaves out the tests that run the whole program, need the test data or are slow.
SLOW_FILES = "*tests/cli/*"
SLOW_SUITES = "*data*,*fake*,*slow*"

FILTER = re.compile(
    r"--?(dt-)?((test-case|test-suite|source-file|subcase)(-exclude)?|(tc|ts|sf|sc)e?)=.*"
)
TIMEOUT_OPTION = re.compile(r'"--[a-z-]*timeout\b')
CASE_START = re.compile(r"\s*TEST_[A-Z_]+\(")
TOTAL = re.compile(r"^(\d+) passed, \d+ failed, \d+ skipped$", re.MULTILINE)
FINDING = re.compile(r"(ERROR|WARNING|FATAL): \w+Sanitizer:|runtime error: ")
SANITIZER_VARIABLES = ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS")
SLOWEST_SHOWN = 5


@dataclass(frozen=True)
class Case:
    number: int  # Doctest's --first and --last count the cases that pass the filters, from 1.
    name: str
    suite: str
    file: str
    line: int

    @property
    def source(self) -> Path:
        """The file in this checkout, since the program may have been built in another."""
        return ROOT / "tests" / self.file.rpartition("tests/")[2]


@dataclass(frozen=True)
class Result:
    case: Case
    seconds: float
    output: str
    failure: str | None


def parse_arguments() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("program", type=Path, help="the path of raymill_tests")
    parser.add_argument("--quick", action="store_true", help="leaves out the slow tests")
    parser.add_argument(
        "--jobs",
        type=int,
        default=len(os.sched_getaffinity(0)),
        help="how many cases run at once (default: one for each allowed core)",
    )
    parser.add_argument(
        "--limit", type=float, default=1800, help="seconds after which a case fails (default: 1800)"
    )
    arguments, rest = parser.parse_known_args()
    if not arguments.program.is_file():
        parser.error(f"{arguments.program} is missing; run scripts/build raymill_tests")
    if arguments.jobs < 1:
        parser.error("--jobs must be at least 1")
    return arguments, rest


def with_exclusion(options: list[str], name: str, short_name: str, patterns: str) -> list[str]:
    """Adds patterns to a filter. Doctest would heed only one of two options with the same name."""
    same = [option for option in options if re.match(f"--?(dt-)?({name}|{short_name})=", option)]
    joined = ",".join([*(option.partition("=")[2] for option in same), patterns])
    return [*(option for option in options if option not in same), f"--{name}={joined}"]


def query(command: list[str]) -> str:
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if result.returncode != 0:
        sys.exit(f"{result.stdout}{result.stderr}{command[0]} ended with {result.returncode}.")
    return result.stdout


def list_cases(command: list[str]) -> list[Case]:
    listing = ElementTree.fromstring(query([*command, "--list-test-cases", "--reporters=xml"]))
    return [
        Case(
            number,
            each.attrib["name"],
            each.get("testsuite", ""),
            each.attrib["filename"],
            int(each.attrib["line"]),
        )
        for number, each in enumerate(listing.iter("TestCase"), 1)
    ]


def only(number: int) -> list[str]:
    return [f"--first={number}", f"--last={number}"]


def must_run_alone(case: Case) -> bool:
    """Whether the case has "serial" in its suite, or gives raymill a timeout."""
    if "serial" in case.suite:
        return True
    if not case.source.is_file():
        return case.source.parent.name == "cli"
    for line in case.source.read_text(encoding="utf-8").splitlines()[case.line :]:
        if CASE_START.match(line):
            break
        if TIMEOUT_OPTION.search(line):
            return True
    return False


def case_environment(case: Case, folder: Path) -> dict[str, str]:
    environment = os.environ | {"TMPDIR": str(folder)}
    for variable in SANITIZER_VARIABLES:
        environment[variable] = f"{os.environ.get(variable, '')}:log_path={folder}/sanitizer"
    # Open MPI leaks memory in plug-ins that it has unloaded by the time of the report, so no
    # suppression can name them. Ranks are therefore not checked for leaks.
    environment.setdefault("OMPI_MCA_mca_base_env_list", "LSAN_OPTIONS=detect_leaks=0")
    return environment


def run_case(command: list[str], case: Case, limit_seconds: float) -> Result:
    # Each case gets its own TMPDIR, because Open MPI's launchers race to make and remove a folder
    # in a shared one. The name is short, since the paths of sockets are limited to 108 bytes.
    with tempfile.TemporaryDirectory(prefix="rt", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        start = time.monotonic()
        # With a pipe in place of this file, a process that outlived the case would block the run.
        with (folder / "output").open("wb") as log:
            try:
                code = subprocess.run(
                    [*command, *only(case.number), "--no-intro"],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    env=case_environment(case, folder),
                    timeout=limit_seconds,
                    check=False,
                ).returncode
            except subprocess.TimeoutExpired:
                code = None
        seconds = time.monotonic() - start
        files = [folder / "output", *sorted(folder.glob("sanitizer.*"))]
        output = "".join(file.read_text(errors="replace") for file in files)
    return Result(case, seconds, output, find_failure(code, output))


def find_failure(code: int | None, output: str) -> str | None:
    if FINDING.search(output):
        return "a sanitizer found a fault"
    if code is None:
        return "the case ran past --limit"
    if code < 0:
        return f"the program was ended by signal {-code}"
    if code > 0:
        return f"the program exited with {code}"
    if not TOTAL.search(output):
        return "the program exited before the end of the case"
    return None


def report(result: Result, show_messages: bool) -> Result:
    lines = [
        line
        for line in result.output.splitlines()
        if not line.startswith(("skipped: ", "[doctest] ")) and not TOTAL.match(line)
    ]
    if result.failure:
        heading = f"FAILED: {result.case.name}: {result.failure}"
        print(heading, *lines, sep="\n", flush=True)
        return result
    for line in lines:
        message = line.partition(" MESSAGE: ")[2]
        if message.startswith("skipped: "):
            print(message, flush=True)
        elif message and show_messages:
            print(f"{result.case.name}: {message}", flush=True)
    return result


def read_times(file: Path) -> dict[str, float]:
    try:
        return dict(json.loads(file.read_text()))
    except (OSError, ValueError):
        return {}


def slowest_first(cases: list[Case], times: dict[str, float]) -> list[Case]:
    def expected_seconds(case: Case) -> float:
        is_likely_slow = case.source.parent.name == "cli" or "data" in case.suite
        return times.get(case.name, 10 if is_likely_slow else 1)

    return sorted(cases, key=expected_seconds, reverse=True)


def run_cases(
    command: list[str], cases: list[Case], jobs: int, limit_seconds: float, show_messages: bool
) -> list[Result]:
    alone = [case for case in cases if must_run_alone(case)]
    results = []
    for group, workers in (([case for case in cases if case not in alone], jobs), (alone, 1)):
        pool = ThreadPoolExecutor(workers)
        try:
            futures = [pool.submit(run_case, command, case, limit_seconds) for case in group]
            results += [report(each.result(), show_messages) for each in as_completed(futures)]
        finally:
            pool.shutdown(cancel_futures=True)
    return results


def report_skipped(command: list[str], cases: list[Case], briefly: bool) -> int:
    """Prints the cases that this machine cannot run, from a run that selects no case."""
    output = query([*command, *only(len(cases) + 1)])
    lines = [line for line in output.splitlines() if line.startswith("skipped: ")]
    reasons = Counter(line.rpartition(": ")[2] for line in lines)
    summaries = [
        f"skipped: {reason} ({count} in the whole suite)" for reason, count in reasons.items()
    ]
    for line in summaries if briefly else lines:
        print(line, flush=True)
    return len(lines)


def main() -> int:
    arguments, options = parse_arguments()
    program = arguments.program.absolute()
    if os.environ.get("RAYMILL_TEST_DATA"):
        os.environ["RAYMILL_TEST_DATA"] = os.path.abspath(os.environ["RAYMILL_TEST_DATA"])
    os.chdir(ROOT)
    has_selection = bool(options)
    if arguments.quick:
        options = with_exclusion(options, "source-file-exclude", "sfe", SLOW_FILES)
        options = with_exclusion(options, "test-suite-exclude", "tse", SLOW_SUITES)
    command = [str(program), *options]
    if not all(FILTER.fullmatch(option) for option in options):
        os.execv(program, command)

    start = time.monotonic()
    times_file = program.with_name("test-times.json")
    times = read_times(times_file)
    cases = slowest_first(list_cases(command), times)
    skipped = report_skipped(command, cases, briefly=arguments.quick or has_selection)
    results = run_cases(command, cases, arguments.jobs, arguments.limit, has_selection)
    times |= {result.case.name: round(result.seconds, 2) for result in results}
    with contextlib.suppress(OSError):
        times_file.write_text(json.dumps(times, indent=1))

    for result in sorted(results, key=lambda each: each.seconds, reverse=True)[:SLOWEST_SHOWN]:
        print(f"slowest: {result.seconds:5.1f} s  {result.case.name}")
    failed = sum(result.failure is not None for result in results)
    print(
        f"{len(results) - failed} passed, {failed} failed, {skipped} skipped "
        f"in {time.monotonic() - start:.1f} s"
    )
    return 1 if failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
