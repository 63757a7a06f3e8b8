"""The benchmark scripts still understand the program. No time is checked.

The scripts are run mostly on GPUs that are scarce, where a broken row would be found too late.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BUILD, ROOT

DATA = Path(os.environ.get("RAYMILL_TEST_DATA", ROOT.parent / "shared"))
TINY = ["--set=render.width=8", "--set=render.height=8", "--set=render.spp=1"]

pytestmark = pytest.mark.skipif(
    not (DATA / "reference").is_dir(), reason="no test data at RAYMILL_TEST_DATA"
)


def benchmark(script, *arguments):
    command = [sys.executable, ROOT / "scripts" / script, *arguments]
    command += ["--device=cpu", f"--data={DATA}", f"--program={BUILD / 'raymill'}"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_jobs_give_a_rate_on_disk_as_a_stream_and_over_other_files():
    rows = ["new_light", "new_object_stream", "new_pile_large", "new_asset_memory"]
    output = benchmark(
        "benchmark_datasets.py", *rows, "--first=3", "--files=1", "--assets=4", *TINY
    )
    assert re.findall(r"^(\w+): [\d.]+ frames a second without", output, re.MULTILINE) == rows


def test_the_bop_and_trellis_rows_time_a_control_and_every_export():
    options = ["--set=draws=1", "--set=views.count=1", "--set=render.denoise=false", *TINY]
    output = benchmark("benchmark_datasets.py", "bop", "trellis", *options)
    assert "physics and amodal masks take" in output
    formats = re.findall(r"^export ([\w-]+): \d+ frames a second", output, re.MULTILINE)
    assert formats == ["bop", "coco", "yolo", "yolo-seg", "trellis", "zero123"]


def test_the_rows_of_clips_give_a_rate_two_ratios_and_two_peaks():
    options = ["--first=2", "--set=draws=1", *TINY]
    output = benchmark("benchmark_datasets.py", "movi", "skinned", "long_clip", *options)
    assert re.search(r"^movi: [\d.]+ clips a second", output, re.MULTILINE)
    assert output.count("times the time at rest") == 2
    assert re.findall(r"^long_clip: (\d+) steps: peak", output, re.MULTILINE) == ["120", "1200"]


def test_two_programs_take_turns_without_mitsuba():
    second = f"--program={BUILD / 'raymill'}"
    options = ["--raymill-only", "--size=16", "--spp=1", "--frames=2"]
    output = benchmark("benchmark.py", "cornell", *options, second)
    assert output.count("ms a frame from start to exit") == 2
    assert "Mitsuba" not in output
